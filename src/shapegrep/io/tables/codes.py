"""The numbers that loggers and archives write in place of a missing sample, such as -9999."""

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
_ARCHIVES = [-999.25, -6999, -7777, -7999, -8888, -9998, -1e9, -1e10]
_RAILS = [2**15 - 1, 1 - 2**15, -(2**15), 2**16 - 1, 2**31 - 1, 1 - 2**31, -(2**31), 2**32 - 1]
_OVERFLOWS = [1e20, 1e30, 1e32, 1e35, 1e36, 1e37, 1e38, 9.9e37, 9.91e37, 9.99e37, 9.999e37]
_OVERFLOWS += [9.96921e36, 1.70141e38, 3.4e38, 3.402823e38, 3.4028235e38]
_EITHER_SIGN = np.array([*_NINES, *_OVERFLOWS])


def _in_both_precisions(codes: Iterable[float]) -> Array:
    doubles = np.array(list(codes), float)
    return np.union1d(doubles, doubles.astype(np.float32))


_LARGEST = np.finfo(float).max
CODES = np.union1d(
    _in_both_precisions([*_EITHER_SIGN, *-_EITHER_SIGN, *_ARCHIVES, *_RAILS, -200]),
    [_LARGEST, -_LARGEST],
)
# These are also ordinary numbers, so one alone proves nothing.
_MUST_RECUR = _in_both_precisions([-200, *_NINES[:4]])
# Beside a single other value, these may be the second level of a square wave.
_MAY_BE_LEVELS = np.union1d(_MUST_RECUR, _RAILS)
_FAR_RANGES = 2  # How far a code lies outside the other values, in multiples of their range.
_BLOCK_ROWS = 1 << 16  # The second pass over so many finds them in the processor's cache.
_ROWS_PER_THREAD = 1 << 21


class Survey(NamedTuple):
    """The codes in a column, and the range of its other values. Surveys of its parts add up."""

    low: float
    high: float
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
            sum((part.counts for part in parts), Counter[float]()),
        )

    @property
    def missing(self) -> list[float]:
        """The codes that stand for no value."""
        return [
            code
            for code, times in self.counts.items()
            if stand_out(code, self.low, self.high) and (times > 1 or code not in _MUST_RECUR)
        ]

    def notes(self, name: str) -> list[str]:
        if not (codes := self.missing):
            return []
        values = count(sum(self.counts[code] for code in codes), "value")
        return [
            f"took {values}{f' of {quoted(name)}' if name else ''} as missing, since "
            f"{' and '.join(f'{code:.7g}' for code in codes)} stood far outside the rest; "
            "`missing` overrides that"
        ]


def _survey(values: Array) -> Survey:
    blocks = [values[first : first + _BLOCK_ROWS] for first in range(0, len(values), _BLOCK_ROWS)]
    ends = np.array([(np.fmin.reduce(block), np.fmax.reduce(block)) for block in blocks], float)
    counts = Counter[float]()
    # A code that lies between two other values is not far outside them.
    for place in np.flatnonzero((np.isin(ends, CODES) | ~np.isfinite(ends)).any(axis=1)):
        block = blocks[place].astype(float)
        is_code = np.isin(block, CODES)
        counts.update(dict(zip(*np.unique(block[is_code], return_counts=True), strict=True)))
        others = block[np.isfinite(block) & ~is_code]
        ends[place] = others.min(initial=np.inf), others.max(initial=-np.inf)
    return Survey(ends[:, 0].min(), ends[:, 1].max(), counts)


def stand_out(codes: Any, low: Any, high: Any) -> Any:
    """Whether each code lies far outside the range of the other values."""
    with np.errstate(over="ignore", invalid="ignore"):
        is_far = np.maximum(low - codes, codes - high) > _FAR_RANGES * (high - low)
    is_far |= (codes < 0) & (low > codes / 4)  # However wide they are, they keep well above it.
    return is_far & ((low < high) | ((low == high) & ~np.isin(codes, _MAY_BE_LEVELS)))


def without_codes(values: Array, codes: Iterable[list[float]]) -> Array:
    """The values with NaN for each channel's codes. The same array if there are none."""
    for channel, own in enumerate(codes):
        if own and len(values):
            values = values.astype(float)
            column = values[:, channel] if values.ndim > 1 else values
            column[np.isin(column, own)] = np.nan
    return values


def without_far_codes(series: Series) -> Series:
    surveys = [Survey.of(values) for values in series.columns.T]
    values = without_codes(series.values, [survey.missing for survey in surveys])
    return replace(series, values=values, notes=(*series.notes, *notes_on(surveys, series.names)))


def notes_on(surveys: list[Survey], names: tuple[str, ...]) -> tuple[str, ...]:
    named = zip(surveys, [*names, *[""] * len(surveys)], strict=False)
    return tuple(note for survey, name in named for note in survey.notes(name))


def without_codes_so_far(
    values: Array, low: float, high: float
) -> tuple[Array, tuple[float, float]]:
    """A stream's values without codes, each judged by the range so far; and the new range."""
    is_code = CODES.take(CODES.searchsorted(values), mode="clip") == values
    others = np.where(is_code | np.isinf(values), np.nan, values)
    lows, highs = (
        np.fmin.accumulate(np.append(low, others)),
        np.fmax.accumulate(np.append(high, others)),
    )
    if is_code.any():
        is_code &= stand_out(values, lows[1:], highs[1:]) & ~np.isin(values, _MUST_RECUR)
        values = np.where(is_code, np.nan, values)
    return values, (lows[-1], highs[-1])
