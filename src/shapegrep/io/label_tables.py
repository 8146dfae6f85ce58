"""Reads a table of labels: starts and ends, or single moments, as rows or times.

The names of the columns say what each holds. `docs/correcting.md` lists them. The modules that
load Polars are imported only when a table is read.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC
from itertools import pairwise
from statistics import median_low
from typing import TYPE_CHECKING, Any, NamedTuple
from unicodedata import normalize

import numpy as np

from ..model.label import Label, Position
from ..support.errors import ShapegrepError, listed, quoted
from .forks import uses_polars
from .inputs import has_columns
from .label_annotations import annotations_in, is_reference
from .options import Reading
from .tables.names import all_words_of

if TYPE_CHECKING:
    import polars as pl

    from .tables.table import Column, Table

# One of these words in a name says that the column holds the labels' starts.
_START_WORDS = {"start", "first", "begin", "onset", "from"}
# One of these words says that it holds their ends.
_END_WORDS = {"end", "last", "stop", "offset", "to", "until"}
# These words say that a column's positions are rows.
_ROW_WORDS = {"row", "sample", "index"}
# These words say that a column's positions are times.
_TIME_WORDS = {"at", "moment", "time", "timestamp", "date", "datetime", "s", "sec", "seconds"}
# The kind of each event is in the first of these columns that the table has.
_KIND_NAMES = (
    "kind",
    "label",
    "class",
    "type",
    "pattern",
    "symbol",
    "event",
    "category",
    "activity",
    "annotation",
)
# The series of each event is in the first of these columns that the table has.
_KEY_NAMES = ("key", "series", "file")


class LabelTable(NamedTuple):
    """The labels of a table, and the name in lower case of the column that gave their kinds."""

    labels: list[Label]
    kind_column: str | None


class _PositionColumns(NamedTuple):
    """The columns that say where the labels are. Single moments have no end."""

    start: "Column"
    end: "Column | None"

    @property
    def is_in_rows(self) -> bool:
        return not _ROW_WORDS.isdisjoint(all_words_of(self.start.name))


@uses_polars
def read_labels(given: Any) -> LabelTable:
    """The labels of a file, a table, or a list of pairs or of moments."""
    from .formats.files import contents

    if isinstance(given, Sequence) and given and all(isinstance(item, Label) for item in given):
        return LabelTable(list(given), None)
    annotations = annotations_in(given)
    if annotations is not None:
        if not annotations:
            raise ShapegrepError(f"{quoted(os.fspath(given))} has no annotations to use as labels")
        return LabelTable(_with_following(annotations), "annotation")
    data = given if has_columns(given) else _list_as_columns(given)
    with contents(data, Reading()) as table:
        if isinstance(table, np.ndarray):
            return read_labels(table)
        positions = _position_columns(table)
        if positions is None:
            raise ShapegrepError(
                "labels need columns like start and end, or one like row or time for single "
                f"moments, but these are {listed(column.name for column in table.columns)}"
            )
        return _labels_in(table, positions)


def _list_as_columns(items: Any) -> Mapping[str, list[Any]]:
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


@uses_polars
def holds_labels(given: str | os.PathLike[str] | Any) -> bool:
    """Whether a file or a table holds labels, rather than the samples of an example."""
    from .formats.files import contents

    # A file that cannot be read is refused later, as the example that it is taken for.
    with suppress(ShapegrepError):
        if is_reference(given) or annotations_in(given):
            return True
        with contents(given, Reading()) as table:
            return not isinstance(table, np.ndarray) and _looks_like_labels(table)
    return False


def _looks_like_labels(table: "Table") -> bool:
    from .tables.cells import NUMBER

    positions = _position_columns(table)
    if positions is None:
        return False
    if positions.end is not None:
        return True
    # One column of moments might as well be the time axis of a recording.
    moments = positions.start
    has_values = any(column.kind == NUMBER for column in table.columns if column is not moments)
    if positions.is_in_rows:
        has_kinds = _first_filled_column(table, _KIND_NAMES) is not None
        return _are_sparse_rows(moments) and (has_kinds or not has_values)
    # Numbers under the bare name "s" are more likely a signal than seconds.
    is_signal = moments.kind == NUMBER and moments.name.casefold() == "s"
    return not (has_values or is_signal)


def _are_sparse_rows(column: "Column") -> bool:
    """Whether a column holds rising rows with gaps between. A recording's rows have none."""
    rows = column.head.cast(float, strict=False).to_numpy()
    steps = np.diff(rows)
    if not ((rows % 1 == 0).all() and (steps >= 0).all()):
        return False
    return not len(steps) or bool(np.median(steps) > 1)


def _position_columns(table: "Table") -> _PositionColumns | None:
    """The columns that place the labels. Rows are preferred to times, as they are exact."""
    from .tables.cells import TIME

    # A bare name like "start" gives no unit, so it counts as a time and never as a row.
    for units, needs_unit in ((_ROW_WORDS, True), (_TIME_WORDS, False)):
        start = _boundary_column(table, _START_WORDS, units, needs_unit)
        end = _boundary_column(table, _END_WORDS, units, needs_unit)
        if start is not None and end is not None:
            return _PositionColumns(start, end)
    for allowed_words in (_ROW_WORDS, _TIME_WORDS | _START_WORDS):
        moments = _moment_column(table, allowed_words)
        if moments is not None:
            return _PositionColumns(moments, None)
    times = [column for column in table.columns if column.kind == TIME]
    return _PositionColumns(times[0], None) if len(times) == 1 else None


