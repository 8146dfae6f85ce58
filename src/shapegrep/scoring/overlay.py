"""The pattern as it was warped onto a match, for pictures."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..model.match import Match
from ..model.outline import PatternLine
from ..model.series import Array
from .corners import alignment, template_of_line


class Overlay(NamedTuple):
    """A line to draw over a match."""

    shares: Array  # Of the match's length.
    values: Array  # (points, channels)
    corners: Array  # The window's samples that line up with the pattern's corners.
    rest: PatternLine | None  # What is still to come of a pattern that is forming.


def overlay_of(match: Match) -> Overlay:
    """The nearest pattern, moved corner to corner. An example of DTW follows the whole path.

    An anomaly has the normal stretch instead, as it is.
    """
    window, outline = match.window, match.outline
    line, shares = outline.nearest(window), outline.shares_of(window)
    if match.normal:
        return Overlay(line.shares, outline.fitted(line, window, line.values), np.arange(0), None)
    template = template_of_line(line, outline.warp)
    if match.pip_rows:
        corners = np.flatnonzero(np.isin(match.rows, match.pip_rows))
    else:
        present = np.flatnonzero(window.is_present)
        values = outline.compared(window).columns[present, 0]
        found, places = alignment(template, values, shares[present])
        corners = present[found]
    if len(corners) != len(template.shares):  # The window has too few samples for them.
        warped = line.shares
    elif line.is_sketch or match.pip_rows:
        warped = np.interp(line.shares, template.shares, shares[corners])
    else:
        middles = (np.arange(len(places)) + 0.5) / len(places)
        warped = np.interp(line.shares, np.r_[0, middles, 1], np.r_[0, places, 1])
    fitted, rest = partial(outline.fitted, line._replace(shares=warped), window), None
    if not match.complete:
        whole = outline.wholes[[one is line for one in outline.lines].index(True)]
        later = whole.shares > match.complete
        values = fitted(np.vstack([line.values[-1:], whole.values[later]]))
        rest = PatternLine(
            np.append(1, whole.shares[later] / match.complete), values, line.is_sketch
        )
        corners = corners[:-1]
    return Overlay(warped, fitted(line.values), corners, rest)
