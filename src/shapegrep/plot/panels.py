"""One match up close: its samples in their context, under the pattern as it was warped."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ..model.match import Match
from ..model.series import Array
from ..output.tables import printable
from ..output.thinning import visible_samples
from ..scoring.overlay import overlay_of
from .figures import CHANNELS, MUTED, OTHER, PATTERN, tidy
from .lines import other_columns, places_of, show_dates, tick_label

_MOST_DOTS = 40
_MOST_CORNERS = 24


def draw_panel(stack: Sequence[Axes], match: Match, channels: Sequence[int]) -> None:
    """Several channels are stacked, each in its own scale. Other columns get the later axes."""
    (context, lead, size), window, axes = match.context, match.window, stack[0]
    by_rows = window.times is not None and not match.outline.by_time
    samples = np.arange(len(context))
    places = samples if by_rows else places_of(context, samples, match.start_row - lead)
    own = slice(lead, lead + size)
    start, end = places[own][[0, -1]].astype(float)
    shares, patterns, corners, rest = overlay_of(match)
    # Context is cut at a long gap, and may not squash the match.
    is_near = np.abs(places - (start + end) / 2) <= 0.8 * (end - start)
    is_near |= bool(match.oddity) and size <= _MOST_DOTS
    for place, channel in enumerate(channels):
        values, pattern = context.columns[:, channel].astype(float), patterns[:, channel]
        later = rest.values[:, channel] if rest else pattern[:0]
        both = np.concatenate([values[own][np.isfinite(values[own])], pattern, later])
        if match.oddity:  # It is odd beside its surroundings, so those must show.
            both = np.append(both, values[is_near & np.isfinite(values)])
        low, height = both.min(), np.ptp(both) or abs(both[0]) or 1.0
        if len(channels) > 1:
            values, pattern, later = (
                (v - low) / height - 1.3 * place for v in (values, pattern, later)
            )
            values = values.clip(-0.15 - 1.3 * place, 1.15 - 1.3 * place)
        _draw(axes, places[is_near], values[is_near], color=MUTED, linewidth=0.8)
        marker = "." if len(window) <= _MOST_DOTS else ""
        _draw(axes, places[own], values[own], color=CHANNELS[place], linewidth=1.1, marker=marker)
        _draw(
            axes,
            start + (end - start) * shares,
            pattern,
            color=PATTERN,
            linestyle="--",
            linewidth=1.2,
            marker="o" if len(pattern) == 1 else "",
        )
        if rest:
            axes.plot(start + (end - start) * rest.shares, later, ":", color=PATTERN, linewidth=1.4)
        if not place and len(corners) <= _MOST_CORNERS:
            marked = lead + corners
            axes.plot(
                places[marked], values[marked], "o", color=PATTERN, fillstyle="none", markersize=6
            )
    if len(channels) > 1:
        axes.set_yticks([])
    else:
        bottom, top = axes.get_ylim()
        axes.set_ylim(max(bottom, low - 0.6 * height), min(top, low + 1.6 * height))
        axes.yaxis.set_major_locator(MaxNLocator(4))
    for below, other in zip(stack[1:], other_columns(context), strict=False):
        _draw(below, places[is_near], other.values[is_near], color=MUTED, linewidth=0.8)
        _draw(below, places[own], other.values[own], color=OTHER, linewidth=1.1)
        below.set_ylabel(printable(other.names[0][:10]), fontsize=7, parse_math=False)
        below.yaxis.set_major_locator(MaxNLocator(2, integer=True, min_n_ticks=1))
        below.yaxis.set_major_formatter(tick_label)
    axes = stack[-1]
    if by_rows:
        axes.set_xticks([start, end], [f"row {match.start_row}", str(match.end_row)])
    elif window.is_dated:
        show_dates(axes, window, small=True)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(3, integer=window.times is None))
        axes.ticklabel_format(axis="x", style="plain", useOffset=False)
    for one in stack:
        tidy(one)


def _draw(axes: Axes, places: Array, values: Array, **style: Any) -> None:
    shown = visible_samples(values)
    axes.plot(places[shown], values[shown], markersize=4, **style)
