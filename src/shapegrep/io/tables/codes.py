"""The numbers that loggers and archives write in place of a missing sample, such as -9999.

Most of these codes are also possible measurements. A code is taken as missing only where it cannot
be a measurement, and `is_missing` is the one place that decides. Its evidence comes in two ways.

- A table or a file gives a `CodeSurvey` of each whole column, which `MissingCodes` then judges.
- A stream passes through a `CodeFilter`, which knows only the samples so far.
"""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...model.series import Array, Series
from ...support.errors import count, quoted
from ...support.pool import Pool


def _runs_of_nines() -> list[float]:
    """The numbers from 99 to 999999999.999 that are all nines."""
    return [
        float(f"{'9' * whole_digits}.{'9' * decimals}")
        for whole_digits in range(2, 10)
        for decimals in range(4)
    ]


def _with_negatives(codes: list[float]) -> list[float]:
    return [*codes, *(-code for code in codes)]


def _with_single_precision(codes: list[float]) -> list[float]:
    """The codes, and each as float32 holds it, unless that is another number, like 100000."""
    singles = [np.float32(code) for code in codes if float(str(np.float32(code))) == code]
    return [*codes, *map(float, singles)]


# Archives use these codes, besides runs of nines.
_ARCHIVE_CODES = [-200, -999.25, -6999, -7777, -7999, -8888, -9998, -1e9, -1e10]
# Loggers write the limits of their integers, signed or unsigned.
_16_BIT_LIMITS = [2**15 - 1, 1 - 2**15, -(2**15), 2**16 - 1]
_32_BIT_LIMITS = [2**31 - 1, 1 - 2**31, -(2**31), 2**32 - 1]
# Instruments and scientific formats fill their gaps with these huge floats.
_FLOAT_FILLS = [
    1e20,
    1e30,
    1e32,
    1e35,
    1e36,
    1e37,
    1e38,
    9.9e37,
    9.91e37,
    9.99e37,
    9.999e37,
    9.96921e36,
    1.70141e38,
    3.4e38,
    3.402823e38,
    3.4028235e38,
]


def _fill_values() -> frozenset[float]:
    single_precision = np.array(_FLOAT_FILLS, np.float32).tolist()
    floats = [*_FLOAT_FILLS, *single_precision, sys.float_info.max]
    return frozenset([*_with_negatives(floats), *_32_BIT_LIMITS])


def _all_codes() -> Array:
    conventional = _with_single_precision([*_with_negatives(_runs_of_nines()), *_ARCHIVE_CODES])
    return np.unique([*_FILL_VALUES, *conventional, *_16_BIT_LIMITS])


# A fill value is a code so large that it is hardly ever a measurement.
_FILL_VALUES = _fill_values()
# The codes are kept in order, so that a value is looked up by bisection.
_ALL_CODES = _all_codes()

# A code is far from the other values at this many times their range. A negative code is also far
# if it is this many times as far below 0 as any of them.
_FAR_RATIO = 10
# A code is rare if it fills at most this share of the column, or occurs once.
_RARE_SHARE = 0.05
# Codes up to this size are everyday numbers too, such as 99% or a refund of 200.
_EVERYDAY_SIZE = 200


def is_missing(code: float, occurrences: Any, rows: Any, low: Any, high: Any) -> Any:
    """Whether a code cannot be a measurement. All arguments but `code` may be arrays.

    Args:
        code: The code.
        occurrences: How often it occurs.
        rows: The number of rows in which it was sought.
        low: The lowest value that is no code, or inf if there is none.
        high: The highest value that is no code, or -inf if there is none.
    """
    with np.errstate(over="ignore", invalid="ignore"):
        width = np.subtract(high, low)
        distance = np.maximum(low - code, code - high)
        # A price of 999 is near prices of 899 and 900, however narrow their range is.
        magnitude = np.maximum(np.abs(low), np.abs(high))
        is_far = (distance > _FAR_RATIO * width) & (distance > magnitude)
    if code in _FILL_VALUES:
        has_only_codes = low > high
        return is_far | has_only_codes

    # Beside a single other value, a code may be the second level of a square wave.
    has_range = width > 0
    is_rare = occurrences <= np.maximum(_RARE_SHARE * rows, 1)
    is_rare_and_far = is_rare & is_far & has_range
    is_below_positives = (code < 0) & (low > code / _FAR_RATIO)
    if abs(code) <= _EVERYDAY_SIZE:
        is_clearly_below = is_below_positives & has_range & (distance > width / _FAR_RATIO)
        return (code < 0) & (occurrences > 1) & (is_clearly_below | is_rare_and_far)
    if code in _16_BIT_LIMITS:
        is_below_positives = is_below_positives & has_range
    return is_below_positives | is_rare_and_far


