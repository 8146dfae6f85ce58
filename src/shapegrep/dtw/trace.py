"""The best path through a table, in memory that grows with its sides and not with its area.

A table whose moves fit in a few megabytes is swept once and walked back. A larger one is swept
while a few rows are saved, and then its parts are traced in the same way, from the last to the
first. A part ends at a cell of known cost. It is swept from a guess at where the path enters it,
and from further left only if that does not reach the same cost.
"""

import math

import numpy as np

from ..kernels.dtw.layout import LANES
from ..kernels.dtw.paths import walk_back
from ..model.series import Array
from .table import SavedRow, Table

PARTS = 8


def most_words(table: Table) -> int:
    """How many words of 16 moves to allow, which is enough for a narrow corridor."""
    return max(2**18, 2 * (table.rows + table.columns))


def trace(table: Table, bound: float) -> tuple[float, Array]:
    """The distance and its path, or inf and no path if it is over the bound."""
    tracer = _Tracer(table)
    tracer.through(0, table.rows, None, bound)
    return tracer.distance, tracer.path[tracer.start :]


class _Tracer:
    def __init__(self, table: Table) -> None:
        self.table, self.distance = table, math.inf
        self.path = np.empty((table.rows + table.columns - 1, 2), np.int64)
        self.start = len(self.path)
        self._moves_at = np.empty(math.ceil(table.rows / LANES), np.int64)

    def through(self, top: int, bottom: int, end: int | None, bound: float) -> int | None:
        """Trace those rows back from column `end`, or from the best end if that is not yet known.

        Returns the path's column in the row above them, or None if no path is within the bound.
        """
        table = self.table
        stop = table.columns if end is None else end + 1
        places, words = table.strip_layout(top, bottom, table.grid.live[0], stop)
        if words <= most_words(table) or len(places) == 1:
            moves = np.empty(words, np.uint32)
            self._moves_at[top // LANES :][: len(places)] = places
            extras = table.extras._replace(moves=moves, moves_at=self._moves_at)
            table.sweep(top, bottom, stop, bound, extras)
            if (end := self._reached(end)) is None:
                return None
            end, self.start = walk_back(
                moves, self._moves_at, top, bottom - 1, end, self.path, self.start
            )
            return end

        height = LANES * math.ceil(len(places) / PARTS)
        parts = []
        for first in range(top, bottom, height):
            parts.append((first, table.save()))
            table.sweep(first, min(first + height, bottom), stop, bound)
        if (end := self._reached(end)) is None:
            return None
        cost = table.cell(end)
        while parts:
            first, saved = parts.pop()
            end = self._through_part(first, min(first + height, bottom), saved, end, cost)
            cost = saved.cells[end - saved.start]
        return end

    def _through_part(self, top: int, bottom: int, saved: SavedRow, end: int, cost: float) -> int:
        reach = math.ceil(1.5 * (bottom - top) * self.table.columns / self.table.rows)
        while True:
            skipped = max(end - reach - saved.start, 0)
            if skipped < len(saved.cells):
                self.table.restore(SavedRow(saved.start + skipped, saved.cells[skipped:]))
                if (entry := self.through(top, bottom, end, cost)) is not None:
                    return entry
            assert skipped
            reach *= 3

    def _reached(self, end: int | None) -> int | None:
        if end is None:
            end, self.distance = self.table.ending()
        return None if math.isinf(self.table.cell(end)) else end
