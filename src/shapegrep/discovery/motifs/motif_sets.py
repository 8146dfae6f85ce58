"""Motif sets, which are windows that are like each other, and how they compete.

A set is a candidate window with its nearest neighbours. Its *quality* decides both how many
neighbours belong to it, and which set becomes a motif first. A motif then *claims* its windows, so
that no later one is a shifted copy of it.

The constants were chosen on the "tune" splits of benchmarks/discovery_quality.py.
"""

from typing import NamedTuple

import numpy as np

from ...model.series import Array
from ...sources.sample import spread_over

# A motif's pattern is learned from this many windows of its set.
MOTIF_EXAMPLES = 5

# This is added to a distance before its logarithm or a ratio is taken, so that all smaller
# distances count as alike.
DISTANCE_FLOOR = 3e-4
# This is added to the size in a set's quality, so that among small sets the tightest wins.
SIZE_OFFSET = 2
# A set's tightness counts to this power in its quality.
TIGHTNESS_POWER = 1.25
# A set's separation counts to this power in its quality.
SEPARATION_POWER = 0.35
# This is added to the gap in log distance after a set, so that a set with no gap has some quality.
GAP_OFFSET = 0.1

# A window belongs to a better motif if it shares more than this of itself, or of an occurrence.
MAX_OVERLAP = 0.15


class MotifSet(NamedTuple):
    """A motif set: a candidate window and then its nearest neighbours, nearest first.

    Attributes:
        firsts: The first sample of each window in the concatenation.
        lasts: The last sample of each window.
        quality: The set's rank among those that were found in the same way. Higher is better.
        is_seed: Whether the set holds only some of its kind, as sets of events and of cycles do.
        period: For the cycles of a steady rhythm, the period in usual steps.
    """

    firsts: Array
    lasts: Array
    quality: float
    is_seed: bool = False
    period: float | None = None

    @property
    def examples(self) -> list[int]:
        """The numbers of the windows from which to learn a pattern."""
        return spread_over(len(self.firsts), MOTIF_EXAMPLES)

    def take(self, chosen: Array) -> "MotifSet":
        """The set with only some of its windows."""
        return self._replace(firsts=self.firsts[chosen], lasts=self.lasts[chosen])

    def holds(self, firsts: Array, lasts: Array) -> Array:
        """Which of some windows are members: their middle half holds the centre of a member."""
        centres = np.sort(self.firsts + self.lasts) / 2
        quarters = (lasts - firsts) / 4
        centres_before = centres.searchsorted(firsts + quarters)
        centres_by_end = centres.searchsorted(lasts - quarters, "right")
        return np.asarray(centres_before < centres_by_end)


def set_qualities(distances: Array, chance_distances: Array) -> Array:
    """The quality of each candidate's set with one neighbour, with two, and so on.

    A quality is the product of three factors, in which distances are compared as logarithms: the
    set's size, its *tightness* (how far its mean lies under chance), and its *separation* from the
    next neighbour. So the best set ends at the widest gap, unless many occurrences lie beyond it.

    Args:
        distances: From each candidate to its neighbours in ascending order, as (candidates,
            neighbours). The last neighbour only shows the separation of the largest set.
        chance_distances: For each candidate, the distance at which a likeness means nothing.

    Returns:
        The qualities, as (candidates, neighbours - 1). A set that reaches as far as chance has 0.
    """
    chance = np.log(chance_distances + DISTANCE_FLOOR)[:, None]
    logs = np.minimum(np.log(distances + DISTANCE_FLOOR), chance)
    last_inside = logs[:, :-1]
    first_outside = logs[:, 1:]
    sizes = np.arange(1, distances.shape[1])
    means = last_inside.cumsum(axis=1) / sizes

    tightness = np.maximum(chance - means, 0)
    separation = np.maximum(first_outside - means, 0) * (first_outside - last_inside + GAP_OFFSET)
    qualities = (sizes + SIZE_OFFSET) * tightness**TIGHTNESS_POWER * separation**SEPARATION_POWER
    return np.where(last_inside < chance, qualities, 0)


class Claims:
    """The windows that better motifs have taken."""

    def __init__(self) -> None:
        # Each entry holds the sorted first and last samples of the windows of one claim.
        self._claims: list[tuple[Array, Array]] = []

    def add(self, firsts: Array, lasts: Array) -> None:
        """Claim some windows, none of which lies inside another."""
        self._claims.append((np.sort(firsts), np.sort(lasts)))

    def are_free(self, firsts: Array, lasts: Array) -> Array:
        """Which windows overlap no claimed one by more than a small share of either."""
        is_free = np.ones(len(firsts), bool)
        for claimed_firsts, claimed_lasts in self._claims:
            earliest = claimed_lasts.searchsorted(firsts)
            # Two claimed windows are enough to test: a window that meets a third holds the second.
            for rivals in (earliest, earliest + 1):
                rival_firsts = claimed_firsts.take(rivals, mode="clip")
                rival_lasts = claimed_lasts.take(rivals, mode="clip")
                overlaps = np.minimum(lasts, rival_lasts) - np.maximum(firsts, rival_firsts)
                shorter_spans = np.minimum(lasts - firsts, rival_lasts - rival_firsts)
                is_free &= overlaps <= MAX_OVERLAP * shorter_spans
        return is_free

    def free_part(self, motif_set: MotifSet) -> MotifSet | None:
        """The unclaimed windows of a set, or None if it is mostly a copy of a better motif.

        The quality shrinks in proportion to the windows that are lost.
        """
        is_free = self.are_free(motif_set.firsts, motif_set.lasts)
        if is_free.sum() < 2:
            return None
        free_share = float(is_free.mean())
        if free_share <= 0.5:
            return None
        return motif_set.take(is_free)._replace(quality=free_share * motif_set.quality)
