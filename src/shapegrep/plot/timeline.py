"""Draws a series along its time axis, whether that holds dates, numbers or only rows."""

from dataclasses import replace

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from ..model.match import Match
from ..model.series import Array, Series, name_among
from ..output.tables import printable
from ..output.thinning import visible_samples
from .figures import style_axes

# A picture draws at most this many of the columns that were kept beside the channels.
_MAX_OTHER_COLUMNS = 3


def x_positions(series: Series, samples: Array, first_row: int = 0) -> Array:
    """Return where some samples lie on the x axis: in Matplotlib's days, in seconds or as given.

    Without times, a sample lies at its row. A series that does not know its rows starts at
    `first_row`.
    """
    if series.times is None:
        return first_row + samples if series.rows is None else np.asarray(series.rows[samples])
    times = series.times[samples]
    if series.is_dated:
        return np.asarray(dates.date2num(times))  # type: ignore[no-untyped-call]
    return times / np.timedelta64(1, "s") if series.has_clock else times


def x_span(match: Match) -> Array:
    """Return where a match starts and ends on the x axis."""
    end_samples = np.array([0, len(match.window) - 1])
    return x_positions(match.window, end_samples, match.start_row)


def draw_series(axes: Axes, series: Series, channel: int, colour: str, width: float) -> None:
    """Draw the whole of one channel, and label the axes with its name and its dates."""
    draw_line(axes, series, channel, 0, colour, width)
    if channel < len(series.names):
        axes.set_ylabel(printable(series.names[channel][:30]), fontsize=9, parse_math=False)
    if series.is_dated:
        show_dates(axes, series, is_small=False)
    axes.margins(x=0.005)
    style_axes(axes)


def draw_line(
    axes: Axes, series: Series, channel: int, first_row: int, colour: str, width: float
) -> None:
    """Draw one channel as a thinned line. `first_row` is as in `x_positions`."""
    values = series.columns[:, channel]
    samples = visible_samples(values)
    x = x_positions(series, samples, first_row).astype(float)
    y = values[samples].astype(float)

    # A line across a long gap would show data that is not there, so a NaN breaks it.
    breaks = _after_long_gaps(x)
    axes.plot(
        np.insert(x, breaks, np.nan), np.insert(y, breaks, np.nan), color=colour, linewidth=width
    )


def _after_long_gaps(x: Array) -> Array:
    """Return the points that follow a gap of over a hundredth of the line, and ten usual steps."""
    steps = np.diff(x)
    if not len(steps):
        return np.arange(0)
    longest_step = max(0.01 * (x[-1] - x[0]), 10 * np.median(steps))
    return 1 + np.flatnonzero(steps > longest_step)


def show_dates(axes: Axes, series: Series, is_small: bool) -> None:
    """Label the x axis with dates in the series' zone. Small axes get fewer, and no offset."""
    min_ticks = 2 if is_small else 5
    max_ticks = 5 if is_small else 14
    zone = series.timezone
    locator = dates.AutoDateLocator(zone, min_ticks, max_ticks)  # type: ignore[no-untyped-call]
    formatter = dates.ConciseDateFormatter(  # type: ignore[no-untyped-call]
        locator, zone, show_offset=not is_small
    )
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(formatter)


def tick_label(value: float, _position: object = None) -> str:
    """Write a large number like 1.5M, and any other as it is."""
    return EngFormatter(sep="")(value) if abs(value) >= 1e4 else f"{value:g}"


def other_columns(series: Series) -> list[Series]:
    """Return the first few columns that were kept beside the channels, each as a series."""
    names = [name for name in series.others if not name_among(name, series.names)]
    return [
        replace(series, values=series.others[name], names=(name,), others={})
        for name in names[:_MAX_OTHER_COLUMNS]
    ]
