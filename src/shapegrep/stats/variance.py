"""Estimates how the variances of a series' windows are distributed, by a kernel density."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..model.series import Array

# The density is tabulated at this many variances.
GRID_POINTS = 512

# A Gaussian kernel adds nothing in float64 beyond this many bandwidths from its centre.
_KERNEL_REACH = 9


@dataclass(frozen=True, eq=False, repr=False)
class KernelDensity:
    """A Gaussian kernel density of `variances`. Call it for the density at any variance.

    Attributes:
        window: The number of samples in each window.
        variances: The sample variance of each window, in order.
        bandwidth: The standard deviation of the kernel.
    """

    window: int
    variances: Array
    bandwidth: float

    def __call__(self, variance: Any) -> Any:
        """Evaluate the density.

        Args:
            variance: A number, or an array of them.

        Returns:
            The density at each, in the same shape.

        Example:
            >>> import shapegrep as sg
            >>> density = sg.variance_density([0, 1, 0, 2, 0, 1, 0, 3], window=2)
            >>> bool(density(0.5) > density(4.5))
            True
        """
        points = np.asarray(variance, dtype=float)
        variances = self._sorted_variances
        reach = _KERNEL_REACH * self.bandwidth
        totals = np.empty(points.shape)
        for index, point in np.ndenumerate(points):
            start, stop = variances.searchsorted([point - reach, point + reach])
            z_scores = (variances[start:stop] - point) / self.bandwidth
            totals[index] = np.exp(-0.5 * z_scores**2).sum()
        # Indexing by () turns an array of no dimensions into a number, and leaves others alone.
        return totals[()] / (len(variances) * self.bandwidth * math.sqrt(2 * math.pi))

    def __repr__(self) -> str:
        return f"<VarianceDensity of {len(self.variances):,} windows, mode {self.mode:.4g}>"

    @cached_property
    def _sorted_variances(self) -> Array:
        return np.sort(self.variances)

    @cached_property
    def x(self) -> Array:
        """A grid of variances, from 3 bandwidths below the least to 3 above the greatest."""
        margin = 3 * self.bandwidth
        lowest = self._sorted_variances[0] - margin
        highest = self._sorted_variances[-1] + margin
        return np.linspace(lowest, highest, GRID_POINTS)

    @cached_property
    def density(self) -> Array:
        """The density at each variance of the grid `x`."""
        return np.asarray(self(self.x))

    @property
    def mode(self) -> float:
        """The likeliest variance on the grid `x`."""
        return float(self.x[self.density.argmax()])


def window_variances(values: Array, window: int) -> Array:
    """The sample variance of every run of `window` values."""
    from ..kernels.window_statistics import MOMENTS  # This import loads Numba.
    from ..scoring.pips import as_line
    from ..scoring.summaries import summaries

    firsts = np.arange(len(values) - window + 1)
    lasts = firsts + (window - 1)
    line = as_line(np.zeros(len(values)), values, 1.0)  # Times play no part in a variance.
    _, variances = summaries(line, firsts, lasts, MOMENTS)
    return np.array(variances)


def silverman_bandwidth(variances: Array) -> float:
    """The bandwidth that Silverman's rule of thumb gives."""
    deviation = variances.std(ddof=1)
    interquartile_range = np.ptp(np.quantile(variances, [0.25, 0.75]))
    robust_deviation = min(deviation, interquartile_range / 1.34)
    # Where the variances hardly differ, any scale other than 0 will do.
    choices = (robust_deviation, deviation, variances[0], 1.0)
    scale = next(choice for choice in choices if choice != 0)
    return float(0.9 * scale * len(variances) ** -0.2)
