"""Shows how the variances of a series' windows are distributed, for choosing a prefilter."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from ..io.inputs import as_series
from ..io.options import Columns, FileOptions
from ..model.series import Series
from ..stats.variance import KernelDensity, silverman_bandwidth, window_variances
from ..support.errors import ShapegrepError, whole_number
from ..support.options import takes_options
from .options import check_names_for_one_series
from .patterns import as_pattern
from .tspatternquery import one_channel

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class VarianceDensity(KernelDensity):
    """A Gaussian kernel density of window variances. Make one with `variance_density`.

    Call it with a variance, or with an array of them, for the density there.

    Attributes:
        window: The number of samples in each window.
        variances: The sample variance of each window.
        bandwidth: The standard deviation of the kernel, by Silverman's rule.
        x, density: An even grid of variances, and the density at each.
        mode: The likeliest variance on that grid.
        series: The series whose windows these are.

    Example:
        >>> import shapegrep as sg
        >>> density = sg.variance_density("examples/sunspots_monthly.csv", 12)
        >>> bool(density(density.mode) > density(10 * density.mode))
        True
    """

    series: Series

    def variance_of(self, pattern: Any) -> float:
        """Work out a pattern's variance, to compare with those of the windows.

        Args:
            pattern: A sketch, an example, or a span of the series, as `search` takes them.

        Returns:
            The sample variance of the pattern's points, less any that are missing.

        Example:
            >>> import shapegrep as sg
            >>> density = sg.variance_density("examples/sunspots_monthly.csv", 12)
            >>> density.variance_of([0, 30, 0])
            300.0
        """
        values = np.asarray(as_pattern(pattern, self.series).values, dtype=float)
        present = values[np.isfinite(values)]
        if len(present) < 2:
            raise ShapegrepError("the pattern needs at least 2 samples that are not missing")
        return float(present.var(ddof=1))

    def plot(self, path: str | os.PathLike[str] | None = None, *, pattern: Any = None) -> "Figure":
        """Draw the density.

        Args:
            path: Where to save the picture. Without one, the result is a pyplot figure to show.
            pattern: A pattern whose variance is to be marked.

        Returns:
            The Matplotlib figure.

        Example:
            >>> import shapegrep as sg
            >>> density = sg.variance_density("examples/sunspots_monthly.csv", 12)
            >>> figure = density.plot("variance.png", pattern=[0, 30, 0])
        """
        from ..plot.pips_and_variance import plot_density  # Loads Matplotlib.

        pattern_variance = None if pattern is None else self.variance_of(pattern)
        return plot_density(self, pattern_variance, path)


@takes_options
def variance_density(
    data: Any,
    window: int,
    *,
    time: Any = None,
    value: Columns = None,
    **options: Unpack[FileOptions],
) -> VarianceDensity:
    """Estimate the density of the sample variances of every run of `window` samples.

    It shows where to put the limit of a prefilter like "var > 2". Missing samples are left out.

    Args:
        data: One series with one channel, in any form that `search` takes.
        window: The number of samples in each window. It is at least 2, and less than the data has.
        time: The time column's name, or the times themselves.
        value: The column to read.
        **options: Those of `FileOptions`.

    Returns:
        The density, which can be called, plotted and compared with a pattern.

    Raises:
        ShapegrepError: For any bad input.

    Example:
        >>> import shapegrep as sg
        >>> sg.variance_density([0, 0, 0, 3, 0, 0], window=3).variances.round(1).tolist()
        [0.0, 3.0, 3.0, 3.0]
    """
    check_names_for_one_series(options, variance_density)
    series = one_channel(as_series(data, time, value, **options))
    values = series.values[np.isfinite(series.values)]
    if whole_number("window", window, 2) >= len(values):
        raise ShapegrepError(
            f"`window` is {window} samples, but the data has only {len(values):,}: make it shorter"
        )
    variances = window_variances(values, window)
    return VarianceDensity(window, variances, silverman_bandwidth(variances), series)
