"""Reads a table that has a series in each row, so that its samples run across the page."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from ...model.series import Array, Groups, Series
from ...support.errors import ShapegrepError, listed, quoted, suggestion
from ..options import Reading, names_in
from ..times.numerals import TimeAxis
from ..times.parsing import axis_from
from ..times.timing import timed
from .cells import CALENDAR_WORD, EMPTY, MEASURE, NUMBER, TIME, WORD, are_years, kinds_of
from .codes import without_missing_codes
from .names import is_label_name
from .numbers import as_floats
from .table import Column, Table, plain_name
from .typed import typed_column

# A header is taken to hold times only if it has at least this many.
FEWEST_HEADER_TIMES = 3
# This pattern finds the year in a name like 1990, X1990 from R, or 1990 [YR1990].
_YEAR_NAME = r"^\D{0,2}(\d{4})(?: \[\w+\])?$"


def runs_across(table: Table, reading: Reading) -> bool:
    """Whether each row is a series: by request, or since only the header holds times."""
    if table.settled is not None:
        return False
    if reading.across:
        return True
    if len(table.columns) <= FEWEST_HEADER_TIMES:
        return False
    samples = _columns_named_by_time(table)
    if not samples:
        return False
    others = [column for column in table.columns if column not in samples]
    if not any(map(_holds_row_names, others)):
        return False
    if reading.time or value_names_a_column(table, reading):
        return False
    return not any(column.kind == TIME for column in others)


def _holds_row_names(column: Column) -> bool:
    return column.kind == WORD and not column.head.str.contains(CALENDAR_WORD).all()


def value_names_a_column(table: Table, reading: Reading) -> bool:
    """Whether the user asks for a column, and so wants the table to be read downwards."""
    return any(table.find(name) for name in names_in(reading.value))


def series_across(table: Table, reading: Reading) -> Series:
    """The only row, or the rows that `value` names as the channels of one series."""
    groups = groups_across(table, reading)
    keys = tuple(key for key, _ in groups.members)
    rows = [series for _, series in groups.members]
    if len(rows) > max(len(names_in(reading.value)), 1):
        raise ShapegrepError(
            f"each row holds a series ({listed(keys)}): choose one with "
            "`value`, or search them all with `across`"
        )
    shortest = min(rows, key=len)
    values = shortest.values
    if len(rows) > 1:
        values = np.column_stack([row.values[: len(shortest)] for row in rows])
    return replace(shortest, values=values, names=keys, notes=groups.notes + shortest.notes)


def groups_across(table: Table, reading: Reading) -> Groups:
    """The series in each row, or in the rows that `value` names."""
    if reading.time:
        raise ShapegrepError("with `across` the times are in the header: leave out `time`")
    label_columns = [table.named("by", name) for name in names_in(reading.by)]
    timed_columns = _columns_named_by_time(table)
    sample_columns = timed_columns if timed_columns else _sample_columns(table, label_columns)
    if not label_columns:
        label_columns = [
            column
            for column in table.columns
            if column not in sample_columns and column.kind != EMPTY
        ]

    cells = table.fetch(dict.fromkeys([*label_columns, *sample_columns]))
    grid, notes = _parse_grid([cells[column] for column in sample_columns], table, reading)
    template = Series(np.empty(0))
    if timed_columns:
        axis = _header_axis(timed_columns, reading)
        template = Series(np.empty(0), axis.times, timezone=axis.zone, time_unit=axis.unit)
        notes += axis.notes
    labels = [
        cells[column].cast(pl.String).str.strip_chars().fill_null("") for column in label_columns
    ]
    keys = _row_keys(labels, len(grid))

    members = []
    for row in _chosen_rows(names_in(reading.value), keys, labels):
        present = np.flatnonzero(np.isfinite(grid[row]))
        if len(present):
            series = replace(template, values=grid[row].copy(), names=(keys[row],))
            series = series.between(0, present[-1])  # Rows may differ in length.
            members.append((keys[row], timed(series, reading)))
    if not members:
        raise ShapegrepError("no row holds numbers")
    return Groups(members, (*table.notes, *notes))


def _parse_grid(
    columns: list[pl.Series], table: Table, reading: Reading
) -> tuple[Array, list[str]]:
    """The numbers as (rows, samples), and notes. All cells are parsed as one column."""
    values, notes = as_floats(end_to_end(columns).alias(""), reading, table.hint)
    if reading.seeks_codes:
        values, code_notes = without_missing_codes(values)
        notes += code_notes
    return values.reshape(len(columns), -1).T, notes


def end_to_end(columns: list[pl.Series]) -> pl.Series:
    """One column of all their cells. Numbers beside text keep their meaning."""
    if len({cells.dtype for cells in columns}) == 1:
        return pl.concat(columns)
    return typed_column("", [cell for cells in columns for cell in cells.to_list()])


def _columns_named_by_time(table: Table) -> list[Column]:
    """The columns whose names are years, dates or times of day, if there are enough of them."""
    names = pl.Series([column.name for column in table.columns])
    if not names.str.contains(r"\d").any():
        return []
    years = names.str.extract(_YEAR_NAME)
    are_times = years.is_not_null() if are_years(years.drop_nulls()) else kinds_of(names) == TIME
    columns = [column for column, is_time in zip(table.columns, are_times, strict=True) if is_time]
    return columns if len(columns) >= FEWEST_HEADER_TIMES else []


def _header_axis(columns: list[Column], reading: Reading) -> TimeAxis:
    """The times that the columns are named by."""
    names = pl.Series([column.name for column in columns])
    years = names.str.extract(_YEAR_NAME)
    times = names if years.has_nulls() else years.alias("year")
    return axis_from([times], reading)


def _sample_columns(table: Table, key_columns: list[Column]) -> list[Column]:
    """The columns of numbers, but for the keys and for a class or an id at either end."""
    table.load_heads()
    samples = [
        column
        for column in table.columns
        if column not in key_columns
        and column.kind in (NUMBER, MEASURE, EMPTY)
        and not column.is_index
    ]
    if len(samples) < 2:
        raise ShapegrepError("`across` needs several columns of numbers: leave it out")
    if table.is_labelled_by_index_only:
        return samples
    middle = samples[len(samples) // 2]
    while len(samples) > 2 and _is_label(samples[0], samples[1], middle):
        samples = samples[1:]
    while len(samples) > 2 and _is_label(samples[-1], samples[-2], middle):
        samples = samples[:-1]
    return samples


def _is_label(column: Column, neighbour: Column, middle: Column) -> bool:
    """Whether a column at one end holds a class or an id. The middle column holds samples."""
    usual_form = _name_form(middle)
    if not column.is_unnamed and _name_form(column) != usual_form:
        samples_are_numbered = "0" in usual_form
        return samples_are_numbered or is_label_name(column.name)

    numbers = _first_numbers(column)
    if _has_fractions(numbers) or not numbers.any():
        return False
    neighbours = _first_numbers(neighbour)
    if _has_fractions(_first_numbers(middle)):
        return _has_fractions(neighbours)
    # Among samples that are whole too, a class is told by its few values, and an id by counting.
    is_class = len(set(numbers)) <= min(len(numbers), len(set(neighbours))) / 3
    is_id = len(numbers) > 3 and bool((np.diff(numbers) == 1).all())
    return is_class or is_id


def _name_form(column: Column) -> str:
    """The column's name with 0 for each number, so that t1 and t12 have the same form."""
    return re.sub(r"\d+", "0", column.name)


