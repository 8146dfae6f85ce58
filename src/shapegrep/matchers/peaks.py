"""Non-maximum suppression among probes: which of them cost least in their neighbourhood."""

from typing import NamedTuple

import numpy as np

from ..kernels.climb.suppression import suppress_non_maxima
from ..model.series import Array

# A radius below 0 tells the kernel that the probes of two lengths do not compete.
_NO_COMPETITION = -1.0


class ProbeField(NamedTuple):
    """Probes that compete with each other, in order of length, then of part, then of start."""

    lengths: Array
    parts: Array
    starts: Array
    costs: Array

    def take(self, which: Array) -> "ProbeField":
        return ProbeField(
            self.lengths[which], self.parts[which], self.starts[which], self.costs[which]
        )

    def peaks(
        self,
        grid: Array,
        radii: Array,
        among: Array | None = None,
        bars: Array | None = None,
        other_costs: Array | None = None,
    ) -> Array:
        """A mask of the probes that no rival suppresses.

        Only a cheaper probe suppresses another, so the answer is the same if all probes above some
        cost are left out.

        Args:
            grid: The probes' lengths, in ascending order.
            radii: For each pair of those lengths, how near the middles of two rivals lie.
            among: A mask of the probes that may be peaks. All probes still count as rivals.
            bars: What a rival must cost less than, for each probe. By default that is its cost.
            other_costs: A second cost, in which a rival must also be no worse.
        """
        is_peak = np.ones(len(self.costs), bool) if among is None else among.copy()
        scale_bounds = np.append(self.lengths.searchsorted(grid), len(self.costs))
        middles = self.starts + self.lengths / 2
        suppress_non_maxima(
            scale_bounds,
            radii,
            self.parts,
            middles,
            self.costs,
            self.costs if bars is None else bars,
            self.costs if other_costs is None else other_costs,
            is_peak,
        )
        return is_peak


def neighbour_radii(grid: Array, share: float, scales_apart: int) -> Array:
    """The radii at which lengths up to `scales_apart` compete: a `share` of the shorter one."""
    scales = np.arange(len(grid))
    do_compete = np.abs(scales - scales[:, None]) <= scales_apart
    return np.where(do_compete, share * np.minimum(grid, grid[:, None]), _NO_COMPETITION)


def nesting_radii(grid: Array) -> Array:
    """The radii within which the shorter of two probes lies inside the longer."""
    return np.asarray(np.abs(grid - grid[:, None]) / 2)
