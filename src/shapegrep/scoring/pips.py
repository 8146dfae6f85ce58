"""Templates and samples in the form that the PIP kernels take."""

from typing import NamedTuple

import numpy as np

from ..kernels.pips import MEMO_SIZE, SEGMENT, Line, PipTemplate, PipWork, fit_windows, whole_pips
from ..model.arrays import read_only
from ..model.methods import DISTANCES, PIP
from ..model.series import Array
from ..sources.blocks import Block
from ..support.errors import ShapegrepError
from .shape import Shape

# A longer example is reduced to its own PIPs,
ALL_POINTS_UP_TO = 12
# and to at most as many as a head-and-shoulders has.
MOST_PIPS_OF_EXAMPLE = 7

MAX_PIPS = 10_000


class PipFit(NamedTuple):
    """How each window's PIPs fit a template. Too few samples give PIPs of -1 and a NaN rho."""

    pips: Array
    rhos: Array
    costs: Array  # Infinite where rho does not pass.

    @classmethod
    def empty(cls, windows: int, count: int) -> "PipFit":
        pips = np.full((windows, count), -1, np.int64)
        return cls(pips, np.full(windows, np.nan), np.full(windows, np.inf))


def line_of_ticks(times: Array, values: Array, unit: float) -> Line:
    if unit < 1:  # Whole seconds give the same PIPs, to the last tie, whatever the clock's tick.
        seconds = times / round(1 / unit)
        if abs(round(1 / unit) * unit - 1) < 1e-12 and (seconds == np.rint(seconds)).all():
            times, unit = seconds, 1.0
    return as_line(times, values, unit)


def as_line(times: Array, values: Array, unit: float) -> Line:
    return Line(read_only(times), read_only(values), float(unit))


def line_of_block(block: Block, step: float) -> Line:
    return as_line(block.positions(np.arange(len(block))), block.stretch.values[0], step)


def pip_work(count: int) -> PipWork:
    """Scratch space for the windows of one line."""
    pips, farthest = np.empty((2, count), np.int64)
    distances, bars, heights = np.empty((3, count))
    return PipWork(pips, farthest, distances, bars, heights, np.zeros(MEMO_SIZE, SEGMENT))


def pips_of(line: Line, count: int, distance: str) -> Array:
    work = pip_work(count)
    whole_pips(line, DISTANCES.index(distance), work)
    return work.pips


def pip_count(shape: Shape) -> int:
    if shape.is_sketch or len(shape.positions) <= ALL_POINTS_UP_TO:
        return len(shape.positions)
    return min(shape.min_samples, MOST_PIPS_OF_EXAMPLE)


def centred_ranks(values: Array) -> Array:
    """Average ranks, centred, with squares that add up to 1. All zero if the values are equal."""
    ordered = np.sort(values)
    return _standard(ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right"))


def _standard(values: Array) -> Array:
    rises = (values - values[0]) / (np.ptp(values) or 1.0)
    centred = rises - rises.mean()
    return np.asarray(centred / (np.linalg.norm(centred) or 1.0))


def pip_samples(shape: Shape, distance: str = "vertical") -> Array:
    """The pattern's points that windows are compared with."""
    count = pip_count(shape)
    if count == len(shape.positions):
        return np.arange(count)
    return pips_of(as_line(shape.positions, shape.values[0], 1.0), count, distance)


def pip_template(shape: Shape, method: PIP) -> PipTemplate:
    """The template against which the pattern itself costs nothing."""
    if pip_count(shape) > MAX_PIPS:
        raise ShapegrepError(f"a pattern that is matched by PIPs is limited to {MAX_PIPS:,} points")
    points = pip_samples(shape, method.distance)
    heights, shares = shape.values[0, points], shape.positions[points] / shape.length
    distance = DISTANCES.index(method.distance)
    template = PipTemplate(_standard(heights), centred_ranks(heights), shares, distance, -1.0, 0.0)
    misfit = 0.0
    if len(points) < len(shape.positions):
        line, last = as_line(shape.positions, shape.values[0], 1.0), len(shape.positions) - 1
        misfit = float(fit_pips(line, template, np.array([0]), np.array([last])).costs[0])
    return template._replace(threshold=float(method.rho), misfit=misfit)


def fit_pips(
    line: Line, template: PipTemplate, firsts: Array, lasts: Array, jump: bool = False
) -> PipFit:
    count = len(template.ranks)
    pip_fit = PipFit.empty(len(firsts), count)
    fit_windows(line, firsts, lasts, template, jump, pip_work(count), *pip_fit)
    return pip_fit
