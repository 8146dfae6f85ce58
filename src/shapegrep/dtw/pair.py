"""`distance`, `matrix` and `align`: DTW between two series."""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import repeat
from typing import Any, Literal, TypeAlias, Unpack, get_args

import numpy as np

from ..kernels.dtw.layout import NO_BOUND, grid_size
from ..kernels.dtw.strips import pair_distance
from ..model.series import Array
from ..support.errors import ShapegrepError, number_within, one_of, quoted, whole_number
from .alignment import Alignment
from .coarse import narrow, narrow_to_corridor
from .inputs import as_pair, check_table
from .rules import Constraints, Cost, Rules, Step, Window, remembered, settled
from .sparse import keep_sparse_cells
from .table import CELLS_PER_CALL, NO_EXTRAS, Table
from .trace import trace

Method: TypeAlias = Literal["exact", "pruned", "fast", "multiscale", "sparse"]

_OPTIONS = {"radius": ("fast", "multiscale"), "factors": ("multiscale",), "res": ("sparse",)}
LONG_ENOUGH_TO_SCOUT = 2000  # A better upper bound then saves more time than it takes.
_MOST_FACTORS = 64
_FLOAT = np.dtype(float)


def distance(
    x: Any,
    y: Any,
    *,
    window: Window = None,
    cost: Cost = "abs",
    itakura: float | None = None,
    step: Step = "symmetric1",
    penalty: float = 0.0,
    open_begin: bool = False,
    open_end: bool = False,
    cutoff: float | None = None,
) -> float:
    """The exact DTW distance: the least total cost of a path from the first pair to the last.

    Args:
        x, y: Numbers, or (samples, channels). Their lengths may differ.
        window: How far apart two paired positions may be: samples, or a share of the longer
            series like "10%". It is widened to the difference of the lengths.
        cost: Of a pair of samples: "abs" and "squared" are summed over the channels, and
            "euclidean" is the root of "squared". Or a function of two samples. No root is taken
            of the total.
        itakura: Keep the path in the Itakura parallelogram with this steepest slope, such as 2.
        step: With "symmetric2", a diagonal step costs twice.
        penalty: Added for each step that is not diagonal.
        open_begin, open_end: The path may start, or end, anywhere in y. All of x is used.
        cutoff: Give up early, and return inf, if the distance is above this.
    """
    try:
        rules = remembered(window, cost, itakura, step, penalty, open_begin, open_end, cutoff)
    except TypeError:  # An option cannot be hashed.
        rules = settled(window, cost, itakura, step, penalty, open_begin, open_end, cutoff)
    # For short arrays, checks in Python would take longer than the kernel, which makes its own.
    if (
        type(x) is type(y) is np.ndarray
        and x.dtype is y.dtype is _FLOAT
        and x.ndim == y.ndim == 1
        and 0 < len(x) * len(y) <= CELLS_PER_CALL
        and rules.function is None
    ):
        memory = np.empty(grid_size(len(x), len(y), 1))
        total = pair_distance(x.copy(), y.copy(), 1, rules.record, rules.bound, memory)
        if total < math.inf or (total == math.inf and rules.bound < NO_BOUND):
            return total
    return distance_of(*as_pair(x, y), rules)


def distance_of(x: Array, y: Array, rules: Rules) -> float:
    if rules.function or len(x) * len(y) > CELLS_PER_CALL:
        total = Table(x, y, rules).distance(rules.bound)
    else:
        memory = np.empty(grid_size(len(x), len(y), x.shape[1]))
        total = pair_distance(x.ravel(), y.ravel(), x.shape[1], rules.record, rules.bound, memory)
    if total == math.inf:
        rules.check_overflow(total)
    return total


