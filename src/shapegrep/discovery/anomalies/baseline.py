"""What a watch has learned of one channel from its past, and how new windows compare with that."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ...model.series import Array
from ...support.rounding import ROUNDING
from ..neighbours import Points
from ..units import tame_means
from .discords import distances
from .normal import LENGTHS_PER_FAULT, Normal, Peaks, most_faults_in, peaks_needed
from .signals import (
    FURTHEST_VALUE,
    STARTS_PER_LENGTH,
    Signal,
    Windows,
    second_differences,
    stride_for,
    usual_roughness,
)
from .views import BINS, COMPARISONS, Describer, View
from .votes import Vote

# A new window is compared with at most so many of the past.
MOST_REFERENCES = 512
# A window's contrast looks back over two more windows.
LENGTHS_LOOKED_AT = 3
# Jumps and shapes that come more often than once in so many samples become normal, since a short
# past cannot tell them from the edges of a slow cycle.
SAMPLES_PER_FAULT = 1000


class Samples(NamedTuple):
    """Some of a channel's samples.

    Attributes:
        steps: From each sample to the next, in usual steps.
        start: The number of the first one in the stream.
    """

    values: Array
    steps: Array
    start: int


class _Units(NamedTuple):
    level: float
    spread: float
    roughness: float
    longest_step: float

    @classmethod
    def of(cls, past: Samples, longest_step: float) -> "_Units":
        level = float(np.median(past.values))
        spread = float(tame_means(np.abs(past.values - level)[None])[0])
        # If the past was constant, any change at all is odd.
        units = cls(level, spread or ROUNDING * (abs(level) or 1), 1.0, longest_step)
        return units._replace(roughness=usual_roughness(units.signal(past).roughness))

    def signal(self, samples: Samples) -> Signal:
        with np.errstate(over="ignore"):
            values = (samples.values - self.level) / self.spread
        values = values.clip(-FURTHEST_VALUE, FURTHEST_VALUE)
        roughness = second_differences(values, samples.steps) / self.roughness
        pieces = np.append(0, np.cumsum(samples.steps > self.longest_step))
        return Signal(values, roughness, pieces)


@dataclass(frozen=True)
class _Scale:
    """What is normal for the windows of one length."""

    length: int
    describer: Describer
    references: dict[View, Points]
    normals: dict[View, Normal]

    @classmethod
    def fitted(cls, signal: Signal, length: int) -> "_Scale | None":
        """There is none if gaps leave too few windows."""
        size = len(signal.values)
        edges = np.concatenate([[0], 1 + np.flatnonzero(np.diff(signal.pieces)), [size]])
        firsts = edges[:-1]
        stops = edges[1:]
        if ((stops - firsts) // length).sum() < LENGTHS_PER_FAULT:
            return None
        windows = Windows.within(firsts, stops, length, STARTS_PER_LENGTH)
        describer = Describer.fitted(signal, windows, is_live=True)
        references = {}
        if length >= BINS:
            chosen = Windows.within(firsts, stops, length, BINS).at_most(MOST_REFERENCES)
            references = {view: describer.points(view, signal, chosen) for view in COMPARISONS}

        scale = cls(length, describer, references, {})
        for view, profile in scale.profiles(signal, windows, is_past=True):
            most_faults = most_faults_in(size, length)
            if view not in (View.HIGH, View.LOW):
                most_faults = min(most_faults, size // SAMPLES_PER_FAULT)
            peaks = Peaks.of(profile, windows, peaks_needed(most_faults))
            if len(peaks.heights):
                scale.normals[view] = Normal.of(profile, peaks, most_faults)
        return scale

    @property
    def stride(self) -> int:
        return stride_for(self.length, STARTS_PER_LENGTH)

    def profiles(
        self, signal: Signal, windows: Windows, is_past: bool
    ) -> Iterator[tuple[View, Array]]:
        yield from self.describer.profiles(signal, windows)
        for view, references in self.references.items():
            points = self.describer.points(view, signal, windows)
            if not is_past:
                # A new window is apart from all the references, wherever its place is counted from.
                points = points._replace(places=np.full(len(points.places), -1.0))
            yield view, distances(points, references)


@dataclass(frozen=True)
class Baseline:
    """What is normal for one channel."""

    channel: int
    units: _Units
    scales: list[_Scale]

    @classmethod
    def fitted(cls, channel: int, past: Samples, longest_step: float) -> "Baseline":
        """No window holds a step that is longer than the `longest_step`."""
        units = _Units.of(past, longest_step)
        signal = units.signal(past)
        scales: list[_Scale] = []
        while scale := _Scale.fitted(signal, 1 << len(scales)):
            scales.append(scale)
        return cls(channel, units, scales)

    def lookback(self, first_new: int, stop: int) -> int:
        """How many samples before some new ones it needs to judge the windows that end in those."""
        lengths = [scale.length for scale in self.scales if len(_stops(scale, first_new, stop))]
        # The first two samples have no roughness of their own.
        return LENGTHS_LOOKED_AT * max(lengths, default=0) + 2

    def votes(self, samples: Samples, first_new: int, least: float) -> Iterator[Vote]:
        """The windows that end in the new samples, and have at least that much evidence."""
        signal = self.units.signal(samples)
        stop = samples.start + len(samples.values)
        for scale in self.scales:
            if not len(new_stops := _stops(scale, first_new, stop)):
                continue
            length = scale.length
            stops = _stops(scale, first_new - (LENGTHS_LOOKED_AT - 1) * length, stop)
            stops = stops - samples.start
            windows = Windows(stops - length, stops, length, scale.stride)
            new = slice(-len(new_stops), None)
            is_whole = signal.pieces[windows.firsts[new]] == signal.pieces[stops[new] - 1]
            for view, profile in scale.profiles(signal, windows, is_past=False):
                normal = scale.normals.get(view)
                # Nearly all windows are lower than a normal one has been, and so have no evidence.
                if normal is None or profile[new].max() <= normal.highest:
                    continue
                evidence = view.weight * normal.evidence(profile[new], normal.highest)
                for index in np.flatnonzero(is_whole & (evidence >= least)).tolist():
                    end = int(new_stops[index])
                    lead = float(evidence[index])
                    yield Vote(end - length, end, self.channel, view, lead, lead, False)

    def is_unprecedented(self, vote: Vote, past: Samples, least: float) -> bool:
        """Whether an odd shape is still odd beside every window of the `past`, which it ends.

        The references are only a sample, and may lack something that has been seen before.
        """
        length = vote.stop - vote.first
        scale = next(scale for scale in self.scales if scale.length == length)
        signal = self.units.signal(past)
        size = len(past.values)
        earlier = Windows.within(np.array([0]), np.array([size]), length, BINS)
        latest = Windows(np.array([size - length]), np.array([size]), length, 1)
        describe = partial(scale.describer.points, vote.view, signal)
        distance = distances(describe(latest), describe(earlier))
        normal = scale.normals[vote.view]
        return bool(normal.evidence(distance, normal.highest)[0] >= least)


def _stops(scale: _Scale, first: int, stop: int) -> Array:
    """The stops of the windows whose last sample lies in `first:stop`.

    They lie on a lattice of the whole stream, so how that is cut into blocks changes nothing.
    """
    stride = scale.stride
    return np.arange((first // stride + 1) * stride, stop + 1, stride)
