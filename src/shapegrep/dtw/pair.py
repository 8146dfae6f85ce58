"""`distance`, `matrix` and `align`: DTW between two series."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import repeat
from typing import Any, Literal, TypeAlias, Unpack, get_args

import numpy as np

from ..kernels.dtw.layout import NO_BOUND, grid_size
from ..kernels.dtw.strips import pair_distance
from ..model.series import Array
from ..support.errors import ShapegrepError, number_within, one_of, quoted, whole_number
from .alignment import Alignment
from .backtracking import best_path
from .conversion import as_pair
from .corridor import narrow_to_corridor
from .cost_table import CELLS_PER_CALL, NO_EXTRAS, CostTable, check_table_fits
from .rules import PathOptions, Rules, cached_rules
from .sparse import keep_sparse_cells

Method: TypeAlias = Literal["exact", "pruned", "fast", "multiscale", "sparse"]

# Each of these options of `align` is taken only by the methods that are listed for it.
_METHODS_TAKING = {"radius": ("fast", "multiscale"), "factors": ("multiscale",), "res": ("sparse",)}

# Above this length, PrunedDTW takes its upper bound from a multiscale path and not from the
# diagonal. The tighter bound then saves more time than it takes.
LENGTH_FOR_TIGHTER_BOUND = 2000

# A list of `factors` must be shorter than this.
_FACTORS_LIMIT = 64

# The shortcut in `distance` tests for this dtype by identity, which is the quickest way.
_FLOAT64 = np.dtype(float)


def distance(x: Any, y: Any, **options: Unpack[PathOptions]) -> float:
    """Compute the exact DTW distance: the least total cost of a path through both series.

    The options, from `window` on, are keywords. `matrix`, `align`, `pairwise` and `nearest` take
    them too.

    Args:
        x: A series, as numbers or as (samples, channels).
        y: Another series with the same channels. Its length may differ.
        window: How far apart two paired positions may be, in samples or as a share of the longer
            series like "10%". It is widened to the difference of the lengths. By default there
            is no limit.
        cost: The cost of pairing two samples. "abs", the default, and "squared" are summed over
            the channels, and "euclidean" is the root of "squared". It may also be a function of
            two samples. No root is taken of the total.
        itakura: Keep the path in the Itakura parallelogram with this steepest slope, such as 2.
        step: "symmetric1", the default, or "symmetric2", in which a diagonal step costs twice.
        penalty: A cost that is added for each step that is not diagonal. By default, 0.
        open_begin: If true, the path may start anywhere in y. All of x is still used.
        open_end: If true, the path may end anywhere in y. All of x is still used.
        cutoff: Give up early if the distance is above this.
        normalize: "z" ignores each series' level and height, and "center" its level alone, channel
            by channel. The default is "none".

    Returns:
        The distance, or inf if it is above the `cutoff`.

    Example:
        >>> import shapegrep as sg
        >>> sg.dtw.distance([0, 2, 0, 0], [0, 0, 2, 0])
        0.0
        >>> sg.dtw.distance([0, 2, 0, 0], [0, 0, 2, 0], window=0)
        4.0
        >>> sg.dtw.distance([0, 2, 0, 0], [10, 10, 12, 10], normalize="center")
        0.0
    """
    try:
        rules = cached_rules(**options)
    except TypeError:  # An option cannot be hashed.
        rules = Rules.of(options)

    # For short arrays, checks in Python would take longer than the kernel, which makes its own.
    can_skip_checks = (
        type(x) is type(y) is np.ndarray
        and x.dtype is y.dtype is _FLOAT64
        and x.ndim == y.ndim == 1
        and 0 < len(x) * len(y) <= CELLS_PER_CALL
        and rules.cost_function is None
        and rules.normalize == "none"
    )
    if can_skip_checks:
        memory = np.empty(grid_size(len(x), len(y), 1))
        total = pair_distance(x.copy(), y.copy(), 1, rules.record, rules.bound, memory)
        # Any other result comes from a missing value or an overflow, which the checks explain.
        if total < math.inf or (total == math.inf and rules.bound < NO_BOUND):
            return total
    x, y = as_pair(x, y, rules.normalize)
    return distance_of(x, y, rules)


def distance_of(x: Array, y: Array, rules: Rules) -> float:
    """The distance between two series that have been checked, each as (samples, channels)."""
    if rules.cost_function or len(x) * len(y) > CELLS_PER_CALL:
        total = CostTable(x, y, rules).distance(rules.bound)
    else:
        channels = x.shape[1]
        memory = np.empty(grid_size(len(x), len(y), channels))
        total = pair_distance(x.ravel(), y.ravel(), channels, rules.record, rules.bound, memory)
    if total == math.inf:
        rules.check_overflow(total)
    return total


def matrix(x: Any, y: Any, **options: Unpack[PathOptions]) -> Array:
    """Compute the whole matrix of cumulative costs.

    Args:
        x: A series, as numbers or as (samples, channels).
        y: Another series with the same channels. Its length may differ.
        **options: `window`, `cost` and the other options of `distance`.

    Returns:
        An array of shape (len(x) + 1, len(y) + 1), whose cell [i, j] is the distance between
        x[:i] and y[:j]. A cell is inf if it is outside the constraints or above the `cutoff`.

    Example:
        >>> import shapegrep as sg
        >>> sg.dtw.matrix([1, 2], [1, 1, 3])
        array([[ 0., inf, inf, inf],
               [inf,  0.,  0.,  2.],
               [inf,  1.,  1.,  1.]])
    """
    rules = Rules.of(options)
    x, y = as_pair(x, y, rules.normalize)
    rows = len(x) + 1
    columns = len(y) + 1
    check_table_fits(
        f"a matrix of {rows:,} by {columns:,}",
        8 * rows * columns,
        "distance() and align() give its corner and its path without it",
    )
    cells = np.full((rows, columns), np.inf)
    if rules.open_begin:
        cells[0, :] = 0
    else:
        cells[0, 0] = 0

    table = CostTable(x, y, rules)
    table.sweep(0, len(x), len(y), rules.bound, NO_EXTRAS._replace(table=cells))
    rules.check_overflow(table.cost_at(table.end_column()))
    if rules.bound < NO_BOUND:
        for row in cells:  # A mask of the whole matrix at once would take far more memory.
            row[row > rules.bound] = np.inf
    return cells


def align(
    x: Any,
    y: Any,
    *,
    method: Method = "exact",
    radius: int | None = None,
    factors: Iterable[int] | None = None,
    res: float | None = None,
    **options: Unpack[PathOptions],
) -> Alignment:
    """Find the warping path between two series, and its cost.

    Args:
        x: A series, as numbers or as (samples, channels).
        y: Another series with the same channels. Its length may differ.
        method: "exact" and "pruned" find the cheapest path, in linear memory. "fast" (FastDTW),
            "multiscale" and "sparse" find a path that may cost more.
        radius: For "fast" and "multiscale", how far to look around the coarse path, in coarse
            samples. By default, 1.
        factors: For "multiscale", the factors by which to downsample, each on top of the one
            before. By default, 4 again and again.
        res: For "sparse", the width of a bin as a share of a series' range. By default, 0.5.
        **options: `window`, `cost` and the other options of `distance`.

    Returns:
        An `Alignment`, which holds the `path` and its `distance`, and can `plot` them.

    Example:
        >>> import shapegrep as sg
        >>> alignment = sg.dtw.align([0, 2, 0], [0, 0, 3, 0])
        >>> alignment
        <Alignment: distance 1 (exact), 4 steps between 3 and 4 samples>
        >>> alignment.path.tolist()
        [[0, 0], [0, 1], [1, 2], [2, 3]]
    """
    _check_method(method, radius=radius, factors=factors, res=res)
    rules = Rules.of(options)
    x, y = as_pair(x, y, rules.normalize)
    table = CostTable(x, y, rules)
    bound = rules.bound
    if method == "pruned":
        bound = min(bound, _upper_bound(x, y, rules))
    elif method == "sparse":
        bin_width = 0.5 if res is None else number_within("res", res, 1e-6, 1)
        keep_sparse_cells(table, bin_width)
    elif method in ("fast", "multiscale"):
        reductions = repeat(2) if method == "fast" else _checked_factors(factors)
        radius = 1 if radius is None else whole_number("radius", radius, 0)
        narrow_to_corridor(table, reductions, radius)
    total, path = best_path(table, bound)
    rules.check_overflow(total)
    is_exact = method in ("exact", "pruned")
    return Alignment(total, path, is_exact, method, x, y, rules=rules)


def _check_method(method: str, **method_options: object) -> None:
    """Raise if the method is unknown, or is given an option that belongs to another."""
    one_of("method", method, get_args(Method))
    for name, value in method_options.items():
        if value is not None and method not in _METHODS_TAKING[name]:
            choices = " or ".join(f'`method="{choice}"`' for choice in _METHODS_TAKING[name])
            raise ShapegrepError(f"`{name}` goes with {choices}: choose that, or leave it out")


def _checked_factors(factors: object) -> Iterator[int]:
    if factors is None:
        return repeat(4)
    sequence = factors.tolist() if isinstance(factors, np.ndarray) else factors
    if not isinstance(sequence, list | tuple) or not 0 < len(sequence) < _FACTORS_LIMIT:
        raise ShapegrepError(f"`factors` must be a list like [4, 4, 2], not {quoted(factors)}")
    # All of them are checked here, although short series use only the first few.
    checked = [whole_number("factors", factor, 2) for factor in sequence]
    return iter(checked)


def _upper_bound(x: Array, y: Array, rules: Rules) -> float:
    """The cost of a path that is quick to find, which is PrunedDTW's upper bound.

    It is summed just as the whole table is, so it needs no slack for rounding.
    """
    table = CostTable(x, y, replace(rules, bound=NO_BOUND))
    if min(len(x), len(y)) > LENGTH_FOR_TIGHTER_BOUND:
        narrow_to_corridor(table, iter([16, 16, 16]), radius=1)
    else:
        diagonal = np.arange(len(x) + 1) * len(y) // len(x)
        first_columns = diagonal[:-1]
        stop_columns = np.maximum(diagonal[1:], first_columns + 1)
        table.narrow(first_columns, stop_columns)
    return table.distance(NO_BOUND)
