"""One match up close: its samples in their context, under the pattern as it was warped."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ..model.match import Match
from ..model.series import Array
from ..output.thinning import visible_samples
from ..scoring.overlay import overlay_of
from .figures import CHANNELS, MUTED, PATTERN, tidy
from .lines import places_of, show_dates

_MOST_DOTS = 40
_MOST_CORNERS = 24


def draw_panel(axes: Axes, match: Match, channels: int) -> None:
    """Several channels are stacked, each in its own scale."""
    (context, lead, size), window = match.context, match.window
    by_rows = window.times is not None and not match.outline.by_time
    samples = np.arange(len(context))
    places = samples if by_rows else places_of(context, samples, match.start_row - lead)
    own = slice(lead, lead + size)
    start, end = places[own][[0, -1]].astype(float)
    shares, patterns, corners = overlay_of(match)
    # Context is cut at a long gap, and may not squash the match.
    is_near = np.abs(places - (start + end) / 2) <= 0.8 * (end - start)
    for channel in range(channels):
        values, pattern = context.columns[:, channel].astype(float), patterns[:, channel]
        both = np.concatenate([values[own][np.isfinite(values[own])], pattern])
        low, height = both.min(), np.ptp(both) or 1.0
        if channels > 1:
            values, pattern = ((v - low) / height for v in (values, pattern))
            values, pattern = (v - 1.3 * channel for v in (values.clip(-0.15, 1.15), pattern))
        _draw(axes, places[is_near], values[is_near], color=MUTED, linewidth=0.8)
        marker = "." if len(window) <= _MOST_DOTS else ""
        _draw(axes, places[own], values[own], color=CHANNELS[channel], linewidth=1.1, marker=marker)
        _draw(
            axes,
            start + (end - start) * shares,
            pattern,
            color=PATTERN,
            linestyle="--",
            linewidth=1.2,
        )
        if not channel and len(corners) <= _MOST_CORNERS:
            marked = lead + corners
            axes.plot(
                places[marked], values[marked], "o", color=PATTERN, fillstyle="none", markersize=6
            )
    if channels > 1:
        axes.set_yticks([])
    else:
        bottom, top = axes.get_ylim()
        axes.set_ylim(max(bottom, low - 0.6 * height), min(top, low + 1.6 * height))
        axes.yaxis.set_major_locator(MaxNLocator(4))
    if by_rows:
        axes.set_xticks([start, end], [f"row {match.start_row}", str(match.end_row)])
    elif window.is_dated:
        show_dates(axes, window, small=True)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(3, integer=window.times is None))
        axes.ticklabel_format(axis="x", style="plain", useOffset=False)
    tidy(axes)


def _draw(axes: Axes, places: Array, values: Array, **style: Any) -> None:
    shown = visible_samples(values)
    axes.plot(places[shown], values[shown], markersize=4, **style)
