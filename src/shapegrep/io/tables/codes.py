"""The numbers that loggers and archives write in place of a missing sample, such as -9999.

Most of these codes are also possible measurements. One is taken as missing only where it cannot
be a measurement, and `is_missing` is the one place that decides. A file is judged by a `Survey`
of its whole column, and a stream by a `CodeFilter`, which knows only the samples so far.
"""

import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...model.series import Array, Series
from ...support.errors import count, quoted
from ...support.pool import Pool

_NINES = [
    float("9" * whole + "." + "9" * fraction) for whole in range(2, 10) for fraction in range(4)
]
_ARCHIVE_CODES = [-200, -999.25, -6999, -7777, -7999, -8888, -9998, -1e9, -1e10]
_16_BIT_LIMITS = [2**15 - 1, 1 - 2**15, -(2**15), 2**16 - 1]
_32_BIT_LIMITS = [2**31 - 1, 1 - 2**31, -(2**31), 2**32 - 1]
_FLOAT_FILLS = [1e20, 1e30, 1e32, 1e35, 1e36, 1e37, 1e38, 9.9e37, 9.91e37, 9.99e37, 9.999e37]
_FLOAT_FILLS += [9.96921e36, 1.70141e38, 3.4e38, 3.402823e38, 3.4028235e38]


def _with_single_precision(codes: list[float]) -> list[float]:
    """The codes, and each as float32 holds it, unless that is another number, like 100000."""
    singles = [np.float32(code) for code in codes if float(str(np.float32(code))) == code]
    return [*codes, *map(float, singles)]


def _with_negatives(codes: list[float]) -> list[float]:
    return [*codes, *(-code for code in codes)]


_LARGE_FILLS = [*_FLOAT_FILLS, *np.array(_FLOAT_FILLS, np.float32).tolist(), sys.float_info.max]
_FILL_VALUES = frozenset([*_with_negatives(_LARGE_FILLS), *_32_BIT_LIMITS])
_CONVENTIONAL = _with_single_precision([*_with_negatives(_NINES), *_ARCHIVE_CODES])
CODES = np.unique([*_FILL_VALUES, *_CONVENTIONAL, *_16_BIT_LIMITS])

# "Far" means ten times: the column's range, or the depth of its other negative values.
_FAR = 10
# A code is rare if it fills at most this share of the column, or occurs once.
_RARE_SHARE = 0.05
# Codes up to this size are everyday numbers too, such as 99% or a refund of 200.
_EVERYDAY_SIZE = 200
# A stream's first few samples are judged together, so that a code may come first.
FIRST_ROWS = 5

_BLOCK_ROWS = 1 << 16  # A second pass over a block of this size finds it in the processor's cache.
_ROWS_PER_THREAD = 1 << 21


def is_missing(code: float, times: Any, rows: Any, low: Any, high: Any) -> Any:
    """Whether a code cannot be a measurement. All arguments but `code` may be arrays.

    Args:
        times, rows: How often the code occurs, and in how many rows.
        low, high: The range of the values that are no codes. It is (inf, -inf) if there are none.
    """
    with np.errstate(over="ignore", invalid="ignore"):
        width = np.subtract(high, low)
        distance = np.maximum(low - code, code - high)
        # A price of 999 is near prices of 899 and 900, however narrow their range is.
        is_far = (distance > _FAR * width) & (distance > np.maximum(np.abs(low), np.abs(high)))
    if code in _FILL_VALUES:
        return is_far | (low > high)

    # Beside a single other value, a code may be the second level of a square wave.
    has_range = width > 0
    is_rare = times <= np.maximum(_RARE_SHARE * rows, 1)
    is_rare_and_far = is_rare & is_far & has_range
    is_below_positives = (code < 0) & (low > code / _FAR)
    if abs(code) <= _EVERYDAY_SIZE:
        is_clear_below = is_below_positives & has_range & (distance > width / _FAR)
        return (code < 0) & (times > 1) & (is_clear_below | is_rare_and_far)
    if code in _16_BIT_LIMITS:
        is_below_positives = is_below_positives & has_range
    return is_below_positives | is_rare_and_far


class Survey(NamedTuple):
    """The codes in a column, and the range of its other values. Surveys of its parts add up."""

    low: float
    high: float
    rows: int
    counts: Counter[float]

    @classmethod
    def of(cls, values: Array) -> "Survey":
        firsts = range(0, len(values), _ROWS_PER_THREAD)
        parts = (values[first : first + _ROWS_PER_THREAD] for first in firsts)
        return cls.total(Pool.of(None).each(_survey, parts))

    @classmethod
    def total(cls, parts: list["Survey"]) -> "Survey":
        return cls(
            min((part.low for part in parts), default=np.inf),
            max((part.high for part in parts), default=-np.inf),
            sum(part.rows for part in parts),
            sum((part.counts for part in parts), Counter[float]()),
        )

    @property
    def missing(self) -> list[float]:
        """The codes that stand for no value."""
        return [
            code
            for code, times in self.counts.items()
            if is_missing(code, times, self.rows, self.low, self.high)
        ]

    @property
    def doubtful(self) -> list[float]:
        """The codes that are kept as values, although they lie apart from the rest."""
        if self.low > self.high:
            return []
        width = self.high - self.low
        missing = self.missing
        return [
            code
            for code in self.counts
            if code not in missing
            and (code > self.high + width or code < max(self.low - width, 2 * min(self.low, 0)))
        ]

    def notes(self, name: str) -> list[str]:
        notes = []
        if codes := self.missing:
            notes.append(
                f"took {self._values(codes, name)} as missing, since {_spelled(codes)} stood far "
                "outside the rest; `missing` overrides that"
            )
        if codes := self.doubtful:
            notes.append(
                f"kept {self._values(codes, name)} at {_spelled(codes)}; if that is a code for "
                "no value, name it with `missing`"
            )
        return notes

    def _values(self, codes: list[float], name: str) -> str:
        values = count(sum(self.counts[code] for code in codes), "value")
        return f"{values} of {quoted(name)}" if name else values


