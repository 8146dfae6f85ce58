"""Finds the stretches of data that lie between long gaps, and are too short for any window."""

from dataclasses import dataclass, field

import numpy as np

from ..kernels.records import Limits
from ..model.series import Array
from ..model.windows import NO_CANDIDATES, candidates
from ..sources.blocks import Block
from ..sources.chunks import Chunk
from ..support.rounding import TOLERANCE

_FEWEST_ROWS = 10  # Fewer are stray samples, and not worth a note.


@dataclass
class Coverage:
    """What some chunks have shown. Each array has a row of first and last samples for a stretch."""

    islands: list[Array] = field(default_factory=list)  # Too short for the shortest window.
    pieces: list[Array] = field(default_factory=list)  # Long enough for a window that bridges gaps.

    def survey(
        self, chunk: Chunk, block: Block, limits: Limits, is_shortest: bool, shift: int
    ) -> None:
        """Add a chunk. `is_shortest` is for its length group, and `shift` renumbers its samples."""
        if not block.stretch.positions.size:
            return
        lengths, firsts, lasts = block.unbroken_pieces(limits, chunk.group.lengths)
        starts = block.positions(firsts)
        fits = block.positions(lasts) - starts >= lengths - TOLERANCE
        stretches = np.column_stack([block.rows(firsts), block.rows(lasts)]) + shift
        self.pieces.append(_merged(stretches[fits]))
        if is_shortest:
            is_own = (lengths == lengths[0]) & (starts >= chunk.start) & (starts < chunk.stop)
            self.islands.append(_outside(stretches[is_own & ~fits], self.pieces[-1]))

    def add(self, other: "Coverage") -> None:
        self.islands += other.islands
        self.pieces += other.pieces

    def left_out(self, bounds: Array) -> Array:
        """A table of the stretches that no window can reach. None crosses one of the `bounds`."""
        if not any(map(len, self.islands)):
            return NO_CANDIDATES
        islands = _outside(np.concatenate(self.islands), _merged(np.concatenate(self.pieces)))
        firsts, lasts = np.sort(islands, axis=0).T
        firsts, lasts = _joined(
            firsts, lasts, (firsts[1:] > lasts[:-1] + 1) | np.isin(firsts[1:], bounds)
        ).T
        real = lasts - firsts + 1 >= _FEWEST_ROWS
        return candidates(firsts[real], lasts[real], *np.zeros((2, np.count_nonzero(real))))


def _merged(stretches: Array) -> Array:
    """The stretches in order, with those that overlap joined."""
    firsts, lasts = np.sort(stretches, axis=0).T
    return _joined(firsts, lasts, firsts[1:] > lasts[:-1])


def _joined(firsts: Array, lasts: Array, is_break: Array) -> Array:
    """Ordered stretches, each joined to the next unless there is a break between them."""
    edges = np.pad(is_break, 1, constant_values=True)[: len(firsts) + 1]
    return np.column_stack([firsts[edges[:-1]], lasts[edges[1:]]])


def _outside(islands: Array, pieces: Array) -> Array:
    """The islands that lie in none of the disjoint pieces."""
    begun = pieces[:, 0].searchsorted(islands[:, 0], "right")
    return np.asarray(islands[begun == pieces[:, 1].searchsorted(islands[:, 0])])
