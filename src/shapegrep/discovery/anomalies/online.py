"""Finds anomalies as they happen, by what is normal for the samples so far.

The baselines are fitted again at fixed numbers of samples, on a bounded stretch of the past. So a
lasting change becomes normal in time, and how a stream is cut into blocks changes nothing.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...live.watches import ChannelsOfFirstSample
from ...model.conditions import Tally
from ...model.durations import Duration, Length
from ...model.match import Match
from ...model.series import Array, Series, joined_series
from ...scoring.lengths import allowed_gap
from ...sources.axis import Axis
from ...support.pool import Pool
from ..concatenation import longest_ordinary_step
from .baseline import Baseline, Samples
from .detections import Detection, evidence_for, score_of
from .episodes import Episodes
from .excursions import MAX_JUMP_SAMPLES
from .extents import fitted_extent
from .lookalikes import normal_stretch
from .reports import Excerpt, anomaly_match
from .signals import Signal
from .views import DISCORD_VIEWS
from .window_sets import Pieces

# There are no alerts until this many samples have shown what is normal.
WARM_UP = 200
# The baselines are fitted again each time that the past has grown by this share.
REFIT_GROWTH = 0.125
# The baselines are fitted on at most this many of the latest samples, and older ones are forgotten.
MAX_PAST = 1 << 14


@dataclass(frozen=True)
class AnomalyWatch(ChannelsOfFirstSample):
    """A watch for anomalies, which starts a stream for each series.

    It is a `Watch`, and that protocol documents its methods.
    """

    min_score: float
    max_gap: Duration | None
    log: bool

    def check_times(self, first: Series) -> None:
        """No lengths were asked for, so any times will do."""

    def goes_by_time(self, first: Series) -> bool:
        return first.times is not None

    def start(self, first: Series, axis: Axis, pool: Pool) -> "AnomalyStream":
        longest_step = None
        if self.max_gap is not None:
            _, longest_step = allowed_gap(self.max_gap, first, axis, (), (0, 0))
        return AnomalyStream(first, self, longest_step)

    def wait(self) -> Length:
        """Each alert is given at the sample that shows it."""
        return Length(0, "rows")


@dataclass(frozen=True)
class _Fault:
    """A detection, and what is worked out about it. That takes time, so it is done at most once.

    Attributes:
        detection: The odd window, with its ends as numbers in the stream.
        baseline: What is normal for its channel.
        values: All the values that are held of that channel, up to the window's end.
        positions: Where each of those lies along the stream's axis.
    """

    detection: Detection
    baseline: Baseline
    values: Array
    positions: Array

    @property
    def origin(self) -> int:
        """The number in the stream of the first sample that is held."""
        return self.detection.stop - len(self.values)

    @cached_property
    def signal(self) -> Signal:
        """The held samples in the baseline's units."""
        samples = Samples(self.values, np.diff(self.positions), self.origin)
        return self.baseline.scaler.signal(samples)

    @cached_property
    def samples(self) -> range:
        """The samples of the signal from the fault's fitted start to the window's end."""
        stop = len(self.values)
        window = self.detection._replace(first=stop - self.detection.length, stop=stop)
        extent = fitted_extent(self.signal, window, range(stop), Pieces.up_to(window.first))
        return range(extent.first, stop)

    def first_in_stream(self) -> int:
        """The number in the stream of the sample at which the fault starts."""
        return self.origin + self.samples.start

    def is_familiar_shape(self, min_evidence: float) -> bool:
        """Whether it is a discord that has too little evidence beside all the held windows."""
        if self.detection.view not in DISCORD_VIEWS:
            return False
        return not self.baseline.is_unprecedented(self.detection, self.signal, min_evidence)


