"""Chooses the windows that make one motif, from each candidate's list of nearest neighbours.

Distances are compared as logarithms. A group is worth

    (its size + a few) x (how far it lies under chance) x (how far it stands from the next)

so a candidate's group ends at the widest gap, unless many more occurrences lie beyond.
"""

from typing import NamedTuple

import numpy as np

from ..model.series import Array
from ..sources.sample import spread_over
from .fields import LEAST_UNLIKENESS

# On the gap after a group, which is at least this.
GAP_POWER = 0.35
LEAST_GAP = 0.1
# A window belongs to a better motif if they share more than this of either.
MOST_SHARED = 0.15
# A motif's pattern is learned from so many of its group.
MOTIF_EXAMPLES = 5

# This is added to a group's size, so that among small groups the tightest wins.
FEW_OCCURRENCES = 2
# How far a group lies under chance counts to this power.
TIGHT_POWER = 1.25


class Group(NamedTuple):
    """A candidate and its nearest neighbours, nearest first, as samples of the tape's block."""

    firsts: Array
    lasts: Array
    worth: float
    is_seed: bool = False  # A seed of events or cycles holds only some of its kind.
    period: float | None = None  # A rhythm's group has its period, in steps.

    @property
    def examples(self) -> list[int]:
        """The windows to learn from."""
        return spread_over(len(self.firsts), MOTIF_EXAMPLES)

    def holds(self, firsts: Array, lasts: Array) -> Array:
        """Which of those windows have the middle of one of its own in their middle half."""
        middles, margins = np.sort(self.firsts + self.lasts) / 2, (lasts - firsts) / 4
        before = middles.searchsorted(firsts + margins)
        return np.asarray(before < middles.searchsorted(lasts - margins, "right"))


def worths(distances: Array, chance: Array) -> Array:
    """The worth of the nearest one, two and so on, from (candidates, neighbours) that ascend.

    `chance` has the distance at which each candidate's likeness means nothing. One more neighbour
    is needed than can be kept.
    """
    logs, ceiling = np.log(distances + LEAST_UNLIKENESS), np.log(chance + LEAST_UNLIKENESS)
    logs, counts = np.minimum(logs, ceiling[:, None]), np.arange(1, distances.shape[1])
    own, following = logs[:, :-1], logs[:, 1:]
    means = own.cumsum(axis=1) / counts
    apart = np.maximum(following - means, 0) * (following - own + LEAST_GAP)
    found = (
        (counts + FEW_OCCURRENCES)
        * np.maximum(ceiling[:, None] - means, 0) ** TIGHT_POWER
        * apart**GAP_POWER
    )
    return np.asarray(found * (own < ceiling[:, None]))


class Claims:
    """The windows that better motifs have taken."""

    def __init__(self) -> None:
        self._taken: list[tuple[Array, Array]] = []

    def add(self, firsts: Array, lasts: Array) -> None:
        self._taken.append((np.sort(firsts), np.sort(lasts)))

    def are_free(self, firsts: Array, lasts: Array) -> Array:
        """Which windows share little of themselves, and of any that was taken."""
        is_free = np.ones(len(firsts), bool)
        for starts, ends in self._taken:
            after = ends.searchsorted(firsts)
            for near in (after, after + 1):  # It holds most of one of these if it meets a third.
                start, end = starts.take(near, mode="clip"), ends.take(near, mode="clip")
                shared = np.minimum(lasts, end) - np.maximum(firsts, start)
                is_free &= shared <= MOST_SHARED * np.minimum(lasts - firsts, end - start)
        return is_free

    def left_of(self, group: Group) -> Group | None:
        """What is free of a group, or None if it is mostly a copy of a better motif."""
        is_free = self.are_free(group.firsts, group.lasts)
        if is_free.sum() < 2 or (share := float(is_free.mean())) <= 0.5:
            return None
        firsts, lasts = group.firsts[is_free], group.lasts[is_free]
        return group._replace(firsts=firsts, lasts=lasts, worth=share * group.worth)
