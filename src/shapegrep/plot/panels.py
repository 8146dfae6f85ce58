"""Draws one match up close: its samples in their context, under the pattern as it was warped."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ..model.match import Match
from ..model.moments import TimeWriter
from ..model.series import Array, Series
from ..output.tables import format_length, format_score, printable
from ..output.thinning import visible_samples
from ..scoring.overlay import overlay_of
from ..support.errors import count
from .figures import (
    CHANNEL_COLOURS,
    MUTED_COLOUR,
    OTHER_COLUMN_COLOUR,
    PATTERN_COLOUR,
    shortened,
    style_axes,
)
from .timeline import other_columns, show_dates, tick_label, x_positions

# A match of up to this many samples has a dot on each.
_MAX_DOTS = 40

# The corners are ringed only if there are no more than this many.
_MAX_RINGS = 24

# Stacked channels are each scaled to a height of 1, and lie this far apart.
_CHANNEL_SPACING = 1.3


def draw_panel(stack: Sequence[Axes], match: Match, channels: Sequence[int]) -> None:
    """Draw some channels of a match on the first axes, and one other column on each of the rest."""
    panel = _Panel(match)
    if len(channels) == 1:
        panel.draw_lone_channel(stack[0], channels[0])
    else:
        panel.draw_stacked_channels(stack[0], channels)
    for axes, column in zip(stack[1:], other_columns(match.context.series), strict=False):
        panel.draw_other_column(axes, column)
    panel.label_x_axis(stack[-1])
    for axes in stack:
        style_axes(axes)


class _Curves(NamedTuple):
    """The heights of the lines that a panel draws for one channel.

    Attributes:
        samples: The samples of the match and of its context.
        pattern: The points of the pattern, as it lies on the match.
        rest: The points that are still to come of a forming pattern, if any.
    """

    samples: Array
    pattern: Array
    rest: Array


class _Panel:
    """A match and its pattern, laid out along the x axis that all parts of its panel share."""

    def __init__(self, match: Match) -> None:
        context = match.context
        self._match = match
        self._overlay = overlay_of(match)
        self._in_window = slice(context.lead, context.lead + context.size)

        # A search by rows ignored the times, so its panels space the samples evenly too.
        self._ignores_times = match.window.times is not None and not match.outline.by_time
        self._x = np.arange(len(context.series))
        if not self._ignores_times:
            self._x = x_positions(context.series, self._x, match.start_row - context.lead)
        self._start, self._end = self._x[self._in_window][[0, -1]].astype(float)
        self._is_in_view = self._context_in_view()

    def _context_in_view(self) -> Array:
        """Return which samples of the context are drawn.

        Samples beyond a long gap are left out, as they would squash the match. A brief anomaly
        keeps all of its context.
        """
        if self._match.oddity and self._match.context.size <= _MAX_DOTS:
            return np.ones(len(self._x), bool)
        middle = (self._start + self._end) / 2
        return np.asarray(np.abs(self._x - middle) <= 0.8 * (self._end - self._start))

    def draw_lone_channel(self, axes: Axes, channel: int) -> None:
        """Draw one channel in the data's units."""
        curves = self._curves(channel)
        self._draw_curves(axes, curves, CHANNEL_COLOURS[0])
        self._ring_corners(axes, curves)

        # Context that runs far above or below the match is cut off.
        lowest, height = self._extent(curves)
        bottom, top = axes.get_ylim()
        axes.set_ylim(max(bottom, lowest - 0.6 * height), min(top, lowest + 1.6 * height))
        axes.yaxis.set_major_locator(MaxNLocator(4))

    def draw_stacked_channels(self, axes: Axes, channels: Sequence[int]) -> None:
        """Draw several channels under each other, each in a scale of its own."""
        for lane, channel in enumerate(channels):
            curves = self._in_lane(self._curves(channel), lane)
            self._draw_curves(axes, curves, CHANNEL_COLOURS[lane])
            if lane == 0:
                self._ring_corners(axes, curves)
        axes.set_yticks([])

    def draw_other_column(self, axes: Axes, column: Series) -> None:
        """Draw a column that was not searched, over the same stretch."""
        self._draw_samples(axes, column.values, OTHER_COLUMN_COLOUR)
        axes.set_ylabel(printable(column.names[0][:10]), fontsize=7, parse_math=False)
        axes.yaxis.set_major_locator(MaxNLocator(2, integer=True, min_n_ticks=1))
        axes.yaxis.set_major_formatter(tick_label)

    def label_x_axis(self, axes: Axes) -> None:
        match = self._match
        if self._ignores_times:
            labels = [f"row {match.start_row}", str(match.end_row)]
            axes.set_xticks([self._start, self._end], labels)
        elif match.window.is_dated:
            show_dates(axes, match.window, is_small=True)
        else:
            axes.xaxis.set_major_locator(MaxNLocator(3, integer=match.window.times is None))
            axes.ticklabel_format(axis="x", style="plain", useOffset=False)

    def _curves(self, channel: int) -> _Curves:
        rest = self._overlay.rest
        return _Curves(
            samples=self._match.context.series.columns[:, channel].astype(float),
            pattern=self._overlay.values[:, channel],
            rest=np.empty(0) if rest is None else rest.values[:, channel],
        )

    def _extent(self, curves: _Curves) -> tuple[float, float]:
        """Return the lowest value that must be in view, and the height above it, which is not 0."""
        in_window = curves.samples[self._in_window]
        parts = [in_window[np.isfinite(in_window)], curves.pattern, curves.rest]
        if self._match.oddity:  # An anomaly is odd beside its surroundings, so those must show.
            parts.append(curves.samples[self._is_in_view & np.isfinite(curves.samples)])
        values = np.concatenate(parts)

        height = np.ptp(values)
        if not height:
            height = abs(values[0]) or 1.0
        return values.min(), height

    def _in_lane(self, curves: _Curves, lane: int) -> _Curves:
        """Scale a channel to a height of 1, and move it down to its lane, counted from 0."""
        lowest, height = self._extent(curves)
        drop = _CHANNEL_SPACING * lane
        scaled = _Curves(*((curve - lowest) / height - drop for curve in curves))
        # The context may reach halfway to the next lane, and no further.
        return scaled._replace(samples=scaled.samples.clip(-0.15 - drop, 1.15 - drop))

    def _draw_curves(self, axes: Axes, curves: _Curves, colour: str) -> None:
        sample_marker = "." if len(self._match.window) <= _MAX_DOTS else ""
        self._draw_samples(axes, curves.samples, colour, marker=sample_marker)
        _draw_thinned(
            axes,
            self._x_at(self._overlay.shares),
            curves.pattern,
            color=PATTERN_COLOUR,
            linestyle="--",
            linewidth=1.2,
            marker="o" if len(curves.pattern) == 1 else "",  # A single point makes no line.
        )
        if self._overlay.rest is not None:
            x = self._x_at(self._overlay.rest.shares)
            axes.plot(x, curves.rest, ":", color=PATTERN_COLOUR, linewidth=1.4)

    def _draw_samples(self, axes: Axes, values: Array, colour: str, **style: Any) -> None:
        """Draw the context in grey, and the match over it in a colour."""
        in_view = self._is_in_view
        in_window = self._in_window
        _draw_thinned(axes, self._x[in_view], values[in_view], color=MUTED_COLOUR, linewidth=0.8)
        _draw_thinned(
            axes, self._x[in_window], values[in_window], color=colour, linewidth=1.1, **style
        )

    def _ring_corners(self, axes: Axes, curves: _Curves) -> None:
        if len(self._overlay.corners) > _MAX_RINGS:
            return
        samples = self._match.context.lead + self._overlay.corners
        x = self._x[samples]
        y = curves.samples[samples]
        axes.plot(x, y, "o", color=PATTERN_COLOUR, fillstyle="none", markersize=6)

    def _x_at(self, shares: Array) -> Array:
        """Return the places on the x axis that lie at some shares of the match's length."""
        return np.asarray(self._start + (self._end - self._start) * shares)


