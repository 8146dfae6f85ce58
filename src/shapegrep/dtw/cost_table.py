"""The table of cumulative costs for one pair of series, of which one row is in memory at a time.

Its rows are the samples of x, and its columns those of y. The kernel sweeps it from top to bottom
in strips of `LANES` rows, as `kernels/dtw/strips.py` describes.
"""

import math
from typing import NamedTuple

import numpy as np

from ..kernels.dtw.layout import LANES, MARGIN, Extras, grid_size, lay_out
from ..kernels.dtw.strips import prepare, sweep
from ..model.series import Array
from ..support.memory import check_fits
from .local_costs import UserCosts
from .rules import Rules

# One call of a kernel fills about this many cells at most, since Ctrl-C acts only between calls.
CELLS_PER_CALL = 2**28

# A table that has to be in memory as a whole is refused above this size.
MAX_TABLE_BYTES = 8e9

# With these extras, a sweep reads and writes nothing besides the current row.
NO_EXTRAS = Extras(
    moves=np.empty(0, np.uint32),
    moves_at=np.empty(0, np.int64),
    open_cells=np.empty(0, np.uint16),
    open_at=np.empty(0, np.int64),
    costs=np.empty(0),
    table=np.empty((0, 0)),
)


class SavedRow(NamedTuple):
    """The cells of a row that are within the bound. The first of them is in column `start`."""

    start: int
    cells: Array


class StripLayout(NamedTuple):
    """The layout of an array that has one word for each step of each strip.

    Attributes:
        offsets: The index at which each strip's step 0 would lie.
        words: The length of the array.
    """

    offsets: Array
    words: int


class CostTable:
    """The cumulative costs of x against y. It may be narrowed, or given `extras`, before a sweep.

    Row i allows the columns from `grid.first[i]` up to `grid.stop[i]`. The *current row* is the
    last one that has been swept.
    """

    def __init__(self, x: Array, y: Array, rules: Rules) -> None:
        self.x = x
        self.y = y
        self.rules = rules
        self.rows, channels = x.shape
        self.columns = len(y)
        memory = np.empty(grid_size(self.rows, self.columns, channels))
        self.grid = lay_out(x.ravel(), self.columns, channels, memory)
        prepare(self.grid, y.ravel(), rules.record)
        self.extras = NO_EXTRAS
        self._user_costs = UserCosts(rules.cost_function, x, y) if rules.cost_function else None

    def narrow(self, wanted_first: Array, wanted_stop: Array) -> None:
        """Narrow each row to a range of columns, as far as the constraints allow."""
        first = self.grid.first
        stop = self.grid.stop
        new_first = np.clip(wanted_first, first, stop - 1)
        new_stop = np.clip(wanted_stop, first + 1, stop)
        # Each row must touch the next, so that a path can still get through.
        new_first[1:] = np.minimum(new_first[1:], stop[:-1])
        new_stop[:-1] = np.maximum(new_stop[:-1], new_first[1:])
        first[:] = new_first
        stop[:] = new_stop

    def distance(self, bound: float) -> float:
        """Sweep a fresh table to its end. The result is inf if it would be over `bound`."""
        self.sweep(0, self.rows, self.columns, bound)
        return self.cost_at(self.end_column())

    def sweep(
        self, top: int, bottom: int, stop_column: int, bound: float, extras: Extras | None = None
    ) -> None:
        """Compute the rows from `top` up to `bottom`, in the columns before `stop_column`.

        `top` is a multiple of `LANES`, and the current row must be the one above it. Cells over
        `bound` are dropped. Any `extras` take the place of the table's own.
        """
        # The kernel has a faster form for None than for empty extras.
        if extras is None and (self._user_costs or self.extras is not NO_EXTRAS):
            extras = self.extras
        grid = self.grid
        height = self._rows_per_call(top, bottom)
        for first_row in range(top, bottom, height):
            if grid.live[0] == grid.live[1]:  # No cell of the current row is within the bound.
                return
            if self._user_costs and extras:
                costs = self._user_costs.of_strip(grid, extras, first_row, stop_column)
                extras = extras._replace(costs=costs)
            stop_row = min(first_row + height, bottom)
            sweep(grid, self.rules.record, extras, first_row, stop_row, stop_column, bound)

    def _rows_per_call(self, top: int, bottom: int) -> int:
        if self._user_costs:  # They are computed for one strip at a time.
            return LANES
        widest = int((self.grid.stop[top:bottom] - self.grid.first[top:bottom]).max())
        return LANES * math.ceil(CELLS_PER_CALL / LANES / widest)

    def strip_layout(self, top: int, bottom: int, start: int, stop: int) -> StripLayout:
        """The layout for the rows from `top` up to `bottom`, and columns `start` up to `stop`."""
        first_rows = np.arange(top, bottom, LANES)
        last_rows = np.minimum(first_rows + LANES, bottom) - 1
        first_steps = np.maximum(self.grid.first[first_rows], start)
        stop_steps = np.minimum(self.grid.stop[last_rows], stop) + LANES
        words_so_far = np.cumsum(stop_steps - first_steps)
        return StripLayout(offsets=words_so_far - stop_steps, words=int(words_so_far[-1]))

    def save_row(self) -> SavedRow:
        """A copy of the current row, from which `restore_row` lets a sweep start again."""
        return SavedRow(int(self.grid.live[0]), self._live_cells().copy())

    def restore_row(self, saved: SavedRow) -> None:
        self._live_cells()[:] = np.inf
        self.grid.live[0] = saved.start
        self.grid.live[1] = saved.start + len(saved.cells)
        self._live_cells()[:] = saved.cells

    def _live_cells(self) -> Array:
        """A view of the cells of the current row that are within the bound."""
        start, stop = self.grid.live
        return self.grid.row[MARGIN + start : MARGIN + stop]

    def cost_at(self, column: int) -> float:
        """The cumulative cost in a column of the current row."""
        return float(self.grid.row[MARGIN + column])

    def end_column(self) -> int:
        """The column in which the best path ends, once the last row has been swept."""
        if not self.rules.open_end:
            return self.columns - 1
        return int(self.grid.row[MARGIN : MARGIN + self.columns].argmin())


def check_table_fits(description: str, size_in_bytes: float, advice: str) -> None:
    """Raise, with the `advice`, if a table is too large to be held in memory as a whole."""
    check_fits(description, size_in_bytes, advice, MAX_TABLE_BYTES)
