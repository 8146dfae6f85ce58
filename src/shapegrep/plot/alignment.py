"""The picture of an alignment: the series with their links, and the costs with the path."""

import os
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..model.series import Array
from ..output.tables import printable
from ..output.thinning import visible_samples
from .figures import CHANNELS, MUTED, PATTERN, finished, new_figure, tidy

if TYPE_CHECKING:
    from ..dtw.alignment import Alignment

_MOST_LINKS = 90
_MOST_CHANNELS = 4
_FEW_SAMPLES = 40
_GAP = 0.35  # Between the two series, as a share of their height.


def plot_alignment(
    alignment: "Alignment", names: tuple[str, str], path: str | os.PathLike[str] | None
) -> Figure:
    channels = min(alignment.x.shape[1], _MOST_CHANNELS)
    figure = new_figure(13, max(4.8, 2.2 * channels), for_pyplot=path is None)
    grid = figure.add_gridspec(channels, 2, width_ratios=(1.55, 1))
    names = (printable(names[0][-40:]), printable(names[1][-40:]))
    for channel in range(channels):
        _draw_links(figure.add_subplot(grid[channel, 0]), alignment, channel, names)
    result = f"{alignment.distance:.6g}" if len(alignment.path) else "above the cutoff"
    method = "" if alignment.exact else f" ({alignment.method}: approximate)"
    figure.axes[0].set_title(f"DTW distance {result}{method}", loc="left", fontweight="bold")
    figure.axes[-1].set_xlabel("sample")
    _draw_costs(figure.add_subplot(grid[:, 1]), alignment, names)
    return finished(figure, path)


def _draw_links(axes: Axes, alignment: "Alignment", channel: int, names: tuple[str, str]) -> None:
    """Draw both series on one scale, with x lifted clear of y, and link their pairs."""
    x, y = alignment.x[:, channel], alignment.y[:, channel]
    lifted = x - x.min() + y.max() + _GAP * (max(np.ptp(x), np.ptp(y)) or 1)
    steps = len(alignment.path)
    i, j = alignment.path[np.linspace(0, steps - 1, min(steps, _MOST_LINKS)).round().astype(int)].T
    # Where x may lie anywhere in y, it is drawn over the place that it matches.
    shift = (j[0] + j[-1] - len(x)) // 2 if steps and alignment.rules.open_begin else 0
    links = np.stack([np.column_stack([shift + i, lifted[i]]), np.column_stack([j, y[j]])], axis=1)
    axes.add_collection(LineCollection(list(links), colors=MUTED, linewidths=0.6, alpha=0.7))
    for values, first, colour in zip((lifted, y), (shift, 0), CHANNELS, strict=False):
        samples = visible_samples(values)
        marker = "o" if len(values) <= _FEW_SAMPLES else ""
        axes.plot(
            first + samples, values[samples], color=colour, linewidth=1.2, marker=marker, ms=3.5
        )

    ticks = [
        (lifted.min(), x.min()),
        (lifted.max(), x.max()),
        *((v, v) for v in (y.min(), y.max())),
    ]
    axes.set_yticks([place for place, _ in ticks], [f"{value:.4g}" for _, value in ticks])
    for name, colour, place in zip(names, CHANNELS, (0.99, 0.01), strict=False):
        edge = "top" if place > 0.5 else "bottom"
        axes.text(0.005, place, name, color=colour, va=edge, transform=axes.transAxes).set(
            parse_math=False, fontsize=9
        )
    axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    axes.margins(0.01, 0.09)
    tidy(axes)


def _draw_costs(axes: Axes, alignment: "Alignment", names: tuple[str, str]) -> None:
    costs = alignment.costs()
    extent = (-0.5, len(alignment.y) - 0.5, len(alignment.x) - 0.5, -0.5)
    scale = PowerNorm(0.6, vmin=0, vmax=np.nanmax(costs) or 1)
    image = axes.imshow(
        costs, "Blues", scale, aspect="auto", interpolation="nearest", extent=extent
    )
    axes.set_facecolor("#d5d5d5")  # Shows where the constraints allow no path.
    path: Array = alignment.path
    if len(path):
        path = path[visible_samples(path[:, 0] - path[:, 1])]
    marker = "o" if len(path) <= _FEW_SAMPLES else ""
    axes.plot(path[:, 1], path[:, 0], color=PATTERN, linewidth=1.8, marker=marker, ms=4)
    axes.set_title("Cost of each pair, and the path", loc="left", fontweight="bold")
    axes.set_ylabel(names[0], color=CHANNELS[0], parse_math=False)
    axes.set_xlabel(names[1], color=CHANNELS[1], parse_math=False)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    axes.figure.colorbar(image, ax=axes, aspect=35, pad=0.02).ax.tick_params(labelsize=8)
    tidy(axes)
