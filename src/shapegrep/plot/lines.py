"""A series along its own time axis."""

from dataclasses import replace

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from ..model.match import Match
from ..model.series import Array, Series, name_among
from ..output.tables import printable
from ..output.thinning import visible_samples
from .figures import tidy


def places_of(series: Series, samples: Array, first_row: int = 0) -> Array:
    if series.times is None:
        return first_row + samples if series.rows is None else np.asarray(series.rows[samples])
    times = series.times[samples]
    if times.dtype.kind == "M":
        return np.asarray(dates.date2num(times))  # type: ignore[no-untyped-call]
    return times / np.timedelta64(1, "s") if series.has_clock else times


def span_of(match: Match) -> Array:
    return places_of(match.window, np.array([0, len(match.window) - 1]), match.start_row)


def draw_line(
    axes: Axes, series: Series, channel: int, first_row: int, colour: str, width: float
) -> None:
    values = series.columns[:, channel]
    samples = visible_samples(values)
    places = places_of(series, samples, first_row).astype(float)
    steps = np.diff(places)
    # A line across a long gap would show data that is not there.
    long = max(0.01 * (places[-1] - places[0]), 10 * np.median(steps)) if len(steps) else 0
    gaps = 1 + np.flatnonzero(steps > long)
    line = (np.insert(part, gaps, np.nan) for part in (places, values[samples].astype(float)))
    axes.plot(*line, color=colour, linewidth=width)


def tick_label(value: float, _: object = None) -> str:
    """Large numbers as 1.5M, and others as they are."""
    return EngFormatter(sep="")(value) if abs(value) >= 1e4 else f"{value:g}"


def other_columns(series: Series) -> list[Series]:
    """The first few columns that were kept beside the channels, each as a series."""
    names = [name for name in series.others if not name_among(name, series.names)]
    return [replace(series, values=series.others[n], names=(n,), others={}) for n in names[:3]]


def draw_series(axes: Axes, series: Series, channel: int, colour: str, width: float) -> None:
    """The whole of one channel, with its name and dates."""
    draw_line(axes, series, channel, 0, colour, width)
    if channel < len(series.names):
        axes.set_ylabel(printable(series.names[channel][:30]), fontsize=9, parse_math=False)
    if series.times is not None and series.times.dtype.kind == "M":
        show_dates(axes, series, small=False)
    axes.margins(x=0.005)
    tidy(axes)


def show_dates(axes: Axes, series: Series, small: bool) -> None:
    fewest, most = (2, 5) if small else (5, 14)
    locator = dates.AutoDateLocator(series.timezone, fewest, most)  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(locator)
    formatter = dates.ConciseDateFormatter(locator, series.timezone, show_offset=not small)  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_formatter(formatter)
