"""Classifies cells of text as numbers, times or words, and finds their decimal mark.

The regular expressions here are in Polars' syntax.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from ...model.series import Array

# The kinds of cell are plain integers, so that an array can hold them.
EMPTY = 0  # The cell holds nothing, or a dash.
MISSING = 1  # The cell holds a word for no value, such as N/A.
NUMBER = 2
MEASURE = 3  # The cell holds a number with a unit, such as 12 kWh.
TIME = 4
WORD = 5  # The cell holds any other text.

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
# This pattern matches the first three letters of a month.
MONTH = f"(?:{'|'.join(MONTHS)})"
# This pattern matches a whole cell that names a month, a quarter, a part of the day or a weekday.
CALENDAR_WORD = (
    rf"(?i)^(?:{MONTH}(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?|q[1-4]|[ap]m|day|night"
    r"|(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?)\.?$"
)
# This pattern matches a weekday that stands before a date.
WEEKDAY = r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? *"
# This pattern splits a number like "($1,234.5K)" or "-3e2 kWh" into named groups.
NUMBER_PARTS = (
    r"^(?<before>[-+( ]*(?:[A-Z]{0,3}\p{Sc}|[A-Z]{3} )?[-+( ]*)"  # -$ or (USD
    r"(?<digits>[0-9](?:[.,']?[0-9]| [0-9]{3})*\.?|[.,][0-9]+)"  # 1,234.5 or .5
    r"(?:[eE](?<exponent>[-+]?[0-9]{1,3}))?"  # e-3
    r"(?<scale>[kKMBT]\b)? *"  # K
    r"(?<unit>[\p{L}\p{Sc}%‰°][\p{L}%/°23]{0,11}\.?)? *"  # kWh or %
    r"(?<after>[-)]?)$"  # A minus sign or a closing bracket may come last.
)
# This pattern matches the start of a date or a time, in any form that can be parsed.
_TIME_START = (
    r"(?i)^(?:\d{1,4}[-/.年] ?\d\d?[-/.月] ?\d{1,4}(?:\D|$)"  # 2024-03-07 or 7.3.24
    r"|\d{1,4}(?:st|nd|rd|th)?[-/. ]+\p{L}{3,9}[-/., ]+\d"  # 7th March 2024
    rf"|{MONTH}[a-z]*[-/. ]+\d"  # March 7
    rf"|\d{{4}}[-/ ](?:\d\d?|q[1-4]|{MONTH}[a-z]*)$"  # 2024-03 or 2024 Mar
    r"|\d{4}q[1-4]$"  # 2024Q1
    r"|(?:\d\d?[-/]|q[1-4][- ])\d{4}$"  # 03/2024 or Q1 2024
    r"|\d+:\d\d"  # 18:30
    r"|\d{8}[T _]\d{2})"  # 20240307T18
)
# This pattern matches the words that programs write for no value.
_NO_VALUE = r"^(?:NA|N/A|n/a|NaN|nan|NAN|null|NULL|None|-?[iI]nf(?:inity)?|\.|#[A-Z/0]+[!?]?)$"

# The kinds of up to this many cells are cached, because many files have the same header.
_MOST_CACHED_CELLS = 64


def kinds_of(texts: pl.Series) -> Array:
    """The kind of each cell.

    The patterns take long to compile, so each is tried only on the cells that are still undecided.
    """
    cells = texts.cast(pl.String).fill_null("")
    kinds = _quick_kinds(cells)
    undecided = np.flatnonzero(kinds == WORD)
    if len(undecided) > _MOST_CACHED_CELLS:
        kinds[undecided] = _thorough_kinds(cells.gather(undecided))
    elif len(undecided):
        kinds[undecided] = _cached_kinds(tuple(cells.gather(undecided)))
    return kinds


def _quick_kinds(cells: pl.Series) -> Array:
    """NUMBER for a plain number, TIME for an ISO date, and otherwise WORD."""
    numbers = cells.cast(pl.Float64, strict=False).to_numpy()
    kinds = np.where(np.isfinite(numbers), NUMBER, WORD)
    if (kinds == WORD).any():
        is_iso_date = cells.str.contains("^[0-9]{4}-[0-9]{2}-[0-9]{2}").to_numpy()
        kinds[is_iso_date] = TIME
    return kinds


@lru_cache(maxsize=64)
def _cached_kinds(cells: tuple[str, ...]) -> Array:
    return _thorough_kinds(pl.Series(cells))


def _thorough_kinds(cells: pl.Series) -> Array:
    """The kind of each cell by all patterns. A later match overrides an earlier one."""
    cells = tidied(cells)
    kinds = _quick_kinds(cells)
    kinds[cells.is_in(["", "-"])] = EMPTY
    kinds[cells.str.contains(_NO_VALUE)] = MISSING

    has_digit = cells.str.contains("[0-9]").to_numpy()
    undecided = np.flatnonzero((kinds == WORD) & has_digit)
    if not len(undecided):
        return kinds
    texts = cells[undecided]
    parts = texts.str.extract_groups(NUMBER_PARTS).struct
    is_number = parts["digits"].is_not_null()
    has_unit = parts["unit"].str.contains(r"\p{L}").fill_null(False)
    is_time = texts.str.replace(WEEKDAY, "").str.contains(_TIME_START)
    kinds[undecided[is_number]] = NUMBER
    kinds[undecided[has_unit]] = MEASURE
    kinds[undecided[is_time]] = TIME
    return kinds


def usual_kind(kinds: Array) -> int:
    """The kind of a column, given the kinds of its cells.

    Words count for less, since a column of numbers may hold many a word for a missing value.
    """
    counts = np.bincount(kinds, minlength=WORD + 1)
    numbers = counts[NUMBER] + counts[MEASURE]
    if counts[TIME] > max(numbers, counts[WORD] / 2):
        return TIME
    if numbers and numbers >= counts[WORD] / 10:
        return MEASURE if counts[MEASURE] > counts[NUMBER] else NUMBER
    return WORD if counts[WORD] else EMPTY


def tidied(texts: pl.Series) -> pl.Series:
    """The texts with plain characters for full-width digits, special spaces and typeset signs."""
    normalized = texts.str.normalize("NFKC")
    plain = normalized.str.replace_many(
        ["\N{MINUS SIGN}", "\N{EN DASH}", "\N{RIGHT SINGLE QUOTATION MARK}"], ["-", "-", "'"]
    )
    return plain.str.strip_chars()


def are_years(numbers: pl.Series) -> bool:
    """Whether several numbers are years in order, as in the header of a table by year."""
    years = numbers.cast(pl.Int64, strict=False)
    if len(years) < 3 or years.has_nulls() or not years.is_between(1500, 2200).all():
        return False
    steps = np.diff(years.to_numpy())
    is_in_order = (steps > 0).all() or (steps < 0).all()
    return bool(is_in_order and (np.abs(steps) <= 10).all())


class Hint(NamedTuple):
    """What the rest of a table says of the decimal mark.

    Attributes:
        shown: The mark of the numbers that can be read in only one way.
        suggested: The mark that the separator suggests, as semicolons suggest a comma.
    """

    shown: str | None = None
    suggested: str | None = None


def other_mark(mark: str) -> str:
    """The mark that groups thousands, given the decimal mark, and the other way round."""
    return "," if mark == "." else "."


def digits_pattern(decimal: str) -> str:
    """The pattern of a number's digits with that decimal mark, and any groups of thousands."""
    gap = f"[{other_mark(decimal)}' ]"
    grouped = rf"[1-9]\d{{0,2}}(?:{gap}\d{{2,3}})*{gap}\d{{3}}"
    return rf"^(?:\d*|{grouped})(?:[{decimal}]\d*)?$"


def evident_mark(digits: pl.Series) -> str | None:
    """The decimal mark of most numbers that can be read in only one way, if there are any."""
    fits_point = digits.str.contains(digits_pattern("."))
    fits_comma = digits.str.contains(digits_pattern(","))
    points = (fits_point & ~fits_comma).sum()
    commas = (fits_comma & ~fits_point).sum()
    if points > commas:
        return "."
    return "," if commas else None
