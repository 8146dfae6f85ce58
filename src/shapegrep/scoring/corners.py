"""Lines up windows with a pattern's corners: a sketch's points, or an example's own PIPs."""

from functools import partial

import numpy as np

from ..kernels.corners import CornerTemplate, CornerWork, find_corners
from ..kernels.lanes import DOUBLE_LANES
from ..kernels.records import Stretch
from ..model.methods import DTW
from ..model.outline import CornerFinder, PatternLine
from ..model.series import Array, deviation
from ..sources.blocks import as_stretch
from .dtw import STEP_PENALTY, DtwScorer, new_workspace
from .pips import PipFit, centred_ranks, pip_samples
from .shape import Shape

# Alignment only says roughly where a corner is, so it needs no more.
MOST_CORNER_BINS = 256
# A gentler bend, drawn in a square, is part of a curve and has no knee.
KNEE_DEGREES = 40


def corner_template(shape: Shape, warp: float, points: Array | None = None) -> CornerTemplate:
    """The template for the pattern's first channel. Some of its `points` may be the corners."""
    points = pip_samples(shape) if points is None else points
    bins = shape.averaged(min(shape.resolution, MOST_CORNER_BINS))[0]
    dtw = DtwScorer.of(bins[None], DTW(warp), STEP_PENALTY)
    level, unit = bins[0] + (bins - bins[0]).mean(), float(deviation(bins)) or 1.0
    shares = shape.positions[points] / shape.length
    heights = (shape.values[0, points] - level) / unit
    angles = np.degrees(np.arctan2(np.diff(heights) / (np.ptp(heights) or 1.0), np.diff(shares)))
    is_corner = (angles[1:] * angles[:-1] < 0) | (np.abs(np.diff(angles)) > KNEE_DEGREES)
    bends = np.pad(-np.sign(np.diff(angles)) * is_corner, 1)
    ranks = centred_ranks(shape.values[0, points])
    return CornerTemplate(dtw.template, dtw.scaling, shares, heights, bends, ranks)


def fit_corners(stretch: Stretch, template: CornerTemplate, firsts: Array, lasts: Array) -> PipFit:
    """Each window's corners, in the place of its PIPs. They have no cost of their own."""
    return _fit(stretch, template, firsts, lasts)[0]


def template_of_line(line: PatternLine, warp: float) -> CornerTemplate:
    return corner_template(Shape(line.shares, line.values.T, line.is_sketch), warp)


def corner_finder(line: PatternLine, warp: float) -> CornerFinder:
    """A function that finds the line's corners in one window after another."""
    return partial(_corners_in, template_of_line(line, warp))


def _corners_in(template: CornerTemplate, values: Array, shares: Array) -> Array:
    corners, _ = alignment(template, values, shares)
    return corners


def alignment(template: CornerTemplate, values: Array, shares: Array) -> tuple[Array, Array]:
    """A window's corners, and the share of it that each of the pattern's bins falls on.

    A window with fewer samples than the pattern has corners has none.
    """
    stretch = as_stretch(values[None].astype(float), shares)
    fit, work = _fit(stretch, template, np.array([0]), np.array([len(values) - 1]))
    corners = fit.pips[0]
    return corners[corners >= 0], work.places[0]


def _fit(
    stretch: Stretch, template: CornerTemplate, firsts: Array, lasts: Array
) -> tuple[PipFit, CornerWork]:
    bins, corners = len(template.dtw.points), len(template.heights)
    lanes = new_workspace(bins, 1, template.dtw.band, np.float64, np.zeros(1, np.int64))
    lanes = lanes._replace(row=np.full((bins + 1) * len(lanes.row), np.inf))
    (rows, columns, latest), places = (
        np.empty((3, DOUBLE_LANES), np.int64),
        np.zeros((DOUBLE_LANES, bins)),
    )
    work = CornerWork(lanes, (rows, columns, latest), places, np.empty(corners), np.empty(corners))
    fit = PipFit.empty(len(firsts), corners)
    find_corners(stretch, firsts, lasts, template, work, fit.pips, fit.rhos)
    return fit, work
