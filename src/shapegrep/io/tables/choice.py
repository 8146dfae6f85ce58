"""Chooses a table's time and value columns, from their names and first rows."""

import re

import numpy as np
import polars as pl

from ...support.errors import ShapegrepError, listed, quoted
from ..times.numerals import are_calendar_digits, stand_for_dates
from ..times.parsing import is_clock
from ..times.zones import is_zone_column
from .cells import MEASURE, NUMBER, TIME, WORD
from .names import VALUE_NAMES, is_hour_name, is_time_name, may_be_key_name, time_rank, words_of
from .table import Column, Table

_DATE_PARTS = ("year", "month", "day", "hour", "minute", "second")
_LEADING_COLUMNS = 4
_MOST_USUAL_COLUMNS = 20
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
    dated = [c for c in dated if c.is_index] or dated
    candidates = dated or [c for c in free if c.kind in (NUMBER, MEASURE) and _rank(c) < 99]
    candidates = candidates or [c for c in free if _is_numeric_axis(c, table)][-1:]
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
    is_named = any(map(is_time_name, column.aliases))
    if not (is_named or int(column.key) < _LEADING_COLUMNS) or column.kind != NUMBER:
        return False
    numbers = _numbers(column).drop_nulls()
    if is_named and not first:
        return stand_for_dates(numbers)
    if not stand_for_dates(numbers) or not _in_order_by_key(column, table):
        return False
    if first:
        return True
    # Few other numbers would spell a row of valid dates, or count from 1970 in even steps.
    steps = numbers.diff().drop_nulls()
    is_even = column.is_unnamed and (steps == steps.median()).sum() > len(steps) / 2
    return numbers.n_unique() > 2 and (is_even or are_calendar_digits(numbers))


def _in_order_by_key(column: Column, table: Table) -> bool:
    """Whether its numbers are in order, but for where a column of words starts another series."""
    if _in_order(_numbers(column).drop_nulls()):
        return True
    steps = table.first_cells(column.key).cast(pl.Float64, strict=False).diff()
    for other in table.columns[:_MOST_USUAL_COLUMNS]:
        if other.is_text and (other.kind == WORD or may_be_key_name(other.name)):
            keys = table.first_cells(other.key)
            within = steps.filter(keys == keys.shift()).drop_nulls()
            if len(within) >= len(steps) / 2 and ((within > 0).all() or (within < 0).all()):
                return True
    return False


def _in_order(numbers: pl.Series) -> bool:
    return numbers.is_sorted() or numbers.is_sorted(descending=True)


def _is_row_label(column: Column, table: Table) -> bool:
    """Whether a column only labels the rows, as pandas and R write one before the rest."""
    if column.is_index or column is not table.columns[0] or len(table.columns) == 1:
        return column.is_index
    has_header = not table.columns[-1].is_unnamed
    return (
        has_header
        and (column.is_unnamed or column.name == "index")
        and column.kind == NUMBER
        and _numbers(column).dtype.is_integer()
    )


def _is_numeric_axis(column: Column, table: Table) -> bool:
    """A pandas index of fractions, or a first column of them that has no name."""
    is_first = column is table.columns[0] and not table.columns[-1].is_unnamed
    if not (column.is_index or (is_first and column.is_unnamed)) or column.kind != NUMBER:
        return False
    if column.is_index:
        return (column.dtype.is_float() or _numbers(column).dtype.is_float()) and _in_order(
            _numbers(column).drop_nans()
        )
    return not _is_row_label(column, table) and _numbers(column).is_sorted()


def _with_partners(column: Column, free: list[Column]) -> list[Column]:
    """The columns that complete a time. The name of its zone may stand right after them."""
    parts = _with_clock(column, free)
    after = [c for c in free if int(c.key) == max(int(part.key) for part in parts) + 1]
    is_local = column.kind == TIME and column.is_text and not is_clock(parts[0].head)
    return parts + [c for c in after if is_local and c.is_text and is_zone_column(c.head)]


def _with_clock(column: Column, free: list[Column]) -> list[Column]:
    """A date goes with its time of day or its hour, and a year with its month."""
    if words_of(column.name) == ["year"]:
        parts, named = [column], {"".join(words_of(c.name)): c for c in free}
        while len(parts) < len(_DATE_PARTS) and _DATE_PARTS[len(parts)] in named:
            parts.append(named[_DATE_PARTS[len(parts)]])
        return parts
    others = [c for c in free if c is not column and (c.kind == TIME or _rank(c) < 99)]
    hours = [c for c in free if is_hour_name(c.name) and c.kind == NUMBER]
    if hours and _is_day(column) and column.head.n_unique() < len(column.head):
        minutes = [c for c in free if words_of(c.name) == ["minute"]]
        if not any(map(_is_time_of_day, others)):
            return [column, hours[0], *minutes[:1]]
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
    """The columns that hold measurements."""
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
        found = [
            c
            for c in numeric
            if name in ("".join(words_of(alias)).lstrip("0123456789") for alias in c.aliases)
        ]
        if len(found) == 1:
            return found[0], [f"searching column {quoted(found[0].name)}; `value` chooses another"]
        if found:
            numeric = found
            break
    is_wide = len(numeric) > _MOST_USUAL_COLUMNS or len(numeric) > len(numeric[0].head) > 0
    two_bare = len(table.columns) == 2 and all(re.fullmatch(r"column_\d", c.name) for c in numeric)
    raise ShapegrepError(
        f"several columns hold numbers ({listed(column.name for column in numeric)}): "
        f"choose with `value`{', or give `decimal` , if they are one' * two_bare}"
        + ", or give `across` if each row is a series"
        * is_wide
    )


def _name_price_bars(columns: list[Column]) -> None:
    """Name open, high, low and close, if unnamed columns bound each other as those do."""
    if len(columns) < len(_BARS) or not all(column.is_unnamed for column in columns):
        return
    heads = [column.head.cast(pl.Float64, strict=False).to_numpy() for column in columns[:4]]
    if len({len(head) for head in heads}) == 1 and len(heads[0]) >= 10:
        bars = np.array(heads)
        bounded = (bars[1] == bars.max(axis=0)) & (bars[2] == bars.min(axis=0))
        for column, name in zip(columns if bounded.all() else [], _BARS, strict=False):
            column.aliases.append(name)
