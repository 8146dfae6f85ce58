"""Pictures of PIPs and of the density of window variances."""

import os

import numpy as np
from matplotlib.figure import Figure

from ..model.series import Array, Series
from ..stats.variance import KernelDensity
from .figures import CHANNELS, MUTED, PATTERN, finished, new_figure, tidy
from .lines import draw_series, places_of


def draw_pips(series: Series, samples: Array, path: str | os.PathLike[str] | None) -> Figure:
    figure = new_figure(11, 4, for_pyplot=path is None)
    axes = figure.add_subplot()
    draw_series(axes, series, 0, MUTED, 0.8)
    axes.plot(places_of(series, samples), series.values[samples], "o-", color=PATTERN, markersize=5)
    axes.set_title(f"{len(samples)} perceptually important points", loc="left", fontweight="bold")
    return finished(figure, path)


def plot_density(
    density: KernelDensity, marked: float | None, path: str | os.PathLike[str] | None
) -> Figure:
    figure = new_figure(9, 4, for_pyplot=path is None)
    axes = figure.add_subplot()
    # A few wild windows would squeeze all the rest against the axis.
    end = max(float(np.quantile(density.variances, 0.98)), 1.1 * (marked or 0))
    places = np.linspace(max(density.x[0], 0), end + 3 * density.bandwidth, len(density.x))
    heights = density(places)
    axes.fill_between(places, heights, color=CHANNELS[0], alpha=0.15, linewidth=0)
    axes.plot(places, heights, color=CHANNELS[0])
    if marked is not None:
        below = np.mean(density.variances < marked)
        label = f"the pattern: {marked:.4g}, above {below:.0%} of the windows"
        axes.axvline(marked, color=PATTERN, linestyle="--", label=label)
        axes.legend(loc="upper center", framealpha=1)
    axes.set(xlabel="variance", ylabel="density", ylim=(0, None))
    axes.set_title(
        f"Variance of windows of {density.window} samples", loc="left", fontweight="bold"
    )
    tidy(axes)
    return finished(figure, path)
