"""What a cell of text looks like. The patterns are in Polars' syntax."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from ...model.series import Array

EMPTY, MISSING, NUMBER, MEASURE, TIME, WORD = range(6)  # A measure is a number with a unit.
_FEW_CELLS = 64

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
MONTH = f"(?:{'|'.join(MONTHS)})"
CALENDAR_WORD = (
    rf"(?i)^(?:{MONTH}(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?|q[1-4]|[ap]m|day|night"
    r"|(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?)\.?$"
)
WEEKDAY = r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? *"
NUMBER_PARTS = (
    r"^(?<before>[-+( ]*(?:[A-Z]{0,3}\p{Sc}|[A-Z]{3} )?[-+( ]*)"
    r"(?<digits>[0-9](?:[.,']?[0-9]| [0-9]{3})*\.?|[.,][0-9]+)(?:[eE](?<exponent>[-+]?[0-9]{1,3}))?"
    r"(?<scale>[kKMBT]\b)? *(?<unit>[\p{L}\p{Sc}%‰°][\p{L}%/°23]{0,11}\.?)? *(?<after>[-)]?)$"
)
_TIME = (
    r"(?i)^(?:\d{1,4}[-/.年] ?\d\d?[-/.月] ?\d{1,4}(?:\D|$)"
    r"|\d{1,4}(?:st|nd|rd|th)?[-/. ]+\p{L}{3,9}[-/., ]+\d"
    rf"|{MONTH}[a-z]*[-/. ]+\d|\d{{4}}[-/ ](?:\d\d?|q[1-4]|{MONTH}[a-z]*)$|\d{{4}}q[1-4]$"
    r"|(?:\d\d?[-/]|q[1-4][- ])\d{4}$|\d+:\d\d|\d{8}[T _]\d{2})"
)
_MISSING = r"^(?:NA|N/A|n/a|NaN|nan|NAN|null|NULL|None|-?[iI]nf(?:inity)?|\.|#[A-Z/0]+[!?]?)$"


class Hint(NamedTuple):
    """What the rest of a table says of the decimal mark."""

    shown: str | None = None  # By numbers that can be read in only one way.
    suggested: str | None = None  # By the separator.


def other_mark(mark: str) -> str:
    return "," if mark == "." else "."


def number_form(decimal: str) -> str:
    """The pattern of digits with that decimal mark, and any groups of thousands."""
    group = f"[{other_mark(decimal)}' ]"
    return rf"^(?:\d*|[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}})(?:[{decimal}]\d*)?$"


def evident_mark(digits: pl.Series) -> str | None:
    """The decimal mark of most numbers that can be read in only one way."""
    with_point, with_comma = (digits.str.contains(number_form(mark)) for mark in ".,")
    points, commas = (with_point & ~with_comma).sum(), (with_comma & ~with_point).sum()
    return "." if points > commas else "," if commas else None


def tidied(texts: pl.Series) -> pl.Series:
    """Full-width digits, special spaces and typographic signs become plain ones."""
    plain = texts.str.normalize("NFKC").str.replace_many(
        ["\u2212", "\u2013", "\u2019"], ["-", "-", "'"]
    )
    return plain.str.strip_chars()


def kinds_of(texts: pl.Series) -> Array:
    """The patterns take long to compile, so each is tried only on cells that are still open."""
    cells = texts.cast(pl.String).fill_null("")
    kinds = _plain_kinds(cells)
    if len(others := np.flatnonzero(kinds == WORD)):
        own = cells.gather(others)
        kinds[others] = _recent_kinds(tuple(own)) if len(own) <= _FEW_CELLS else _other_kinds(own)
    return kinds


def _plain_kinds(cells: pl.Series) -> Array:
    """NUMBER, TIME for an ISO date, and otherwise WORD."""
    kinds = np.where(np.isfinite(cells.cast(pl.Float64, strict=False).to_numpy()), NUMBER, WORD)
    if (kinds == WORD).any():
        kinds[cells.str.contains("^[0-9]{4}-[0-9]{2}-[0-9]{2}").to_numpy()] = TIME
    return kinds


@lru_cache(maxsize=64)
def _recent_kinds(cells: tuple[str, ...]) -> Array:
    """Many files have the same header."""
    return _other_kinds(pl.Series(cells))


def _other_kinds(cells: pl.Series) -> Array:
    kinds = _plain_kinds(cells := tidied(cells))
    kinds[cells.is_in(["", "-"])] = EMPTY
    kinds[cells.str.contains(_MISSING)] = MISSING
    if len(places := np.flatnonzero((kinds == WORD) & cells.str.contains("[0-9]").to_numpy())):
        cells = cells[places]
        parts = cells.str.extract_groups(NUMBER_PARTS).struct
        kinds[places[parts["digits"].is_not_null()]] = NUMBER
        kinds[places[parts["unit"].str.contains(r"\p{L}").fill_null(False)]] = MEASURE
        kinds[places[cells.str.replace(WEEKDAY, "").str.contains(_TIME)]] = TIME
    return kinds


def usual_kind(kinds: Array) -> int:
    """The kind of a column. One of numbers may hold many a word for a missing one."""
    counts = np.bincount(kinds, minlength=WORD + 1)
    numbers = counts[NUMBER] + counts[MEASURE]
    if counts[TIME] > max(numbers, counts[WORD] / 2):
        return TIME
    if numbers and numbers >= counts[WORD] / 10:
        return MEASURE if counts[MEASURE] > counts[NUMBER] else NUMBER
    return WORD if counts[WORD] else EMPTY


def are_years(numbers: pl.Series) -> bool:
    """Whether several numbers are years in order, as in the header of a table by year."""
    years = numbers.cast(pl.Int64, strict=False)
    if len(years) < 3 or years.has_nulls() or not years.is_between(1500, 2200).all():
        return False
    steps = np.diff(years.to_numpy())
    return bool(((steps > 0) & (steps <= 10)).all() or ((steps < 0) & (steps >= -10)).all())
