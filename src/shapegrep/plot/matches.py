"""The picture of a search: the whole series, and a panel for each match."""

import math
import os
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from matplotlib.lines import Line2D
from matplotlib.ticker import LogFormatter
from matplotlib.transforms import ScaledTranslation

from ..model.match import Match, MatchList
from ..model.moments import time_writer
from ..model.series import Series
from ..output.tables import format_length, format_score, printable
from ..stats.measures import Measured
from ..stats.outcomes import OutcomeStatistics
from ..support.errors import count, whole_number
from .cut import draw_scores
from .figures import CHANNELS, MUTED, OTHER, PATTERN, finished, new_figure
from .lines import draw_line, draw_series, other_columns, span_of, tick_label
from .measures import draw_measure
from .outcomes import draw_fan
from .panels import draw_panel

_WIDTH = 13.0
_MOST_MARKED = 500
_SCREEN_CONTEXT = 5


def plot_matches(
    matches: MatchList,
    path: str | os.PathLike[str] | None,
    panels: int,
    outcomes: OutcomeStatistics | None,
    measures: Sequence[Measured] = (),
) -> Figure:
    shown = _to_show(matches, whole_number("panels", panels, 0))
    rows = math.ceil(len(shown) / (6 if matches.cut else 5))
    columns = math.ceil(len(shown) / rows) if rows > 1 else max(len(shown), 3)
    some = [*matches[:1], *shown.values()]
    first = some[0].window if some else matches.series
    channels, others = min(first.columns.shape[1], len(CHANNELS)), len(other_columns(first))
    overviews: dict[str | None, Series] = dict(matches.best_series.items()) or (
        {None: matches.series} if len(matches.series) else {}
    )
    # Under a lone series, the measures share its time axis. Otherwise each has a row to itself.
    stacked, apart = (measures, ()) if len(overviews) == 1 else ((), measures)
    line_height = 1.6 if len(overviews) == 1 else 0.9
    heights = [1.0 + line_height * (channels + others / 2 + len(stacked))] * len(overviews)
    heights += [2.0] * len(apart)
    heights += [2.2] * bool(matches.cut)
    above = len(heights)
    # An anomaly's panel has just the channel in which it is odd.
    panel_channels = 1 if some and some[0].oddity else channels
    heights += [1.3 + 0.8 * panel_channels + 0.5 * others] * rows
    heights += [3.2] * bool(outcomes)
    heights = heights or [1.0]
    figure = new_figure(_WIDTH, sum(heights), for_pyplot=path is None)
    grid = figure.add_gridspec(len(heights), columns, height_ratios=heights)

    for place, (key, series) in enumerate(overviews.items()):
        own = [match for match in matches[:_MOST_MARKED] if match.key == key]
        if own and all(match.outline.is_at_the_end for match in own):
            series = _latest(series, own)
        drawn = _channels_to_draw(own, channels)
        stack = _stack(grid[place, :], [2] * channels + [1] * others + [2] * len(stacked))
        for colour, channel, axes in zip(CHANNELS, drawn, stack, strict=False):
            _draw_overview(axes, series, own, channel, colour)
        for axes, other in zip(stack[channels:][:others], other_columns(series), strict=False):
            _mark(axes, own, CHANNELS[0])
            draw_series(axes, other, 0, OTHER, 0.6)
            axes.yaxis.set_major_formatter(tick_label)
        for axes, measure in zip(stack[channels + others :], stacked, strict=True):
            draw_measure(axes, matches, measure)
        ranks = {
            rank: match
            for rank, match in shown.items()
            if match.key == key and rank <= len(matches)
        }
        legend = (matches.nouns[0], "normal" if some[0].normal else "pattern") if shown else ()
        _label_overview(stack[0], _title(matches, key), ranks, () if place else legend)
    if not overviews:
        figure.suptitle(_title(matches, None), x=0.01, ha="left", fontsize=11, fontweight="bold")

    for place, measure in enumerate(apart, len(overviews)):
        draw_measure(figure.add_subplot(grid[place, :]), matches, measure)

    if matches.cut:
        draw_scores(figure.add_subplot(grid[above - 1, :]), matches.cut)

    write_time = time_writer([match.window for match in shown.values()])
    for index, (rank, match) in enumerate(shown.items()):
        stack = _stack(
            grid[above + index // columns, index % columns], [3 * channels] + [1] * others
        )
        draw_panel(stack, match, _channels_to_draw([match], panel_channels))
        start = f"row {match.start_row}" if match.start is None else write_time(match.start)
        length = count(len(match.window), "row") if match.start is None else format_length(match)
        names = [short_key(name, 20) for name in (match.key, match.pattern, match.oddity) if name]
        if match.channel is not None:
            names.append(f"in {short_key(str(match.channel), 14)}")
        is_kept = rank <= len(matches)
        words = [
            f"#{rank}" if is_kept else "Left out",
            *names,
            f"score {format_score(match.score)}",
        ]
        title = "  ".join(words + ["example"] * match.is_example) + f"\n{start}, for {length}"
        title += "" if match.complete else f"; {match.complete:.0%} formed"
        if normal := match.normal:
            where = f"row {normal.start_row}" if normal.start is None else write_time(normal.start)
            title += f"\nbeside {short_key(normal.key or '', 20)} {where}".replace("  ", " ")
        stack[0].set_title(title, loc="left", fontsize=9, parse_math=False)
        if not is_kept:
            stack[0].set_facecolor((MUTED, 0.15))
    if outcomes:
        draw_fan(figure.add_subplot(grid[-1, :]), outcomes)
    return finished(figure, path)


def _odd_channel(match: Match) -> int | None:
    return None if match.channel is None else match.window.channel_number(match.channel)


def _channels_to_draw(matches: Sequence[Match], most: int) -> list[int]:
    """The first channels, but those in which any anomalies are odd come before the others."""
    odd = [channel for channel in map(_odd_channel, matches) if channel is not None]
    return sorted([*dict.fromkeys([*odd, *range(most)])][:most])


def _stack(cell: SubplotSpec, heights: list[int]) -> list[Axes]:
    """Axes under each other, which share their time axis."""
    grid = cell.subgridspec(len(heights), 1, height_ratios=heights)
    return list(grid.subplots(sharex=True, squeeze=False)[:, 0])


def _to_show(matches: MatchList, panels: int) -> dict[int, Match]:
    """The matches for the panels, by rank: the best, or those on both sides of an automatic cut."""
    under = matches.cut.runners_up[: panels // 2] if matches.cut else ()
    first = max(len(matches) - panels + len(under), 0) if matches.cut else 0
    return dict(enumerate([*matches[first : first + panels], *under], first + 1))


def short_key(key: str, most: int) -> str:
    return printable(key if len(key) <= most else f"…{key[1 - most :]}")


def _title(matches: MatchList, key: str | None) -> str:
    title = f"{len(matches):,} {matches.nouns[len(matches) != 1]}"
    if key is not None:
        title = f"{short_key(key, 60)}: {sum(match.key == key for match in matches):,} of {title}"
    return title + f"; the first {_MOST_MARKED} are marked" * (len(matches) > _MOST_MARKED)


def _draw_overview(
    axes: Axes, series: Series, matches: list[Match], channel: int, colour: str
) -> None:
    # An anomaly is marked only in the channel in which it is odd.
    matches = [match for match in matches if _odd_channel(match) in (None, channel)]
    draw_series(axes, series, channel, MUTED, 0.6)
    _mark(axes, matches, colour)
    for match in matches:
        draw_line(axes, match.window, channel, match.start_row, colour, 0.9)
    if matches and matches[0].outline.log:
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter(tick_label)
        axes.yaxis.set_minor_formatter(LogFormatter(minor_thresholds=(1.2, 0.4)))
        axes.tick_params(which="minor", labelsize=7)


def _mark(axes: Axes, matches: list[Match], colour: str) -> None:
    for match in matches:
        # The edge keeps a match visible when it is narrower than a pixel.
        axes.axvspan(
            *span_of(match), facecolor=(colour, 0.12), edgecolor=(colour, 0.35), linewidth=0.6
        )


def _latest(series: Series, matches: list[Match]) -> Series:
    """The end of a series, with room for a few times what a screen found there."""
    rows = _SCREEN_CONTEXT * max(len(match.window) for match in matches)
    return series.numbered(max(len(series) - rows, 0), len(series) - 1)


def _label_overview(
    axes: Axes, title: str, shown: dict[int, Match], legend: tuple[str, ...]
) -> None:
    """Ranks above their matches, on a higher line where they would collide."""
    left, right = axes.get_xlim()
    line_ends: list[float] = []
    for middle, rank in sorted((span_of(m).mean(), rank) for rank, m in shown.items()):
        free = (i for i, end in enumerate(line_ends) if middle - end > 0.016 * (right - left))
        line = next(free, len(line_ends))
        line_ends[line : line + 1] = [middle]
        axes.annotate(
            str(rank),
            (middle, 1),
            xycoords=("data", "axes fraction"),
            xytext=(0, 3 + 10 * line),
            textcoords="offset points",
            ha="center",
            fontsize=8,
            fontweight="bold",
            color=CHANNELS[0],
        )
    pad = 8 + 10 * len(line_ends)
    axes.set_title(title, loc="left", fontsize=11, fontweight="bold", pad=pad, parse_math=False)
    if legend:
        handles = [
            Line2D([], [], color=CHANNELS[0], label=legend[0]),
            Line2D([], [], color=PATTERN, linestyle="--", label=legend[1]),
        ]
        above = axes.transAxes + _points_up(axes, pad - 6)
        axes.legend(
            handles=handles,
            loc="lower right",
            bbox_to_anchor=(1, 1),
            bbox_transform=above,
            ncols=2,
            frameon=False,
            fontsize=9,
            borderaxespad=0,
        )


def _points_up(axes: Axes, points: float) -> ScaledTranslation:
    return ScaledTranslation(0, points / 72, axes.figure.dpi_scale_trans)
