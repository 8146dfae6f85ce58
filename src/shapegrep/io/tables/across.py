"""Tables whose samples run across the page: a series in each row, or a year's months in each."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from ...model.series import Array, Groups, Series
from ...support.errors import ShapegrepError, listed, quoted, suggestion
from ..formats.frames import side_by_side
from ..options import Reading, names_in
from ..times.parsing import axis_from
from ..times.timing import timed
from .cells import CALENDAR_WORD, EMPTY, MEASURE, MONTHS, NUMBER, TIME, WORD, are_years, kinds_of
from .names import is_label_name, words_of
from .numbers import as_floats
from .table import Column, Table, plain_name
from .typed import typed_column

_FEWEST_ACROSS = 3
YEAR_NAME = r"^\D{0,2}(\d{4})(?: \[\w+\])?$"  # 1990, X1990 from R, or 1990 [YR1990].


def _names_a_column(table: Table, names: list[str]) -> bool:
    return any(map(table.find, names))


def unpivoted(table: Table, reading: Reading) -> Table:
    """A row for each sample, if the rows are years or days and the columns are their parts."""
    if reading.each or reading.across or len(table.columns) <= _FEWEST_ACROSS:
        return table
    parts = {c: part for c in table.columns if (part := _part_of_period(c.name))}
    if len(set(parts.values())) != len(parts) or len(parts) < _FEWEST_ACROSS:
        return table
    are_hours = ":" in next(iter(parts.values()))
    others = [column for column in table.columns if column not in parts]
    periods = [c for c in others if (c.kind == TIME if are_hours else _holds_years(c))]
    if not periods or _names_a_column(table, names_in(reading.value)):
        return table
    named = [table.named("by", name) for name in names_in(reading.by)]
    keys = [column for column in others if column.kind == WORD or column in named]
    table.is_timed = True
    cells = table.fetch(dict.fromkeys([periods[0], *keys, *parts]))
    rows = np.repeat(np.arange(len(cells[periods[0]])), len(parts))
    order = np.arange(len(rows)).reshape(len(parts), -1).T.ravel()
    columns = [
        cells[periods[0]].gather(rows).alias("date" if are_hours else "year"),
        pl.Series(
            "time" if are_hours else "month", list(parts.values()) * (len(rows) // len(parts))
        ),
        _end_to_end([cells[column] for column in parts]).gather(order).alias("value"),
        *(cells[key].gather(rows) for key in keys),
    ]
    long = side_by_side(columns)
    long.decimal_hint = table.decimal_hint
    long.notes = (*table.notes, f"read the columns from {quoted(next(iter(parts)).name)} on across")
    return long


def _part_of_period(name: str) -> str | None:
    """The month's number, for a month or a quarter, or the time of day."""
    name = name.strip().lower()
    if name[:3] in MONTHS and re.match(CALENDAR_WORD, name):
        return str(MONTHS.index(name[:3]) + 1)
    if re.fullmatch("q[1-4]", name):
        return str(3 * int(name[1]) - 2)
    return name if re.fullmatch(r"\d\d?:\d\d(:\d\d)?", name) else None


def _holds_years(column: Column) -> bool:
    if not (column.is_unnamed or {"year", "yr"} & set(words_of(column.name))):
        return False
    years = column.head.cast(pl.String).str.contains(r"^\d{4}(\.0)?$")
    return years.sum() > len(years) / 2


def _end_to_end(columns: list[pl.Series]) -> pl.Series:
    """One column of all their cells. Numbers beside text keep their meaning."""
    if len({cells.dtype for cells in columns}) == 1:
        return pl.concat(columns)
    return typed_column("", [cell for cells in columns for cell in cells.to_list()])


def _timed_columns(table: Table) -> list[Column]:
    """The columns whose names are years, dates or times of day."""
    names = pl.Series([column.name for column in table.columns])
    if not names.str.contains(r"\d").any():
        return []
    years = names.str.extract(YEAR_NAME)
    wanted = years.is_not_null() if are_years(years.drop_nulls()) else kinds_of(names) == TIME
    columns = [column for column, is_time in zip(table.columns, wanted, strict=True) if is_time]
    return columns if len(columns) >= _FEWEST_ACROSS else []


def runs_across(table: Table, reading: Reading) -> bool:
    """Whether each row is a series: by request, or since its header holds times and it none."""
    if reading.across:
        return True
    if len(table.columns) <= _FEWEST_ACROSS or not (times := _timed_columns(table)):
        return False
    others = [column for column in table.columns if column not in times]
    words = [c for c in others if c.kind == WORD and not c.head.str.contains(CALENDAR_WORD).all()]
    asks_for_columns = reading.time or _names_a_column(table, names_in(reading.value))
    return bool(words) and not asks_for_columns and not any(c.kind == TIME for c in others)


