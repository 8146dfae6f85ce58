"""Reads the table in an XML file, however deeply it is nested.

As in JSON, the table is the largest list of records. Where several elements each hold a part of
it, such as the segments of a track, it is a long table with a column "series".
"""

from collections.abc import Iterable
from itertools import compress
from pathlib import Path

import numpy as np
import polars as pl

from ...support.errors import ShapegrepError, listed, quoted
from ..options import Reading
from ..tables.cells import MEASURE, NUMBER, TIME, WORD
from ..tables.names import is_time_name, may_be_key_name
from ..tables.table import Table
from .apple_health import HEALTH_RECORDS, health_table
from .cell_grid import check_room
from .frames import side_by_side
from .json_tables import SERIES, column_labels
from .xml_elements import parse_xml
from .xml_records import Records, are_bare, record_lists

# This starts the name of a column that labels the rows and measures nothing. No tag can hold it.
_LABEL = "@"


def read_xml(file: Path, reading: Reading) -> Table:
    """Read the largest list of records, or the one that `sheet` names."""
    all_lists = record_lists(parse_xml(file, reading.encoding))
    choices = _by_name([records for records in all_lists if _has_numbers(records)])
    main = choices[_chosen_name(choices, reading.sheet)]

    if are_bare(main.elements):
        taken = [records for records in all_lists if _are_parallel(records, main)]
        _check_size(taken)
        frame = _frame_of_parallel_lists(taken)
    else:
        alike = [records for records in all_lists if _are_alike(records, main)]
        taken = alike if reading.sheet is None else [main]
        _check_size(taken)
        frame = _frame_of_like_lists(taken)

    is_health = main.elements.path == HEALTH_RECORDS
    table = health_table(frame, reading) if is_health else _as_table(frame)
    used = {records for part in taken for records in [part, *part.holders]}
    left_out = [name for name, records in choices.items() if records not in used]
    if left_out and reading.sheet is None:
        note = f"reading {quoted(main.tag)}, and not {listed(left_out)}; `sheet` chooses another"
        table.notes += (note,)
    return table


def _as_table(frame: pl.DataFrame) -> Table:
    paths = [name.removeprefix(_LABEL) for name in frame.columns]
    index = [
        place
        for place, name in enumerate(frame.columns)
        if name.startswith(_LABEL) or name == SERIES
    ]
    return side_by_side(frame.get_columns(), column_labels(paths), index)


# Choosing the records


def _has_numbers(records: Records) -> bool:
    return any(cells.kind in (NUMBER, MEASURE) for cells in records.fields.values())


def _by_name(lists: list[Records]) -> dict[str, Records]:
    """Name each list by its tag, or by its whole path if one nearer the root has that tag."""
    named: dict[str, Records] = {}
    for records in sorted(lists, key=lambda records: len(records.elements.path)):
        name = "/".join(records.elements.path) if records.tag in named else records.tag
        named[name] = records
    return named


def _chosen_name(choices: dict[str, Records], sheet: str | int | None) -> str:
    if not choices:
        raise ShapegrepError("its XML holds no list of samples")
    if sheet is None:
        return max(choices, key=lambda name: choices[name].cell_count)
    if sheet not in choices:
        raise ShapegrepError(
            f"`sheet` {quoted(sheet)} is no list in its XML: choose from {listed(choices)}"
        )
    return str(sheet)


def _are_alike(records: Records, main: Records) -> bool:
    """Tell whether a list is another series like the main one, as under <north> and <south>."""
    is_as_deep = len(records.elements.path) == len(main.elements.path)
    return is_as_deep and records.fields.keys() == main.fields.keys()


def _are_parallel(records: Records, main: Records) -> bool:
    """Tell whether a list of bare values is another column of the main one, such as its times."""
    if not are_bare(records.elements) or records.holders != main.holders:
        return False
    return len(records) == len(main) and all(
        np.array_equal(holder.rows_holding(records), holder.rows_holding(main))
        for holder in main.holders
    )


def _check_size(lists: list[Records]) -> None:
    """Raise if the table would not fit, as when the records share hardly any fields."""
    width = max(sum(len(part.fields) for part in [records, *records.holders]) for records in lists)
    check_room(sum(map(len, lists)), width)


# Making the columns


def _frame_of_parallel_lists(lists: list[Records]) -> pl.DataFrame:
    columns = {
        "/".join(records.elements.path[1:]): records.column(records.tag) for records in lists
    }
    return _with_holders(pl.DataFrame(columns), lists[0])


def _frame_of_like_lists(lists: list[Records]) -> pl.DataFrame:
    """Stack lists of records. The tags in which their paths differ start each series' key."""
    paths = [records.elements.path for records in lists]
    differs = [len(set(tags)) > 1 for tags in zip(*paths, strict=True)]
    frames = []
    for records, path in zip(lists, paths, strict=True):
        frame = pl.DataFrame({name: records.column(name) for name in records.fields})
        frame = _with_holders(frame, records)
        if any(differs):
            frame = _within_series(frame, pl.lit("/".join(compress(path, differs))))
        frames.append(frame)
    return pl.concat(frames, how="diagonal")


def _with_holders(frame: pl.DataFrame, records: Records) -> pl.DataFrame:
    """Add what the elements around the records say: their labels, and a time or a series' key."""
    # Records that have a name and no time, like a day's rate for each currency, are simultaneous.
    needs_time = bool(_label_paths(records)) and not _time_paths(records)
    for holder in reversed(records.holders):
        rows = holder.rows_holding(records)
        labels = {path: holder.column(path) for path in _label_paths(holder)}
        columns = {f"{_LABEL}{holder.tag}/{path}": cells for path, cells in labels.items()}
        if needs_time and _time_paths(holder):
            columns |= {f"{holder.tag}/{path}": holder.column(path) for path in _time_paths(holder)}
            needs_time = False
        elif rows[0] != rows[-1]:
            keys = _series_keys(labels.values(), len(holder))
            frame = _within_series(frame, pl.lit(keys.gather(rows)))
        frame = frame.with_columns(
            cells.gather(rows).alias(name) for name, cells in columns.items()
        )
    return frame


def _time_paths(records: Records) -> list[str]:
    fields = records.fields.items()
    return [path for path, cells in fields if cells.kind == TIME or is_time_name(path)]


def _label_paths(records: Records) -> list[str]:
    """List the fields that may say what a record is of: words, and numbers named like "id"."""
    times = _time_paths(records)
    return [
        path
        for path, cells in records.fields.items()
        if path not in times and (cells.kind == WORD or may_be_key_name(path))
    ]


def _series_keys(labels: Iterable[pl.Series], count: int) -> pl.Series:
    """Name the series that some elements hold: by a label that differs in all, or by number."""
    for cells in labels:
        if cells.drop_nulls().n_unique() == count:
            return cells
    return pl.int_range(1, count + 1, eager=True).cast(pl.String)


def _within_series(frame: pl.DataFrame, keys: pl.Expr) -> pl.DataFrame:
    """Set the column "series". A frame that has one already gets keys like "outer: inner"."""
    if SERIES in frame.columns:
        keys = pl.concat_str(keys, SERIES, separator=": ", ignore_nulls=True)
    return frame.with_columns(keys.alias(SERIES))
