"""How window variances are distributed, for choosing a prefilter."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from ..io.inputs import as_series
from ..io.options import Columns, FileOptions
from ..model.series import Series
from ..stats.variance import KernelDensity, silverman_bandwidth, window_variances
from ..support.errors import ShapegrepError, whole_number
from .patterns import as_pattern
from .tspatternquery import one_channel

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class VarianceDensity(KernelDensity):
    """A Gaussian kernel density of `variances`. Call it for the density at any variance."""

    series: Series

    def variance_of(self, pattern: Any) -> float:
        """The sample variance of a pattern's points."""
        values = np.asarray(as_pattern(pattern, self.series).values, dtype=float)
        if np.isfinite(values).sum() < 2:
            raise ShapegrepError("the pattern needs at least 2 samples that are not missing")
        return float(values[np.isfinite(values)].var(ddof=1))

    def plot(self, path: str | os.PathLike[str] | None = None, *, pattern: Any = None) -> "Figure":
        """The density, with the variance of `pattern` marked. Saved, if there is a `path`."""
        from ..plot.tspatternquery import plot_density

        return plot_density(self, None if pattern is None else self.variance_of(pattern), path)


def variance_density(
    data: Any,
    window: int,
    *,
    time: Any = None,
    value: Columns = None,
    **reading: Unpack[FileOptions],
) -> VarianceDensity:
    """The density of the sample variances of every run of `window` samples."""
    series = one_channel(as_series(data, time, value, **reading))
    values = series.values[np.isfinite(series.values)]
    if whole_number("window", window, 2) >= len(values):
        raise ShapegrepError(
            f"`window` is {window} samples, but the data has only {len(values):,}: make it shorter"
        )
    variances = window_variances(values, window)
    return VarianceDensity(window, variances, silverman_bandwidth(variances), series)