def groups_across(table: Table, reading: Reading) -> Groups:
    """The series in each row, or in the rows that `value` names."""
    if reading.time:
        raise ShapegrepError("with `across` the times are in the header: leave out `time`")
    named = [table.named("by", name) for name in names_in(reading.by)]
    times = _timed_columns(table)
    samples = times or _sample_columns([c for c in table.columns if c not in named], table)
    labels = named or [c for c in table.columns if c not in samples and c.kind != EMPTY]
    cells = table.fetch(dict.fromkeys([*labels, *samples]))
    whole = _end_to_end([cells[column] for column in samples]).alias("")
    values, notes = as_floats(whole, reading, table.hint)
    head = Series(np.empty(0))
    if times:
        names = pl.Series([column.name for column in times])
        years = names.str.extract(YEAR_NAME)
        axis = axis_from([names if years.has_nulls() else years.alias("year")], reading)
        head = Series(np.empty(0), axis.times, timezone=axis.zone, time_unit=axis.unit)
        notes += axis.notes
    texts = [cells[label].cast(pl.String).str.strip_chars().fill_null("") for label in labels]
    rows = values.reshape(len(samples), -1).T
    keys = _keys(texts, len(rows))
    members = []
    for row in _chosen(names_in(reading.value), keys, texts):
        if len(present := np.flatnonzero(np.isfinite(rows[row]))):  # Rows may differ in length.
            series = replace(head, values=rows[row].copy(), names=(keys[row],))
            members.append((keys[row], timed(series.between(0, present[-1]), reading)))
    if not members:
        raise ShapegrepError("no row holds numbers")
    return Groups(members, (*table.notes, *notes))


def series_across(table: Table, reading: Reading) -> Series:
    """The only row, or those that `value` names as the channels of one series."""
    members, notes = groups_across(table, reading)
    if len(members) > max(len(names_in(reading.value)), 1):
        raise ShapegrepError(
            f"each row holds a series ({listed(key for key, _ in members)}): choose one with "
            "`value`, or search them all with `across`"
        )
    shortest = min((series for _, series in members), key=len)
    values = np.column_stack([series.values[: len(shortest)] for _, series in members])
    return replace(
        shortest,
        values=values if len(members) > 1 else shortest.values,
        names=tuple(key for key, _ in members),
        notes=notes + shortest.notes,
    )


def _sample_columns(columns: list[Column], table: Table) -> list[Column]:
    """The columns of numbers, but for a class or an id at either end."""
    table.load_heads()
    samples = [c for c in columns if c.kind in (NUMBER, MEASURE, EMPTY) and not c.is_index]
    if len(samples) < 2:
        raise ShapegrepError("`across` needs several columns of numbers: leave it out")
    if table.has_known_labels:
        return samples
    usual_form = re.sub(r"\d+", "0", samples[len(samples) // 2].name)
    middle = _head(samples[len(samples) // 2])

    def is_label(column: Column, neighbour: Column) -> bool:
        if not column.is_unnamed and re.sub(r"\d+", "0", column.name) != usual_form:
            return is_label_name(column.name) or "0" in usual_form
        own, beside = _head(column), _head(neighbour)
        if not len(own) or (own != np.rint(own)).any() or not own.any():
            return False
        if (middle != np.rint(middle)).any():
            return bool((beside != np.rint(beside)).any())
        # Among whole numbers, a class is told by its few values, and an id by counting.
        is_class = len(set(own)) <= min(len(own), len(set(beside))) / 3
        return is_class or (len(own) > 3 and bool((np.diff(own) == 1).all()))

    while len(samples) > 2 and is_label(samples[0], samples[1]):
        samples = samples[1:]
    while len(samples) > 2 and is_label(samples[-1], samples[-2]):
        samples = samples[:-1]
    return samples


def _head(column: Column) -> Array:
    cells = column.head.str.replace(",", ".") if column.is_text else column.head
    return np.asarray(cells.cast(pl.Float64, strict=False).fill_nan(None).drop_nulls().to_numpy())


def _keys(labels: list[pl.Series], rows: int) -> list[str]:
    """The first label that tells all rows apart, or else all labels, with the row if need be."""
    varied = [label for label in labels if label.n_unique() > 1] or labels[:1]
    joined = [", ".join(words) for words in zip(*varied, strict=True)]
    for keys in (*(label.to_list() for label in labels), joined):
        if len(set(keys) - {""}) == rows:
            return list(keys)
    return [f"{joined[row]} #{row}" if joined else str(row) for row in range(rows)]


def _chosen(names: list[str], keys: list[str], labels: list[pl.Series]) -> list[int]:
    """The rows that have each of the names as their key, or as one of their labels."""
    if not names:
        return list(range(len(keys)))
    known = [set(map(plain_name, words)) for words in zip(keys, *labels, strict=True)]
    rows = []
    for name in names:
        if not (found := [row for row, own in enumerate(known) if plain_name(name) in own]):
            raise ShapegrepError(
                f"`value` {quoted(name)} names no row{suggestion(name, keys)}: "
                f"the rows are {listed(keys)}"
            )
        rows += found
    return rows
