"""What a watch has learned of one channel from its past, and how new windows compare with that."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...model.series import Array
from ...support.rounding import ROUNDING
from ..nearest import Points, nearest_distances
from ..units import medians_and_spreads
from .detections import Detection
from .evidence import LENGTHS_PER_FAULT, NormalHeights, Peaks, max_faults_in, peaks_needed
from .signals import Signal, number_pieces
from .views import ABSOLUTE_LEVEL_VIEWS, BINS, DISCORD_VIEWS, Profiler, View
from .window_sets import STARTS_PER_LENGTH, Pieces, Windows, stride_for

# A new window is first compared with at most this many windows of the past.
MAX_REFERENCES = 512
# A window's contrast depends on this many lengths: its own, and those of two windows before it.
CONTRAST_LENGTHS = 3
# Jumps and shapes that come more often than once in this many samples become normal, since a short
# past cannot tell them from the edges of a slow cycle.
SAMPLES_PER_FAULT = 1000


class Samples(NamedTuple):
    """Some consecutive samples of one channel of a stream.

    Attributes:
        values: Their values, as they are searched.
        steps: The distance from each sample to the next, in usual steps.
        first: The number of the first one in the stream.
    """

    values: Array
    steps: Array
    first: int


class _Scaler(NamedTuple):
    """Turns samples into a signal, in the units of the past.

    Attributes:
        median: The median of the past.
        spread: The spread of the past.
        longest_step: A longer step than this is a gap, which no window holds.
        roughness_unit: The usual roughness of the past, or None until that has been measured.
    """

    median: float
    spread: float
    longest_step: float
    roughness_unit: float | None = None

    @classmethod
    def fitted(cls, past: Samples, longest_step: float) -> "_Scaler":
        medians, spreads = medians_and_spreads(past.values[None])
        median = float(medians[0])
        spread = float(spreads[0])
        if spread == 0:
            # The past was constant, so any change that is more than rounding is odd.
            spread = ROUNDING * abs(median) if median != 0 else ROUNDING
        scaler = cls(median, spread, longest_step)
        return scaler._replace(roughness_unit=scaler.signal(past).roughness_unit)

    def signal(self, samples: Samples) -> Signal:
        with np.errstate(over="ignore"):
            values = (samples.values - self.median) / self.spread
        piece_numbers = number_pieces(samples.steps, self.longest_step)
        return Signal.of(values, samples.steps, piece_numbers, self.roughness_unit)


@dataclass(frozen=True)
class _LengthBaseline:
    """What is normal for the windows of one length.

    Attributes:
        length: The number of samples in a window.
        profiler: The profiler of such windows, fitted on the past.
        references: A sample of past windows in each of the `DISCORD_VIEWS`, if the length has any.
        normals: How high each view's profile reached in the past.
    """

    length: int
    profiler: Profiler
    references: dict[View, Points]
    normals: dict[View, NormalHeights]

    @classmethod
    def fitted(cls, past: Signal, length: int) -> "_LengthBaseline | None":
        """The baseline, or None if the past holds too few windows of the length."""
        pieces = Pieces.cut_at(np.diff(past.piece_numbers) > 0)
        if (pieces.lengths // length).sum() < LENGTHS_PER_FAULT:
            return None
        windows = Windows.within(pieces, length, STARTS_PER_LENGTH)
        profiler = Profiler.fitted(past, windows, is_causal=True)
        profiles = dict(profiler.profiles(past, windows))

        references = {}
        if length >= BINS:
            sample = Windows.within(pieces, length, starts_per_length=BINS).at_most(MAX_REFERENCES)
            for view in DISCORD_VIEWS:
                references[view] = profiler.points(view, past, sample)
                points = profiler.points(view, past, windows)
                profiles[view] = nearest_distances(points, references[view])

        normals = {}
        for view, profile in profiles.items():
            max_faults = max_faults_in(len(past.values), length)
            if view not in ABSOLUTE_LEVEL_VIEWS:
                max_faults = min(max_faults, len(past.values) // SAMPLES_PER_FAULT)
            peaks = Peaks.of(profile, windows, peaks_needed(max_faults))
            if len(peaks.heights):
                normals[view] = NormalHeights.of(profile, peaks, max_faults)
        return cls(length, profiler, references, normals)

    @property
    def stride(self) -> int:
        return stride_for(self.length, STARTS_PER_LENGTH)

    def stops_within(self, first: int, stop: int) -> Array:
        """The stops of the windows whose last sample lies in `first:stop` of the stream.

        They lie on a lattice of the whole stream, so how that is cut into blocks changes nothing.
        """
        stride = self.stride
        return np.arange((first // stride + 1) * stride, stop + 1, stride)

    def odd_windows(
        self, signal: Signal, origin: int, first_new: int, min_evidence: float
    ) -> Iterator[tuple[int, View, float]]:
        """The stop in the stream, the view and the evidence of each new window that has enough.

        Args:
            signal: The latest samples.
            origin: The number in the stream of the signal's first sample.
            first_new: A window is new if it ends at this sample of the stream, or later.
            min_evidence: The evidence that a window needs.
        """
        stream_size = origin + len(signal.values)
        new_stops = self.stops_within(first_new, stream_size)
        if not len(new_stops):
            return
        # Some older windows are measured too, since they are the neighbours in a contrast.
        first_needed = first_new - (CONTRAST_LENGTHS - 1) * self.length
        stops = self.stops_within(first_needed, stream_size) - origin
        windows = Windows(stops - self.length, stops, self.length, self.stride)
        new = slice(-len(new_stops), None)
        pieces = signal.piece_numbers
        has_no_gap = pieces[windows.firsts[new]] == pieces[windows.stops[new] - 1]

        for view, profile in self._profiles(signal, windows):
            normal = self.normals.get(view)
            # Nearly all windows are lower than a normal one has been, and so have no evidence.
            if normal is None or profile[new].max() <= normal.highest:
                continue
            evidence = view.weight * normal.evidence(profile[new], normal.highest)
            for index in np.flatnonzero(has_no_gap & (evidence >= min_evidence)).tolist():
                yield int(new_stops[index]), view, float(evidence[index])

    def _profiles(self, signal: Signal, windows: Windows) -> Iterator[tuple[View, Array]]:
        """The profile of some new windows in every view."""
        yield from self.profiler.profiles(signal, windows)
        for view, references in self.references.items():
            # The windows' places count from another start than the references', and mean nothing.
            points = self.profiler.points(view, signal, windows).overlapping_nothing()
            yield view, nearest_distances(points, references)


@dataclass(frozen=True)
class Baseline:
    """What is normal for one channel, at each length that doubles from one sample."""

    channel: int
    scaler: _Scaler
    by_length: dict[int, _LengthBaseline]

    @classmethod
    def fitted(cls, channel: int, past: Samples, longest_step: float) -> "Baseline":
        """Learn from the past. No window holds a step that is longer than the `longest_step`."""
        scaler = _Scaler.fitted(past, longest_step)
        signal = scaler.signal(past)
        by_length = {}
        length = 1
        while baseline := _LengthBaseline.fitted(signal, length):
            by_length[length] = baseline
            length *= 2
        return cls(channel, scaler, by_length)

    def lookback(self, first_new: int, stop: int) -> int:
        """How many earlier samples are needed to judge the windows that end in some new ones."""
        longest = 0
        for length, baseline in self.by_length.items():
            if len(baseline.stops_within(first_new, stop)):
                longest = length
        # The first two samples have no roughness of their own.
        return CONTRAST_LENGTHS * longest + 2

    def detections(
        self, samples: Samples, first_new: int, min_evidence: float
    ) -> Iterator[Detection]:
        """The odd windows that end in the new samples, with their ends as numbers in the stream.

        The `samples` must start at least the `lookback` before the first new one.
        """
        signal = self.scaler.signal(samples)
        for length, baseline in self.by_length.items():
            odd_windows = baseline.odd_windows(signal, samples.first, first_new, min_evidence)
            for stop, view, evidence in odd_windows:
                yield Detection(stop - length, stop, self.channel, view, evidence, evidence)

    def is_unprecedented(self, discord: Detection, past: Signal, min_evidence: float) -> bool:
        """Whether a discord is still odd beside every window of the `past`, which ends with it.

        The references are only a sample, and may lack something that has been seen before.
        """
        baseline = self.by_length[discord.length]
        size = len(past.values)
        latest = Windows.single(size - discord.length, size)
        earlier = Windows.within(Pieces.up_to(size), discord.length, starts_per_length=BINS)
        distance = nearest_distances(
            baseline.profiler.points(discord.view, past, latest),
            baseline.profiler.points(discord.view, past, earlier),
        )
        normal = baseline.normals[discord.view]
        return bool(normal.evidence(distance, normal.highest)[0] >= min_evidence)
