"""The records of arrays that kernels share.

A *position* is a place on the search axis, counted in usual steps from the series' first row.
A *cost* is a sum of squared differences along a warping path, between normalised points.

A layout such as (channels, samples) is the shape of an array. A layout such as [point, lane] is
the order of the elements in a flat array, where the last index varies fastest.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool]

# A window can lose its mean and its scale, lose only its mean, or be compared as it is.
Z_NORMALIZE = 0
CENTER = 1
AS_IS = 2


class Template(NamedTuple):
    """A normalised pattern, in float32 or in float64.

    Attributes:
        points: The pattern, as (points, channels).
        lower: The least of the points within `band` of each, in the same shape.
        upper: The greatest of the points within `band` of each, in the same shape.
        band: The radius of the Sakoe-Chiba band.
        penalty: The cost of each step of a warping path that is not diagonal.
    """

    points: Floats
    lower: Floats
    upper: Floats
    band: int
    penalty: float


class Scaling(NamedTuple):
    """How a window is normalised.

    Attributes:
        mode: Z_NORMALIZE, CENTER or AS_IS.
        level: The pattern's mean in each channel.
        gains: For each channel, the factor that brings the pattern's spread to 1. With
            Z_NORMALIZE, each window is scaled by its own spread instead.
    """

    mode: int
    level: Floats
    gains: Floats


class Workspace(NamedTuple):
    """Scratch space for one vector of windows.

    Attributes:
        windows: The windows' points, as [point, channel, lane].
        remaining: The least that the points after each can cost, as [point, lane].
        row: One row of the DTW table, as [place in the band, lane].
        gains: The factors by which z-normalising scaled the windows, as [channel, lane].
        cancelled: A single element, which another thread sets to end the work.
    """

    windows: Floats
    remaining: Floats
    row: Floats
    gains: Floats
    cancelled: Integers


class NoiseFloors(NamedTuple):
    """How tall a shape must be to stand clear of the noise of each of some series.

    `sources/noise_floor.py` fits them. Both arrays are empty where clarity is not measured.

    Attributes:
        deviations: The standard deviation that a window of 2, 4, 8, ... samples needs, as
            (series, channels, lengths).
        least_jumps: The least move from one sample to the next that is a jump and not noise, as
            (series, channels).
    """

    deviations: Floats
    least_jumps: Floats

    @property
    def are_fitted(self) -> bool:
        return self.deviations.size > 0

    def take(self, series: Integers) -> "NoiseFloors":
        """The floors of the series with these indices."""
        return NoiseFloors(self.deviations[series], self.least_jumps[series])


class Stretch(NamedTuple):
    """The present samples of one chunk and its overlap, or of several short series end to end.

    Each series is a *part*, whose positions start afresh. `positions.part_of` narrows a stretch to
    one of its parts.

    Attributes:
        values: The samples, as (channels, samples).
        positions: The position of each sample. It is empty if the samples are evenly spaced.
        origin: With even spacing, sample i lies at the position `origin + i`.
        gaps: The samples after which the step may be too long for some window.
        block_starts: The first sample of each block of rows. Long windows are averaged from whole
            blocks instead of from their samples.
        block_areas: Twice the area between the line and each block's first value, as
            (channels, blocks).
        bounds: The first sample of each part, and then the number of samples.
        noise_floors: The noise floors of each part.
        start: The first sample that kernels look at.
        stop: One past the last sample that kernels look at.
    """

    values: Floats
    positions: Floats
    origin: float
    gaps: Integers
    block_starts: Integers
    block_areas: Floats
    bounds: Integers
    noise_floors: NoiseFloors
    start: int
    stop: int


class Limits(NamedTuple):
    """Which windows count. A length is the difference of two positions.

    Attributes:
        shortest: The least length of a window.
        longest: The greatest length of a window.
        may_fall_short: Whether a window may lack part of a step of the least length. A duration
            on the clock needs that, since it can end between two samples.
        gap_share: The longest gap that a window may hold, as a share of its length.
        gap_floor: The number of usual steps that a gap may take beyond `gap_share`.
        min_samples: The fewest samples that a window may have.
        ample_samples: A window with fewer samples than this has its cost raised in proportion.
        leeway: The furthest that a climb may move an end outwards.
        is_pinned: Whether a climb must leave a window's last sample where it is.
    """

    shortest: float
    longest: float
    may_fall_short: bool
    gap_share: float
    gap_floor: float
    min_samples: int
    ample_samples: int
    leeway: float = np.inf
    is_pinned: bool = False

    def longest_gap(self, length: Any) -> Any:
        """The longest step that a window may hold, for one length or for an array of them."""
        return np.minimum(self.gap_share * length + self.gap_floor, length)
