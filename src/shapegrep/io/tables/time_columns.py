"""Chooses the columns that give a table's times, from their names and first rows.

A time may take several columns, such as a date, a time of day and a zone. So the main column is
chosen first, and then those that complete it. Throughout, `free` is the columns that have no other
role yet.
"""

from collections.abc import Callable

import polars as pl

from ...support.errors import quoted
from ..times.numerals import are_calendar_digits, stand_for_dates
from ..times.parsing import is_clock
from ..times.zones import is_zone_column
from .cells import MEASURE, NUMBER, TIME, WORD
from .names import is_hour_name, is_time_name, may_be_key_name, time_rank, words_of
from .table import Column, Table
from .value_columns import MOST_USUAL_COLUMNS, is_row_label

# Numbers under a name that says nothing of time may be dates only in this many first columns.
_LEADING_COLUMNS = 4
# A column of times with a name like "open_time" ranks after all that are named as the time itself.
_LOOSELY_NAMED = 50
# A column whose name says nothing of time ranks last.
_UNRANKED = 99


def choose_time(
    table: Table, name: str | None, free: list[Column]
) -> tuple[list[Column], list[str]]:
    """The columns that together give the time, if any do, and notes. `name` is the user's."""
    if name is not None:
        return _completed(table.named("time", name), free), []
    if len(table.columns) == 1:
        return [], []
    candidates = _candidates(table, free)
    if not candidates:
        return [], []
    chosen = _completed(min(candidates, key=_rank), free)
    if all(column in chosen for column in candidates):
        return chosen, []
    note = f"taking the time from column {quoted(chosen[0].name)}; `time` chooses another"
    return chosen, [note]


def _candidates(table: Table, free: list[Column]) -> list[Column]:
    """The columns of dates, or else the numbers that are named as a time, or else a bare axis."""
    dates = [column for column in free if column.kind == TIME or _is_numeric_date(column, table)]
    if dates:
        dates = _preferring(dates, lambda column: not is_clock(column.head))
        return _preferring(dates, lambda column: column.is_index)
    named = [
        column for column in free if column.kind in (NUMBER, MEASURE) and _is_named_as_time(column)
    ]
    if named:
        return named
    axes = [column for column in free if _is_numeric_axis(column, table)]
    return axes[-1:]


def _preferring(columns: list[Column], is_preferred: Callable[[Column], bool]) -> list[Column]:
    """The preferred columns, or all if none is preferred."""
    preferred = list(filter(is_preferred, columns))
    return preferred if preferred else columns


def _rank(column: Column) -> int:
    """How surely a column's names mean the time of its row, where 0 is surest."""
    ranks = [rank for rank in map(time_rank, column.aliases) if rank is not None]
    if ranks:
        return min(ranks)
    if column.kind == TIME and is_time_name(column.name):
        return _LOOSELY_NAMED
    return _UNRANKED


def _is_named_as_time(column: Column) -> bool:
    return _rank(column) < _UNRANKED


def _is_numeric_date(column: Column, table: Table) -> bool:
    """Whether a column's numbers are dates, such as 20240307 or the seconds since 1970."""
    has_time_name = any(map(is_time_name, column.aliases))
    is_leading = column.place < _LEADING_COLUMNS
    if not (has_time_name or is_leading) or column.kind != NUMBER:
        return False
    numbers = column.head_numbers.drop_nulls()
    if not stand_for_dates(numbers):
        return False
    is_unnamed_first = column.place == 0 and column.is_unnamed
    if has_time_name and not is_unnamed_first:
        return True
    if not _is_sorted_within_series(column, table):
        return False
    if is_unnamed_first:
        return True
    # Few other numbers would spell a row of valid dates, or count from 1970 in even steps.
    steps = numbers.diff().drop_nulls()
    is_even = column.is_unnamed and (steps == steps.median()).sum() > len(steps) / 2
    return numbers.n_unique() > 2 and (is_even or are_calendar_digits(numbers))


def _is_sorted_within_series(column: Column, table: Table) -> bool:
    """Whether its numbers are in order, but for where a column of words starts another series."""
    if _is_sorted_either_way(column.head_numbers.drop_nulls()):
        return True
    steps = column.first_cells.cast(pl.Float64, strict=False).diff()
    for other in table.columns[:MOST_USUAL_COLUMNS]:
        may_be_key = other.is_text and (other.kind == WORD or may_be_key_name(other.name))
        if not may_be_key:
            continue
        keys = other.first_cells
        steps_within = steps.filter(keys == keys.shift()).drop_nulls()
        is_monotonic = (steps_within > 0).all() or (steps_within < 0).all()
        if is_monotonic and len(steps_within) >= len(steps) / 2:
            return True
    return False


