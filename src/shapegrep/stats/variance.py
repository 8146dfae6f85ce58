"""How the variances of a series' windows are distributed."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..model.series import Array

GRID_POINTS = 512
_KERNEL_REACH = 9  # In bandwidths. Further off, a Gaussian adds nothing in float64.


@dataclass(frozen=True, eq=False, repr=False)
class KernelDensity:
    """A Gaussian kernel density of `variances`. Call it for the density at any variance."""

    window: int
    variances: Array
    bandwidth: float

    def __call__(self, variance: Any) -> Any:
        places = np.asarray(variance, dtype=float)
        reach, ordered = _KERNEL_REACH * self.bandwidth, self._ordered
        totals = np.empty(places.shape)
        for index, place in np.ndenumerate(places):
            near = ordered[slice(*ordered.searchsorted([place - reach, place + reach]))]
            totals[index] = np.exp(-0.5 * ((near - place) / self.bandwidth) ** 2).sum()
        return totals[()] / (len(ordered) * self.bandwidth * math.sqrt(2 * math.pi))

    def __repr__(self) -> str:
        return f"<VarianceDensity of {len(self.variances):,} windows, mode {self.mode:.4g}>"

    @cached_property
    def _ordered(self) -> Array:
        return np.sort(self.variances)

    @cached_property
    def x(self) -> Array:
        """The grid: from 3 bandwidths below the least variance to 3 above the greatest."""
        margin = 3 * self.bandwidth
        return np.linspace(self._ordered[0] - margin, self._ordered[-1] + margin, GRID_POINTS)

    @cached_property
    def density(self) -> Array:
        return np.asarray(self(self.x))

    @property
    def mode(self) -> float:
        """The likeliest variance on the grid."""
        return float(self.x[self.density.argmax()])


def window_variances(values: Array, window: int) -> Array:
    """The sample variance of every run of `window` values."""
    from ..kernels.summaries import MOMENTS  # Loads Numba.
    from ..scoring.pips import as_line
    from ..scoring.summaries import summaries

    firsts = np.arange(len(values) - window + 1)
    line = as_line(np.zeros(len(values)), values, 1.0)
    return np.array(summaries(line, firsts, firsts + (window - 1), MOMENTS)[1])


def silverman_bandwidth(variances: Array) -> float:
    spread, quartiles = variances.std(ddof=1), np.quantile(variances, [0.25, 0.75])
    # Where the variances hardly differ, any positive scale will do.
    scale = min(spread, np.ptp(quartiles) / 1.34) or spread or variances[0] or 1.0
    return float(0.9 * scale * len(variances) ** -0.2)