def _draw_thinned(axes: Axes, x: Array, y: Array, **style: Any) -> None:
    visible = visible_samples(y)
    axes.plot(x[visible], y[visible], markersize=4, **style)


def caption_panel(axes: Axes, match: Match, rank: int | None, write_time: TimeWriter) -> None:
    """Say over a panel which match it shows. A window under the cut has no rank, and is greyed."""
    lines = [_what_matched(match, rank), _where_it_lies(match, write_time)]
    if match.normal is not None:
        key = shortened(match.normal.key or "", 20)
        lines.append(f"beside {key} {_start_of(match.normal, write_time)}".replace("  ", " "))
    axes.set_title("\n".join(lines), loc="left", fontsize=9, parse_math=False)
    if rank is None:
        axes.set_facecolor((MUTED_COLOUR, 0.15))


def _what_matched(match: Match, rank: int | None) -> str:
    words = ["Left out" if rank is None else f"#{rank}"]
    words += [shortened(name, 20) for name in (match.key, match.pattern, match.oddity) if name]
    if match.channel is not None:
        words.append(f"in {shortened(str(match.channel), 14)}")
    words.append(f"score {format_score(match.score)}")
    if match.is_example:
        words.append("example")
    return "  ".join(words)


def _where_it_lies(match: Match, write_time: TimeWriter) -> str:
    length = count(len(match.window), "row") if match.start is None else format_length(match)
    text = f"{_start_of(match, write_time)}, for {length}"
    if match.is_forming:
        text += f"; {match.complete:.0%} formed"
    return text


def _start_of(match: Match, write_time: TimeWriter) -> str:
    return f"row {match.start_row}" if match.start is None else write_time(match.start)
