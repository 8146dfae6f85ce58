"""A measure of each match, drawn over time to show whether it drifts."""

import numpy as np
from matplotlib.axes import Axes

from ..model.match import MatchList
from ..output.tables import printable
from ..stats.measures import Measured
from .figures import CHANNELS, tidy
from .lines import show_dates, span_of

_UNITS = {"days": 86_400.0, "hours": 3600.0, "minutes": 60.0, "seconds": 1.0}


def draw_measure(axes: Axes, matches: MatchList, measure: Measured) -> None:
    """A dot at the middle of each match. Each pattern of `any_of` has a colour of its own."""
    numbers = measure.numbers
    title = measure.text
    if measure.is_in_seconds:
        largest = np.abs(numbers[np.isfinite(numbers)]).max(initial=0)
        unit = next((name for name, seconds in _UNITS.items() if largest >= 2 * seconds), "seconds")
        numbers = numbers / _UNITS[unit]
        title += f", in {unit}"

    middles = np.array([span_of(match).mean() for match in matches])
    patterns = list(dict.fromkeys(match.pattern for match in matches))
    for index, pattern in enumerate(patterns):
        is_of_pattern = np.array([match.pattern == pattern for match in matches])
        axes.plot(
            middles[is_of_pattern],
            numbers[is_of_pattern],
            "o",
            markersize=4,
            color=CHANNELS[index % len(CHANNELS)],
        )
    if len(patterns) > 1:
        names = [printable(pattern or "") for pattern in patterns]
        legend = axes.legend(axes.lines, names, frameon=False, fontsize=9)
        for text in legend.get_texts():
            text.set_parse_math(False)

    if matches and matches[0].window.is_dated:
        show_dates(axes, matches[0].window, small=False)
    axes.set_title(printable(title), loc="left", fontsize=11, fontweight="bold", parse_math=False)
    tidy(axes)
