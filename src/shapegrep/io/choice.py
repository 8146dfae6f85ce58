"""Chooses a table's time and value columns, from their names and first rows."""

import re

import numpy as np
import polars as pl

from ..errors import ShapegrepError, listed, quoted
from .cells import MEASURE, NUMBER, TIME
from .names import VALUE_NAMES, is_time_name, time_rank, words_of
from .tables import Column, Table
from .times import is_clock, stand_for_dates

_DATE_PARTS = ("year", "month", "day", "hour", "minute", "second")
_BARS = ("open", "high", "low", "close")


def choose_time(
    table: Table, name: str | None, free: list[Column]
) -> tuple[list[Column], list[str]]:
    """The columns that together give the time, if any do, and notes."""
    if name is not None:
        return _with_partners(table.named("time", name), free), []
    if len(table.columns) == 1:
        return [], []
    dated = [c for c in free if c.kind == TIME or _is_numbered_date(c, table)]
    dated = [c for c in dated if not is_clock(c.head)] or dated
    if table.has_index and table.columns[0] in dated:
        dated = dated[:1]
    candidates = dated or [c for c in free if c.kind in (NUMBER, MEASURE) and _rank(c) < 99]
    if (
        not dated
        and not candidates
        and _is_unnamed_axis(table.columns[0], table)
        and table.columns[0] in free
    ):
        candidates = table.columns[:1]
    if not candidates:
        return [], []
    columns = _with_partners(min(candidates, key=_rank), free)
    if all(column in columns for column in candidates):
        return columns, []
    return columns, [
        f"taking the time from column {quoted(columns[0].name)}; `time` chooses another"
    ]


def _rank(column: Column) -> int:
    ranks = [rank for rank in map(time_rank, column.aliases) if rank is not None]
    return min(ranks, default=99 if column.kind != TIME or not is_time_name(column.name) else 50)


def _numbers(column: Column) -> pl.Series:
    whole = column.head.cast(pl.Int64, strict=False)
    numbers = column.head.cast(pl.Float64, strict=False)
    return whole if whole.equals(numbers) else numbers


def _is_numbered_date(column: Column, table: Table) -> bool:
    first = column is table.columns[0] and column.is_unnamed
    if not (first or any(map(is_time_name, column.aliases))) or column.kind != NUMBER:
        return False
    numbers = _numbers(column).drop_nulls()
    in_order = numbers.is_sorted() or numbers.is_sorted(descending=True)
    return stand_for_dates(numbers) and (in_order or not first)


def _is_row_label(column: Column, table: Table) -> bool:
    """As pandas and R write them before the first column."""
    if column is not table.columns[0] or len(table.columns) == 1:
        return False
    if table.has_index:
        return True
    has_header = not table.columns[-1].is_unnamed
    return (
        has_header
        and (column.is_unnamed or column.name == "index")
        and column.kind == NUMBER
        and _numbers(column).dtype.is_integer()
    )


def _is_unnamed_axis(column: Column, table: Table) -> bool:
    if (
        table.has_index
        or not column.is_unnamed
        or table.columns[-1].is_unnamed
        or column.kind != NUMBER
    ):
        return False
    return not _is_row_label(column, table) and _numbers(column).is_sorted()


def _with_partners(column: Column, free: list[Column]) -> list[Column]:
    """A date goes with its time of day, and a year with its month."""
    if words_of(column.name) == ["year"]:
        parts, named = [column], {"".join(words_of(c.name)): c for c in free}
        while len(parts) < len(_DATE_PARTS) and _DATE_PARTS[len(parts)] in named:
            parts.append(named[_DATE_PARTS[len(parts)]])
        return parts
    others = [c for c in free if c is not column and (c.kind == TIME or _rank(c) < 99)]
    if not others:
        return [column]
    if _is_time_of_day(column):
        dates = [c for c in others if _is_day(c)]
        return [*dates[:1], column]
    clocks = sorted(filter(_is_time_of_day, others), key=_rank)
    # A later column like "sunrise" is data, and not the time of the row.
    clocks = [
        c
        for c in clocks
        if c.is_unnamed or is_time_name(c.name) or int(c.key) == int(column.key) + 1
    ]
    return [column, *clocks[:1]] if _is_day(column) else [column]


def _is_day(column: Column) -> bool:
    texts = column.head.cast(pl.String) if column.dtype != pl.Duration else pl.Series([":"])
    if column.kind == NUMBER:
        return texts.str.contains(r"^(\d{8}|\d{5})(\.0)?$").all() and stand_for_dates(
            _numbers(column)
        )
    return (
        not is_clock(column.head)
        and not texts.str.replace(r"[ T]00:00(:00)?(\.0+)?$", "").str.contains(":").any()
    )


def _is_time_of_day(column: Column) -> bool:
    if column.kind == NUMBER and words_of(column.name) == ["time"]:
        return (
            column.head.cast(pl.String).str.contains(r"^(([01]?\d|2[0-3])([0-5]\d){1,2}|0)$").all()
        )
    return column.kind == TIME and is_clock(column.head)


def value_columns(table: Table, free: list[Column]) -> list[Column]:
    """Those that hold measurements."""
    return [c for c in free if c.kind in (NUMBER, MEASURE) and not _is_row_label(c, table)]


def choose_value(table: Table, free: list[Column]) -> tuple[Column, list[str]]:
    numeric = value_columns(table, free)
    if len(numeric) == 1 or (len(free) == 1 and free[0].kind != TIME):
        return (numeric or free)[0], []
    if not numeric:
        raise ShapegrepError(
            f"no column holds numbers ({listed(column.name for column in table.columns)})"
        )
    _name_price_bars(numeric)
    for name in VALUE_NAMES:
        found = [c for c in numeric if name in ("".join(words_of(alias)) for alias in c.aliases)]
        if len(found) == 1:
            return found[0], [f"searching column {quoted(found[0].name)}; `value` chooses another"]
        if found:
            numeric = found
            break
    two_bare = len(table.columns) == 2 and all(re.fullmatch(r"column_\d", c.name) for c in numeric)
    raise ShapegrepError(
        f"several columns hold numbers ({listed(column.name for column in numeric)}): "
        f"choose with `value`{', or give `decimal` , if they are one' * two_bare}"
    )


def _name_price_bars(columns: list[Column]) -> None:
    """Without a header, open, high, low and close can be told by how they bound each other."""
    if len(columns) < len(_BARS) or not all(column.is_unnamed for column in columns):
        return
    heads = [column.head.cast(pl.Float64, strict=False).to_numpy() for column in columns[:4]]
    if len({len(head) for head in heads}) == 1 and len(heads[0]) >= 10:
        bars = np.array(heads)
        bounded = (bars[1] == bars.max(axis=0)) & (bars[2] == bars.min(axis=0))
        for column, name in zip(columns if bounded.all() else [], _BARS, strict=False):
            column.aliases.append(name)
