"""The picture of a catalogue of patterns."""

import math
import os

from matplotlib.figure import Figure

from ..model.pattern import Sketch
from .figures import FULL_WIDTH, PATTERN_COLOUR, new_figure, save_if_asked

# Each row of the picture has this many patterns.
_PATTERNS_PER_ROW = 7


def plot_gallery(patterns: dict[str, Sketch], path: str | os.PathLike[str]) -> Figure:
    """Draw each pattern under its name, and save the picture."""
    rows = max(math.ceil(len(patterns) / _PATTERNS_PER_ROW), 1)
    figure = new_figure(FULL_WIDTH, 1.4 * rows, for_pyplot=False)
    for number, (name, pattern) in enumerate(patterns.items(), 1):
        axes = figure.add_subplot(rows, _PATTERNS_PER_ROW, number)
        axes.plot(pattern.offsets, pattern.values, ".-", color=PATTERN_COLOUR)
        axes.set_title(name, fontsize=9, parse_math=False)
        axes.margins(0.12)
        axes.set_axis_off()
    return save_if_asked(figure, path)
