"""Dynamic time warping between one pattern, at one resolution, and many windows."""

import copy
import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ..kernels.cost.score import normalize_lanes, score_offsets
from ..kernels.lanes import DOUBLE_LANES, SINGLE_LANES, VECTOR_BYTES
from ..kernels.records import Z_NORMALIZE, Scaling, Template, Workspace
from ..kernels.screen.bounds import Groups
from ..kernels.screen.cascade import screen_offsets
from ..kernels.screen.tile import MAX_SHIFT, MAX_SPREAD_ERROR, SINGLE_EPSILON, Tile
from ..model.methods import DTW, PIP
from ..model.series import Array
from ..support.rounding import SCORE_DECIMALS
from ..support.scratch import Scratch, aligned
from .normalization import scaling_of

# For each step off the diagonal, since free warping lets noise fit a shape.
STEP_PENALTY = 0.125

TILE_WINDOWS = 1024
_GROUPS = 15  # The envelope bounds take the points in at least this many groups.
_MAX_SCREENED_COST = 1e15  # Keeps float32 far from overflow.


def band_of(warp: float, points: int) -> int:
    """The radius of the Sakoe-Chiba band that lets a point move by that share of the window."""
    return math.floor(warp * points + 1e-9)


class DtwScorer:
    """Computes DTW costs between one template and many windows. Thread-safe."""

    def __init__(self, values: Array, scaling: Scaling, band: int, penalty: float = 0.0) -> None:
        """`values` is (channels, points), and `band` the radius of the Sakoe-Chiba band."""
        (self.channels, self.points), self.size = values.shape, values.size
        self.scaling, self._scratch = scaling, Scratch()
        self.saturates = False  # Keeps the score of a window with many charges above 0.
        band = min(band, self.points - 1)

        work = new_workspace(self.points, self.channels, band, np.float64, np.zeros(1, np.int64))
        lanes = work.windows.reshape(self.points, self.channels, DOUBLE_LANES)
        lanes[:] = values.T[:, :, None]
        normalize_lanes(work, self.points, self.scaling)
        points = lanes[:, :, 0].copy()
        lower, upper = _envelope(points, band, np.minimum), _envelope(points, band, np.maximum)
        self.template = Template(points, lower, upper, band, penalty)

    @classmethod
    def of(cls, values: Array, method: DTW | PIP, penalty: float = 0.0) -> "DtwScorer":
        """The scorer for a method, with a step `penalty` for each channel."""
        assert isinstance(method, DTW)
        band = band_of(method.warp, values.shape[1])
        return cls(values, scaling_of(values, method.normalize), band, penalty * len(values))

    def without_warping(self) -> "DtwScorer":
        """The scorer for the same template, with a band of 0."""
        rigid, points = copy.copy(self), self.template.points
        rigid.template, rigid._scratch = Template(points, points, points, 0, 0.0), Scratch()
        return rigid

    def workspace(self, cancelled: Array, dtype: Any = np.float64) -> Workspace:
        """The calling thread's scratch space, which it gets again the next time."""
        sizes = (self.points, self.channels, self.template.band)
        windows, remaining, row, gains, _ = self._scratch.kept(
            dtype, lambda: new_workspace(*sizes, dtype, cancelled)
        )
        return Workspace(windows, remaining, row, gains, cancelled)

    def _squares(self, costs: Array) -> Array:
        return costs / (1 + costs / (2 * self.size)) if self.saturates else costs

    def scores(self, costs: Array) -> Array:
        mean = self._squares(costs) / self.size
        scores = 1 - mean / 2 if self.scaling.mode == Z_NORMALIZE else 1 / (1 + np.sqrt(mean))
        return np.round(scores, SCORE_DECIMALS)

    def distances(self, costs: Array) -> Array:
        gain = 1.0 if self.scaling.mode == Z_NORMALIZE else self.scaling.gains[0]
        return np.asarray(np.sqrt(self._squares(costs)) / gain)

    def max_cost(self, score: float) -> float:
        """A cost above which no window reaches `score`."""
        score -= 10.0**-SCORE_DECIMALS
        if self.saturates:
            return 2 * (1 / score - 1) * self.size if score > 0 else math.inf
        if self.scaling.mode == Z_NORMALIZE:
            return 2 * (1 - score) * self.size
        return (1 / score - 1) ** 2 * self.size if score > 0 else math.inf

    def costs(self, values: Array, offsets: Array, cancelled: Array) -> Array:
        """The costs of the runs of `values` at `offsets`."""
        costs = np.full(len(offsets), np.inf)
        if len(offsets):
            work = self.workspace(cancelled)
            score_offsets(values, offsets, self.template, self.scaling, work, costs)
        return costs

    def screen(self, values: Array, max_cost: float, cancelled: Array) -> Array:
        """Ascending offsets into `values`, among them all that cost `max_cost` or less.

        It leaves out any penalty.
        """
        offsets = values.shape[1] - self.points + 1
        if offsets <= 0 or max_cost > _MAX_SCREENED_COST:
            return np.arange(max(offsets, 0))
        survivors = self._scratch.array("survivors", offsets, np.int64)
        found = screen_offsets(
            values,
            offsets,
            self.single_template,
            self._groups,
            self.scaling,
            self._scratch.kept("tile", self._tile),
            self.workspace(cancelled, np.float32),
            self._widen(max_cost),
            np.empty(SINGLE_LANES, np.int64),
            survivors,
        )
        return np.sort(survivors[:found])

    @cached_property
    def single_template(self) -> Template:
        """The template in float32."""
        points, lower, upper, band, penalty = self.template
        return Template(_single(points), _single(lower), _single(upper), band, penalty)

    @cached_property
    def _groups(self) -> Groups:
        points, lower, upper = self.template[:3]
        size = 1 << min(int(math.log2(max(self.points / _GROUPS, 1))), 4)
        starts = 1 + size * np.arange((self.points - 2) // size)
        members = starts[:, None] + np.arange(size)
        middle, low, high = (
            part[members].sum(axis=1).T / math.sqrt(size) for part in (points, lower, upper)
        )
        # Where the template is extreme and its envelope narrow, most windows are far from it.
        order = np.argsort(((high - low) ** 2 - middle**2).sum(axis=0), kind="stable")
        middle, low, high = (_single(part[:, order]) for part in (middle, low, high))
        return Groups(size, starts[order], middle, low, high)

    def _widen(self, max_cost: float) -> float:
        """The most that float32 can make of a cost of `max_cost`.

        The root of a cost is a norm over at most 2 * points cells, so errors in the normalised
        points add to it by the triangle inequality. They have an absolute part, from the window's
        shift, and a part relative to the point, which is within the root itself of the template.
        """
        cells = 2 * self.size
        peak = float(np.abs(self.template.points).max())
        relative = 8 * SINGLE_EPSILON + MAX_SPREAD_ERROR
        per_cell = 8 * SINGLE_EPSILON * MAX_SHIFT + relative * peak
        root = math.sqrt(max_cost) * (1 + relative) + math.sqrt(cells) * per_cell
        return root**2 * (1 + cells * SINGLE_EPSILON)

    def _tile(self) -> Tile:
        windows = SINGLE_LANES * math.ceil(max(TILE_WINDOWS, 4 * self.points) / SINGLE_LANES)
        room = windows + SINGLE_LANES * (4 + (self.points + 2 * self.template.band) // SINGLE_LANES)
        rows = aligned(6 * self.channels * room, np.float32).reshape(6, self.channels, room)
        samples, gains, shifts, totals, lower, upper = rows
        handicaps, sums = aligned(windows, np.float32), aligned(2 * room, np.float64)
        spare = aligned(2 * room, np.float32).reshape(2, room)
        return Tile(
            samples, gains, shifts, totals, lower, upper, spare, handicaps, sums[:room], sums[room:]
        )


def _single(values: Array) -> Array:
    return np.ascontiguousarray(values, np.float32)


def _envelope(points: Array, band: int, extreme: Callable[[Array, Array], Array]) -> Array:
    envelope, covered = points.take(np.arange(-band, len(points) + band), 0, mode="clip"), 1
    while covered < 2 * band + 1:
        step = min(covered, 2 * band + 1 - covered)
        envelope, covered = extreme(envelope[:-step], envelope[step:]), covered + step
    return envelope


def new_workspace(points: int, channels: int, band: int, dtype: Any, cancelled: Array) -> Workspace:
    width = VECTOR_BYTES // np.dtype(dtype).itemsize
    windows_end, remaining_end = points * channels * width, (points * (channels + 1) + 1) * width
    lanes = aligned(remaining_end + (2 * band + 3) * width, dtype)
    row, gains = lanes[remaining_end:], np.empty(channels * width, dtype)
    return Workspace(lanes[:windows_end], lanes[windows_end:remaining_end], row, gains, cancelled)
