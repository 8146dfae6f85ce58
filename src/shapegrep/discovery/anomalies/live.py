"""Finds anomalies as they happen, by what is normal for the samples so far.

The baselines are fitted again at fixed numbers of samples, on a bounded stretch of the past. So a
lasting change becomes normal in time, and how a stream is cut into blocks changes nothing.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...model.conditions import Tally
from ...model.durations import Duration
from ...model.match import Match
from ...model.series import Array, Series, joined_series
from ...scoring.lengths import allowed_gap
from ...sources.axis import Axis
from ...support.errors import ShapegrepError, count
from ...support.pool import Pool
from ..tape import ordinary_step
from .baseline import Baseline, Samples
from .episodes import Episodes
from .extents import fitted_extent
from .likeness import normal_stretch
from .reports import Stretch, anomaly_match
from .signals import Signal
from .views import COMPARISONS
from .votes import CLEAR_EVIDENCE, Vote, score_of

# There are no alerts until so many samples have shown what is normal.
WARM_UP = 200
# The baselines are fitted again each time that the past has grown by this share.
GROWTH = 0.125
# The past is at most so many samples.
MOST_PAST = 1 << 14

# So many samples up to a window's end show whether it ends in a jump.
_JUMP_SAMPLES = 4


@dataclass(frozen=True)
class AnomalyStreams:
    """Starts the streams of a watch for anomalies."""

    min_score: float
    max_gap: Duration | None
    log: bool

    def channels(self, first: Series | None) -> tuple[int | None, tuple[str, ...]]:
        """The first sample settles which channels there are."""
        return (None, ()) if first is None else (first.columns.shape[1], first.names)

    def check_channels(self, block: Series, first: Series | None) -> None:
        if first is not None and block.columns.shape[1] != first.columns.shape[1]:
            raise ShapegrepError(
                f"this push has {count(block.columns.shape[1], 'channel')}, and the first had "
                f"{first.columns.shape[1]}: give the same in each, as (samples, channels)"
            )

    def check_times(self, first: Series) -> None:
        """Any times will do."""

    def goes_by_time(self, first: Series) -> bool:
        return first.times is not None

    def start(self, first: Series, axis: Axis, pool: Pool) -> "AnomalyStream":
        longest_step = None
        if self.max_gap is not None:
            _, longest_step = allowed_gap(self.max_gap, first, axis, (), (0, 0))
        return AnomalyStream(first, self, longest_step)


class AnomalyStream:
    """Follows one series. It gives each alert at the sample that shows the fault."""

    lull = 0.0

    def __init__(self, first: Series, streams: AnomalyStreams, longest_step: float | None) -> None:
        self.skipped = Counter[str]()
        self.tally = Tally()
        self._log = streams.log
        self._longest_step = longest_step
        odds = streams.min_score / (1 - streams.min_score) if streams.min_score < 1 else math.inf
        self._least_evidence = CLEAR_EVIDENCE * odds

        self._held = first.between(0, -1, copy=True)
        self._positions = np.empty(0)
        self._start = 0  # The number in the stream of the first sample that is held.
        self._next_fit = WARM_UP
        self._baselines: list[Baseline] = []
        self._episodes = Episodes()

    def add(self, more: Series, positions: Array, known: Array) -> list[Match]:
        """Take more samples. `known` is when each was sure: a time, or a row if there are none."""
        is_present = more.is_present
        if not is_present.all():
            more = more.take(np.flatnonzero(is_present))
            positions = positions[is_present]
            known = known[is_present]
        alerts = []
        done = 0
        while done < len(more):
            first_new = self._start + len(self._held)
            stop = min(done + self._next_fit - first_new, len(more))
            self._held = joined_series(self._held, more.between(done, stop - 1))
            self._positions = np.append(self._positions, positions[done:stop])
            for vote in self._news(first_new):
                sample = done + vote.stop - 1 - first_new
                known_at = replace(more, times=known).time_at(sample)
                alerts.append(replace(self._alert(vote), known_at=known_at))
            if self._start + len(self._held) == self._next_fit:
                self._fit()
            done = stop
        return alerts

    def catch_up(self) -> list[Match]:
        """Nothing is ever put off."""
        return []

    close = catch_up

    def _samples(self, channel: int, first: int, stop: int | None = None) -> Samples:
        """Some of those that are held, by their numbers in the stream."""
        held = slice(first - self._start, None if stop is None else stop - self._start)
        return Samples(self._held.columns[held, channel], np.diff(self._positions[held]), first)

    def _fit(self) -> None:
        forgotten = max(len(self._held) - MOST_PAST, 0)
        self._held = self._held.between(forgotten, len(self._held) - 1)
        self._positions = self._positions[forgotten:]
        self._start += forgotten
        longest_step = self._longest_step or ordinary_step(self._positions)
        self._baselines = [
            Baseline.fitted(channel, self._samples(channel, self._start), longest_step)
            for channel in range(self._held.columns.shape[1])
        ]
        self._next_fit += int(GROWTH * len(self._held))

    def _news(self, first_new: int) -> Iterator[Vote]:
        """The votes of the newest samples that show a new fault."""
        stop = self._start + len(self._held)
        votes: list[Vote] = []
        for baseline in self._baselines:
            first = first_new - baseline.lookback(first_new, stop)
            samples = self._samples(baseline.channel, first)
            votes += baseline.votes(samples, first_new, self._least_evidence)
        # Of the votes that end together, the shortest and plainest gives the best account.
        votes.sort(key=lambda vote: (vote.stop, -vote.first, vote.view, -vote.evidence))
        for vote in votes:
            if vote.view in COMPARISONS:
                past = self._samples(vote.channel, self._start, vote.stop)
                baseline = self._baselines[vote.channel]
                if not baseline.is_unprecedented(vote, past, self._least_evidence):
                    continue
            end = vote.stop - self._start
            latest = self._held.columns[end - _JUMP_SAMPLES : end]
            if self._episodes.is_news(vote, latest, partial(self._fitted_start, vote)):
                yield vote

    def _signal_up_to(self, vote: Vote) -> Signal:
        """All that is held of a vote's channel, without the samples after the vote's end."""
        units = self._baselines[vote.channel].units
        return units.signal(self._samples(vote.channel, self._start, vote.stop))

    def _fitted_start(self, vote: Vote) -> int:
        held = vote._replace(first=vote.first - self._start, stop=vote.stop - self._start)
        earlier = np.array([0]), np.array([held.first])
        extent = fitted_extent(self._signal_up_to(vote), held, range(held.stop), earlier)
        return self._start + extent.first

    def _alert(self, vote: Vote) -> Match:
        first = self._fitted_start(vote) - self._start
        stop = vote.stop - self._start
        earlier = np.array([0]), np.array([first])
        by_surroundings = vote.view not in COMPARISONS
        low, high = normal_stretch(self._signal_up_to(vote), first, stop, earlier, by_surroundings)
        seen = self._held.between(0, stop - 1)
        return anomaly_match(
            Stretch(seen, first, stop - 1, None),
            Stretch(seen, low, high - 1, None),
            vote.channel,
            vote.view,
            score_of(vote.evidence),
            by_time=seen.times is not None,
            log=self._log,
        )