def _first_numbers(column: Column) -> Array:
    """The numbers in a column's head, which may have decimal commas."""
    cells = column.head.str.replace(",", ".") if column.is_text else column.head
    return np.asarray(cells.cast(pl.Float64, strict=False).fill_nan(None).drop_nulls().to_numpy())


def _has_fractions(numbers: Array) -> bool:
    return bool((numbers != np.rint(numbers)).any())


def _row_keys(labels: list[pl.Series], row_count: int) -> list[str]:
    """The first label that tells all rows apart, or else all labels, with the row if need be."""
    varied = [label for label in labels if label.n_unique() > 1]
    if not varied:
        varied = labels[:1]
    joined = [", ".join(texts) for texts in zip(*varied, strict=True)]
    candidates = [label.to_list() for label in labels]
    for keys in [*candidates, joined]:
        if len(set(keys) - {""}) == row_count:
            return keys
    if not joined:
        return [str(row) for row in range(row_count)]
    return [f"{key} #{row}" for row, key in enumerate(joined)]


def _chosen_rows(names: list[str], keys: list[str], labels: list[pl.Series]) -> list[int]:
    """The rows that have one of the names as their key or as a label. No names choose all rows."""
    if not names:
        return list(range(len(keys)))
    names_of_rows = [set(map(plain_name, texts)) for texts in zip(keys, *labels, strict=True)]
    rows = []
    for name in names:
        plain = plain_name(name)
        found = [row for row, row_names in enumerate(names_of_rows) if plain in row_names]
        if not found:
            raise ShapegrepError(
                f"`value` {quoted(name)} names no row{suggestion(name, keys)}: "
                f"the rows are {listed(keys)}"
            )
        rows += found
    return rows
