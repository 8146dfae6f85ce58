"""How window variances are distributed, for choosing a prefilter."""

import math
import os
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from .errors import ShapegrepError, whole_number
from .hybrid import one_channel
from .io import Columns, as_series
from .io.patterns import as_pattern
from .series import Array, Series

if TYPE_CHECKING:
    from matplotlib.figure import Figure

GRID_POINTS = 512
_KERNEL_REACH = 9  # In bandwidths. Further off, a Gaussian adds nothing in float64.


@dataclass(frozen=True, eq=False, repr=False)
class VarianceDensity:
    """A Gaussian kernel density of `variances`. Call it for the density at any variance."""

    series: Series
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

    def variance_of(self, pattern: Any) -> float:
        """The sample variance of a pattern's points."""
        values = np.asarray(as_pattern(pattern, self.series).values, dtype=float)
        if np.isfinite(values).sum() < 2:
            raise ShapegrepError("the pattern needs at least 2 samples that are not missing")
        return float(values[np.isfinite(values)].var(ddof=1))

    def plot(self, path: str | os.PathLike[str] | None = None, *, pattern: Any = None) -> "Figure":
        """The density, with the variance of `pattern` marked. Saved, if there is a `path`."""
        from .plot.published import plot_density

        return plot_density(self, None if pattern is None else self.variance_of(pattern), path)


def variance_density(
    data: Any, window: int, *, time: Any = None, value: Columns = None
) -> VarianceDensity:
    """The density of the sample variances of every run of `window` samples."""
    from .engine.pips import as_line
    from .engine.windows import summaries
    from .kernels.summaries import MOMENTS

    series = one_channel(as_series(data, time, value))
    values = series.values[np.isfinite(series.values)]
    if whole_number("window", window, 2) >= len(values):
        raise ShapegrepError(
            f"`window` is {window} samples, but the data has only {len(values):,}: make it shorter"
        )
    firsts = np.arange(len(values) - window + 1)
    line = as_line(np.zeros(len(values)), values, 1.0)
    variances = summaries(line, firsts, firsts + (window - 1), MOMENTS)[1].copy()
    deviation, quartiles = variances.std(ddof=1), np.quantile(variances, [0.25, 0.75])
    # Silverman's rule. Where the variances hardly differ, any positive scale will do.
    scale = min(deviation, np.ptp(quartiles) / 1.34) or deviation or variances[0] or 1.0
    return VarianceDensity(series, window, variances, float(0.9 * scale * len(variances) ** -0.2))
