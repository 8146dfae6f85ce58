"""The score by perceptually important points (PIPs).

A window is reduced to as many PIPs as the pattern has. It passes if their rank correlation with the
pattern's, Spearman's rho, is over the method's threshold. Its cost then says how far its PIPs lie
from the pattern's, and its samples from the line through them. The arithmetic is in
`kernels/pip_fit.py`, and this module puts patterns and samples into the form that it takes.
"""

from typing import NamedTuple

import numpy as np

from ..kernels.pip_fit import (
    MEMO_SIZE,
    SEGMENT,
    Line,
    PipTemplate,
    PipWork,
    fit_windows,
    whole_pips,
)
from ..model.arrays import read_only
from ..model.methods import DISTANCES, PIP
from ..model.series import Array
from ..sources.blocks import Block
from ..support.errors import ShapegrepError
from ..support.rounding import SCORE_DECIMALS
from .scorer import Scorer
from .shape import Shape

# An example of up to this many samples keeps them all. A longer one is reduced to its own PIPs.
ALL_POINTS_UP_TO = 12
# A long example is reduced to at most this many PIPs, which is what a head-and-shoulders has.
MOST_PIPS_OF_EXAMPLE = 7
# A pattern with more PIPs than this is refused.
MAX_PIPS = 10_000


class PipFit(NamedTuple):
    """How the PIPs of some windows fit a template.

    Attributes:
        pips: The samples that are each window's PIPs, or -1 if it has too few samples.
        rhos: Each window's rank correlation with the template, or NaN if it has too few samples.
        costs: Each window's cost, which is infinite if its rho does not pass.
    """

    pips: Array
    rhos: Array
    costs: Array

    @classmethod
    def empty(cls, windows: int, count: int) -> "PipFit":
        """The fit of windows that have no PIPs yet, with room for `count` in each."""
        return cls(
            pips=np.full((windows, count), -1, np.int64),
            rhos=np.full(windows, np.nan),
            costs=np.full(windows, np.inf),
        )


class PipScorer(Scorer):
    """Scores windows by how their PIPs fit those of one pattern. Thread-safe."""

    def __init__(self, shape: Shape, method: PIP) -> None:
        self.template = pip_template(shape, method)

    def fit(self, line: Line, firsts: Array, lasts: Array) -> PipFit:
        return fit_pips(line, self.template, firsts, lasts)

    def scores_and_distances(self, costs: Array) -> tuple[Array, Array]:
        return np.round(1 - costs, SCORE_DECIMALS), np.sqrt(costs)

    def max_cost(self, score: float) -> float:
        return 1 - score + 10.0**-SCORE_DECIMALS


def as_line(times: Array, values: Array, unit: float) -> Line:
    """Samples with no missing value, whose `times * unit` is in seconds or the axis' own units."""
    return Line(read_only(times), read_only(values), float(unit))


def line_of_ticks(times: Array, values: Array, unit: float) -> Line:
    """The line of samples whose times count a clock's ticks, each `unit` seconds long.

    Times that are all whole seconds are counted in seconds. They then give the same PIPs, to the
    last tie, whatever the clock's tick.
    """
    if unit < 1:
        ticks_per_second = round(1 / unit)
        seconds = times / ticks_per_second
        divides_a_second = abs(ticks_per_second * unit - 1) < 1e-12
        if divides_a_second and (seconds == np.rint(seconds)).all():
            return as_line(seconds, values, 1.0)
    return as_line(times, values, unit)


def line_of_block(block: Block, step: float) -> Line:
    """The line of a block's first channel, whose usual step lasts `step`."""
    return as_line(block.positions(np.arange(len(block))), block.stretch.values[0], step)


def _line_of_shape(shape: Shape) -> Line:
    return as_line(shape.positions, shape.values[0], 1.0)


def pip_work(count: int) -> PipWork:
    """Scratch space for finding `count` PIPs in the windows of one line."""
    pips, farthest = np.empty((2, count), np.int64)
    distances, bars, heights = np.empty((3, count))
    return PipWork(pips, farthest, distances, bars, heights, np.zeros(MEMO_SIZE, SEGMENT))


def pips_of(line: Line, count: int, distance: str) -> Array:
    """The samples that are the first `count` PIPs of a whole line, in order of time."""
    work = pip_work(count)
    whole_pips(line, DISTANCES.index(distance), work)
    return work.pips


def pip_count(shape: Shape) -> int:
    """How many points of a pattern windows are compared with."""
    if shape.is_sketch or len(shape.positions) <= ALL_POINTS_UP_TO:
        return len(shape.positions)
    return min(shape.min_samples, MOST_PIPS_OF_EXAMPLE)


def pip_samples(shape: Shape, distance: str = "vertical") -> Array:
    """The indices of the pattern's points that windows are compared with."""
    count = pip_count(shape)
    if count == len(shape.positions):
        return np.arange(count)
    return pips_of(_line_of_shape(shape), count, distance)


def centred_ranks(values: Array) -> Array:
    """Average ranks, centred, with squares that add up to 1. Equal values give all zeros."""
    ordered = np.sort(values)
    doubled_ranks = ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")
    return _centred_unit_vector(doubled_ranks)


def _centred_unit_vector(values: Array) -> Array:
    """The values less their mean, scaled so that their squares add up to 1, if they vary."""
    value_range = np.ptp(values)
    if value_range == 0:
        return np.zeros(len(values))
    # Dividing by the range first keeps the squares of extreme units from overflowing.
    rises = (values - values[0]) / value_range
    centred = rises - rises.mean()
    length = np.linalg.norm(centred)
    return np.asarray(centred / length if length else centred)


def pip_template(shape: Shape, method: PIP) -> PipTemplate:
    """The template against which the pattern itself costs nothing."""
    if pip_count(shape) > MAX_PIPS:
        raise ShapegrepError(f"a pattern that is matched by PIPs is limited to {MAX_PIPS:,} points")
    points = pip_samples(shape, method.distance)
    heights = shape.values[0, points]
    template = PipTemplate(
        heights=_centred_unit_vector(heights),
        ranks=centred_ranks(heights),
        shares=shape.positions[points] / shape.length,
        distance=DISTANCES.index(method.distance),
        threshold=-1.0,
        misfit=0.0,
    )
    # An example strays from the line through its own PIPs, and its matches may stray as far.
    misfit = 0.0
    if len(points) < len(shape.positions):
        last = len(shape.positions) - 1
        fit = fit_pips(_line_of_shape(shape), template, np.array([0]), np.array([last]))
        misfit = float(fit.costs[0])
    return template._replace(threshold=float(method.rho), misfit=misfit)


def fit_pips(
    line: Line, template: PipTemplate, firsts: Array, lasts: Array, jump: bool = False
) -> PipFit:
    """How some windows of a line fit a template.

    With `jump`, the windows that start inside one that has passed are skipped.
    """
    count = len(template.ranks)
    fit = PipFit.empty(len(firsts), count)
    fit_windows(line, firsts, lasts, template, jump, pip_work(count), fit.pips, fit.rhos, fit.costs)
    return fit