class AnomalyStream:
    """Follows one series, and gives each alert at the sample that shows the fault.

    It is a `LiveSearch`. Samples are numbered from the start of the stream, and missing ones are
    not counted.
    """

    # Any sample may raise an alert, so the stream is never idle.
    idle_steps = 0.0

    def __init__(self, first: Series, watch: AnomalyWatch, longest_step: float | None) -> None:
        """With no `longest_step`, a window may hold any step that has been ordinary in the past."""
        self.skipped = Counter[str]()
        self.tally = Tally()
        self._log = watch.log
        self._longest_step = longest_step
        self._min_evidence = evidence_for(watch.min_score)

        # The latest samples are held with their positions, and the number of the first of them.
        self._held = first.between(0, -1, copy=True)
        self._positions = np.empty(0)
        self._first_held = 0

        self._next_fit = WARM_UP
        self._baselines: list[Baseline] = []
        self._episodes = Episodes()

    def add(self, more: Series, positions: Array, known: Array) -> list[Match]:
        """Take more samples, and give the alerts that they raise.

        Args:
            more: The new samples.
            positions: Where each lies along the stream's axis.
            known: When each became known, as a time or, if the series has none, as a row.
        """
        is_present = more.is_present
        if not is_present.all():
            more = more.take(np.flatnonzero(is_present))
            positions = positions[is_present]
            known = known[is_present]

        alerts = []
        origin = self._sample_count
        done = 0
        # The samples are taken in parts, each of which ends where the baselines are next fitted.
        while done < len(more):
            stop = min(self._next_fit - origin, len(more))
            self._held = joined_series(self._held, more.between(done, stop - 1))
            self._positions = np.append(self._positions, positions[done:stop])
            for fault in self._new_faults(first_new=origin + done):
                last_sample = fault.detection.stop - 1
                known_at = replace(more, times=known).time_at(last_sample - origin)
                alerts.append(replace(self._alert(fault), known_at=known_at))
            if self._sample_count == self._next_fit:
                self._fit_baselines()
            done = stop
        return alerts

    def catch_up(self) -> list[Match]:
        """No search is ever put off, so there is nothing to catch up on."""
        return []

    def close(self) -> list[Match]:
        """No alert ever waits for later samples, so none is left at the end."""
        return []

    @property
    def _sample_count(self) -> int:
        """How many samples the stream has had so far."""
        return self._first_held + len(self._held)

    def _samples_from(self, channel: int, first: int) -> Samples:
        """The samples of a channel from one that is held, by its number in the stream."""
        held = slice(first - self._first_held, None)
        return Samples(self._held.columns[held, channel], np.diff(self._positions[held]), first)

    def _fit_baselines(self) -> None:
        """Forget the oldest samples, and learn what is normal from the rest."""
        forgotten = max(len(self._held) - MAX_PAST, 0)
        self._held = self._held.between(forgotten, len(self._held) - 1)
        self._positions = self._positions[forgotten:]
        self._first_held += forgotten

        longest_step = self._longest_step
        if not longest_step:
            longest_step = longest_ordinary_step(self._positions)
        baselines = []
        for channel in range(self._held.columns.shape[1]):
            past = self._samples_from(channel, self._first_held)
            baselines.append(Baseline.fitted(channel, past, longest_step))
        self._baselines = baselines
        self._next_fit += int(REFIT_GROWTH * len(self._held))

    def _detections(self, first_new: int) -> list[Detection]:
        """The odd windows that end in the new samples, in the order in which they end."""
        stop = self._sample_count
        detections: list[Detection] = []
        for baseline in self._baselines:
            first = first_new - baseline.lookback(first_new, stop)
            samples = self._samples_from(baseline.channel, first)
            detections += baseline.detections(samples, first_new, self._min_evidence)
        # Of those that end together, the shortest and simplest describes a fault best.
        detections.sort(key=lambda found: (found.stop, found.length, found.view, -found.evidence))
        return detections

    def _new_faults(self, first_new: int) -> Iterator[_Fault]:
        """The faults that first show in the new samples."""
        for detection in self._detections(first_new):
            stop = detection.stop - self._first_held
            columns = self._held.columns[:stop]
            fault = _Fault(
                detection,
                baseline=self._baselines[detection.channel],
                values=columns[:, detection.channel],
                positions=self._positions[:stop],
            )
            if fault.is_familiar_shape(self._min_evidence):
                continue
            # The last few samples show whether the window ends in a jump.
            latest = columns[-MAX_JUMP_SAMPLES:]
            if self._episodes.is_new_fault(detection, latest, fault.first_in_stream):
                yield fault

    def _alert(self, fault: _Fault) -> Match:
        """The match for a fault, beside a normal stretch from before it."""
        detection = fault.detection
        odd = fault.samples
        normal = normal_stretch(fault.signal, odd, detection.view, Pieces.up_to(odd.start))
        so_far = self._held.between(0, odd.stop - 1)
        return anomaly_match(
            Excerpt(so_far, odd.start, odd.stop - 1, key=None),
            Excerpt(so_far, normal.start, normal.stop - 1, key=None),
            detection.channel,
            detection.view,
            score_of(detection.evidence),
            by_time=so_far.times is not None,
            log=self._log,
        )
