"""What a match remembers of its pattern: enough to draw it, and to find its corners.

A place in a pattern or a window is given as a *share* of its length, from 0 to 1.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from .series import Array, Series, deviation

# An extreme is a pattern's main feature if it lies this share of the height beyond both ends.
FEATURE_SHARE = 0.2
# An extreme is a plateau if the pattern stays within this share of the height from it for most of
# the time that it spends past half of the height. A plateau's main feature is its edge.
PLATEAU_DEPTH = 0.05

# Patterns and windows are resampled at these shares, so that they can be compared point by point.
_EVEN_SHARES = np.linspace(0, 1, 2048)


class PatternLine(NamedTuple):
    """The points of one sketch or example: their `shares`, and `values` as (points, channels)."""

    shares: Array
    values: Array
    is_sketch: bool


# Given a window's values and their shares, a corner finder says which samples are at the corners.
CornerFinder: TypeAlias = Callable[[Array, Array], Array]


class _Feature(NamedTuple):
    """A pattern's main feature: a peak, a trough, or a rising or falling edge."""

    channel: int
    sign: int  # This is 1 for a peak or a rising edge, and -1 for a trough or a falling edge.
    is_edge: bool


@dataclass(frozen=True, eq=False)
class Outline:
    """A search's patterns, and how it laid them over windows.

    Attributes:
        lines: The line of each sketch or example. A sequence, a condition and `flat` have none.
        normalize: How a line is moved onto a window, as in `DTW`.
        by_time: Whether shares of a window are measured in time, rather than in rows.
        warp: How far a point may move, as in `DTW`.
        make_corner_finder: Makes the corner finder for a line and a warp.
        log: Whether the lines are laid over a window's logarithms.
        is_at_the_end: Whether only the end of each series was searched.
        wholes: The whole patterns, if the lines are only their first parts.
    """

    lines: tuple[PatternLine, ...]
    normalize: str
    by_time: bool
    warp: float
    make_corner_finder: Callable[[PatternLine, float], CornerFinder]
    log: bool = False
    is_at_the_end: bool = False
    wholes: tuple[PatternLine, ...] = ()

    def shares_of(self, window: Series) -> Array:
        """The share of the window's length at which each of its samples lies."""
        offsets = window.elapsed if self.by_time else np.arange(len(window), dtype=float)
        length = offsets[-1] if offsets[-1] else 1  # An anomaly may be a single sample.
        return np.asarray(offsets / length)

    def resampled(self, window: Series, places: Array = _EVEN_SHARES) -> Array:
        """The window interpolated at the shares `places`, as (places, channels)."""
        is_present = window.is_present
        return _resample(self.shares_of(window)[is_present], window.columns[is_present], places)

    def compared(self, window: Series) -> Series:
        """The window as the search saw it."""
        return window.logged() if self.log else window

    def nearest(self, window: Series) -> PatternLine:
        """The line that is most like the window, without warping."""
        if len(self.lines) == 1:
            return self.lines[0]
        window_values = self.resampled(self.compared(window))
        heights = np.ptp(window_values, axis=0)
        scales = np.where(heights, heights, 1)

        def misfit(line: PatternLine) -> float:
            moved = self._move_onto(window_values, line, line.values)
            line_values = _resample(line.shares, moved)
            return float(np.abs((line_values - window_values) / scales).sum())

        return min(self.lines, key=misfit)

    def fitted(self, line: PatternLine, window: Series, values: Array) -> Array:
        """A line's `values`, moved as the search moved the line to a window's level and height."""
        window_values = self.resampled(self.compared(window))
        moved = self._move_onto(window_values, line, values)
        return np.exp(moved) if self.log else moved

    def feature_of(self, window: Series) -> int:
        """The window's sample at the pattern's main feature."""
        if len(set(self._features)) == 1:
            feature = self._features[0]
        else:
            feature = _main_feature(self.nearest(window))
        present = np.flatnonzero(window.is_present)
        upright = feature.sign * window.columns[present, feature.channel].astype(float)
        if not feature.is_edge:
            return int(present[upright.argmax()])

        # The running total of the excess over the mean is least just before the main rise.
        from_first = upright - upright[0]
        running_excess = np.cumsum(from_first - from_first.mean())
        return int(present[1 + running_excess[:-1].argmin()])

    def corners_of(self, window: Series) -> Array:
        """The window's samples at the first pattern's corners, or none if it has too few."""
        present = np.flatnonzero(window.is_present)
        values = self.compared(window).columns[present, 0]
        corners = self._corner_finder(values, self.shares_of(window)[present])
        return np.asarray(present[corners])

    def furthest_in(self, window: Series, channel: int) -> int:
        """The window's sample that lies furthest from the first line, in one channel."""
        line = self.lines[0]
        present = np.flatnonzero(window.is_present)
        fitted = self.fitted(line, window, line.values)
        expected = _resample(line.shares, fitted, self.shares_of(window)[present])
        residuals = np.abs(window.columns[present, channel] - expected[:, channel])
        return int(present[residuals.argmax()])

    @cached_property
    def _corner_finder(self) -> CornerFinder:
        return self.make_corner_finder(self.lines[0], self.warp)

    @cached_property
    def _features(self) -> list[_Feature]:
        return [_main_feature(line) for line in self.lines]

    def _move_onto(self, window_values: Array, line: PatternLine, values: Array) -> Array:
        """Shift and scale `values` as `normalize` would to lay the line over a resampled window."""
        if self.normalize == "none":
            return values
        line_values = _resample(line.shares, line.values)
        gains = np.ones(line.values.shape[1])
        if self.normalize == "z":
            line_deviations = deviation(line_values)
            np.divide(deviation(window_values), line_deviations, gains, where=line_deviations > 0)
        centred = values - line_values.mean(axis=0)
        return np.asarray(centred * gains + window_values.mean(axis=0))


def _main_feature(line: PatternLine) -> _Feature:
    """The extreme that stands furthest beyond both ends, or the edge of a plateau or a step."""
    channel = int(np.argmax(np.ptp(line.values, axis=0) > 0))  # This is the first that varies.
    values = line.values[:, channel]
    height = np.ptp(values)
    ends = values[[0, -1]]
    above_ends = values.max() - ends.max()
    below_ends = ends.min() - values.min()
    if max(above_ends, below_ends) <= FEATURE_SHARE * height:
        return _Feature(channel, sign=1 if ends[1] >= ends[0] else -1, is_edge=True)

    sign = 1 if above_ends >= below_ends else -1
    upright = sign * values
    depths = upright.max() - np.interp(_EVEN_SHARES, line.shares, upright)
    time_near_extreme = np.count_nonzero(depths <= PLATEAU_DEPTH * height)
    time_past_halfway = np.count_nonzero(depths <= 0.5 * height)
    is_plateau = bool(2 * time_near_extreme > time_past_halfway)
    return _Feature(channel, sign, is_edge=is_plateau)


def _resample(shares: Array, columns: Array, places: Array = _EVEN_SHARES) -> Array:
    """Interpolate each channel linearly at the shares `places`."""
    return np.column_stack([np.interp(places, shares, channel) for channel in columns.T])
