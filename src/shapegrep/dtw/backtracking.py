"""Finds the best path through a table, in memory that grows with its sides and not with its area.

A table whose moves fit in a few megabytes is swept once and walked back. A larger one is swept
while a few rows are saved, and then its parts are traced in the same way, from the last to the
first. A part ends at a cell of known cost. It is swept from a guess at where the path enters it,
and from further left only if that does not reach the same cost.
"""

import math
from typing import NamedTuple

import numpy as np

from ..kernels.dtw.layout import LANES
from ..kernels.dtw.paths import walk_back
from ..model.series import Array
from .cost_table import CostTable, SavedRow, StripLayout

# Rows whose moves would take too much memory are cut into this many parts.
PARTS = 8


class BestPath(NamedTuple):
    """A distance and its (steps, 2) path. Over the bound, they are inf and an empty path."""

    distance: float
    path: Array


class _Part(NamedTuple):
    """The rows from `top` up to `bottom`, with the cumulative costs of the row above them."""

    top: int
    bottom: int
    row_above: SavedRow


def best_path(table: CostTable, bound: float) -> BestPath:
    """Sweep a fresh table, and trace its cheapest path unless that costs more than `bound`."""
    tracer = _Tracer(table)
    tracer.trace(0, table.rows, None, bound)
    return BestPath(tracer.distance, tracer.path[tracer.path_start :])


def most_words(table: CostTable) -> int:
    """How many words of 16 moves may be recorded at once. It is enough for a narrow corridor."""
    return max(2**18, 2 * (table.rows + table.columns))


class _Tracer:
    """Fills `path` from its end backwards. The steps so far are those from `path_start` on."""

    def __init__(self, table: CostTable) -> None:
        self.table = table
        self.distance = math.inf
        self.path = np.empty((table.rows + table.columns - 1, 2), np.int64)
        self.path_start = len(self.path)
        self._strip_offsets = np.empty(math.ceil(table.rows / LANES), np.int64)

    def trace(self, top: int, bottom: int, end: int | None, bound: float) -> int | None:
        """Trace the path back through the rows from `top` up to `bottom`.

        It ends in column `end` of the last of them. If `end` is None, the best end is chosen.

        Returns:
            The path's column in the row above `top`, or None if no path is within the bound.
        """
        table = self.table
        layout = table.strip_layout(top, bottom, table.grid.live[0], self._stop_column(end))
        strips = len(layout.offsets)
        if layout.words <= most_words(table) or strips == 1:
            return self._trace_at_once(top, bottom, end, bound, layout)
        part_height = LANES * math.ceil(strips / PARTS)
        return self._trace_in_parts(top, bottom, end, bound, part_height)

    def _trace_at_once(
        self, top: int, bottom: int, end: int | None, bound: float, layout: StripLayout
    ) -> int | None:
        """Record every move in one sweep, and walk back over them."""
        moves = np.empty(layout.words, np.uint32)
        first_strip = top // LANES
        self._strip_offsets[first_strip : first_strip + len(layout.offsets)] = layout.offsets
        extras = self.table.extras._replace(moves=moves, moves_at=self._strip_offsets)
        self.table.sweep(top, bottom, self._stop_column(end), bound, extras)
        end = self._end_if_reached(end)
        if end is None:
            return None
        entry, self.path_start = walk_back(
            moves, self._strip_offsets, top, bottom - 1, end, self.path, self.path_start
        )
        return entry

    def _trace_in_parts(
        self, top: int, bottom: int, end: int | None, bound: float, part_height: int
    ) -> int | None:
        """Save the row above each part in one sweep, and then trace the parts, last first."""
        parts = []
        for part_top in range(top, bottom, part_height):
            part = _Part(part_top, min(part_top + part_height, bottom), self.table.save_row())
            parts.append(part)
            self.table.sweep(part.top, part.bottom, self._stop_column(end), bound)
        end = self._end_if_reached(end)
        if end is None:
            return None
        cost = self.table.cost_at(end)
        while parts:
            part = parts.pop()  # Popping frees each saved row once it has been used.
            end = self._trace_part(part, end, cost)
            cost = part.row_above.cells[end - part.row_above.start]
        return end

    def _trace_part(self, part: _Part, end: int, cost: float) -> int:
        """Trace a part that ends in column `end` at that `cost`, and return the column above it."""
        start, cells = part.row_above
        # The first guess is that the path is a little flatter than the table's diagonal.
        width = math.ceil(1.5 * (part.bottom - part.top) * self.table.columns / self.table.rows)
        while True:
            skipped = max(end - width - start, 0)
            if skipped < len(cells):
                self.table.restore_row(SavedRow(start + skipped, cells[skipped:]))
                entry = self.trace(part.top, part.bottom, end, cost)
                if entry is not None:
                    return entry
            assert skipped, "the whole saved row must lead to the known cost"
            width *= 3

    def _stop_column(self, end: int | None) -> int:
        """The column after the last one that a path to `end` can use."""
        return self.table.columns if end is None else end + 1

    def _end_if_reached(self, end: int | None) -> int | None:
        """The column at which the path leaves the row just swept, or None if that is over bound.

        If the end is not yet known, this chooses it, which also settles the distance.
        """
        if end is None:
            end = self.table.end_column()
            self.distance = self.table.cost_at(end)
        return None if math.isinf(self.table.cost_at(end)) else end
