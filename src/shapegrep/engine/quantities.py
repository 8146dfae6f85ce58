"""Computes the quantities that expressions name, such as `var` and `p3`, for many windows at once.

A window may show only the first part of a pattern that is still forming. A quantity that is not yet
known is then given as the `Interval` in which it must turn out to lie.
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple, TypeAlias

import numpy as np

from ..kernels.pip_fit import Line
from ..kernels.window_statistics import EXTREMES, MOMENTS, TREND, TURNS, starts_before
from ..model.arrays import read_only
from ..model.expressions import AFTER, BEFORE, Quantity
from ..model.operators import Interval
from ..model.outline import Outline
from ..model.series import Array, Series
from ..scoring.pips import PipFit
from ..scoring.summaries import summaries
from .tracks import Track, Tracks

# Given the first and last samples of some windows, this finds their corners or their PIPs.
FindCorners: TypeAlias = Callable[[Array, Array], PipFit]

# Each of these statistics comes from one kind of summary, and is that row of its result.
_SUMMARY_ROWS = {
    "mean": (MOMENTS, 0),
    "var": (MOMENTS, 1),
    "min": (EXTREMES, 0),
    "max": (EXTREMES, 1),
    "slope": (TREND, 0),
    "falls": (TURNS, 0),
    "rises": (TURNS, 1),
}

# Weekdays count from 0 on Monday, and the first day of 1970 was a Thursday.
_WEEKDAY_OF_EPOCH = 3


class RangeStatistics:
    """The statistics of some ranges of rows on one track, each computed when it is first needed.

    A range that holds no sample has a count of 0, and NaN for everything else.
    """

    def __init__(self, track: Track, first_rows: Array, last_rows: Array) -> None:
        firsts, lasts = track.samples_between(first_rows, last_rows)
        self._line = track.line
        self._size = len(firsts)
        # The kernel takes only ranges that hold a sample, in order of start. If these ranges are
        # not all like that, `_selection` lists the ones that it is given.
        self._selection: Array | None = None
        if not ((firsts <= lasts).all() and (firsts[:-1] <= firsts[1:]).all()):
            nonempty = np.flatnonzero(firsts <= lasts)
            self._selection = nonempty[np.argsort(firsts[nonempty], kind="stable")]
            firsts = firsts[self._selection]
            lasts = lasts[self._selection]
        self._firsts = firsts
        self._lasts = lasts
        self._summaries: dict[int, Array] = {}

    def column(self, name: str) -> Array:
        """One statistic of every range."""
        if self._selection is None:
            return self._compute(name)
        column = np.full(self._size, 0.0 if name == "count" else np.nan)
        column[self._selection] = self._compute(name)
        return column

    def _compute(self, name: str) -> Array:
        times, values, unit = self._line
        match name:
            case "std":
                result = np.sqrt(self._summary("var"))
            case "height":
                result = self._summary("max") - self._summary("min")
            case "first":
                result = values[self._firsts]
            case "last":
                result = values[self._lasts]
            case "duration":
                result = (times[self._lasts] - times[self._firsts]) * unit
            case "count":
                result = self._lasts - self._firsts + 1.0
            case "rising":
                result = (self._summary("falls") == 0).astype(float)
            case "falling":
                result = (self._summary("rises") == 0).astype(float)
            case _:
                result = self._summary(name)
        return np.asarray(result)

    def _summary(self, name: str) -> Array:
        kind, row = _SUMMARY_ROWS[name]
        if kind not in self._summaries:
            self._summaries[kind] = summaries(self._line, self._firsts, self._lasts, kind)
        return np.asarray(self._summaries[kind][row])


class SeenPart(NamedTuple):
    """How much of the pattern the windows show. By default they show all of it.

    Attributes:
        share: The share of the pattern's length that they show.
        corners: How many of the pattern's corners they show.
        heading: 1 if the pattern rises to its next corner, -1 if it falls, and otherwise 0.
    """

    share: float = 1.0
    corners: int = sys.maxsize
    heading: int = 0


WHOLE_PATTERN = SeenPart()


@dataclass(eq=False)
class WindowBatch:
    """Some windows in order of start, on which expressions are evaluated together.

    Attributes:
        tracks: The data.
        find_corners: The function that finds their corners. It is called only if they are needed.
        outline: The pattern, which says where a window's main feature is.
        firsts: Each window's first sample on the searched track.
        lasts: Each window's last sample on the searched track.
        scores: Each window's score, once it is known.
        indices: Each window's index in the caller's table of candidates, if there is one.
        seen: How much of the pattern the windows show.
        last_corner: The number of the corner that is a window's last sample, if that is known.
    """

    tracks: Tracks
    find_corners: FindCorners
    outline: Outline
    firsts: Array
    lasts: Array
    scores: Array | None = None
    indices: Array | None = None
    seen: SeenPart = WHOLE_PATTERN
    last_corner: int | None = None
    _corner_fit: PipFit | None = field(default=None, init=False)
    _statistics: dict[object, RangeStatistics] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.firsts)

    @property
    def line(self) -> Line:
        """The searched track's times and values."""
        return self.tracks.searched.line

    @property
    def corner_fit(self) -> PipFit:
        """Each window's corners, and their rank correlation with the pattern's."""
        if self._corner_fit is None:
            self._corner_fit = self.find_corners(self.firsts, self.lasts)
        return self._corner_fit

    def take(self, selection: Array | slice) -> "WindowBatch":
        """A batch of some of the windows. It keeps their corners, if those have been found."""
        batch = replace(
            self,
            firsts=self.firsts[selection],
            lasts=self.lasts[selection],
            scores=None if self.scores is None else self.scores[selection],
            indices=None if self.indices is None else self.indices[selection],
        )
        if self._corner_fit is not None:
            batch._corner_fit = PipFit(*(column[selection] for column in self._corner_fit))
        return batch

    def where(self, is_kept: Array | Sequence[bool]) -> "WindowBatch":
        """The windows for which `is_kept` is true."""
        kept = np.flatnonzero(is_kept)
        return self if len(kept) == len(self) else self.take(kept)

    def column(self, quantity: Quantity, as_logs: bool = False) -> Array | Interval:
        """A quantity of each window. Values are the data's own, unless asked for `as_logs`."""
        name = quantity.name
        if name == "score":
            assert self.scores is not None, "only rules can name the score"
            return self.scores
        is_forming = self.seen.share != 1 and quantity.side != BEFORE
        depends_on_the_end = name in ("last", "slope", "rho") or quantity.side == AFTER
        if is_forming and (depends_on_the_end or quantity.is_of_calendar):
            return Interval()
        if quantity.is_of_calendar:
            return self._calendar_column(name)
        if name == "rho":
            return self.corner_fit.rhos
        if quantity.needs_corners:
            return self._corner_column(quantity, as_logs)
        column = self._statistics_for(quantity, as_logs).column(name)
        if is_forming and name in ("duration", "count"):
            return column / self.seen.share  # This is what the finished pattern will have.
        return column

    def bounds(self, quantity: Quantity, as_logs: bool = False) -> Array | Interval:
        """What is known of a quantity before the corners and the main feature have been found."""
        if quantity.name == "rho" or quantity.is_of_calendar:
            return Interval()
        if not quantity.needs_corners:
            return self.column(quantity, as_logs)
        corner = int(quantity.name[1:])
        if corner >= self.seen.corners:
            return self.column(quantity, as_logs)
        if corner in (0, self.last_corner):
            end = self.lasts if corner else self.firsts
            return self._value_or_time_at(end, quantity, as_logs)
        if not quantity.is_of_values:
            return Interval(0.0, self._value_or_time_at(self.lasts, quantity, as_logs))
        statistics = self._statistics_for(quantity, as_logs)
        return Interval(statistics.column("min"), statistics.column("max"))

    def _statistics_for(self, quantity: Quantity, as_logs: bool) -> RangeStatistics:
        """The statistics of the windows, or of the stretches beside them, on a quantity's track."""
        track = self.tracks.track(quantity.column, quantity.unit, as_logs)
        key = (id(track), quantity.side)
        if key not in self._statistics:
            first_rows = self._rows_of(self.firsts)
            last_rows = self._rows_of(self.lasts)
            if quantity.side == BEFORE:
                first_rows, last_rows = self._stretches_before(first_rows, last_rows)
            elif quantity.side == AFTER:
                first_rows, last_rows = self._stretches_after(first_rows, last_rows)
            self._statistics[key] = RangeStatistics(track, first_rows, last_rows)
        return self._statistics[key]

    def _stretches_before(self, first_rows: Array, last_rows: Array) -> tuple[Array, Array]:
        """The first and last row of the stretch before each window, as long as the pattern."""
        starts = np.empty_like(first_rows)
        positions = self.tracks.positions
        series_starts = self.tracks.series_starts
        starts_before(positions, series_starts, first_rows, last_rows, self.seen.share, starts)
        return starts, first_rows - 1

    def _stretches_after(self, first_rows: Array, last_rows: Array) -> tuple[Array, Array]:
        """The first and last row of the stretch after each window, which is the mirror image."""
        positions = read_only(-self.tracks.positions[::-1])
        top_row = len(positions) - 1
        later_starts = self.tracks.series_starts[1:]
        series_starts = np.append(0, len(positions) - later_starts[::-1]).clip(0)
        starts = np.empty_like(first_rows)
        mirrored_firsts = top_row - last_rows
        mirrored_lasts = top_row - first_rows
        starts_before(positions, series_starts, mirrored_firsts, mirrored_lasts, 1.0, starts)
        return last_rows + 1, top_row - starts

    def _calendar_column(self, name: str) -> Array:
        """The hour or the weekday of each window's main feature."""
        windows = map(self.window, range(len(self)))
        numbers = [on_calendar(name, window, self.outline.feature_of(window)) for window in windows]
        return np.array(numbers, float)

    def _corner_column(self, quantity: Quantity, as_logs: bool) -> Array | Interval:
        """The value or the time of one corner of each window."""
        corner = int(quantity.name[1:])
        if corner < self.seen.corners:
            samples = self.corner_fit.pips[:, corner]
            is_missing = samples < 0  # The window has fewer samples than the pattern has corners.
            return np.where(is_missing, np.nan, self._value_or_time_at(samples, quantity, as_logs))

        # A corner that is yet to come lies beyond the last sample.
        at_last_sample = self._value_or_time_at(self.lasts, quantity, as_logs)
        if not quantity.is_of_values:
            return Interval(low=at_last_sample)
        # Only the next corner's value is bounded, and only in the searched channel.
        if corner == self.seen.corners and not quantity.column:
            if self.seen.heading > 0:
                return Interval(low=at_last_sample)
            if self.seen.heading < 0:
                return Interval(high=at_last_sample)
        return Interval()

    def _value_or_time_at(self, samples: Array, quantity: Quantity, as_logs: bool) -> Array:
        """For one sample of each window, its value or its time since the window's start."""
        rows = self._rows_of(samples)
        if quantity.is_of_values:
            return np.asarray(self.tracks.values(quantity.column, as_logs)[rows])
        times, tick = self.tracks.times(quantity.unit)
        return np.asarray((times[rows] - times[self._rows_of(self.firsts)]) * tick)

    def window(self, index: int) -> Series:
        """One window's samples, as a user's function sees them."""
        return self._series_at(np.arange(self.firsts[index], self.lasts[index] + 1))

    def corners(self, index: int) -> Series:
        """One window's corners, or all its samples if it has fewer than the pattern has corners."""
        samples = self.corner_fit.pips[index]
        return self.window(index) if samples[0] < 0 else self._series_at(samples)

    def describe(self, index: int) -> str:
        """Where one window lies, for a message."""
        ends = self._series_at(np.array([self.firsts[index], self.lasts[index]]))
        return f"rows {ends.row_at(0)} to {ends.row_at(1)}"

    def in_series(self, samples: Array) -> Array:
        """Convert samples of the searched track into positions in the whole series."""
        return self.tracks.first + self._rows_of(samples)

    def _rows_of(self, samples: Array) -> Array:
        return self.tracks.searched.rows_of(samples)

    def _series_at(self, samples: Array) -> Series:
        return self.tracks.series_at(self._rows_of(samples))


def on_calendar(name: str, series: Series, sample: int) -> int:
    """The "hour" or the "weekday" of a sample of a dated series, in its own time zone."""
    assert series.times is not None
    moment = series.times[sample].astype("datetime64[s]")
    seconds = int(moment.astype(np.int64))
    if series.timezone:
        offset = datetime.fromtimestamp(seconds, series.timezone).utcoffset()
        seconds += int(offset.total_seconds()) if offset else 0
    days, seconds_of_day = divmod(seconds, 86_400)
    if name == "hour":
        return seconds_of_day // 3600
    return (days + _WEEKDAY_OF_EPOCH) % 7
