"""The bundles of arrays that kernels share.

A *position* is a place on the search axis, counted in usual steps from the series' first row.
A *cost* is a sum of squared differences along a warping path, between normalised points.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool]

Z_NORMALIZE, CENTER, AS_IS = range(3)


class Template(NamedTuple):
    """A normalised pattern and its envelope, each (points, channels), in one precision."""

    points: Floats
    lower: Floats
    upper: Floats
    band: int
    penalty: float  # Added for each step of the path that is not diagonal.


class Scaling(NamedTuple):
    """How a window is normalised."""

    mode: int
    level: Floats  # Each channel's mean in the pattern.
    gains: Floats  # They bring the pattern's spread to 1, unless the mode is Z_NORMALIZE.


class Workspace(NamedTuple):
    """Scratch space for one vector of windows."""

    windows: Floats  # [point, channel, lane], flat
    remaining: Floats  # [point, lane]: the least that the points from there on can cost
    row: Floats  # [place in the band, lane]
    gains: Floats  # [channel, lane]: what z-normalising multiplied by
    cancelled: Integers  # Another thread sets its one element to end the work.


class Stretch(NamedTuple):
    """The present samples of one chunk and its overlap, or of several short series end to end.

    Each series is a *part* with positions of its own. Kernels look only from `start` up to `stop`.
    """

    values: Floats  # (channels, samples)
    positions: Floats  # Empty when sample i is at `origin + i`.
    origin: float
    gaps: Integers  # The samples after which a gap may be too long for some window.
    block_starts: Integers  # Long windows add up whole blocks instead of their samples.
    block_areas: Floats  # (channels, blocks): twice the area above each block's first value
    bounds: Integers  # Each part's first sample, and then the number of samples.
    noise_floors: Floats  # (parts, channels, lengths). Empty unless clarity is measured.
    start: int
    stop: int


class Limits(NamedTuple):
    """Which windows count. Lengths are differences of positions."""

    shortest: float
    longest: float
    may_fall_short: bool  # A clock duration can end between samples.
    gap_share: float  # A gap may be as long as gap_share * length + gap_floor.
    gap_floor: float
    min_samples: int
    ample_samples: int  # A window with fewer has its cost raised in proportion.
    leeway: float = np.inf  # The furthest that a climb may move an end outwards.
    is_pinned: bool = False  # Whether a climb must leave a window's last sample where it is.

    def longest_gap(self, length: Any) -> Any:
        return np.minimum(self.gap_share * length + self.gap_floor, length)