def matrix(
    x: Any, y: Any, *, window: Window = None, cost: Cost = "abs", **constraints: Unpack[Constraints]
) -> Array:
    """The cumulative costs, (n + 1, m + 1): cell [i, j] is the distance of x[:i] and y[:j].

    A cell is inf outside the constraints, or above the cutoff. The options are `distance`'s.
    """
    rules = settled(window, cost, **constraints)
    x, y = as_pair(x, y)
    shape = (len(x) + 1, len(y) + 1)
    advice = "distance() and align() give its corner and its path without it"
    check_table(f"a matrix of {shape[0]:,} by {shape[1]:,}", 8 * math.prod(shape), advice)
    cells = np.full(shape, np.inf)
    cells[0, : None if rules.open_begin else 1] = 0
    table = Table(x, y, rules)
    table.sweep(0, len(x), len(y), rules.bound, NO_EXTRAS._replace(table=cells))
    rules.check_overflow(table.ending()[1])
    if rules.bound < NO_BOUND:
        for row in cells:
            row[row > rules.bound] = np.inf
    return cells


def align(
    x: Any,
    y: Any,
    *,
    method: Method = "exact",
    window: Window = None,
    cost: Cost = "abs",
    radius: int | None = None,
    factors: Iterable[int] | None = None,
    res: float | None = None,
    **constraints: Unpack[Constraints],
) -> Alignment:
    """The path between two series, and its cost. The other options are `distance`'s.

    Args:
        method: "exact" and "pruned" find the cheapest path, in linear memory. "fast" (FastDTW),
            "multiscale" and "sparse" find one that may cost more.
        radius: For "fast" and "multiscale": how far to look around the coarse path, in coarse
            samples. By default, 1.
        factors: For "multiscale": the reductions, each on top of the one before. By default, 4
            again and again.
        res: For "sparse": the width of a bin, as a share of a series' range. By default, 0.5.
    """
    one_of("method", method, get_args(Method))
    for name, given in (("radius", radius), ("factors", factors), ("res", res)):
        if given is not None and method not in _OPTIONS[name]:
            methods = " or ".join(f'`method="{one}"`' for one in _OPTIONS[name])
            raise ShapegrepError(f"`{name}` goes with {methods}: choose that, or leave it out")
    rules = settled(window, cost, **constraints)
    x, y = as_pair(x, y)
    table, bound = Table(x, y, rules), rules.bound
    if method == "pruned":
        bound = min(bound, _cost_of_some_path(x, y, rules))
    elif method == "sparse":
        keep_sparse_cells(table, 0.5 if res is None else number_within("res", res, 1e-6, 1))
    elif method != "exact":
        reductions = repeat(2) if method == "fast" else _reductions(factors)
        radius = 1 if radius is None else whole_number("radius", radius, 0)
        narrow_to_corridor(table, iter(reductions), radius)
    total, path = trace(table, bound)
    rules.check_overflow(total)
    return Alignment(total, path, method in ("exact", "pruned"), method, x, y, rules=rules)


def _reductions(factors: object) -> Iterable[int]:
    if factors is None:
        return repeat(4)
    listed = factors.tolist() if isinstance(factors, np.ndarray) else factors
    if not isinstance(listed, list | tuple) or not 0 < len(listed) < _MOST_FACTORS:
        raise ShapegrepError(f"`factors` must be a list like [4, 4, 2], not {quoted(factors)}")
    return [whole_number("factors", factor, 2) for factor in listed]


def _cost_of_some_path(x: Array, y: Array, rules: Rules) -> float:
    """PrunedDTW's upper bound. It is summed as the table is, so it needs no slack for rounding."""
    table = Table(x, y, replace(rules, bound=NO_BOUND))
    if min(len(x), len(y)) > LONG_ENOUGH_TO_SCOUT:
        narrow_to_corridor(table, iter([16, 16, 16]), 1)
    else:
        straight = np.arange(len(x) + 1) * len(y) // len(x)
        narrow(table, straight[:-1], np.maximum(straight[1:], straight[:-1] + 1))
    return table.distance(NO_BOUND)