def _is_sorted_either_way(numbers: pl.Series) -> bool:
    return numbers.is_sorted() or numbers.is_sorted(descending=True)


def _is_numeric_axis(column: Column, table: Table) -> bool:
    """Whether a column is sorted fractions in a pandas index, or in an unnamed first column."""
    is_unnamed_first = column.place == 0 and column.is_unnamed and table.has_header
    if not (column.is_index or is_unnamed_first) or column.kind != NUMBER:
        return False
    numbers = column.head_numbers
    if column.is_index:
        has_fractions = column.dtype.is_float() or numbers.dtype.is_float()
        return has_fractions and _is_sorted_either_way(numbers.drop_nans())
    return not is_row_label(column, table) and numbers.is_sorted()


def _completed(main: Column, free: list[Column]) -> list[Column]:
    """The main time column and those that complete it, from the coarsest part to the zone."""
    if words_of(main.name) == ["year"]:
        parts = _year_with_finer_parts(main, free)
    else:
        parts = _date_with_time_of_day(main, free)
    may_have_zone = main.kind == TIME and main.is_text and not is_clock(parts[0].head)
    if not may_have_zone:
        return parts
    # The name of the zone may stand right after the other parts.
    next_place = max(part.place for part in parts) + 1
    zones = [
        column
        for column in free
        if column.place == next_place and column.is_text and is_zone_column(column.head)
    ]
    return parts + zones


def _year_with_finer_parts(year: Column, free: list[Column]) -> list[Column]:
    """The year, and the columns for the month, the day and so on, until one is absent."""
    by_name = {"".join(words_of(column.name)): column for column in free}
    parts = [year]
    for name in ("month", "day", "hour", "minute", "second"):
        if name not in by_name:
            break
        parts.append(by_name[name])
    return parts


def _date_with_time_of_day(main: Column, free: list[Column]) -> list[Column]:
    """A date with its time of day or its hour, given either the date or the time of day."""
    partners = [
        column
        for column in free
        if column is not main and (column.kind == TIME or _is_named_as_time(column))
    ]
    hour_parts = _hour_and_minute(main, free)
    if hour_parts and not any(map(_is_time_of_day, partners)):
        return [main, *hour_parts]
    if not partners:
        return [main]
    if _is_time_of_day(main):
        dates = list(filter(_is_bare_date, partners))
        return [*dates[:1], main]
    # A later column like "sunrise" is data, and not the time of the row.
    clocks = [
        column
        for column in sorted(filter(_is_time_of_day, partners), key=_rank)
        if column.is_unnamed or is_time_name(column.name) or column.place == main.place + 1
    ]
    if _is_bare_date(main):
        return [main, *clocks[:1]]
    return [main]


def _hour_and_minute(date: Column, free: list[Column]) -> list[Column]:
    """The columns for the hour and any minute, if they can tell apart rows of the same date."""
    hours = [column for column in free if is_hour_name(column.name) and column.kind == NUMBER]
    if not hours or not _is_bare_date(date):
        return []
    has_repeats = date.head.n_unique() < len(date.head)
    if not has_repeats:
        return []
    minutes = [column for column in free if words_of(column.name) == ["minute"]]
    return [hours[0], *minutes[:1]]


def _is_bare_date(column: Column) -> bool:
    """Whether a column holds days with no time of day, other than midnight."""
    if column.dtype == pl.Duration:
        return False
    texts = column.head.cast(pl.String)
    if column.kind == NUMBER:
        # Eight digits spell a date, and five count a spreadsheet's days.
        has_date_digits = texts.str.contains(r"^(\d{8}|\d{5})(\.0)?$").all()
        return has_date_digits and stand_for_dates(column.head_numbers)
    if is_clock(column.head):
        return False
    without_midnight = texts.str.replace(r"[ Tt]00:00(:00)?(\.0+)?$", "")
    return not without_midnight.str.contains(":").any()


def _is_time_of_day(column: Column) -> bool:
    """Whether a column holds times like 18:30, or digits like 1830 under the name "time"."""
    if column.kind == NUMBER and words_of(column.name) == ["time"]:
        texts = column.head.cast(pl.String)
        return texts.str.contains(r"^(([01]?\d|2[0-3])([0-5]\d){1,2}|0)$").all()
    return column.kind == TIME and is_clock(column.head)
