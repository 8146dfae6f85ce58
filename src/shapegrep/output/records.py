"""Matches as rows for programs: CSV and JSON."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Sequence
from datetime import timedelta
from operator import add
from typing import Any

import numpy as np

from ..model.match import MatchList
from ..model.moments import TimeWriter, time_writer
from ..model.series import Array, Series
from .corners import corner_columns
from .tables import printable

_TIMES = ("start", "end", "known_at", "at")


def records_of(matches: MatchList, names: Sequence[str]) -> list[list[Any]]:
    write_time = time_writer([match.window for match in matches])
    return [
        [
            plain_time(getattr(m, name), write_time) if name in _TIMES else getattr(m, name)
            for name in names
        ]
        for m in matches
    ]


def records_with(
    matches: MatchList, first: Sequence[str], more: Iterable[Array]
) -> list[list[Any]]:
    """The `first` fields, then `more` columns of numbers, and then the later fields."""
    rows = records_of(matches, first)
    for numbers in more:
        for row, number in zip(rows, numbers.tolist(), strict=True):
            row.append(None if np.isnan(number) else number)
    return list(map(add, rows, records_of(matches, matches.later_fields)))


def corner_records(matches: MatchList) -> dict[str, list[Any]]:
    """The columns of the corners, with their times as JSON can hold them."""
    write_time = time_writer([match.window for match in matches])

    def time_of(corners: Series, number: int) -> Any:
        return plain_time(corners.time_at(number), write_time)

    return corner_columns(matches, time_of)


def plain_time(moment: Any, write_time: TimeWriter) -> Any:
    """A time as JSON can hold it: ISO 8601, or a number."""
    if isinstance(moment, timedelta | np.timedelta64):
        return np.timedelta64(moment) / np.timedelta64(1, "s")
    if moment is None or isinstance(moment, int | float):
        return moment
    return write_time(moment).replace(" ", "T")


def as_json(value: Any) -> str:
    """Strict JSON, which has no words for infinities or NaN. They are written as null."""
    return json.dumps(_finite(value), allow_nan=False)


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _finite(member) for name, member in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(member) for member in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value


def as_csv(rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(cell: Any) -> Any:
    if isinstance(cell, tuple):
        return " ".join(map(str, cell))
    if isinstance(cell, str):  # A spreadsheet would run text that starts like a formula.
        return re.sub(r"^(?=\s*[-+=@])", "'", printable(cell))
    return cell
