"""A picture of a catalogue."""

import math
import os

from matplotlib.figure import Figure

from ..model.pattern import Sketch
from .figures import PATTERN, finished, new_figure

_COLUMNS = 7


def plot_gallery(patterns: dict[str, Sketch], path: str | os.PathLike[str]) -> Figure:
    rows = max(math.ceil(len(patterns) / _COLUMNS), 1)
    figure = new_figure(13, 1.4 * rows, for_pyplot=False)
    for place, (name, pattern) in enumerate(patterns.items(), 1):
        axes = figure.add_subplot(rows, _COLUMNS, place)
        axes.plot(pattern.offsets, pattern.values, ".-", color=PATTERN)
        axes.set_title(name, fontsize=9, parse_math=False)
        axes.margins(0.12)
        axes.set_axis_off()
    return finished(figure, path)