def _spelled(codes: list[float]) -> str:
    return " and ".join(f"{code:.10g}" if code % 1 == 0 else f"{code:.7g}" for code in codes)


def _survey(values: Array) -> Survey:
    blocks = [values[first : first + _BLOCK_ROWS] for first in range(0, len(values), _BLOCK_ROWS)]
    ends = np.array([(np.fmin.reduce(block), np.fmax.reduce(block)) for block in blocks], float)
    counts = Counter[float]()
    # A code that lies between two other values is not far outside them.
    for place in np.flatnonzero((_are_codes(ends) | ~np.isfinite(ends)).any(axis=1)):
        block = blocks[place].astype(float)
        is_code = _are_codes(block)
        codes, times = np.unique(block[is_code], return_counts=True)
        counts.update(dict(zip(codes.tolist(), times.tolist(), strict=True)))
        others = block[np.isfinite(block) & ~is_code]
        ends[place] = others.min(initial=np.inf), others.max(initial=-np.inf)
    return Survey(float(ends[:, 0].min()), float(ends[:, 1].max()), len(values), counts)


def _are_codes(values: Array) -> Array:
    return np.asarray(CODES.take(CODES.searchsorted(values), mode="clip") == values)


def without_codes(values: Array, codes: Iterable[list[float]]) -> Array:
    """The values with NaN for each channel's codes. The same array if there are none."""
    for channel, missing in enumerate(codes):
        if missing and len(values):
            values = values.astype(float)
            column = values[:, channel] if values.ndim > 1 else values
            column[np.isin(column, missing)] = np.nan
    return values


def without_far_codes(series: Series) -> Series:
    """The series without the codes that each whole column shows to be missing, and with notes."""
    surveys = [Survey.of(values) for values in series.columns.T]
    values = without_codes(series.values, [survey.missing for survey in surveys])
    others = {
        name: without_codes(column, [Survey.of(column).missing])
        for name, column in series.others.items()
    }
    notes = (*series.notes, *notes_on(surveys, series.names))
    return replace(series, values=values, others=others, notes=notes)


def notes_on(surveys: list[Survey], names: tuple[str, ...]) -> tuple[str, ...]:
    named = zip(surveys, [*names, *[""] * len(surveys)], strict=False)
    return tuple(note for survey, name in named for note in survey.notes(name))


class CodeFilter:
    """Judges each code in one column of a stream by the samples up to it.

    How the samples are cut into blocks changes nothing.
    """

    def __init__(self, first_values: Array) -> None:
        """The column's `FIRST_ROWS` give the range that its very first samples are judged by."""
        first_values = first_values[:FIRST_ROWS]
        others = first_values[np.isfinite(first_values) & ~_are_codes(first_values)].astype(float)
        self._low = others.min(initial=np.inf)
        self._high = others.max(initial=-np.inf)
        self._rows = 0
        self._counts = Counter[float]()

    def __call__(self, values: Array) -> Array:
        """The next values, with NaN for the codes that stand for no value."""
        is_code = _are_codes(values)
        others = np.where(is_code | np.isinf(values), np.nan, values)
        lows = np.fmin.accumulate(np.append(self._low, others))
        highs = np.fmax.accumulate(np.append(self._high, others))
        if is_code.any():
            values = values.astype(float)
            code_rows = np.flatnonzero(is_code)
            codes = values[code_rows]
            for code in np.unique(codes).tolist():
                rows = code_rows[codes == code]
                times = self._counts[code] + np.arange(1, len(rows) + 1)
                missing = is_missing(code, times, self._rows + rows + 1, lows[rows], highs[rows])
                values[rows[missing]] = np.nan
                self._counts[code] += len(rows)
        self._low = lows[-1]
        self._high = highs[-1]
        self._rows += len(values)
        return values


def without_codes_so_far(series: Series) -> Series:
    """The series as a stream of its samples would give it, with each code judged by its past."""
    channels = [CodeFilter(column)(column) for column in series.columns.T]
    values = np.column_stack(channels) if series.values.ndim > 1 else channels[0]
    others = {name: CodeFilter(column)(column) for name, column in series.others.items()}
    return replace(series, values=values, others=others)
