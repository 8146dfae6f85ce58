"""The two pictures that TSPatternQuery has: a series' PIPs, and the density of window variances."""

import os

import numpy as np
from matplotlib.figure import Figure

from ..model.series import Array, Series
from ..stats.variance import KernelDensity
from .figures import (
    MATCH_COLOUR,
    MUTED_COLOUR,
    PATTERN_COLOUR,
    new_figure,
    save_if_asked,
    style_axes,
)
from .timeline import draw_series, x_positions


def pips_figure(series: Series, samples: Array, path: str | os.PathLike[str] | None) -> Figure:
    """Draw a series with a line through its PIPs, which are at `samples`."""
    figure = new_figure(11, 4, for_pyplot=path is None)
    axes = figure.add_subplot()
    draw_series(axes, series, 0, MUTED_COLOUR, 0.8)
    x = x_positions(series, samples)
    axes.plot(x, series.values[samples], "o-", color=PATTERN_COLOUR, markersize=5)
    axes.set_title(f"{len(samples)} perceptually important points", loc="left", fontweight="bold")
    return save_if_asked(figure, path)


def plot_density(
    density: KernelDensity, pattern_variance: float | None, path: str | os.PathLike[str] | None
) -> Figure:
    """Draw the density of the windows' variances, and mark a pattern's if there is one."""
    figure = new_figure(9, 4, for_pyplot=path is None)
    axes = figure.add_subplot()
    variances = _variances_in_view(density, pattern_variance)
    densities = density(variances)
    axes.fill_between(variances, densities, color=MATCH_COLOUR, alpha=0.15, linewidth=0)
    axes.plot(variances, densities, color=MATCH_COLOUR)

    if pattern_variance is not None:
        share_below = np.mean(density.variances < pattern_variance)
        label = f"the pattern: {pattern_variance:.4g}, above {share_below:.0%} of the windows"
        axes.axvline(pattern_variance, color=PATTERN_COLOUR, linestyle="--", label=label)
        axes.legend(loc="upper center", framealpha=1)

    axes.set(xlabel="variance", ylabel="density", ylim=(0, None))
    title = f"Variance of windows of {density.window} samples"
    axes.set_title(title, loc="left", fontweight="bold")
    style_axes(axes)
    return save_if_asked(figure, path)


def _variances_in_view(density: KernelDensity, pattern_variance: float | None) -> Array:
    """Return an even grid over nearly all of the windows' variances, and over the pattern's."""
    # A few wild windows would squeeze all the rest against the axis.
    highest = float(np.quantile(density.variances, 0.98))
    if pattern_variance is not None:
        highest = max(highest, 1.1 * pattern_variance)
    lowest = max(density.x[0], 0)
    return np.asarray(np.linspace(lowest, highest + 3 * density.bandwidth, len(density.x)))
