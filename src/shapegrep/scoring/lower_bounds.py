"""Rules out most windows of a series by lower bounds on their DTW cost.

The cascade itself is in `kernels/screen/`: LB_Kim, then LB_Keogh in both directions, and then DTW
with early abandoning. It runs in float32. This module prepares what it needs, and widens the
cutoff by the most that float32 can err, so that no window is lost to rounding.
"""

import math

import numpy as np

from ..kernels.lanes import SINGLE_LANES
from ..kernels.records import Scaling, Template, Workspace
from ..kernels.screen.cascade import screen_offsets
from ..kernels.screen.lower_bounds import Groups
from ..kernels.screen.tile import MAX_SHIFT, MAX_SPREAD_ERROR, SINGLE_EPSILON, Tile
from ..model.series import Array
from ..support.scratch import Scratch, aligned

# The cascade takes at least this many windows at a time, whose samples then stay in the cache.
TILE_WINDOWS = 1024
# The envelope bounds take a template's points in at least this many groups.
_FEWEST_GROUPS = 15
# Under a higher cutoff nothing is ruled out, which keeps float32 far from overflow.
_HIGHEST_CUTOFF = 1e15


class LowerBoundCascade:
    """Finds the windows that may be near one template. Thread-safe."""

    def __init__(self, template: Template, scaling: Scaling) -> None:
        self._template = template
        self._single_template = in_float32(template)
        self._scaling = scaling
        self._groups = _point_groups(template)
        self._scratch = Scratch()

    def survivors(self, values: Array, max_cost: float, workspace: Workspace) -> Array:
        """Ascending offsets into `values`, among them all that cost `max_cost` or less."""
        window_count = values.shape[1] - len(self._template.points) + 1
        if window_count <= 0 or max_cost > _HIGHEST_CUTOFF:
            return np.arange(max(window_count, 0))
        survivors = self._scratch.array("survivors", window_count, np.int64)
        survivor_count = screen_offsets(
            values,
            window_count,
            self._single_template,
            self._groups,
            self._scaling,
            self._scratch.kept("tile", self._new_tile),
            workspace,
            self._widened(max_cost),
            np.empty(SINGLE_LANES, np.int64),
            survivors,
        )
        return np.sort(survivors[:survivor_count])

    def _widened(self, max_cost: float) -> float:
        """The most that float32 can make of a cost of `max_cost`.

        The root of a cost is a norm over at most 2 * points cells, so errors in the normalised
        points add to it by the triangle inequality. They have an absolute part, from the window's
        shift, and a part relative to the point, which is within the root itself of the template.
        """
        cells: int = 2 * self._template.points.size
        largest_point = float(np.abs(self._template.points).max())
        relative_error = 8 * SINGLE_EPSILON + MAX_SPREAD_ERROR
        error_per_cell = 8 * SINGLE_EPSILON * MAX_SHIFT + relative_error * largest_point
        root = math.sqrt(max_cost) * (1 + relative_error) + math.sqrt(cells) * error_per_cell
        return root**2 * (1 + cells * SINGLE_EPSILON)

    def _new_tile(self) -> Tile:
        points, channels = self._template.points.shape
        windows = SINGLE_LANES * math.ceil(max(TILE_WINDOWS, 4 * points) / SINGLE_LANES)
        # The last window needs its own points and its band, and whole vectors are read past those.
        overhang = SINGLE_LANES * (4 + (points + 2 * self._template.band) // SINGLE_LANES)
        room = windows + overhang

        rows = aligned(6 * channels * room, np.float32).reshape(6, channels, room)
        samples, gains, shifts, totals, lower, upper = rows
        spare = aligned(2 * room, np.float32).reshape(2, room)
        handicaps = aligned(windows, np.float32)
        sums, squares = aligned(2 * room, np.float64).reshape(2, room)
        return Tile(samples, gains, shifts, totals, lower, upper, spare, handicaps, sums, squares)


def in_float32(template: Template) -> Template:
    return Template(
        _single(template.points),
        _single(template.lower),
        _single(template.upper),
        template.band,
        template.penalty,
    )


def _point_groups(template: Template) -> Groups:
    """The totals of the template's inner points in equal groups, the most telling group first."""
    points = len(template.points)
    # The size of a group is a power of two, from 1 to 16.
    size = 1 << min(int(math.log2(max(points / _FEWEST_GROUPS, 1))), 4)
    starts = 1 + size * np.arange((points - 2) // size)
    members = starts[:, None] + np.arange(size)

    def totals_of(line: Array) -> Array:
        return np.asarray(line[members].sum(axis=1).T / math.sqrt(size))

    middle = totals_of(template.points)
    lower = totals_of(template.lower)
    upper = totals_of(template.upper)

    # Where the template is extreme and its envelope narrow, most windows are far from it.
    order = np.argsort(((upper - lower) ** 2 - middle**2).sum(axis=0), kind="stable")
    return Groups(
        size,
        starts[order],
        _single(middle[:, order]),
        _single(lower[:, order]),
        _single(upper[:, order]),
    )


def _single(values: Array) -> Array:
    return np.ascontiguousarray(values, np.float32)
