"""Finds the motif sets among the sliding windows of one length.

Each candidate is compared with every window of the data, and with noise like the data. Its set is
as many of its nearest neighbours as give the best quality, of those that chance does not explain.

The constants were chosen on the "tune" splits of benchmarks/discovery_quality.py.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...model.series import Array
from ..concatenation import Concatenation
from ..tasks import Cancellation
from .boundaries import TRIVIAL_DISTANCE, distances_to_trivial
from .candidates import choose_candidates
from .distance_profiles import UNLIKE_DISTANCE, nearest_neighbours
from .motif_sets import set_qualities
from .null_model import NullModel
from .subsequences import Resolution, Subsequences

# Candidates are chosen among windows at this resolution.
COARSE = Resolution(bins=24, starts=24)
# Candidates are compared with all windows at this resolution.
FINE = Resolution(bins=64, starts=256)

# A neighbour is taken for chance beyond this many times the distance of the nearest one in noise.
CHANCE_RATIO = 1.5
# The nearest neighbour in noise is estimated for at least this many window lengths of noise.
MIN_CHANCE_LENGTHS = 25
# A set's log quality falls by this times the squared share by which its energy is off centre.
OFF_CENTRE_PENALTY = 4.0


class SlidingSet(NamedTuple):
    """A motif set as windows of the fine grid: the candidate, and then its neighbours."""

    windows: Array
    quality: float


@dataclass(frozen=True)
class SlidingSearch:
    """The windows of one length at both resolutions, which is all that a worker needs."""

    fine: Subsequences
    coarse: Subsequences

    @classmethod
    def of(cls, data: Concatenation, length: float) -> "SlidingSearch":
        return cls(Subsequences.of(data, length, FINE), Subsequences.of(data, length, COARSE))

    def run(self, cancellation: Cancellation) -> list[SlidingSet]:
        """The best set of each candidate that has any."""
        candidates = choose_candidates(self.fine, self.coarse, cancellation)
        if not len(candidates):
            return []
        shapes = self.fine.shapes(candidates)
        neighbours = nearest_neighbours(self.fine, candidates, shapes, cancellation)
        null_model = NullModel.fitted(self.fine, shapes, cancellation)
        qualities = self._qualities(shapes, neighbours.distances, null_model)

        best_counts = qualities.argmax(axis=1) + 1
        best_qualities = qualities.max(axis=1)
        sets = []
        for index in np.flatnonzero(best_qualities > 0):
            members = neighbours.windows[index, : best_counts[index]]
            windows = np.append(candidates[index], members)
            sets.append(SlidingSet(windows, float(best_qualities[index])))
        return sets

    def _qualities(self, shapes: Array, distances: Array, null_model: NullModel) -> Array:
        """The `set_qualities`, but 0 for sets that are trivial or that chance explains."""
        size = self.fine.size_in_lengths
        bins = self.fine.grid.bins
        nearest_by_chance = null_model.nearest_distances(max(size, MIN_CHANCE_LENGTHS))
        chance_distances = np.minimum(CHANCE_RATIO * nearest_by_chance, UNLIKE_DISTANCE)
        qualities = set_qualities(distances, chance_distances)

        qualities *= null_model.are_significant(distances[:, :-1], size)
        has_shape = distances_to_trivial(shapes, bins) > TRIVIAL_DISTANCE
        qualities *= np.where(has_shape, _centring_factors(shapes, bins), 0)[:, None]
        return qualities


def _centring_factors(shapes: Array, bins: int) -> Array:
    """Factors that favour, of a motif's shifted copies, the one with its energy in the middle."""
    energies = (shapes.reshape(len(shapes), -1, bins) ** 2).sum(axis=1)
    # Each shape's energy adds up to 1, so this is its centre of mass.
    offsets = energies @ np.linspace(-0.5, 0.5, bins)
    return np.asarray(np.exp(-OFF_CENTRE_PENALTY * offsets**2))
