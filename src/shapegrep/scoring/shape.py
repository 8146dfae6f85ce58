"""A pattern as a line through its points, which can be looked at in any resolution.

Sketches and examples both become a `Shape`. It gives its piecewise aggregate approximation (PAA) in
any number of bins, and says how many bins and samples are needed to show it.
"""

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

# A PAA has at least this many bins, which is enough for a sketch and fills whole vectors.
BASE_RESOLUTION = 32
# The PAA may remove this share of a pattern's variance, besides its noise.
DETAIL_LOST = 0.05
# A rise or fall of a sketch is a leg if it has this share of the sketch's height, and otherwise a
# wobble. It was chosen on the plain cases and planted shapes, with seeds that no benchmark reports.
LEAST_LEG = 0.15
# A leg at either end of a sketch is scored as if it took at least this share, which is one bin.
LEAST_END_LEG = 1 / BASE_RESOLUTION
# With fewer samples than this for each rise or fall, a window matches by chance and is charged.
SAMPLES_PER_LEG = 3

# A pattern's resolution is one of 32, 48, 64, 96 and so on.
_RESOLUTIONS = [
    bins << octave for octave in range(8) for bins in (32, 48) if bins << octave <= MAX_RESOLUTION
]


@dataclass(frozen=True)
class Shape:
    """A pattern's points, joined by straight lines.

    Attributes:
        positions: Where each point lies, starting from 0.
        values: The points' heights, as (channels, points).
        is_sketch: Whether it was drawn, and so has no noise.
    """

    positions: Array
    values: Array
    is_sketch: bool
    _averages: dict[int, Array] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, pattern: Sketch | Series, by_time: bool) -> "Shape":
        """A pattern's shape. An example lies along its times if `by_time`, or else its rows."""
        if isinstance(pattern, Sketch):
            return cls(pattern.offsets, np.atleast_2d(pattern.values.T), is_sketch=True)
        values = pattern.columns.astype(float)
        present = np.flatnonzero(pattern.is_present)
        if len(present) < 2:
            raise ShapegrepError("the pattern needs at least 2 samples that are not missing")
        if by_time and pattern.times is not None:
            axis = Axis.of_times(pattern.times)
            positions = axis.positions(present) * axis.step
        else:
            positions = present.astype(float)
        return cls(positions - positions[0], values[present].T, is_sketch=False)

    @property
    def length(self) -> float:
        return float(self.positions[-1])

    @property
    def is_flat(self) -> bool:
        """Whether no channel varies by more than rounding error."""
        rounding = 4 * np.finfo(float).eps * np.abs(self.values[:, 0])
        return bool((np.ptp(self.values, axis=1) <= rounding).all())

    def head(self, share: float) -> "Shape":
        """The shape's first part, up to that share of its length."""
        return self if share == 1 else self.between(0, share)

    def between(self, first_share: float, last_share: float) -> "Shape":
        """The part of the shape from one share of its length to another."""
        start = first_share * self.length
        end = last_share * self.length
        is_inside = (self.positions > start * (1 + 1e-9)) & (self.positions < end * (1 - 1e-9))
        positions = np.concatenate([[start], self.positions[is_inside], [end]])
        ends = np.array([np.interp([start, end], self.positions, row) for row in self.values])
        values = np.hstack([ends[:, :1], self.values[:, is_inside], ends[:, 1:]])
        return Shape(positions - start, values, self.is_sketch)

    def with_wide_end_legs(self) -> "Shape":
        """The shape with a very brief first or last leg drawn out, so that the score sees it.

        Inside a window, the two levels of a cliff show it. At an end, only the leg itself does.
        """
        steps = np.diff(self.positions)
        heights = self.values[0]
        least_step = LEAST_END_LEG * self.length
        is_leg = np.abs(np.diff(heights)) >= LEAST_LEG * np.ptp(heights)
        is_at_an_end = np.isin(np.arange(len(steps)), [0, len(steps) - 1])
        is_too_brief = is_leg & is_at_an_end & (steps < least_step)
        if not is_too_brief.any():
            return self
        positions = np.append(0, np.where(is_too_brief, least_step, steps).cumsum())
        return Shape(positions, self.values, self.is_sketch)

    def sampled(self, points: int) -> Array:
        """The line's heights at so many evenly spaced places, as (channels, points)."""
        positions = self._positions_in_steps
        places = np.arange(points) * (positions[-1] / (points - 1))
        return np.array([np.interp(places, positions, channel) for channel in self.values])

    def averaged(self, bins: int) -> Array:
        """The shape's PAA, as (channels, bins)."""
        if bins not in self._averages:
            self._averages[bins] = self.runs(np.zeros(1), np.array([1 / bins]), bins)
        return self._averages[bins]

    def runs(self, starts: Array, widths: Array, bins: int) -> Array:
        """The line's averages in several runs of bins, end to end, as (channels, runs * bins).

        Each run's start and the width of its bins are shares of the shape's length. Beyond its
        ends, the line stays level.
        """
        length = self._positions_in_steps[-1]
        count = len(starts)
        runs = Runs(
            parts=np.zeros(count, np.int64),
            anchors=starts * length,
            widths=widths * length,
            first_bins=np.zeros(count, np.int64),
            sizes=np.full(count, bins, np.int64),
            lows=np.full(count, -np.inf),
            highs=np.full(count, np.inf),
        )
        return averages_of(self._with_level_margins, runs)

    @cached_property
    def resolution(self) -> int:
        """The fewest bins that lose little of the pattern besides its noise."""
        if self.is_flat:
            return BASE_RESOLUTION
        shape = self.in_unit_range
        fine_bins = max(1024, min(4 * len(self.positions), 1 << 20))
        variance = shape.averaged(fine_bins).var(axis=1)
        noise = shape._noise_variance()
        for bins in _RESOLUTIONS:
            lost = variance - shape.averaged(bins).var(axis=1) - noise
            if np.mean(lost / variance) <= DETAIL_LOST:
                return bins
        return _RESOLUTIONS[-1]

    @cached_property
    def legs(self) -> int:
        """How many rises and falls the shape is made of, in the channel that has most."""
        shape = self.in_unit_range
        if self.is_sketch or len(self.positions) <= self.resolution:
            heights = shape.values
        else:
            heights = shape.averaged(self.resolution)
        return 1 + max((_turns_in(channel) for channel in heights), default=0)

    @property
    def min_samples(self) -> int:
        """The fewest samples that can show the shape: one for each end and each true turn."""
        corners = self.legs + 1
        if not self.is_sketch:
            # In an example, turns that come more often than this are noise.
            corners = min(corners, len(self.positions) // 4)
        return max(3, corners)

    @property
    def ample_samples(self) -> int:
        """The samples below which noise matches it by chance more often than at other lengths."""
        ample = min(SAMPLES_PER_LEG * self.legs + 1, BASE_RESOLUTION)
        return ample if self.is_sketch else min(ample, len(self.positions) // 2)

    def _noise_variance(self) -> Array | float:
        """The variance of the white noise in each channel, or 0 if that cannot be measured."""
        points = len(self.positions)
        if self.is_sketch or points < BASE_RESOLUTION:
            return 0.0
        # White noise has a level spectrum, while a shape, however detailed, has peaks. The power of
        # noise is distributed exponentially, so its median is log(2) times its mean.
        power = np.abs(np.fft.rfft(self.sampled(points))[:, 1:]) ** 2 / points
        return np.asarray(np.median(power, axis=1) / np.log(2))

    @cached_property
    def _positions_in_steps(self) -> Array:
        """The positions in units of the first step.

        Evenly spaced points get whole positions, and so average exactly as a window does.
        """
        positions = self.positions / self.positions[1]
        whole = np.arange(len(positions), dtype=float)
        return whole if np.abs(positions - whole).max() <= 1e-6 else positions

    @cached_property
    def _with_level_margins(self) -> Stretch:
        """The line, continued level for one more length on each side."""
        inner = self._positions_in_steps
        length = inner[-1]
        positions = np.concatenate([[-length], inner, [2 * length]])
        values = self.values.take(np.arange(-1, len(inner) + 1), 1, mode="clip")
        return as_stretch(values, positions)

    @cached_property
    def in_unit_range(self) -> "Shape":
        """The channels that vary, each brought to a range of 1."""
        ranges = np.ptp(self.values, axis=1, keepdims=True)
        varies = ranges[:, 0] > 0
        values = (self.values - self.values[:, :1])[varies] / ranges[varies]
        return Shape(self.positions, values, self.is_sketch)


def _turns_in(heights: Array) -> int:
    """How often a line changes between rising and falling. Level steps do not count."""
    directions = np.sign(np.diff(heights))
    return int(np.count_nonzero(np.diff(directions[directions != 0])))
