"""Draws a measure of each match over time, to show whether it drifts."""

import numpy as np
from matplotlib.axes import Axes

from ..model.match import MatchList
from ..model.series import Array
from ..output.tables import printable
from ..stats.measures import Measured
from .figures import CHANNEL_COLOURS, set_heading, style_axes
from .timeline import show_dates, x_span

# A length of time is drawn in one of these units, which run from the longest to the shortest.
_SECONDS_PER_UNIT = {"days": 86_400.0, "hours": 3600.0, "minutes": 60.0, "seconds": 1.0}


def draw_measure(axes: Axes, matches: MatchList, measure: Measured) -> None:
    """Draw a dot at the middle of each match. Each pattern of `any_of` has a colour of its own."""
    numbers = measure.numbers
    title = measure.text
    if measure.is_in_seconds:
        unit = _unit_for(numbers)
        numbers = numbers / _SECONDS_PER_UNIT[unit]
        title += f", in {unit}"

    middles = np.array([x_span(match).mean() for match in matches])
    patterns = list(dict.fromkeys(match.pattern for match in matches))
    for index, pattern in enumerate(patterns):
        is_of_pattern = np.array([match.pattern == pattern for match in matches])
        colour = CHANNEL_COLOURS[index % len(CHANNEL_COLOURS)]
        axes.plot(middles[is_of_pattern], numbers[is_of_pattern], "o", markersize=4, color=colour)
    if len(patterns) > 1:
        names = [printable(pattern or "") for pattern in patterns]
        legend = axes.legend(axes.lines, names, frameon=False, fontsize=9)
        for text in legend.get_texts():
            text.set_parse_math(False)

    if matches and matches[0].window.is_dated:
        show_dates(axes, matches[0].window, is_small=False)
    set_heading(axes, printable(title))
    style_axes(axes)


def _unit_for(seconds: Array) -> str:
    """Return the longest unit of which the greatest length holds at least two."""
    greatest = np.abs(seconds[np.isfinite(seconds)]).max(initial=0)
    for unit, unit_seconds in _SECONDS_PER_UNIT.items():
        if greatest >= 2 * unit_seconds:
            return unit
    return "seconds"
