"""Which probes are the best of their neighbourhood."""

from typing import NamedTuple

import numpy as np

from ..kernels.climb.suppression import suppress_non_maxima
from ..model.series import Array


class Field(NamedTuple):
    """Probes, by length, then by part, then by start."""

    lengths: Array
    parts: Array
    starts: Array
    costs: Array

    def take(self, which: Array) -> "Field":
        return Field(*(column[which] for column in self))

    def peaks(
        self,
        grid: Array,
        radii: Array,
        among: Array | None = None,
        bars: Array | None = None,
        other_costs: Array | None = None,
    ) -> Array:
        """A mask of the probes, `among` some, near which none costs less than their `bars`.

        By default those are their own costs. `radii` is for each pair of the grid's lengths, and a
        rival must also be no worse in any `other_costs`. Only a cheaper probe suppresses another,
        so the answer is the same if all above some cost are left out.
        """
        lengths, parts, starts, costs = self
        bounds = np.append(lengths.searchsorted(grid), len(costs))
        flags = np.ones(len(costs), bool) if among is None else among.copy()
        bars, other_costs = (costs if one is None else one for one in (bars, other_costs))
        middles = starts + lengths / 2
        suppress_non_maxima(bounds, radii, parts, middles, costs, bars, other_costs, flags)
        return flags


def nearby(grid: Array, share: float, scales: int) -> Array:
    """The radii for lengths up to so many scales apart: a share of the shorter."""
    places = np.arange(len(grid))
    is_near = np.abs(places - places[:, None]) <= scales
    return np.where(is_near, share * np.minimum(grid, grid[:, None]), -1.0)


def nested(grid: Array) -> Array:
    """The radii within which the shorter probe lies inside the longer."""
    return np.asarray(np.abs(grid - grid[:, None]) / 2)