def _boundary_column(
    table: "Table", boundary_words: set[str], units: set[str], needs_unit: bool
) -> "Column | None":
    """The first column whose name has one of the boundary words, and otherwise only units."""
    for column in table.columns:
        words = set(all_words_of(column.name))
        other_words = words - boundary_words
        if needs_unit and not other_words:
            continue
        if words & boundary_words and other_words <= units:
            return column
    return None


def _moment_column(table: "Table", allowed_words: set[str]) -> "Column | None":
    """The first column, other than a pandas index, whose name has only the allowed words."""
    for column in table.columns:
        words = set(all_words_of(column.name))
        if len(words) > 1:
            words.discard("at")  # The name "at_row" means the same as "row".
        if words and words <= allowed_words and not column.is_index:
            return column
    return None


def _first_filled_column(table: "Table", names: Sequence[str]) -> "Column | None":
    """The first column that has one of the names, and anything in it."""
    for name in names:
        for column in table.find(name):
            if len(column.head):
                return column
    return None


def _kind_column(table: "Table", key_column: "Column | None") -> "Column | None":
    """The column that is named for kinds, or else the only other column of words."""
    from .tables.cells import WORD

    named = _first_filled_column(table, _KIND_NAMES)
    if named is not None:
        return named
    words = [column for column in table.columns if column.kind == WORD and column is not key_column]
    # The output of a search has the column "is_example", whose words are no kinds.
    if len(words) == 1 and words[0].name != "is_example":
        return words[0]
    return None


def _labels_in(table: "Table", positions: _PositionColumns) -> LabelTable:
    from .tables.table import as_written

    key_column = _first_filled_column(table, _KEY_NAMES)
    kind_column = _kind_column(table, key_column)
    key_name = key_column.name.casefold() if key_column else None
    kind_name = kind_column.name.casefold() if kind_column else None

    cells = table.fetch(dict.fromkeys(table.columns))
    starts = _parse_positions(table, cells[positions.start])
    ends: list[Position | None] = [None] * len(starts)
    if positions.end is not None:
        ends = _parse_positions(table, cells[positions.end])
    other_columns = {
        column.name.casefold(): as_written(cells[column]).to_list()
        for column in table.columns
        if column not in positions and not column.dtype.is_nested()
    }

    is_in_rows = positions.is_in_rows
    labels = []
    for row, (start, end) in enumerate(zip(starts, ends, strict=True)):
        texts = {name: column[row] or None for name, column in other_columns.items()}
        if start is None and end is None and not any(texts.values()):
            continue  # The line is blank.
        if start is None:
            raise ShapegrepError(f"the label in row {row} lacks its start")
        if positions.end is not None:
            _check_end(row, start, end)
        kind = texts[kind_name] if kind_name else None
        label = Label(
            start=start,
            end=None if end == start else end,
            kind=normalize("NFKC", kind) if kind else None,
            key=texts[key_name] if key_name else None,
            is_in_rows=is_in_rows,
            texts=texts,
        )
        labels.append(label)
    return LabelTable(_with_following(labels), kind_name)


def _check_end(row: int, start: Any, end: Any) -> None:
    if end is None:
        raise ShapegrepError(f"the label in row {row} lacks its end")
    if type(start) is type(end) and end < start:
        raise ShapegrepError(f"the label in row {row} ends before it starts")


def _parse_positions(table: "Table", cells: "pl.Series") -> list[Position | None]:
    """A column's rows, numbers or times. An empty cell gives None."""
    import polars as pl

    from .tables.numbers import as_floats

    holds_times = cells.dtype.is_temporal()
    if cells.dtype == pl.String:
        cells = cells.str.strip_chars().replace("", None)
        # A time has a separator between its digits, two points, or the name of a month.
        holds_times = cells.str.contains(r"\d[-/:]\d|\d\.\d+\.\d|\p{L}{3}").any()
    if holds_times:
        return _parse_times(cells)
    # The word "none" counts as an empty cell.
    numbers, _ = as_floats(cells, Reading(missing="none"), table.hint)
    return [_plain_number(number) for number in numbers.tolist()]


def _parse_times(cells: "pl.Series") -> list[Position | None]:
    """A column as Python's durations, days or instants. An empty cell gives None."""
    import polars as pl

    from .times.parsing import axis_from

    axis = axis_from([cells], Reading())
    is_dated = axis.times.dtype.kind == "M"
    times = axis.times.astype("M8[us]" if is_dated else "m8[us]").tolist()
    has_no_clock = cells.dtype == pl.String and not cells.str.contains(":").any()
    if is_dated and (cells.dtype == pl.Date or has_no_clock):
        return [time.date() if time else time for time in times]
    if axis.zone:
        return [time.replace(tzinfo=UTC) if time else time for time in times]
    return list(times)


def _plain_number(number: float) -> float | None:
    """A whole number as an int, and None for one that is not finite."""
    if not np.isfinite(number):
        return None
    return int(number) if number == int(number) else number


def _with_following(labels: list[Label]) -> list[Label]:
    """The labels, each with where the next one would start at the table's usual spacing."""
    starts_by_key: dict[str | None, set[Any]] = {}
    for label in labels:
        starts_by_key.setdefault(label.key, set()).add(label.start)
    spacings = []
    for starts in starts_by_key.values():
        spacings += [later - earlier for earlier, later in pairwise(sorted(starts))]
    if not spacings:
        return labels
    usual_spacing = median_low(spacings)
    return [replace(label, following=label.start + usual_spacing) for label in labels]
