"""Draws a whole series with its matches marked, and their ranks above them."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import LogFormatter
from matplotlib.transforms import ScaledTranslation

from ..model.match import Match
from ..model.series import Series
from .figures import MATCH_COLOUR, MUTED_COLOUR, OTHER_COLUMN_COLOUR, PATTERN_COLOUR, set_heading
from .timeline import draw_line, draw_series, tick_label, x_span

# If only the end of a series was searched, the overview spans this many times its longest match.
_MATCH_LENGTHS_AT_THE_END = 5

# Two ranks collide if they lie within this share of the axis of each other.
_RANK_WIDTH_SHARE = 0.016

# Each line of ranks is this many points high.
_RANK_LINE_POINTS = 10


def part_to_draw(series: Series, matches: Sequence[Match]) -> Series:
    """Return the whole series or, if its matches were sought only at its end, that end."""
    if not matches or not all(match.outline.is_at_the_end for match in matches):
        return series
    rows = _MATCH_LENGTHS_AT_THE_END * max(len(match.window) for match in matches)
    return series.numbered(max(len(series) - rows, 0), len(series) - 1)


def odd_channel(match: Match) -> int | None:
    """Return the channel in which an anomaly is odd, or None if a match is of all channels."""
    return None if match.channel is None else match.window.channel_number(match.channel)


def draw_channel(
    axes: Axes, series: Series, matches: Sequence[Match], channel: int, colour: str
) -> None:
    """Draw one channel in grey, and its matches in a colour."""
    # An anomaly is marked only in the channel in which it is odd.
    matches = [match for match in matches if odd_channel(match) in (None, channel)]
    draw_series(axes, series, channel, MUTED_COLOUR, 0.6)
    _shade(axes, matches, colour)
    for match in matches:
        draw_line(axes, match.window, channel, match.start_row, colour, 0.9)

    if matches and matches[0].outline.log:
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter(tick_label)
        axes.yaxis.set_minor_formatter(LogFormatter(minor_thresholds=(1.2, 0.4)))
        axes.tick_params(which="minor", labelsize=7)


def draw_other_column(axes: Axes, column: Series, matches: Sequence[Match]) -> None:
    """Draw a column that was not searched, and shade where the matches lie."""
    _shade(axes, matches, MATCH_COLOUR)
    draw_series(axes, column, 0, OTHER_COLUMN_COLOUR, 0.6)
    axes.yaxis.set_major_formatter(tick_label)


def _shade(axes: Axes, matches: Sequence[Match], colour: str) -> None:
    for match in matches:
        start, end = x_span(match)
        # The edge keeps a match visible when it is narrower than a pixel.
        axes.axvspan(start, end, facecolor=(colour, 0.12), edgecolor=(colour, 0.35), linewidth=0.6)


def label_overview(
    axes: Axes, title: str, ranked: Mapping[int, Match], legend: tuple[str, str] | None
) -> None:
    """Write the ranks of some matches above the axes, and the title and any legend above those.

    `legend` says what the line of a match and the dashed line of the panels stand for.
    """
    rank_lines = _write_ranks(axes, ranked)
    title_points = 8 + _RANK_LINE_POINTS * rank_lines
    set_heading(axes, title, pad=title_points)
    if legend:
        _add_legend(axes, legend, points_above=title_points - 6)


def _write_ranks(axes: Axes, ranked: Mapping[int, Match]) -> int:
    """Write each rank over its match, on the lowest line with room. Returns the number of lines."""
    left, right = axes.get_xlim()
    rank_width = _RANK_WIDTH_SHARE * (right - left)
    last_x_by_line: dict[int, float] = {}
    for x, rank in sorted((x_span(match).mean(), rank) for rank, match in ranked.items()):
        line = 0
        while line in last_x_by_line and x - last_x_by_line[line] <= rank_width:
            line += 1
        last_x_by_line[line] = x
        axes.annotate(
            str(rank),
            (x, 1),
            xycoords=("data", "axes fraction"),
            xytext=(0, 3 + _RANK_LINE_POINTS * line),
            textcoords="offset points",
            ha="center",
            fontsize=8,
            fontweight="bold",
            color=MATCH_COLOUR,
        )
    return len(last_x_by_line)


def _add_legend(axes: Axes, labels: tuple[str, str], points_above: float) -> None:
    match_label, pattern_label = labels
    handles = [
        Line2D([], [], color=MATCH_COLOUR, label=match_label),
        Line2D([], [], color=PATTERN_COLOUR, linestyle="--", label=pattern_label),
    ]
    inches_above = points_above / 72
    lift = ScaledTranslation(0, inches_above, axes.figure.dpi_scale_trans)
    axes.legend(
        handles=handles,
        loc="lower right",
        bbox_to_anchor=(1, 1),
        bbox_transform=axes.transAxes + lift,
        ncols=2,
        frameon=False,
        fontsize=9,
        borderaxespad=0,
    )
