"""What a match remembers of its pattern: enough to draw it, and to find its corners."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from .series import Array, Series, deviation

# An extreme is the main feature if it is so much of the height past the ends,
FEATURE_SHARE = 0.2
# unless the pattern is this near it for most of the time past halfway.
PLATEAU_DEPTH = 0.05

_EVEN = np.linspace(0, 1, 2048)


class PatternLine(NamedTuple):
    """The points of one sketch or example."""

    shares: Array  # Of its length, from 0 to 1.
    values: Array  # (points, channels)
    is_sketch: bool


# Given the values of a window and their shares of its length, it says which are at the corners.
CornerFinder: TypeAlias = Callable[[Array, Array], Array]


class _Feature(NamedTuple):
    channel: int
    sign: int  # 1 for a peak or a rising edge, and -1 for a trough or a falling one.
    is_edge: bool


@dataclass(frozen=True, eq=False)
class Outline:
    """A search's patterns, and how it laid them over windows."""

    lines: tuple[PatternLine, ...]
    normalize: str
    by_time: bool
    warp: float
    make_corner_finder: Callable[[PatternLine, float], CornerFinder]  # For a line and a warp.
    log: bool = False  # Whether the lines are to be laid over a window's logarithms.
    is_at_the_end: bool = False  # Whether only the end of each series was searched.
    wholes: tuple[PatternLine, ...] = ()  # If the lines are only the patterns' first parts.

    def shares_of(self, window: Series) -> Array:
        along = window.elapsed if self.by_time else np.arange(len(window), dtype=float)
        return np.asarray(along / (along[-1] or 1))  # An anomaly may be a single sample.

    def resampled(self, window: Series, places: Array = _EVEN) -> Array:
        """The line through the window's samples at those shares of it, as (places, channels)."""
        present = window.is_present
        return _resampled(self.shares_of(window)[present], window.columns[present], places)

    def compared(self, window: Series) -> Series:
        """The window as the search saw it."""
        return window.logged() if self.log else window

    def nearest(self, window: Series) -> PatternLine:
        """The line that is most like the window, without warping."""
        if len(self.lines) == 1:
            return self.lines[0]
        theirs = self.resampled(self.compared(window))
        units = np.where(spans := np.ptp(theirs, axis=0), spans, 1)

        def misfit(line: PatternLine) -> float:
            ours = _resampled(line.shares, self._fitted(line, theirs, line.values))
            return float(np.abs((ours - theirs) / units).sum())

        return min(self.lines, key=misfit)

    def fitted(self, line: PatternLine, window: Series, values: Array) -> Array:
        """A line's `values`, moved as the search moved the line to a window's level and height."""
        moved = self._fitted(line, self.resampled(self.compared(window)), values)
        return np.exp(moved) if self.log else moved

    def feature_of(self, window: Series) -> int:
        """The window's sample at the pattern's main feature."""
        agree = len(set(self._features)) == 1
        channel, sign, is_edge = self._features[0] if agree else _feature(self.nearest(window))
        present = np.flatnonzero(window.is_present)
        values = sign * window.columns[present, channel].astype(float)
        if not is_edge:
            return int(present[values.argmax()])
        # The running total of the excess over the mean is least just before the main rise.
        rises = values - values[0]
        return int(present[1 + np.cumsum(rises - rises.mean())[:-1].argmin()])

    def corners_of(self, window: Series) -> Array:
        """The window's samples at the first pattern's corners, or none if it has too few."""
        present = np.flatnonzero(window.is_present)
        values = self.compared(window).columns[present, 0]
        return np.asarray(present[self._corner_finder(values, self.shares_of(window)[present])])

    def furthest_in(self, window: Series, channel: int) -> int:
        """The window's sample that lies furthest from the first line, in one channel."""
        line = self.lines[0]
        present = np.flatnonzero(window.is_present)
        fitted = self.fitted(line, window, line.values)
        expected = _resampled(line.shares, fitted, self.shares_of(window)[present])
        misses = np.abs(window.columns[present, channel] - expected[:, channel])
        return int(present[misses.argmax()])

    @cached_property
    def _corner_finder(self) -> CornerFinder:
        return self.make_corner_finder(self.lines[0], self.warp)

    @cached_property
    def _features(self) -> list[_Feature]:
        return [_feature(line) for line in self.lines]

    def _fitted(self, line: PatternLine, theirs: Array, values: Array) -> Array:
        if self.normalize == "none":
            return values
        ours, gains = _resampled(line.shares, line.values), np.ones(line.values.shape[1])
        if self.normalize == "z":
            np.divide(deviation(theirs), spreads := deviation(ours), gains, where=spreads > 0)
        return np.asarray((values - ours.mean(axis=0)) * gains + theirs.mean(axis=0))


def _feature(line: PatternLine) -> _Feature:
    """The extreme that stands furthest beyond both ends or, for a plateau or none, the edge."""
    channel = int(np.argmax(np.ptp(line.values, axis=0) > 0))
    values = line.values[:, channel]
    height, ends = np.ptp(values), values[[0, -1]]
    above, below = values.max() - ends.max(), ends.min() - values.min()
    if max(above, below) <= FEATURE_SHARE * height:
        return _Feature(channel, 1 if ends[1] >= ends[0] else -1, is_edge=True)
    sign = 1 if above >= below else -1
    depths = (sign * values).max() - np.interp(_EVEN, line.shares, sign * values)
    near, past_halfway = (np.count_nonzero(depths <= s * height) for s in (PLATEAU_DEPTH, 0.5))
    return _Feature(channel, sign, is_edge=bool(2 * near > past_halfway))


def _resampled(shares: Array, columns: Array, places: Array = _EVEN) -> Array:
    return np.column_stack([np.interp(places, shares, channel) for channel in columns.T])
