"""What followed the matches, beside what follows any moment of the same series."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from ..model.durations import Duration, Length, parse_length
from ..model.match import Match, MatchList
from ..model.moments import in_utc
from ..model.series import Array, Series, deviation
from ..support.errors import ShapegrepError, count, listed, quoted

QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9)
_STEPS = 60
_BASELINE_MOMENTS = 20_000
_SHIFTS = 400
_DEVIATIONS = 1.96  # For a 95% interval.


class Summary(NamedTuple):
    """The middle of the changes over a whole horizon, and the share that are rises."""

    mean: float
    median: float
    share_up: float


@dataclass(frozen=True, eq=False, repr=False)
class OutcomeStatistics:
    """The changes after some matches and after any moment, in the series' units or in percent.

    Attributes:
        changes: For each match in order, from its last sample on, or from when an alert was known.
            NaN for one that is too near the end of the data.
        matched, baseline: Their summary, and that of all moments of the same series.
        edge: How far the mean change lies above the usual one, if each horizon starts only after
            the `wait`. The search chose a match's end by what came next, so that is no evidence.
        interval: A 95% interval for the edge. If it holds 0, the data shows no edge. It allows
            that any change within the search's look ahead is of the search's own making.
        steps: Places along the horizon, from 0 to 1.
        paths: Each match's change at those, as (matches, steps).
        matched_fan, baseline_fan: The 10, 25, 50, 75 and 90% quantiles at those.
    """

    horizon: Length
    wait: float
    look_ahead: float
    percent: bool
    changes: Array
    matched: Summary
    baseline: Summary
    edge: float
    interval: tuple[float, float]
    steps: Array
    paths: Array
    is_from_alerts: bool
    _moments: tuple[tuple[Callable[[], "_Course"], Array], ...]  # Of the baseline, by series.

    @cached_property
    def matched_fan(self) -> Array:
        return _fan(self.paths[np.isfinite(self.changes)])

    @cached_property
    def baseline_fan(self) -> Array:
        """It takes longer than all the rest, and only pictures need it."""
        paths = (course().paths(starts, self.steps) for course, starts in self._moments)
        return _fan(np.vstack([self.paths[:0], *paths]))

    @property
    def counted(self) -> int:
        return int(np.isfinite(self.changes).sum())

    @property
    def left_out(self) -> int:
        return len(self.changes) - self.counted

    @property
    def span(self) -> str:
        return str(self.horizon)

    @property
    def verdict(self) -> str:
        if not self.counted:
            return f"no match is followed by {self.span} of data"
        if np.isnan(self.edge):
            return "too little data follows the matches to test for an edge"
        low, high = self.interval
        clear = "no clear edge" if low <= 0 <= high else "an edge"
        return (
            f"{clear}: {self.written(self.edge)} (95%: {self.written(low)} to {self.written(high)})"
        )

    def written(self, change: float) -> str:
        digits = np.format_float_positional(change, 3, fractional=False, trim="-", sign=True)
        return (digits if len(digits) < 12 else f"{change:+.3g}") + "%" * self.percent

    @property
    def table(self) -> list[list[str]]:
        names = (f"{self.counted:,} match" + "es" * (self.counted != 1), "any moment")
        rows = [
            [name, self.written(one.mean), self.written(one.median), f"{one.share_up:.0%}"]
            for name, one in zip(names, (self.matched, self.baseline), strict=True)
        ]
        return [[f"next {self.span}", "mean", "median", "up"], *rows] if self.counted else []

    @property
    def remarks(self) -> list[str]:
        remarks = []
        if self.is_from_alerts:
            remarks.append("counted from the moment at which each match was known")
        if self.wait < self.look_ahead:
            remarks.append(
                f"the search chose each match knowing the next {self.look_ahead:.0%} of its "
                "length, so a change within that is no evidence of an edge"
            )
        elif self.wait:
            reason = ", since the search saw that far" if self.wait == self.look_ahead else ""
            remarks.append(
                f"the test for an edge first waits for {self.wait:.0%} of a match's length{reason}"
            )
        if self.left_out:
            remarks.append(f"left out: {self.left_out:,} with too little data after")
        return remarks


class _Course:
    """One channel's present samples, along the axis of a horizon."""

    def __init__(self, series: Series, channel: int, horizon: Length, percent: bool) -> None:
        self.series, self.percent = series, percent
        self.values = series.columns[:, channel].astype(float, copy=False)
        self.samples = np.flatnonzero(np.isfinite(self.values))
        if is_holed := len(self.samples) < len(series):
            self.values = self.values[self.samples]
        if percent and not (self.values > 0).all():
            raise ShapegrepError("the data has values of 0 or less, so leave out `percent`")
        by_time = horizon.is_time("horizon", series)
        self.places, tick = series.ticks if by_time else (self._rows, 1.0)
        self.places = self.places[self.samples] if is_holed else self.places
        self.reach = horizon.in_units_of(series.time_unit).amount / tick
        self.is_even = len(series) > 1 and not (by_time or is_holed)
        self.starts = int(
            self.places.searchsorted(self.places[-1] - self.reach * (1 - 1e-9), "right")
        )

    @cached_property
    def _rows(self) -> Array:
        return np.arange(len(self.series), dtype=float)

    @cached_property
    def _ticks(self) -> Array:
        return self.series.ticks[0]

    def after(self, match: Match, wait: float, by_time: bool) -> int:
        """The present sample at which a match was known, or that share of its length later."""
        along = self._ticks if by_time else self._rows
        if match.known_at is None:
            first = self.series.sample_of(match.window, match.start_row)
            known = last = first + len(match.window) - 1
        elif not wait:
            return int(self.samples.searchsorted(self._sample_at(match.known_at)))
        else:  # A watch's samples may differ from these, which were read with hindsight.
            first = self.series.start_of(match.window, match.start_row)
            last = self._sample_at(match.end_row if match.end is None else match.end)
            known = self._sample_at(match.known_at)
        waited = along.searchsorted(along[known] + wait * (along[last] - along[first]))
        return int(self.samples.searchsorted(waited))

    def _sample_at(self, moment: Any) -> int:
        """The first sample from a `known_at` on, which is a row if there are no times."""
        times, rows = self.series.times, self.series.rows
        if times is None:
            return int(moment if rows is None else rows.searchsorted(moment))
        if self.series.has_clock:
            moment = np.array(in_utc(moment), f"{times.dtype.kind}8").astype(times.dtype)
        return min(int(times.searchsorted(moment)), len(times) - 1)

    def excess_until(self, starts: Array, stops: Array, usual: float) -> Array:
        """The change from each start to its stop, or its horizon, less its share of the usual."""
        last = np.minimum(stops, len(self.places) - 1)
        shares = np.minimum((self.places[last] - self.places[starts]) / self.reach, 1)
        return np.asarray(np.nan_to_num(self.paths(starts, shares[:, None])[:, 0]) - shares * usual)

    def changes(self, starts: Array) -> Array:
        """The change over the horizon from each start. NaN where the data ends too soon."""
        changes = np.full(len(starts), np.nan)
        has_room = starts < self.starts
        changes[has_room] = self.paths(starts[has_room], np.ones(1))[:, 0]
        return changes

    def paths(self, starts: Array, steps: Array) -> Array:
        """The change from each start to each step. NaN where a gap fills the whole horizon."""
        targets = self.places[starts, None] + steps * self.reach * (1 + 1e-9)
        if self.is_even:
            ends = np.minimum(targets, len(self.places) - 1).astype(np.int64)
        else:
            ends = self.places.searchsorted(targets, "right") - 1
        changes = self.values[ends] - self.values[starts, None]
        if self.percent:
            changes *= 100 / self.values[starts, None]
        changes[ends[:, -1] == starts] = np.nan
        return np.asarray(changes)


