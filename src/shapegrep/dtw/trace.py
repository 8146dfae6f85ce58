"""The best path through a table, in memory that grows with its sides and not with its area.

A table whose moves fit in a few megabytes is swept once and walked back. A larger one is swept
while a few rows are saved, and then its parts are traced in the same way, from the last to the
first. Each part ends at a cell of known cost, which prunes most of its sweep. Every sweep does
the same arithmetic, so the path is the one that the whole matrix would give.
"""

import math

import numpy as np

from ..kernels.dtw.layout import LANES
from ..kernels.dtw.paths import walk_back
from ..series import Array
from .table import Table

MOST_MOVES = 2**18  # Words of 16 moves.
PARTS = 6


def trace(table: Table, bound: float) -> tuple[float, Array]:
    """The distance and its path, or inf and no path if it is over the bound."""
    tracer = _Tracer(table)
    tracer.through(0, table.rows, None, bound)
    return tracer.distance, tracer.path[tracer.start :].copy()


class _Tracer:
    def __init__(self, table: Table) -> None:
        self.table, self.distance = table, math.inf
        self.path = np.empty((table.rows + table.columns - 1, 2), np.int64)
        self.start = len(self.path)
        self._moves_at = np.empty(math.ceil(table.rows / LANES), np.int64)

    def through(self, top: int, bottom: int, end: int | None, bound: float) -> int | None:
        """Trace those rows back from column `end`, or from the best end if that is not yet known.

        Returns the path's column in the row above them, or None if there is no path.
        """
        table = self.table
        stop = table.columns if end is None else end + 1
        places, words = table.strip_layout(top, bottom, table.grid.live[0], stop)
        if words <= MOST_MOVES or len(places) == 1:
            moves = np.empty(words, np.uint32)
            self._moves_at[top // LANES :][: len(places)] = places
            extras = table.extras._replace(moves=moves, moves_at=self._moves_at)
            table.sweep(top, bottom, stop, bound, extras)
            if end is None and (end := self._best_end()) is None:
                return None
            end, self.start = walk_back(
                moves, self._moves_at, top, bottom - 1, end, self.path, self.start
            )
            return end

        height = LANES * math.ceil(len(places) / PARTS)
        parts = []
        for first in range(top, bottom, height):
            parts.append((first, table.save()))
            if first + height < bottom or end is None:
                table.sweep(first, min(first + height, bottom), stop, bound)
        if end is None:
            if (end := self._best_end()) is None:
                return None
            bound = self.distance
        while parts:
            first, saved = parts.pop()
            table.restore(saved)
            end = self.through(first, min(first + height, bottom), end, bound)
            assert end is not None
            bound = saved.cells[end - saved.start]
        return end

    def _best_end(self) -> int | None:
        column, self.distance = self.table.ending()
        return None if math.isinf(self.distance) else column
