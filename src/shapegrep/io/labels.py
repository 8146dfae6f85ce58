"""Reads a table of labels: starts and ends, or single moments, as rows or times.

The names of the columns say what each holds. `docs/correcting.md` lists them.
"""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple
from unicodedata import normalize

import numpy as np

from ..model.labels import Label, Position
from ..support.errors import ShapegrepError, listed, quoted
from .forks import uses_polars
from .inputs import has_columns
from .options import Reading

if TYPE_CHECKING:
    import polars as pl

    from .tables.table import Column, Table

_START_WORDS = {"start", "first", "begin", "onset", "from"}
_END_WORDS = {"end", "last", "stop", "offset", "to", "until"}
_ROW_WORDS = {"row", "sample", "index"}
_TIME_WORDS = {"at", "moment", "time", "timestamp", "date", "datetime", "s", "sec", "seconds"}
_KIND_NAMES = (
    *("kind", "label", "class", "type", "pattern", "symbol", "event", "category", "activity"),
    "annotation",
)
_KEY_NAMES = ("key", "series", "file")


class LabelTable(NamedTuple):
    labels: list[Label]
    kind_column: str | None  # In lower case.


class _Layout(NamedTuple):
    """The columns that say where the labels are."""

    start: "Column"
    end: "Column | None"  # Single moments have none.

    @property
    def is_in_rows(self) -> bool:
        return bool(_words(self.start) & _ROW_WORDS)


@uses_polars
def read_labels(given: Any) -> LabelTable:
    """The labels of a file, a table, or a list of pairs or of moments."""
    from .formats.files import contents

    if isinstance(given, Sequence) and given and all(isinstance(item, Label) for item in given):
        return LabelTable(list(given), None)
    with contents(given if has_columns(given) else _as_columns(given), Reading()) as table:
        if isinstance(table, np.ndarray):
            return read_labels(table)
        layout = _layout_of(table)
        if layout is None:
            raise ShapegrepError(
                "labels need columns like start and end, or one like row or time for single "
                f"moments, but these are {listed(column.name for column in table.columns)}"
            )
        return _labels_in(table, layout)


@uses_polars
def holds_labels(given: str | os.PathLike[str] | Any) -> bool:
    """Whether a file or a table holds labels, rather than the samples of an example."""
    from .formats.files import contents
    from .tables.cells import NUMBER

    # A file that cannot be read is refused later, as the example that it is taken for.
    with suppress(ShapegrepError), contents(given, Reading()) as table:
        if isinstance(table, np.ndarray) or not (layout := _layout_of(table)):
            return False
        if layout.end:
            return True
        others = [column for column in table.columns if column is not layout.start]
        has_values = any(column.kind == NUMBER for column in others)
        if not layout.is_in_rows:
            # Numbers under the bare name "s" are more likely a signal than seconds.
            is_signal = layout.start.kind == NUMBER and layout.start.name.casefold() == "s"
            return not (has_values or is_signal)
        has_kinds = _named(table, _KIND_NAMES) is not None
        return _are_far_apart(layout.start) and (has_kinds or not has_values)
    return False


def _are_far_apart(column: "Column") -> bool:
    """Whether a column holds rising rows with gaps between. A recording's rows have none."""
    rows = column.head.cast(float, strict=False).to_numpy()
    steps = np.diff(rows)
    if not ((rows % 1 == 0).all() and (steps >= 0).all()):
        return False
    return not len(steps) or bool(np.median(steps) > 1)


def _as_columns(items: Any) -> Mapping[str, list[Any]]:
    """A list of pairs or of moments, as a table."""
    if not isinstance(items, Iterable):
        raise ShapegrepError(f"labels must be a table, a file or a list, not {quoted(items)}")
    items = list(items)
    if all(np.shape(item) == (2,) for item in items):
        return {"start": [start for start, _ in items], "end": [end for _, end in items]}
    if any(np.ndim(item) for item in items):
        raise ShapegrepError(
            "each label in a list must be a moment, or a pair of a start and an end"
        )
    return {"moment": items}


def _words(column: "Column") -> set[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name)
    return set(re.findall(r"[^\W_]+", spaced.casefold()))