def _are_codes(values: Array) -> Array:
    nearest = _ALL_CODES.take(_ALL_CODES.searchsorted(values), mode="clip")
    return np.asarray(nearest == values)


# A column is surveyed in blocks of this many rows, so that a second pass over a block finds it in
# the processor's cache.
_BLOCK_ROWS = 1 << 16
# A thread surveys this many rows at a time.
_ROWS_PER_THREAD = 1 << 21


class CodeSurvey(NamedTuple):
    """The codes in a column, and the range of its other values. Surveys of its parts add up."""

    low: float
    high: float
    rows: int
    counts: Counter[float]

    @classmethod
    def of(cls, column: Array) -> "CodeSurvey":
        parts = _in_blocks(column, _ROWS_PER_THREAD)
        return cls.total(Pool.of(None).each(_survey_part, parts))

    @classmethod
    def total(cls, parts: Sequence["CodeSurvey"]) -> "CodeSurvey":
        return cls(
            low=min((part.low for part in parts), default=np.inf),
            high=max((part.high for part in parts), default=-np.inf),
            rows=sum(part.rows for part in parts),
            counts=sum((part.counts for part in parts), Counter[float]()),
        )

    @property
    def missing(self) -> list[float]:
        """The codes that stand for no value."""
        return [
            code
            for code, occurrences in self.counts.items()
            if is_missing(code, occurrences, self.rows, self.low, self.high)
        ]

    @property
    def doubtful(self) -> list[float]:
        """The codes that are kept as values, although they lie apart from the rest."""
        if self.low > self.high:
            return []
        width = self.high - self.low
        ceiling = self.high + width
        floor = max(self.low - width, 2 * min(self.low, 0))
        missing = self.missing
        return [
            code for code in self.counts if code not in missing and (code > ceiling or code < floor)
        ]

    def notes(self, name: str) -> list[str]:
        """Notes on the missing and the doubtful codes. The column's name may be empty."""
        notes = []
        if missing := self.missing:
            notes.append(
                f"took {self._counted(missing, name)} as missing, since {_spelled(missing)} stood "
                "far outside the rest; `missing` overrides that"
            )
        if doubtful := self.doubtful:
            notes.append(
                f"kept {self._counted(doubtful, name)} at {_spelled(doubtful)}; if that is a code "
                "for no value, name it with `missing`"
            )
        return notes

    def _counted(self, codes: list[float], name: str) -> str:
        """A phrase like "3 values of 'flow'"."""
        values = count(sum(self.counts[code] for code in codes), "value")
        return f"{values} of {quoted(name)}" if name else values


def _spelled(codes: list[float]) -> str:
    return " and ".join(f"{code:.10g}" if code % 1 == 0 else f"{code:.7g}" for code in codes)


def _in_blocks(column: Array, rows: int) -> Iterator[Array]:
    return (column[first : first + rows] for first in range(0, len(column), rows))


