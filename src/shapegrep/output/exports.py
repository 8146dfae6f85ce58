"""Matches as records for programs to read, and those records as CSV and JSON."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np

from ..model.match import MatchList
from ..model.moments import TimeWriter, time_writer
from ..model.schema import (
    COLUMNS_BY_NAME,
    EXTRAS_GO_BEFORE,
    ColumnGroup,
    ResultColumn,
    ValueKind,
    columns_in,
)
from ..model.series import Array
from .numbered import TimeOf, corner_columns, part_columns
from .tables import printable


class Records(NamedTuple):
    """A header, and a row for each match. The values are of types that JSON can hold."""

    names: list[str]
    rows: list[list[Any]]


def match_records(
    matches: MatchList,
    extras: Iterable[tuple[str, Array]] = (),
    *,
    more_groups: ColumnGroup = ColumnGroup.COMMON,
    corners: bool = False,
) -> Records:
    """Return the matches as they are exported.

    Args:
        matches: The matches, which know their own groups of columns.
        extras: Further columns, each as a name and a number for each match. NaN becomes None.
        more_groups: Groups of columns to export besides those of the matches.
        corners: Whether the columns of the corners follow all others.
    """
    write_time = time_writer([match.window for match in matches])

    # The columns are not in a dictionary, as an extra may repeat a name: `--measure height` does.
    columns: list[tuple[str, list[Any]]] = []
    for column in columns_in(matches.column_groups | more_groups):
        if column.name == EXTRAS_GO_BEFORE:
            columns += [(name, _nan_as_none(numbers)) for name, numbers in extras]
        columns.append((column.name, _plain_values(matches, column, write_time)))
    columns += part_columns(matches, _plain_time_of(write_time)).items()
    if corners:
        columns += corner_records(matches).items()

    names = [name for name, _ in columns]
    return Records(names, _as_rows([values for _, values in columns]))


def records_of(matches: MatchList, names: Sequence[str]) -> list[list[Any]]:
    """Return a row for each match, with only the named columns."""
    write_time = time_writer([match.window for match in matches])
    columns = [COLUMNS_BY_NAME[name] for name in names]
    return _as_rows([_plain_values(matches, column, write_time) for column in columns])


def _plain_values(matches: MatchList, column: ResultColumn, write_time: TimeWriter) -> list[Any]:
    values = [column.value_of(match) for match in matches]
    if column.kind is ValueKind.TIME:
        return [plain_time(moment, write_time) for moment in values]
    return values


def _nan_as_none(numbers: Array) -> list[float | None]:
    return [None if math.isnan(number) else number for number in numbers.tolist()]


def _as_rows(columns: list[list[Any]]) -> list[list[Any]]:
    return [list(row) for row in zip(*columns, strict=True)]


def corner_records(matches: MatchList) -> dict[str, list[Any]]:
    """Return the columns of the corners, with their times as JSON can hold them."""
    write_time = time_writer([match.window for match in matches])
    return corner_columns(matches, _plain_time_of(write_time))


def _plain_time_of(write_time: TimeWriter) -> TimeOf:
    return lambda series, sample: plain_time(series.time_at(sample), write_time)


def plain_time(moment: Any, write_time: TimeWriter) -> Any:
    """Return a time as JSON can hold it: a date in ISO 8601, and a length of time in seconds."""
    if isinstance(moment, timedelta | np.timedelta64):
        return np.timedelta64(moment) / np.timedelta64(1, "s")
    if moment is None or isinstance(moment, int | float):
        return moment
    return write_time(moment).replace(" ", "T")


def as_json(value: Any) -> str:
    """Write strict JSON. That has no words for infinities or NaN, so they are written as null."""
    return json.dumps(_non_finite_as_none(value), allow_nan=False)


def _non_finite_as_none(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _non_finite_as_none(member) for name, member in value.items()}
    if isinstance(value, list | tuple):
        return [_non_finite_as_none(member) for member in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value


def as_csv(rows: Iterable[Sequence[Any]]) -> str:
    """Write rows as CSV. The members of a tuple share a cell, with spaces between them."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in rows:
        writer.writerow(map(_csv_cell, row))
    return text.getvalue()


def _csv_cell(value: Any) -> Any:
    if isinstance(value, tuple):
        return " ".join(map(str, value))
    if isinstance(value, str):
        # A spreadsheet would run text that starts like a formula, unless a quote comes first.
        return re.sub(r"^(?=\s*[-+=@])", "'", printable(value))
    return value
