"""One pair's table of cumulative costs, swept from top to bottom with one row in memory."""

import math
from typing import NamedTuple

import numpy as np

from ..kernels.dtw.layout import LANES, MARGIN, Extras, grid_size, lay_out
from ..kernels.dtw.strips import prepare, sweep
from ..model.series import Array
from .costs import CalledCosts
from .rules import Rules

CELLS_PER_CALL = 2**28  # Python takes Ctrl-C only between calls.

_NO_PLACES = np.empty(0, np.int64)
NO_EXTRAS = Extras(
    np.empty(0, np.uint32),
    _NO_PLACES,
    np.empty(0, np.uint16),
    _NO_PLACES,
    np.empty(0),
    np.empty((0, 0)),
)


class SavedRow(NamedTuple):
    start: int
    cells: Array


class Table:
    """The table of cumulative costs for one pair of series.

    Its `grid.first` and `grid.stop` may be narrowed, and `extras` set, before a sweep.
    """

    def __init__(self, x: Array, y: Array, rules: Rules) -> None:
        (self.rows, channels), self.columns = x.shape, len(y)
        self.x, self.y, self.rules = x, y, rules
        memory = np.empty(grid_size(self.rows, self.columns, channels))
        self.grid = lay_out(x.ravel(), self.columns, channels, memory)
        prepare(self.grid, y.ravel(), rules.record)
        self.extras = NO_EXTRAS
        self._called = CalledCosts(rules.function, x, y) if rules.function else None

    def sweep(
        self, top: int, bottom: int, stop_column: int, bound: float, extras: Extras | None = None
    ) -> None:
        """Advance from the row above `top`, a multiple of LANES, to the one above `bottom`."""
        grid, record = self.grid, self.rules.record
        if extras is None and (self._called or self.extras is not NO_EXTRAS):
            extras = self.extras
        widest = int((grid.stop[top:bottom] - grid.first[top:bottom]).max())
        height = LANES if self._called else LANES * math.ceil(CELLS_PER_CALL / LANES / widest)
        for first in range(top, bottom, height):
            if grid.live[0] == grid.live[1]:
                return
            stop = min(first + height, bottom)
            if self._called and extras:
                extras = extras._replace(costs=self._called.of(grid, extras, first, stop_column))
            sweep(grid, record, extras, first, stop, stop_column, bound)

    def strip_layout(self, top: int, bottom: int, start: int, stop: int) -> tuple[Array, int]:
        """Each strip's step 0 and the number of words, to record moves within those columns."""
        tops = np.arange(top, bottom, LANES)
        starts = np.maximum(self.grid.first[tops], start)
        stops = np.minimum(self.grid.stop[np.minimum(tops + LANES, bottom) - 1], stop) + LANES
        ends = np.cumsum(stops - starts)
        return ends - stops, int(ends[-1])

    def save(self) -> SavedRow:
        start, stop = self.grid.live
        return SavedRow(int(start), self.grid.row[MARGIN + start : MARGIN + stop].copy())

    def restore(self, saved: SavedRow) -> None:
        row, live = self.grid.row, self.grid.live
        row[MARGIN + live[0] : MARGIN + live[1]] = np.inf
        live[:] = saved.start, saved.start + len(saved.cells)
        row[MARGIN + live[0] : MARGIN + live[1]] = saved.cells

    def cell(self, column: int) -> float:
        return float(self.grid.row[MARGIN + column])

    def ending(self) -> tuple[int, float]:
        """The column of the last row where the best path ends, and its cost."""
        cells = self.grid.row[MARGIN : MARGIN + self.columns]
        column = int(cells.argmin()) if self.rules.open_end else self.columns - 1
        return column, self.cell(column)

    def distance(self, bound: float) -> float:
        self.sweep(0, self.rows, self.columns, bound)
        return self.ending()[1]