def _survey_part(column: Array) -> CodeSurvey:
    blocks = list(_in_blocks(column, _BLOCK_ROWS))
    ranges = np.array([(np.fmin.reduce(block), np.fmax.reduce(block)) for block in blocks], float)
    # A code that lies between two other values is not far outside them. So a block is searched
    # only if its lowest or highest value is a code, or is not finite.
    needs_search = (_are_codes(ranges) | ~np.isfinite(ranges)).any(axis=1)
    counts = Counter[float]()
    for place in np.flatnonzero(needs_search):
        block = blocks[place].astype(float)
        is_code = _are_codes(block)
        codes, occurrences = np.unique(block[is_code], return_counts=True)
        counts.update(dict(zip(codes.tolist(), occurrences.tolist(), strict=True)))
        others = block[np.isfinite(block) & ~is_code]
        ranges[place, 0] = others.min(initial=np.inf)
        ranges[place, 1] = others.max(initial=-np.inf)
    return CodeSurvey(float(ranges[:, 0].min()), float(ranges[:, 1].max()), len(column), counts)


def survey_channels(values: Array) -> list[CodeSurvey]:
    """A survey of each channel of values that are (samples,) or (samples, channels)."""
    channels = values.T if values.ndim > 1 else [values]
    return [CodeSurvey.of(channel) for channel in channels]


def total_surveys(pieces: list[list[CodeSurvey]]) -> list[CodeSurvey]:
    """A survey of each whole channel, given the `survey_channels` of each piece of a file."""
    return [CodeSurvey.total(channel) for channel in zip(*pieces, strict=True)]


class MissingCodes(NamedTuple):
    """The verdict on some whole columns: which codes stand for no value in each, and notes."""

    by_channel: Sequence[list[float]] = ()
    notes: tuple[str, ...] = ()

    @classmethod
    def judge(cls, surveys: list[CodeSurvey], names: Sequence[str] = ()) -> "MissingCodes":
        """Judge each channel by its survey. The notes use the names, as far as there are any."""
        notes: list[str] = []
        for channel, survey in enumerate(surveys):
            notes += survey.notes(names[channel] if channel < len(names) else "")
        return cls([survey.missing for survey in surveys], tuple(notes))

    def removed_from(self, values: Array) -> Array:
        """The values with NaN for each channel's codes. It is the same array if there are none."""
        if not any(self.by_channel) or not len(values):
            return values
        values = values.astype(float)
        for channel, codes in enumerate(self.by_channel):
            if codes:
                column = values[:, channel] if values.ndim > 1 else values
                column[np.isin(column, codes)] = np.nan
        return values


def without_missing_codes(values: Array, names: Sequence[str] = ()) -> tuple[Array, list[str]]:
    """Whole columns with NaN for the codes that they show to be missing, and notes."""
    codes = MissingCodes.judge(survey_channels(values), names)
    return codes.removed_from(values), list(codes.notes)


def with_codes_judged_by_whole(series: Series) -> Series:
    """The series as a file of its samples would give it, with each code judged by its column."""
    values, notes = without_missing_codes(series.values, series.names)
    others = {name: without_missing_codes(column)[0] for name, column in series.others.items()}
    return replace(series, values=values, others=others, notes=(*series.notes, *notes))


def with_codes_judged_by_past(series: Series) -> Series:
    """The series as a stream of its samples would give it, with each code judged by its past."""

    def filtered(column: Array) -> Array:
        return CodeFilter(column)(column)

    channels = [filtered(column) for column in series.columns.T]
    values = np.column_stack(channels) if series.values.ndim > 1 else channels[0]
    others = {name: filtered(column) for name, column in series.others.items()}
    return replace(series, values=values, others=others)


# This many of a stream's first samples are judged together, so that a code may come first.
FIRST_ROWS = 5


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
        # Entry i of these is the range of the other values before row i of this block.
        lows = np.fmin.accumulate(np.append(self._low, others))
        highs = np.fmax.accumulate(np.append(self._high, others))
        if is_code.any():
            values = values.astype(float)
            code_rows = np.flatnonzero(is_code)
            codes = values[code_rows]
            for code in np.unique(codes).tolist():
                rows = code_rows[codes == code]
                occurrences = self._counts[code] + np.arange(1, len(rows) + 1)
                rows_so_far = self._rows + rows + 1
                is_dropped = is_missing(code, occurrences, rows_so_far, lows[rows], highs[rows])
                values[rows[is_dropped]] = np.nan
                self._counts[code] += len(rows)
        self._low = lows[-1]
        self._high = highs[-1]
        self._rows += len(values)
        return values
