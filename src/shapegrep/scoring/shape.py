"""A pattern as a line, which can be looked at in any resolution."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..kernels.line import Runs
from ..kernels.records import Stretch
from ..model.methods import MAX_RESOLUTION
from ..model.pattern import Sketch
from ..model.series import Array, Series
from ..sources.axis import Axis
from ..sources.blocks import as_stretch, averages_of
from ..support.errors import ShapegrepError

# Enough for a sketch, and it fills whole vectors.
BASE_RESOLUTION = 32
# The share of a pattern's variance, besides noise, that the PAA may remove.
DETAIL_LOST = 0.05
# A rise or fall of a sketch is a leg if it has this share of its height. Less is a wobble.
LEAST_LEG = 0.15
# A leg at either end of a sketch is scored as if it took at least this share: one usual bin.
LEAST_END_LEG = 1 / BASE_RESOLUTION
# With fewer for each rise or fall, a window matches by chance and is charged.
SAMPLES_PER_LEG = 3

_RESOLUTIONS = [
    size << power for power in range(8) for size in (32, 48) if size << power <= MAX_RESOLUTION
]


@dataclass(frozen=True)
class Shape:
    """A pattern's points, joined by straight lines."""

    positions: Array  # From 0.
    values: Array  # (channels, points)
    is_sketch: bool
    _averages: dict[int, Array] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, pattern: Sketch | Series, by_time: bool) -> "Shape":
        """An example lies along its own times if `by_time`, and otherwise along its rows."""
        if isinstance(pattern, Sketch):
            return cls(pattern.offsets, np.atleast_2d(pattern.values.T), is_sketch=True)
        values = pattern.columns.astype(float)
        present = np.flatnonzero(pattern.is_present)
        if len(present) < 2:
            raise ShapegrepError("the pattern needs at least 2 samples that are not missing")
        positions = present.astype(float)
        if by_time and pattern.times is not None:
            axis = Axis.of_times(pattern.times)
            positions = axis.positions(present) * axis.step
        return cls(positions - positions[0], values[present].T, is_sketch=False)

    @property
    def length(self) -> float:
        return float(self.positions[-1])

    def head(self, share: float) -> "Shape":
        """Its first part, up to that share of its length."""
        if share == 1:
            return self
        end = share * self.length
        before = self.positions < end * (1 - 1e-9)
        last = [[np.interp(end, self.positions, channel)] for channel in self.values]
        values = np.hstack([self.values[:, before], last])
        return Shape(np.append(self.positions[before], end), values, self.is_sketch)

    def with_wide_end_legs(self) -> "Shape":
        """The shape with a very brief first or last leg drawn out, so that the score sees it.

        Inside a window, the two levels of a cliff show it. At an end, only the leg itself does.
        """
        steps = np.diff(self.positions)
        heights = self.values[0]
        is_leg = np.abs(np.diff(heights)) >= LEAST_LEG * np.ptp(heights)
        is_at_an_end = np.isin(np.arange(len(steps)), [0, len(steps) - 1])
        least = LEAST_END_LEG * self.length
        if not (is_too_brief := is_leg & is_at_an_end & (steps < least)).any():
            return self
        positions = np.append(0, np.where(is_too_brief, least, steps).cumsum())
        return Shape(positions, self.values, self.is_sketch)

    @property
    def is_flat(self) -> bool:
        rounding = 4 * np.finfo(float).eps * np.abs(self.values[:, 0])
        return bool((np.ptp(self.values, axis=1) <= rounding).all())

    @cached_property
    def _steps(self) -> Array:
        # Evenly spaced points get whole positions, and so average exactly as a window does.
        steps = self.positions / self.positions[1]
        whole = np.arange(len(steps), dtype=float)
        return whole if np.abs(steps - whole).max() <= 1e-6 else steps

    def sampled(self, points: int) -> Array:
        places = np.arange(points) * (self._steps[-1] / (points - 1))
        return np.array([np.interp(places, self._steps, channel) for channel in self.values])

    @cached_property
    def _extended(self) -> Stretch:
        positions = np.concatenate([[-self._steps[-1]], self._steps, [2 * self._steps[-1]]])
        return as_stretch(
            self.values.take(np.arange(-1, len(self._steps) + 1), 1, mode="clip"), positions
        )

    def averaged(self, bins: int) -> Array:
        """Its PAA, as (channels, bins)."""
        if bins not in self._averages:
            self._averages[bins] = self.runs(np.zeros(1), np.array([1 / bins]), bins)
        return self._averages[bins]

    def runs(self, starts: Array, widths: Array, bins: int) -> Array:
        """Runs of so many bins, end to end. `starts` and `widths` are shares of its length.

        Beyond its ends, the line stays level.
        """
        length, none, ends = (
            self._steps[-1],
            np.zeros(len(starts), np.int64),
            np.full(len(starts), np.inf),
        )
        runs = Runs(none, starts * length, widths * length, none, none + bins, -ends, ends)
        return averages_of(self._extended, runs)

    @cached_property
    def _standard(self) -> "Shape":
        """The channels that vary, each brought to a range of 1."""
        ranges = np.ptp(self.values, axis=1, keepdims=True)
        varying = ranges[:, 0] > 0
        values = (self.values - self.values[:, :1])[varying] / ranges[varying]
        return Shape(self.positions, values, self.is_sketch)

    @cached_property
    def resolution(self) -> int:
        """The fewest bins that lose little of the pattern besides its noise."""
        if self.is_flat:
            return BASE_RESOLUTION
        shape, points = self._standard, len(self.positions)
        variance = shape.averaged(max(1024, min(4 * points, 1 << 20))).var(axis=1)
        noise = 0.0
        if not self.is_sketch and points >= BASE_RESOLUTION:
            # White noise has a level spectrum; a shape, however detailed, has peaks.
            power = np.abs(np.fft.rfft(shape.sampled(points))[:, 1:]) ** 2 / points
            noise = np.median(power, axis=1) / np.log(2)
        for bins in _RESOLUTIONS:
            lost = variance - shape.averaged(bins).var(axis=1) - noise
            if np.mean(lost / variance) <= DETAIL_LOST:
                break
        return bins

    @cached_property
    def legs(self) -> int:
        """How many rises and falls it is made of."""
        shape = self._standard
        fine = self.is_sketch or len(self.positions) <= self.resolution
        slopes = np.sign(np.diff(shape.values if fine else shape.averaged(self.resolution)))
        return 1 + max((int(np.count_nonzero(np.diff(s[s != 0]))) for s in slopes), default=0)

    @property
    def min_samples(self) -> int:
        """The fewest samples that can show it: one for each turn and end that is not noise."""
        corners = self.legs + 1
        return max(3, corners if self.is_sketch else min(corners, len(self.positions) // 4))

    @property
    def ample_samples(self) -> int:
        """The samples below which noise matches it by chance more often than at other lengths."""
        ample = min(SAMPLES_PER_LEG * self.legs + 1, BASE_RESOLUTION)
        return ample if self.is_sketch else min(ample, len(self.positions) // 2)