def _layout_of(table: "Table") -> _Layout | None:
    """The columns that place the labels. Rows are preferred to times, as they are exact."""
    from .tables.cells import TIME

    def named_like(words: set[str], units: set[str]) -> "Column | None":
        """The first column whose name has one of the words, and besides that only these units."""
        for column in table.columns:
            name = _words(column)
            rest = name - words
            # A bare name like "start" gives no unit, so it never counts as rows.
            has_unit = bool(rest) or units is _TIME_WORDS
            if name & words and rest <= units and has_unit:
                return column
        return None

    for units in (_ROW_WORDS, _TIME_WORDS):
        start = named_like(_START_WORDS, units)
        end = named_like(_END_WORDS, units)
        if start and end:
            return _Layout(start, end)
    for units in (_ROW_WORDS, _TIME_WORDS | _START_WORDS):
        for column in table.columns:
            words = _words(column) - {"at"} or _words(column)
            if words and words <= units and not column.is_index:
                return _Layout(column, None)
    times = [column for column in table.columns if column.kind == TIME]
    return _Layout(times[0], None) if len(times) == 1 else None


def _named(table: "Table", names: Sequence[str]) -> "Column | None":
    """The first column that has one of the names, and anything in it."""
    columns = (column for name in names for column in table.find(name))
    return next((column for column in columns if len(column.head)), None)


def _labels_in(table: "Table", layout: _Layout) -> LabelTable:
    from .tables.cells import WORD
    from .tables.table import as_written

    key = _named(table, _KEY_NAMES)
    kind = _named(table, _KIND_NAMES)
    words = [column for column in table.columns if column.kind == WORD and column is not key]
    if kind is None and len(words) == 1 and words[0].name != "is_example":
        kind = words[0]

    cells = table.fetch(dict.fromkeys(table.columns))
    starts = _positions(table, cells[layout.start])
    ends = _positions(table, cells[layout.end]) if layout.end else [None] * len(starts)
    texts = {
        column.name.casefold(): as_written(cells[column]).to_list()
        for column in table.columns
        if column not in layout and not column.dtype.is_nested()
    }
    labels = []
    for row, (start, end) in enumerate(zip(starts, ends, strict=True)):
        row_texts = {name: column[row] or None for name, column in texts.items()}
        if start is None and end is None and not any(row_texts.values()):
            continue  # The line is blank.
        if start is None or (layout.end and end is None):
            lacking = "start" if start is None else "end"
            raise ShapegrepError(f"the label in row {row} lacks its {lacking}")
        if end is not None and (type(start) is type(end)) and end < start:  # type: ignore[operator]
            raise ShapegrepError(f"the label in row {row} ends before it starts")
        kind_text = row_texts[kind.name.casefold()] if kind else None
        labels.append(
            Label(
                start=start,
                end=None if end == start else end,
                kind=kind_text and normalize("NFKC", kind_text),
                key=row_texts[key.name.casefold()] if key else None,
                is_in_rows=layout.is_in_rows,
                texts=row_texts,
            )
        )
    return LabelTable(_with_following(labels), kind.name.casefold() if kind else None)


def _positions(table: "Table", cells: "pl.Series") -> list[Position | None]:
    """A column's rows, numbers or times. An empty cell gives None."""
    import polars as pl

    from .tables.numbers import as_floats
    from .times.parsing import axis_from

    if cells.dtype == pl.String:
        cells = cells.str.strip_chars().replace("", None)
    is_text_of_times = (
        cells.dtype == pl.String and cells.str.contains(r"\d[-/:]\d|\d\.\d+\.\d|\p{L}{3}").any()
    )
    if not (cells.dtype.is_temporal() or is_text_of_times):
        numbers, _ = as_floats(cells, Reading(missing="none"), table.hint)
        return [_plain_number(number) for number in numbers.tolist()]

    axis = axis_from([cells], Reading())
    unit = "M8[us]" if axis.times.dtype.kind == "M" else "m8[us]"
    times = axis.times.astype(unit).tolist()
    has_no_clock = cells.dtype == pl.String and not cells.str.contains(":").any()
    if unit == "M8[us]" and (cells.dtype == pl.Date or has_no_clock):
        return [time and time.date() for time in times]
    return [time and time.replace(tzinfo=UTC) for time in times] if axis.zone else times


def _plain_number(number: float) -> float | None:
    if not np.isfinite(number):
        return None
    return int(number) if number == int(number) else number


def _with_following(labels: list[Label]) -> list[Label]:
    """The labels, each with where the next one would start at the table's usual spacing."""
    starts: dict[str | None, set[Any]] = {}
    for label in labels:
        starts.setdefault(label.key, set()).add(label.start)
    pairs = (pair for in_series in starts.values() for pair in pairwise(sorted(in_series)))
    spacings = [later - earlier for earlier, later in pairs]
    if not spacings:
        return labels
    usual = sorted(spacings)[(len(spacings) - 1) // 2]
    return [replace(label, following=label.start + usual) for label in labels]
