"""Finds the samples of a window that line up with a pattern's corners.

A pattern's *corners* are a sketch's points, or an example's own PIPs. DTW says roughly where each
falls in a window, and `kernels/corner_fit.py` then takes the sample that sticks out furthest there.
"""

from functools import partial

import numpy as np

from ..kernels.corner_fit import CornerTemplate, CornerWork, find_corners
from ..kernels.lanes import DOUBLE_LANES
from ..kernels.records import Stretch
from ..model.methods import DTW
from ..model.outline import CornerFinder, PatternLine
from ..model.series import Array, deviation
from ..sources.blocks import as_stretch
from .dtw import STEP_PENALTY, DtwScorer, never_cancelled, new_workspace
from .pips import PipFit, centred_ranks, pip_samples
from .shape import Shape

# The alignment uses at most this many bins, since it need only say roughly where a corner is.
MOST_CORNER_BINS = 256
# A bend of over this angle, with the pattern drawn in a square, is a knee. A gentler one is part of
# a curve.
KNEE_DEGREES = 40


def corner_template(shape: Shape, warp: float, points: Array | None = None) -> CornerTemplate:
    """The template for the corners of a pattern's first channel.

    Args:
        shape: The pattern.
        warp: The radius of the Sakoe-Chiba band, as a share of the window.
        points: The indices of the points that are corners. By default those are its PIPs.
    """
    if points is None:
        points = pip_samples(shape)
    bins = shape.averaged(min(shape.resolution, MOST_CORNER_BINS))[0]
    dtw = DtwScorer.of(bins[None], DTW(warp), STEP_PENALTY)

    mean = bins[0] + (bins - bins[0]).mean()
    spread = float(deviation(bins))
    if spread == 0:
        spread = 1.0
    shares = shape.positions[points] / shape.length
    heights = (shape.values[0, points] - mean) / spread
    ranks = centred_ranks(shape.values[0, points])
    bends = _bends(shares, heights)
    return CornerTemplate(dtw.template, dtw.scaling, shares, heights, bends, ranks)


def _bends(shares: Array, heights: Array) -> Array:
    """For each point: 1 if the line bends down there, -1 if up, and 0 on a curve or at an end."""
    rises = np.diff(heights)
    if rises.any():
        rises = rises / np.ptp(heights)
    angles = np.degrees(np.arctan2(rises, np.diff(shares)))
    turns = np.diff(angles)
    is_extreme = angles[1:] * angles[:-1] < 0
    is_knee = np.abs(turns) > KNEE_DEGREES
    return np.pad(-np.sign(turns) * (is_extreme | is_knee), 1)


def template_of_line(line: PatternLine, warp: float) -> CornerTemplate:
    """The template for the corners of a pattern as a match remembers it."""
    return corner_template(Shape(line.shares, line.values.T, line.is_sketch), warp)


def fit_corners(stretch: Stretch, template: CornerTemplate, firsts: Array, lasts: Array) -> PipFit:
    """Each window's corners, in the place of its PIPs. They have no cost of their own."""
    fit, _ = _find_corners(stretch, template, firsts, lasts)
    return fit


def alignment(template: CornerTemplate, values: Array, shares: Array) -> tuple[Array, Array]:
    """One window's corners, and the share of it on which each of the pattern's bins falls.

    `shares` says where each of the window's `values` lies. A window with fewer samples than the
    pattern has corners gets none.
    """
    stretch = as_stretch(values[None].astype(float), shares)
    fit, work = _find_corners(stretch, template, np.array([0]), np.array([len(values) - 1]))
    corners = fit.pips[0]
    return corners[corners >= 0], work.places[0]


def corner_finder(line: PatternLine, warp: float) -> CornerFinder:
    """A function that finds the line's corners in one window after another."""
    return partial(_corners_in, template_of_line(line, warp))


def _corners_in(template: CornerTemplate, values: Array, shares: Array) -> Array:
    corners, _ = alignment(template, values, shares)
    return corners


def _find_corners(
    stretch: Stretch, template: CornerTemplate, firsts: Array, lasts: Array
) -> tuple[PipFit, CornerWork]:
    """The windows' corners, and the scratch space, which still holds the last warping paths."""
    work = _corner_work(template)
    fit = PipFit.empty(len(firsts), len(template.heights))
    find_corners(stretch, firsts, lasts, template, work, fit.pips, fit.rhos)
    return fit, work


def _corner_work(template: CornerTemplate) -> CornerWork:
    bins = len(template.dtw.points)
    corner_count = len(template.heights)

    # A path is walked back through the whole table, so every row of the band is kept.
    workspace = new_workspace(bins, 1, template.dtw.band, np.float64, never_cancelled())
    workspace = workspace._replace(row=np.full((bins + 1) * len(workspace.row), np.inf))

    rows, columns, last_rows = np.empty((3, DOUBLE_LANES), np.int64)
    places = np.zeros((DOUBLE_LANES, bins))
    positions, values = np.empty((2, corner_count))
    return CornerWork(workspace, (rows, columns, last_rows), places, positions, values)
