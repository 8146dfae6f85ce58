"""Finds the data that no window can reach, so that a search can say what it left out.

A window cannot span a gap that is long beside its own length. An *island* is a stretch between two
such gaps that is too short for the shortest window. It is left out unless a longer window, which
may span longer gaps, can cover it.

Every array of stretches in this module has a row for each, with its first and its last sample.
"""

from dataclasses import dataclass, field

import numpy as np

from ..kernels.records import Limits
from ..model.series import Array
from ..model.windows import NO_CANDIDATES
from ..sources.blocks import Block
from ..sources.chunks import Chunk
from ..support.rounding import TOLERANCE
from .places import unscored_windows

# A stretch of fewer rows than this is only stray samples, and is not worth a note.
_FEWEST_ROWS = 10


@dataclass
class Coverage:
    """What the chunks that have been surveyed so far have shown.

    Attributes:
        islands: The stretches that are too short for the shortest window.
        reachable: The stretches that can hold a window of some length, with the gaps that it spans.
    """

    islands: list[Array] = field(default_factory=list)
    reachable: list[Array] = field(default_factory=list)

    def survey(
        self, chunk: Chunk, block: Block, limits: Limits, is_shortest: bool, shift: int
    ) -> None:
        """Add what one chunk shows.

        Args:
            chunk: The chunk.
            block: Its samples.
            limits: The limits on a window, which say how long a gap it may span.
            is_shortest: Whether the chunk's group of lengths holds the shortest of the search.
            shift: What to add to the block's rows, to number them as in the whole source.
        """
        if not block.stretch.positions.size:  # Evenly spaced samples have no gaps.
            return
        # For each window length, these are the stretches with no gap that is too long for it.
        lengths, firsts, lasts = block.unbroken_pieces(limits, chunk.group.lengths)
        stretches = np.column_stack([block.rows(firsts), block.rows(lasts)]) + shift
        starts = block.positions(firsts)
        holds_a_window = block.positions(lasts) - starts >= lengths - TOLERANCE
        reachable = _union(stretches[holds_a_window])
        self.reachable.append(reachable)
        if is_shortest:
            starts_in_chunk = (starts >= chunk.start) & (starts < chunk.stop)
            is_island = (lengths == lengths[0]) & starts_in_chunk & ~holds_a_window
            self.islands.append(_outside(stretches[is_island], reachable))

    def add(self, other: "Coverage") -> None:
        """Add what other chunks have shown."""
        self.islands += other.islands
        self.reachable += other.reachable

    def left_out(self, bounds: Array) -> Array:
        """The stretches that no window can reach, as a table of candidates with no scores.

        Adjacent islands are joined, unless one of the `bounds` between series separates them.
        """
        if not any(len(islands) for islands in self.islands):
            return NO_CANDIDATES
        reachable = _union(np.concatenate(self.reachable))
        islands = _outside(np.concatenate(self.islands), reachable)

        firsts, lasts = np.sort(islands, axis=0).T
        is_break = (firsts[1:] > lasts[:-1] + 1) | np.isin(firsts[1:], bounds)
        firsts, lasts = _join(firsts, lasts, is_break).T

        is_worth_a_note = lasts - firsts + 1 >= _FEWEST_ROWS
        return unscored_windows(firsts[is_worth_a_note], lasts[is_worth_a_note])


def _union(stretches: Array) -> Array:
    """The stretches in order, with those that overlap joined."""
    # Sorting the two ends separately pairs them differently, but covers the same samples.
    firsts, lasts = np.sort(stretches, axis=0).T
    return _join(firsts, lasts, is_break=firsts[1:] > lasts[:-1])


def _join(firsts: Array, lasts: Array, is_break: Array) -> Array:
    """Join each of some ordered stretches to the next, unless there is a break between them."""
    is_edge = np.ones(len(firsts) + 1, bool)
    is_edge[1:-1] = is_break
    return np.column_stack([firsts[is_edge[:-1]], lasts[is_edge[1:]]])


def _outside(islands: Array, reachable: Array) -> Array:
    """The islands that start in no `reachable` stretch. Those are ordered and disjoint."""
    island_starts = islands[:, 0]
    stretches_begun = reachable[:, 0].searchsorted(island_starts, "right")
    stretches_ended = reachable[:, 1].searchsorted(island_starts)
    return np.asarray(islands[stretches_begun == stretches_ended])
