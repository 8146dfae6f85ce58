"""Measures how a series changes over a horizon, from the end of a match or from any sample."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..model.durations import Length
from ..model.match import Match
from ..model.moments import in_utc
from ..model.series import Array, Series
from ..support.errors import ShapegrepError, count, listed, quoted


@dataclass(frozen=True)
class ChangeMeasure:
    """Which change is measured: how far ahead, in which channel, and whether in percent."""

    horizon: Length
    channel: int | str
    percent: bool


class ForwardChanges:
    """The changes in one channel of a series over a horizon.

    Missing samples are left out. A *start* is an index into the samples that remain.

    Attributes:
        usable_starts: How many starts are followed by a whole horizon of data. They come first.
    """

    def __init__(self, series: Series, measure: ChangeMeasure) -> None:
        self._series = series
        self._percent = measure.percent
        horizon = measure.horizon

        channel = _channel_index(series, measure.channel)
        values = series.columns[:, channel].astype(float, copy=False)
        self._present_samples = np.flatnonzero(np.isfinite(values))
        has_missing = len(self._present_samples) < len(series)
        self._values = values[self._present_samples] if has_missing else values
        if measure.percent and not (self._values > 0).all():
            raise ShapegrepError("the data has values of 0 or less, so leave out `percent`")

        # Positions and the horizon's length are in ticks of the series' times, or else in rows.
        by_time = horizon.is_time("horizon", series)
        if by_time:
            positions, tick = series.ticks
        else:
            positions = self._rows
            tick = 1.0
        self._positions = positions[self._present_samples] if has_missing else positions
        self._length = horizon.in_units_of(series.time_unit).amount / tick
        self._positions_are_indices = len(series) > 1 and not (by_time or has_missing)

        # The 1e-9, here and in `paths`, keeps rounding from losing a sample at the horizon's end.
        latest_start = self._positions[-1] - self._length * (1 - 1e-9)
        self.usable_starts = int(self._positions.searchsorted(latest_start, "right"))

    @cached_property
    def _rows(self) -> Array:
        return np.arange(len(self._series), dtype=float)

    @cached_property
    def _ticks(self) -> Array:
        ticks, _ = self._series.ticks
        return ticks

    def starts_after(self, matches: list[Match], wait: float, by_time: bool) -> Array:
        """The start that lies `wait` times its length after the moment when each match was known.

        A match of a search is known at its last sample. `by_time` says whether its length is
        measured in time or in rows.
        """
        return np.array([self._start_after(match, wait, by_time) for match in matches])

    def _start_after(self, match: Match, wait: float, by_time: bool) -> int:
        if match.known_at is None:
            first = self._series.sample_of(match.window, match.start_row)
            last = first + len(match.window) - 1
            known = last
        elif not wait:
            return int(self._present_samples.searchsorted(self._sample_at(match.known_at)))
        else:  # A watch's samples may differ from these, which were read with hindsight.
            first = self._series.start_of(match.window, match.start_row)
            last = self._sample_at(match.end_row if match.end is None else match.end)
            known = self._sample_at(match.known_at)
        axis = self._ticks if by_time else self._rows
        after_wait = axis.searchsorted(axis[known] + wait * (axis[last] - axis[first]))
        return int(self._present_samples.searchsorted(after_wait))

    def _sample_at(self, moment: Any) -> int:
        """The series' first sample from a moment on. With no times, the moment is a row."""
        times = self._series.times
        if times is None:
            rows = self._series.rows
            return int(moment if rows is None else rows.searchsorted(moment))
        if self._series.has_clock:
            moment = np.array(in_utc(moment), f"{times.dtype.kind}8").astype(times.dtype)
        return min(int(times.searchsorted(moment)), len(times) - 1)

    def changes(self, starts: Array) -> Array:
        """The change over the whole horizon from each start, or NaN if the data ends too soon."""
        changes = np.full(len(starts), np.nan)
        is_usable = starts < self.usable_starts
        changes[is_usable] = self.paths(starts[is_usable], np.ones(1))[:, 0]
        return changes

    def paths(self, starts: Array, shares: Array) -> Array:
        """The change from each start to each share of the horizon, as (starts, shares).

        A row is NaN if a gap reaches from its start to its last share.
        """
        targets = self._positions[starts, None] + shares * self._length * (1 + 1e-9)
        if self._positions_are_indices:
            ends = np.minimum(targets, len(self._positions) - 1).astype(np.int64)
        else:
            ends = self._positions.searchsorted(targets, "right") - 1
        changes = self._values[ends] - self._values[starts, None]
        if self._percent:
            changes *= 100 / self._values[starts, None]
        changes[ends[:, -1] == starts] = np.nan
        return np.asarray(changes)

    def excess_until(self, starts: Array, stops: Array, usual_change: float) -> Array:
        """The change from each start to its stop, less that time's share of the `usual_change`.

        A stop that lies beyond the horizon is moved back to it.
        """
        stops = np.minimum(stops, len(self._positions) - 1)
        shares = np.minimum((self._positions[stops] - self._positions[starts]) / self._length, 1)
        changes = np.nan_to_num(self.paths(starts, shares[:, None])[:, 0])
        return np.asarray(changes - shares * usual_change)


def _channel_index(series: Series, channel: int | str) -> int:
    if channel in series.names:
        return series.names.index(str(channel))
    channels = series.columns.shape[1]
    if not isinstance(channel, int) or not 0 <= channel < channels:
        available = listed(series.names) if series.names else count(channels, "channel")
        raise ShapegrepError(f"there is no `channel` {quoted(channel)}: the data has {available}")
    return channel