class _EdgeTest:
    """Whether the changes that start after a wait differ from those after any moment."""

    def __init__(self, wait: float, look_ahead: float, by_time: bool) -> None:
        self._wait = wait
        self._look_ahead = look_ahead
        self._by_time = by_time
        self._excesses: list[Array] = []  # Each match's change, less the usual one.
        self._seen: list[Array] = []  # The part of each excess that the search saw.
        self._shifted: list[Array] = []  # The excesses with all matches moved along the series.

    def add(self, course: _Course, matches: list[Match], usual: float) -> None:
        """Take the matches of one series, in which the `usual` change follows any moment."""
        starts = np.array([course.after(match, self._wait, self._by_time) for match in matches])
        changes = course.changes(starts)
        has_change = np.isfinite(changes)
        starts = starts[has_change]
        self._excesses.append(changes[has_change] - usual)
        if self._wait < self._look_ahead:
            unseen = [course.after(match, self._look_ahead, self._by_time) for match in matches]
            self._seen.append(course.excess_until(starts, np.array(unseen)[has_change], usual))
        moved = (starts[:, None] + np.arange(_SHIFTS) * course.starts // _SHIFTS) % course.starts
        moved_changes = course.changes(moved.ravel()).reshape(moved.shape)
        self._shifted.append(np.nan_to_num(moved_changes - usual))

    def result(self) -> tuple[float, tuple[float, float]]:
        """The edge and its 95% interval."""
        excesses = np.concatenate([np.empty(0), *self._excesses])
        if not len(excesses):
            return np.nan, (np.nan, np.nan)
        # Moving all matches together keeps the overlap of their horizons. Their own scatter
        # guards against matches that lie in the liveliest stretches.
        sliding = deviation(np.vstack(self._shifted).mean(axis=0))
        error = np.maximum(sliding, deviation(excesses) / np.sqrt(len(excesses)))
        margin = _DEVIATIONS * float(error)
        edge = float(excesses.mean())
        bias = float(np.concatenate(self._seen).mean()) if self._seen else 0.0
        return edge, (edge - max(bias, 0) - margin, edge - min(bias, 0) + margin)


def outcomes_of(
    matches: MatchList,
    members: Mapping[str | None, Series],
    horizon: Duration,
    wait: float,
    look_ahead: float,
    channel: int | str,
    percent: bool,
) -> OutcomeStatistics:
    length = parse_length("horizon", horizon)
    steps = np.linspace(0, 1, _STEPS + 1)
    places_by_key: dict[str | None, list[int]] = {}
    for place, match in enumerate(matches):
        places_by_key.setdefault(match.key, []).append(place)
    by_time = bool(matches) and matches[0].outline.by_time
    test = _EdgeTest(wait, look_ahead, by_time)
    paths = np.full((len(matches), len(steps)), np.nan)
    usual_changes = np.full(len(matches), np.nan)  # Each is that of the match's own series.
    baselines = []
    moments = []
    for key, series in members.items():
        if not (places := places_by_key.get(key)):
            continue
        new_course = partial(_Course, series, _channel_in(series, channel), length, percent)
        course = new_course()
        starts = np.array([course.after(matches[place], 0, by_time) for place in places])
        has_room = starts < course.starts
        if not has_room.any():
            continue
        paths[np.array(places)[has_room]] = course.paths(starts[has_room], steps)
        # Each series weighs in the baseline as it does among the matches.
        size = max(_BASELINE_MOMENTS * int(has_room.sum()) // len(matches), _SHIFTS)
        any_moments = np.arange(size) * course.starts // size
        baseline = course.changes(any_moments)
        has_change = np.isfinite(baseline)
        baselines.append(baseline[has_change])
        moments.append((new_course, any_moments[has_change]))
        usual = float(baseline[has_change].mean()) if has_change.any() else 0.0
        usual_changes[places] = usual
        test.add(course, [matches[place] for place in places], usual)

    changes = paths[:, -1].copy()
    counted = np.isfinite(changes)
    usually = _summary(np.concatenate([changes[:0], *baselines]))
    edge, interval = test.result()
    return OutcomeStatistics(
        length,
        wait,
        look_ahead,
        percent,
        changes,
        _summary(changes[counted]),
        usually._replace(mean=_summary(usual_changes[counted]).mean),
        edge,
        interval,
        steps,
        paths,
        bool(matches) and matches[0].known_at is not None,
        tuple(moments),
    )


def _fan(paths: Array) -> Array:
    if not len(paths):
        return np.full((len(QUANTILES), _STEPS + 1), np.nan)
    return np.quantile(np.sort(paths.T.copy()), QUANTILES, axis=1)  # Sorting first is far quicker.


def _summary(changes: Array) -> Summary:
    if not len(changes):
        return Summary(np.nan, np.nan, np.nan)
    return Summary(float(changes.mean()), float(np.median(changes)), float((changes > 0).mean()))


def _channel_in(series: Series, channel: int | str) -> int:
    channels = series.columns.shape[1]
    if channel in series.names:
        return series.names.index(str(channel))
    if not isinstance(channel, int) or not 0 <= channel < channels:
        known = listed(series.names) if series.names else count(channels, "channel")
        raise ShapegrepError(f"there is no `channel` {quoted(channel)}: the data has {known}")
    return channel
