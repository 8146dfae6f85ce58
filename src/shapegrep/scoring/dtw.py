"""Dynamic time warping (DTW) between one pattern, at one resolution, and many windows.

A *template* is the pattern as the kernels take it: normalised, and with the envelope of its
Sakoe-Chiba band. A window's cost is the sum of the squared differences along its best warping path,
plus any penalty for the steps that leave the diagonal.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ..kernels.cost.score import normalize_lanes, score_offsets
from ..kernels.lanes import DOUBLE_LANES, VECTOR_BYTES
from ..kernels.records import AS_IS, CENTER, Z_NORMALIZE, Scaling, Template, Workspace
from ..model.methods import DTW, PIP
from ..model.series import Array, deviation
from ..support.rounding import SCORE_DECIMALS
from ..support.scratch import Scratch, aligned
from .lower_bounds import LowerBoundCascade, in_float32
from .scorer import Scorer

# Each step off the diagonal costs this in each channel, since free warping lets noise fit a shape.
STEP_PENALTY = 0.125

_SCALING_MODES = {"z": Z_NORMALIZE, "center": CENTER, "none": AS_IS}


class DtwScorer(Scorer):
    """Computes the DTW costs of many windows against one template. Thread-safe.

    Attributes:
        points: How many points the template has in each channel.
        size: How many it has in all channels together.
        score_unit: The cost that takes 1 off the score of z-normalised windows. Without warping,
            a cost in this unit is 1 less a correlation.
    """

    def __init__(self, template: Template, scaling: Scaling) -> None:
        self.template = template
        self.scaling = scaling
        self.points, self.channels = template.points.shape
        self.size: int = template.points.size
        self.score_unit = 2 * self.size
        self._scratch = Scratch()

    @classmethod
    def of(cls, values: Array, method: DTW | PIP, penalty: float = 0.0) -> "DtwScorer":
        """The scorer that a method asks for.

        Args:
            values: The pattern, as (channels, points).
            method: It says how to normalise, and how far to warp.
            penalty: The cost of a step off the diagonal, in each channel.
        """
        assert isinstance(method, DTW)
        channels, points = values.shape
        scaling = _scaling_of(values, method.normalize)
        band = math.floor(method.warp * points + 1e-9)
        return cls(dtw_template(values, scaling, band, penalty * channels), scaling)

    def without_warping(self) -> "DtwScorer":
        """The scorer for the same points with a band of 0, which gives Euclidean distances."""
        points = self.template.points
        return DtwScorer(Template(points, points, points, 0, 0.0), self.scaling)

    def costs(self, values: Array, offsets: Array, cancelled: Array) -> Array:
        """The costs of the windows that start at `offsets` in `values`, (channels, samples)."""
        costs = np.full(len(offsets), np.inf)
        if len(offsets):
            workspace = self.workspace(cancelled)
            score_offsets(values, offsets, self.template, self.scaling, workspace, costs)
        return costs

    def screen(self, values: Array, max_cost: float, cancelled: Array) -> Array:
        """The offsets into `values` that lower bounds cannot rule out, in ascending order.

        Every window that costs `max_cost` or less is among them. The bounds ignore the penalty.
        """
        return self._cascade.survivors(values, max_cost, self.workspace(cancelled, np.float32))

    def scores_and_distances(self, costs: Array) -> tuple[Array, Array]:
        mean_squares = costs / self.size
        if self.scaling.mode == Z_NORMALIZE:
            scores = 1 - mean_squares / 2
            distances = np.sqrt(costs)
        else:
            scores = 1 / (1 + np.sqrt(mean_squares))
            # Dividing by the gain brings a distance back to the data's own units.
            distances = np.sqrt(costs) / self.scaling.gains[0]
        return np.round(scores, SCORE_DECIMALS), distances

    def max_cost(self, score: float) -> float:
        score -= 10.0**-SCORE_DECIMALS
        if self.scaling.mode == Z_NORMALIZE:
            return 2 * (1 - score) * self.size
        return (1 / score - 1) ** 2 * self.size if score > 0 else math.inf

    def workspace(self, cancelled: Array, dtype: Any = np.float64) -> Workspace:
        """The calling thread's scratch space, which it gets again the next time."""
        windows, remaining, row, gains, _ = self._scratch.kept(
            dtype,
            lambda: new_workspace(self.points, self.channels, self.template.band, dtype, cancelled),
        )
        return Workspace(windows, remaining, row, gains, cancelled)

    @cached_property
    def single_template(self) -> Template:
        """The template in float32."""
        return in_float32(self.template)

    @cached_property
    def _cascade(self) -> LowerBoundCascade:
        return LowerBoundCascade(self.template, self.scaling)


def never_cancelled() -> Array:
    """A flag for kernels to poll, which nothing will ever set."""
    return np.zeros(1, np.int64)


def dtw_template(values: Array, scaling: Scaling, band: int, penalty: float = 0.0) -> Template:
    """The template of a pattern, which is (channels, points), for a band of that radius."""
    channels, point_count = values.shape
    band = min(band, point_count - 1)

    # The kernel that normalises windows also normalises the pattern, so that a copy costs just 0.
    workspace = new_workspace(point_count, channels, band, np.float64, never_cancelled())
    lanes = workspace.windows.reshape(point_count, channels, DOUBLE_LANES)
    lanes[:] = values.T[:, :, None]
    normalize_lanes(workspace, point_count, scaling)
    points = lanes[:, :, 0].copy()

    lower = _envelope(points, band, np.minimum)
    upper = _envelope(points, band, np.maximum)
    return Template(points, lower, upper, band, penalty)


def _envelope(points: Array, band: int, extreme: Callable[[Array, Array], Array]) -> Array:
    """The running minimum or maximum within `band` of each point, by doubling the span."""
    width = 2 * band + 1
    envelope = points.take(np.arange(-band, len(points) + band), 0, mode="clip")
    covered = 1
    while covered < width:
        step = min(covered, width - covered)
        envelope = extreme(envelope[:-step], envelope[step:])
        covered += step
    return envelope


def _scaling_of(values: Array, normalize: str) -> Scaling:
    """How windows are normalised to compare with a pattern, which is (channels, points)."""
    channels = len(values)
    means = values[:, 0] + (values - values[:, :1]).mean(axis=1)

    # A channel that varies by rounding error alone is flat.
    varies = np.ptp(values, axis=1) > 4 * np.finfo(float).eps * np.abs(values[:, 0])
    deviations = varies * deviation(values.T)
    spread = math.hypot(*deviations) / math.sqrt(channels)

    gain = 1.0 if normalize == "z" or spread == 0 else 1 / spread
    return Scaling(_SCALING_MODES[normalize], means, np.full(channels, gain))


def new_workspace(points: int, channels: int, band: int, dtype: Any, cancelled: Array) -> Workspace:
    """Scratch space for one vector of windows, cut from a single aligned allocation."""
    lanes = VECTOR_BYTES // np.dtype(dtype).itemsize
    windows_end = points * channels * lanes
    remaining_end = windows_end + (points + 1) * lanes
    row_end = remaining_end + (2 * band + 3) * lanes
    memory = aligned(row_end, dtype)
    return Workspace(
        memory[:windows_end],
        memory[windows_end:remaining_end],
        memory[remaining_end:],
        np.empty(channels * lanes, dtype),
        cancelled,
    )
