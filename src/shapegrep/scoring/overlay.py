"""Warps a pattern onto one of its matches, so that a picture can draw it over the samples."""

from itertools import compress
from typing import NamedTuple

import numpy as np

from ..kernels.corner_fit import CornerTemplate
from ..model.match import Match
from ..model.outline import PatternLine
from ..model.series import Array
from .corners import alignment, template_of_line


class Overlay(NamedTuple):
    """A line to draw over a match.

    Attributes:
        shares: Where each point of the line lies, as a share of the match's length.
        values: The line's values in the data's units, as (points, channels).
        corners: The positions in the window that line up with the pattern's corners.
        rest: What is still to come of a pattern that is forming. Its shares start at 1.
    """

    shares: Array
    values: Array
    corners: Array
    rest: PatternLine | None


def overlay_of(match: Match) -> Overlay:
    """Return the pattern that is most like a match, warped and scaled to lie on it.

    An anomaly has its normal stretch instead, which is not warped.
    """
    window = match.window
    outline = match.outline
    if not outline.lines:
        return _line_through_corners(match)
    line = outline.nearest(window)
    if match.normal is not None:
        values = outline.fitted(line, window, line.values)
        return Overlay(line.shares, values, corners=np.arange(0), rest=None)

    corners = match.align_corners(line)
    warped = line._replace(shares=_warped_shares(match, line, corners))
    return Overlay(
        shares=warped.shares,
        values=outline.fitted(warped, window, line.values),
        corners=match.without_open_end(corners),
        rest=_unseen_rest(match, line, warped) if match.is_forming else None,
    )


def _line_through_corners(match: Match) -> Overlay:
    """The overlay of a sequence, which has no one shape. Its corners are the ends of its parts."""
    is_present = match.window.is_present
    corners = match.corner_samples
    corners = corners[is_present[corners]]
    # The line is drawn on the match's own values, so it leaves out the parts of other columns.
    is_shown = [set(part.window.names) <= set(match.window.names) for part in match.parts]
    shown_parts = list(compress(match.parts, is_shown))
    # A condition or a flat stretch on its own has no shape, so only its ends are marked.
    has_shape = any(part.outline.lines for part in shown_parts) and len(match.window) > 1
    if has_shape:
        on_line = np.intersect1d(corners, match.part_samples[is_shown])
        shares = match.outline.shares_of(match.window)[on_line]
    else:
        on_line = corners[:0]
        shares = np.empty(0)
    return Overlay(shares, match.window.columns[on_line].astype(float), corners, rest=None)


def _warped_shares(match: Match, line: PatternLine, corners: Array) -> Array:
    """Return where each point of a line falls on the match, as a share of the match's length.

    The line is moved corner to corner, but an example that was sought by DTW follows the whole
    warping path.
    """
    template = template_of_line(line, match.outline.warp)
    if len(corners) != len(template.shares):  # The window has too few samples for the corners.
        return line.shares
    if line.is_sketch or match.pip_rows:
        corner_shares = match.outline.shares_of(match.window)[corners]
        return np.asarray(np.interp(line.shares, template.shares, corner_shares))

    bin_shares = _warping_path(match, template)
    bin_middles = (np.arange(len(bin_shares)) + 0.5) / len(bin_shares)
    return np.asarray(np.interp(line.shares, np.r_[0, bin_middles, 1], np.r_[0, bin_shares, 1]))


def _warping_path(match: Match, template: CornerTemplate) -> Array:
    """Return the share of the match's length on which each bin of the template falls."""
    is_present = match.window.is_present
    values = match.outline.compared(match.window).columns[is_present, 0]
    shares = match.outline.shares_of(match.window)[is_present]
    _, bin_shares = alignment(template, values, shares)
    return bin_shares


def _unseen_rest(match: Match, line: PatternLine, warped: PatternLine) -> PatternLine:
    """Return the part of a forming pattern that lies past the end of the data.

    `line` is the part that has been seen, and `warped` is that part as it lies on the match. The
    rest starts at its last point, and is given the same level and height.
    """
    outline = match.outline
    index = next(index for index, other in enumerate(outline.lines) if other is line)
    whole = outline.wholes[index]
    is_unseen = whole.shares > match.complete

    shares = np.append(1, whole.shares[is_unseen] / match.complete)
    values = np.vstack([line.values[-1:], whole.values[is_unseen]])
    return PatternLine(shares, outline.fitted(warped, match.window, values), line.is_sketch)
