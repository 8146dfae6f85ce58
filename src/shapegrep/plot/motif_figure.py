"""The picture of some motifs: where each occurs, and its occurrences laid over each other."""

import math
import os
from collections import Counter
from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from ..model.match import SERIES_TO_DRAW, Match, MatchList
from ..model.series import Array, Series, deviation
from ..output.motif_table import typical
from ..output.tables import format_length_with_unit
from ..sources.sample import spread_over
from ..support.errors import count
from .figures import (
    CHANNEL_COLOURS,
    FULL_WIDTH,
    MUTED_COLOUR,
    new_figure,
    panel_grid,
    save_if_asked,
    set_heading,
    shortened,
    style_axes,
)
from .timeline import draw_series, x_span

# Each motif has one of these colours, and no more motifs are drawn than there are. The palette has
# pairs of a dark and a light shade, and all of the dark ones are used first.
_MOTIF_COLOURS = [to_hex(colour) for colour in colormaps["tab20"](np.r_[0:20:2, 1:20:2])]

# At most this many occurrences of a motif are marked on a series.
_MAX_MARKED = 2000

# At most this many occurrences of a motif are laid over each other in its panel.
_MAX_OVERLAID = 60

# An occurrence is resampled at these shares of its length, so that all have the same points.
_SHARES = np.linspace(0, 1, 300)


def plot_motifs(
    motifs: Sequence[MatchList], series: Series, path: str | os.PathLike[str] | None
) -> Figure:
    """Draw each series under a lane of marks for each motif, and then a panel for each motif."""
    drawn = motifs[: len(_MOTIF_COLOURS)]
    title = count(len(motifs), "motif")
    if len(drawn) < len(motifs):
        title += f"; the first {len(drawn)} are drawn"
    series_by_key = _series_to_draw(drawn, series)
    channels = min(series.columns.shape[1], len(CHANNEL_COLOURS))
    panels = panel_grid(len(drawn), most_per_row=5)

    # These heights are in inches. Each series takes two rows: its lanes, and then its line.
    lanes_height = 0.25 + 0.13 * len(drawn)
    line_height = 1.2 + 0.5 * channels
    panel_height = 1.7 + 0.5 * channels
    heights = [lanes_height, line_height] * len(series_by_key) + [panel_height] * panels.rows
    total_height = sum(heights) + 0.5 * len(series_by_key)
    figure = new_figure(FULL_WIDTH, total_height, for_pyplot=path is None)
    grid = figure.add_gridspec(len(heights), panels.columns, height_ratios=heights)

    for index, (key, keyed_series) in enumerate(series_by_key.items()):
        line_axes = figure.add_subplot(grid[2 * index + 1, :])
        lane_axes = figure.add_subplot(grid[2 * index, :], sharex=line_axes)
        _draw_channels(line_axes, keyed_series, channels)
        _mark_occurrences(lane_axes, line_axes, drawn, key)
        set_heading(lane_axes, title if key is None else f"{title}, in {shortened(key, 60)}")

    first_panel_row = 2 * len(series_by_key)
    for index, matches in enumerate(drawn):
        row, column = divmod(index, panels.columns)
        axes = figure.add_subplot(grid[first_panel_row + row, column])
        _overlay_occurrences(axes, matches, channels, _MOTIF_COLOURS[index])
        length = format_length_with_unit(typical(matches))
        caption = f"#{index + 1}  {count(len(matches), 'time')}, for about {length}"
        axes.set_title(caption, loc="left", fontsize=9)
    return save_if_asked(figure, path)


def _series_to_draw(motifs: Sequence[MatchList], series: Series) -> dict[str | None, Series]:
    """Return the lone series or, of several, those with the most occurrences, by key."""
    occurrences: Counter[str] = Counter()
    motif_by_key = {}
    for matches in motifs:
        for match in matches:
            if match.key is not None:
                occurrences[match.key] += 1
                motif_by_key[match.key] = matches
    if not occurrences:
        return {None: series}

    series_by_key: dict[str | None, Series] = {}
    for key, _ in occurrences.most_common(SERIES_TO_DRAW):
        # Matches that are narrowed down to one key hold the series of that key.
        matches = motif_by_key[key]
        series_by_key[key] = matches[[match.key == key for match in matches]].series
    return series_by_key


def _draw_channels(axes: Axes, series: Series, channels: int) -> None:
    for channel in range(channels):
        draw_series(axes, series, channel, MUTED_COLOUR, 0.6)
    if channels > 1:  # The channels share the axes, so no one name fits them.
        axes.set_ylabel("")


def _mark_occurrences(
    lane_axes: Axes, line_axes: Axes, motifs: Sequence[MatchList], key: str | None
) -> None:
    """Mark each occurrence in one series: with a bar in its motif's lane, and a tint below it."""
    for index, matches in enumerate(motifs):
        colour = _MOTIF_COLOURS[index]
        in_series = [match for match in matches if match.key == key]
        spans = map(x_span, _evenly_chosen(in_series, _MAX_MARKED))
        bars = [(start, end - start) for start, end in spans]
        # A lane is centred on its motif's number, from 1. The edge of a bar keeps an occurrence
        # visible when it is narrower than a pixel.
        lane_axes.broken_barh(bars, (index + 0.65, 0.7), color=colour, linewidth=0.6)
        line_axes.broken_barh(
            bars, (0, 1), facecolor=(colour, 0.2), transform=line_axes.get_xaxis_transform()
        )
    lane_axes.set_ylim(len(motifs) + 0.6, 0.4)
    lane_axes.set_yticks(range(1, len(motifs) + 1))
    lane_axes.tick_params(labelsize=7, length=0, labelbottom=False)
    lane_axes.spines[:].set_visible(False)


def _overlay_occurrences(axes: Axes, matches: MatchList, channels: int, colour: str) -> None:
    """Draw some occurrences at one length and height, under their median. Channels are stacked."""
    chosen = _evenly_chosen(matches, _MAX_OVERLAID)
    shapes = np.array([_normalised(match) for match in chosen])
    channel_spacing = 1.1 * np.ptp(np.quantile(shapes, [0.002, 0.998]))
    alpha = max(0.7 / math.sqrt(len(chosen)), 0.15)
    for channel in range(channels):
        lines = shapes[:, :, channel] - channel_spacing * channel
        points = [np.column_stack([_SHARES, line]) for line in lines]
        axes.add_collection(LineCollection(points, color=colour, alpha=alpha, linewidth=0.9))
        axes.plot(_SHARES, np.median(lines, axis=0), color="#222222", linewidth=1.0)
    axes.set(xticks=[], yticks=[])
    axes.margins(x=0.01)
    style_axes(axes)


def _evenly_chosen(matches: Sequence[Match], most: int) -> list[Match]:
    return [matches[rank] for rank in spread_over(len(matches), most)]


def _normalised(match: Match) -> Array:
    """Return a match as (shares, channels), centred, in units of its widest channel's deviation."""
    values = match.outline.resampled(match.outline.compared(match.window), _SHARES)
    return np.asarray((values - values.mean(axis=0)) / (deviation(values).max() or 1))
