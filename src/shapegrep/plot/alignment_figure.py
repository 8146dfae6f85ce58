"""The picture of a DTW alignment: the two series with their links, and the costs with the path."""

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
from ..sources.sample import spread_over
from .figures import (
    CHANNEL_COLOURS,
    FULL_WIDTH,
    MUTED_COLOUR,
    PATTERN_COLOUR,
    new_figure,
    save_if_asked,
    style_axes,
)

if TYPE_CHECKING:
    from ..dtw.alignment import Alignment

# The first series, x, is drawn and named in this colour.
_X_COLOUR = CHANNEL_COLOURS[0]

# The second series, y, is drawn and named in this colour.
_Y_COLOUR = CHANNEL_COLOURS[1]

# At most this many of the path's pairs are drawn as links, spread evenly along it.
_MAX_LINKS = 90

# At most this many channels are drawn, each on axes of its own.
_MAX_CHANNELS = 4

# A line of up to this many points has a dot on each.
_MAX_DOTS = 40

# The gap between the two series is this share of the taller one's height.
_GAP_SHARE = 0.35


def plot_alignment(
    alignment: "Alignment", names: tuple[str, str], path: str | os.PathLike[str] | None
) -> Figure:
    """Draw the linked series on the left, and the costs on the right. `names` name x and y."""
    x_name = printable(names[0][-40:])
    y_name = printable(names[1][-40:])
    channels = min(alignment.x.shape[1], _MAX_CHANNELS)
    figure = new_figure(FULL_WIDTH, max(4.8, 2.2 * channels), for_pyplot=path is None)
    grid = figure.add_gridspec(channels, 2, width_ratios=(1.55, 1))

    for channel in range(channels):
        axes = figure.add_subplot(grid[channel, 0])
        _draw_linked_series(axes, alignment, channel)
        _name_series(axes, x_name, y_name)
    figure.axes[0].set_title(_title(alignment), loc="left", fontweight="bold")
    figure.axes[-1].set_xlabel("sample")

    _draw_costs(figure.add_subplot(grid[:, 1]), alignment, x_name, y_name)
    return save_if_asked(figure, path)


def _title(alignment: "Alignment") -> str:
    distance = f"{alignment.distance:.6g}" if len(alignment.path) else "above the cutoff"
    if alignment.exact:
        return f"DTW distance {distance}"
    return f"DTW distance {distance} ({alignment.method}: approximate)"


def _draw_linked_series(axes: Axes, alignment: "Alignment", channel: int) -> None:
    """Draw both series on one scale, with x lifted clear of y, and link some of their pairs."""
    x = alignment.x[:, channel]
    y = alignment.y[:, channel]
    gap = _GAP_SHARE * (max(np.ptp(x), np.ptp(y)) or 1)
    lifted_x = x - x.min() + y.max() + gap

    x_samples, y_samples = _pairs_to_link(alignment.path).T
    x_shift = 0
    if len(y_samples) and alignment.rules.open_begin:
        # Where x may lie anywhere in y, it is centred over the place that it matches.
        x_shift = (y_samples[0] + y_samples[-1] - len(x)) // 2
    upper_ends = np.column_stack([x_shift + x_samples, lifted_x[x_samples]])
    lower_ends = np.column_stack([y_samples, y[y_samples]])
    links = np.stack([upper_ends, lower_ends], axis=1)
    axes.add_collection(LineCollection(list(links), colors=MUTED_COLOUR, linewidths=0.6, alpha=0.7))

    _draw_series(axes, lifted_x, x_shift, _X_COLOUR)
    _draw_series(axes, y, 0, _Y_COLOUR)

    # The ticks are at the extremes of each series, and show x's values as they were before lifting.
    tick_heights = [lifted_x.min(), lifted_x.max(), y.min(), y.max()]
    tick_values = [x.min(), x.max(), y.min(), y.max()]
    axes.set_yticks(tick_heights, [f"{value:.4g}" for value in tick_values])
    axes.xaxis.set_major_locator(_sample_locator())
    axes.margins(0.01, 0.09)
    style_axes(axes)


def _pairs_to_link(warping_path: Array) -> Array:
    return np.asarray(warping_path[spread_over(len(warping_path), _MAX_LINKS)])


def _draw_series(axes: Axes, values: Array, shift: int, colour: str) -> None:
    samples = visible_samples(values)
    marker = "o" if len(values) <= _MAX_DOTS else ""
    axes.plot(
        shift + samples, values[samples], color=colour, linewidth=1.2, marker=marker, markersize=3.5
    )


def _name_series(axes: Axes, x_name: str, y_name: str) -> None:
    """Write the name of x in the top left corner, and that of y in the bottom left."""
    top = axes.text(0.005, 0.99, x_name, color=_X_COLOUR, va="top")
    bottom = axes.text(0.005, 0.01, y_name, color=_Y_COLOUR, va="bottom")
    for text in (top, bottom):
        text.set(transform=axes.transAxes, parse_math=False, fontsize=9)


def _draw_costs(axes: Axes, alignment: "Alignment", x_name: str, y_name: str) -> None:
    """Draw the cost of each pair of samples, with x running down, and the path over them."""
    costs = alignment.costs()
    extent = (-0.5, len(alignment.y) - 0.5, len(alignment.x) - 0.5, -0.5)
    scale = PowerNorm(0.6, vmin=0, vmax=np.nanmax(costs) or 1)
    image = axes.imshow(
        costs, "Blues", scale, aspect="auto", interpolation="nearest", extent=extent
    )
    axes.set_facecolor("#d5d5d5")  # This grey shows through where the constraints allow no path.

    pairs: Array = alignment.path
    if len(pairs):
        distances_from_diagonal = pairs[:, 0] - pairs[:, 1]
        pairs = pairs[visible_samples(distances_from_diagonal)]
    marker = "o" if len(pairs) <= _MAX_DOTS else ""
    axes.plot(
        pairs[:, 1], pairs[:, 0], color=PATTERN_COLOUR, linewidth=1.8, marker=marker, markersize=4
    )

    axes.set_title("Cost of each pair, and the path", loc="left", fontweight="bold")
    axes.set_ylabel(x_name, color=_X_COLOUR, parse_math=False)
    axes.set_xlabel(y_name, color=_Y_COLOUR, parse_math=False)
    axes.xaxis.set_major_locator(_sample_locator())
    axes.yaxis.set_major_locator(_sample_locator())
    colour_bar = axes.figure.colorbar(image, ax=axes, aspect=35, pad=0.02)
    colour_bar.ax.tick_params(labelsize=8)
    style_axes(axes)


def _sample_locator() -> MaxNLocator:
    """Return a locator that puts ticks at round, whole numbers of samples."""
    return MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True)
