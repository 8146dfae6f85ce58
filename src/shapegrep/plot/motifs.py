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
from ..output.motifs import typical
from ..output.tables import format_length
from ..sources.sample import spread_over
from ..support.errors import count
from .figures import CHANNELS, MUTED, finished, new_figure, tidy
from .lines import draw_series, span_of
from .matches import short_key

_WIDTH = 13.0
_MOST_MARKED, _MOST_LAID, _MOST_MOTIFS = 2000, 60, 20
_PLACES = np.linspace(0, 1, 300)
_PAIRED = colormaps["tab20"](np.r_[0:20:2, 1:20:2])
_COLOURS = [to_hex(colour) for colour in _PAIRED]


def plot_motifs(
    motifs: Sequence[MatchList], series: Series, path: str | os.PathLike[str] | None
) -> Figure:
    shown, title = motifs[:_MOST_MOTIFS], count(len(motifs), "motif")
    title += f"; the first {len(shown)} are drawn" * (len(shown) < len(motifs))
    overviews, channels = _overviews(shown, series), min(series.columns.shape[1], len(CHANNELS))
    rows = math.ceil(len(shown) / 5)
    columns = math.ceil(len(shown) / rows) if rows > 1 else max(len(shown), 3)
    lanes = 0.25 + 0.13 * len(shown)
    heights = [lanes, 1.2 + 0.5 * channels] * len(overviews) + [1.7 + 0.5 * channels] * rows
    figure = new_figure(_WIDTH, sum(heights) + 0.5 * len(overviews), for_pyplot=path is None)
    grid = figure.add_gridspec(len(heights), columns, height_ratios=heights)
    for place, (key, own) in enumerate(overviews.items()):
        line = figure.add_subplot(grid[2 * place + 1, :])
        marks = figure.add_subplot(grid[2 * place, :], sharex=line)
        for channel in range(channels):
            draw_series(line, own, channel, MUTED, 0.6)
        if channels > 1:
            line.set_ylabel("")
        _mark(marks, line, [[m for m in matches if m.key == key] for matches in shown])
        heading = title if key is None else f"{title}, in {short_key(key, 60)}"
        marks.set_title(heading, loc="left", fontsize=11, fontweight="bold", parse_math=False)
    for rank, matches in enumerate(shown):
        axes = figure.add_subplot(grid[2 * len(overviews) + rank // columns, rank % columns])
        _lay_over(axes, matches, channels, _COLOURS[rank])
        usual = typical(matches)
        length = format_length(usual) + " rows" * (usual.start is None)
        heading = f"#{rank + 1}  {count(len(matches), 'time')}, for about {length}"
        axes.set_title(heading, loc="left", fontsize=9)
    return finished(figure, path)


def _overviews(motifs: Sequence[MatchList], series: Series) -> dict[str | None, Series]:
    """The series, or of several those with the most occurrences."""
    every = [(match.key, matches) for matches in motifs for match in matches]
    owners, counts = dict(every), Counter(key for key, _ in every)
    keys = [key for key, _ in counts.most_common(SERIES_TO_DRAW)] or [None]
    return {
        key: series if key is None else owners[key][[m.key == key for m in owners[key]]].series
        for key in keys
    }


def _mark(marks: Axes, line: Axes, motifs: list[list[Match]]) -> None:
    """A lane for each motif above the series, and a tint on it."""
    for rank, matches in enumerate(motifs):
        ends = [span_of(matches[at]) for at in spread_over(len(matches), _MOST_MARKED)]
        bars, colour = [(start, end - start) for start, end in ends], _COLOURS[rank]
        # The edge keeps an occurrence visible when it is narrower than a pixel.
        marks.broken_barh(bars, (rank + 0.65, 0.7), color=colour, linewidth=0.6)
        line.broken_barh(
            bars, (0, 1), facecolor=(colour, 0.2), transform=line.get_xaxis_transform()
        )
    marks.set_ylim(len(motifs) + 0.6, 0.4)
    marks.set_yticks(range(1, len(motifs) + 1))
    marks.tick_params(labelsize=7, length=0, labelbottom=False)
    marks.spines[:].set_visible(False)


def _lay_over(axes: Axes, matches: MatchList, channels: int, colour: str) -> None:
    """Some occurrences, stretched to one length and height, under their median."""
    some = [matches[at] for at in spread_over(len(matches), _MOST_LAID)]
    shapes = np.array([_normalised(match) for match in some])
    drop = 1.1 * np.ptp(np.quantile(shapes, [0.002, 0.998]))
    for channel in range(channels):
        lines = shapes[:, :, channel] - drop * channel
        points = np.stack([np.broadcast_to(_PLACES, lines.shape), lines], axis=2)
        alpha = max(0.7 / math.sqrt(len(some)), 0.15)
        axes.add_collection(LineCollection(list(points), color=colour, alpha=alpha, linewidth=0.9))
        axes.plot(_PLACES, np.median(lines, axis=0), color="#222222", linewidth=1.0)
    axes.set(xticks=[], yticks=[])
    axes.margins(x=0.01)
    tidy(axes)


def _normalised(match: Match) -> Array:
    values = match.outline.resampled(match.outline.compared(match.window), _PLACES)
    return np.asarray((values - values.mean(axis=0)) / (deviation(values).max() or 1))
