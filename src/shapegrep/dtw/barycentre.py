"""`average`: DTW barycentre averaging (DBA)."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import numpy as np

from ..kernels.dtw.layout import Collection
from ..model.series import Array
from ..support.errors import one_of, whole_number
from ..support.pool import Pool
from .all_pairs import all_distances
from .backtracking import BestPath, best_path
from .comparison import Comparison, series_at
from .conversion import as_collection, as_samples, check_channels
from .cost_table import CostTable
from .normalization import Normalize, normalize_in_place
from .rules import Rules, Window

# The first guess is the most central of at most this many of the series.
_MEDOID_CANDIDATES = 64

# The rounds stop once the total distance falls by less than this share.
_LEAST_GAIN = 1e-6

# Threads do not help with tables of fewer cells than this, since most of the time is Python's.
_CELLS_FOR_THREADS = 2**18


def average(
    xs: Any,
    *,
    window: Window = None,
    cost: Literal["squared", "abs"] = "squared",
    itakura: float | None = None,
    penalty: float = 0.0,
    normalize: Normalize = "none",
    start: Any = None,
    iterations: int = 50,
    workers: int | None = None,
) -> Array:
    """Find a series whose total distance to all of `xs` is small: a local minimum, found by DBA.

    Each round aligns every series to the average, and moves each sample of the average to the
    centre of the samples that are paired with it.

    Args:
        xs: Series, whose lengths may differ: in a list, in a dict, as `read_groups` gives them, or
            in the rows of an array.
        window: How far apart two paired positions may be, as for `distance`.
        cost: "squared" makes the centre a mean, and "abs" makes it a median.
        itakura: The steepest slope of the Itakura parallelogram, as for `distance`.
        penalty: The cost of each step that is not diagonal.
        normalize: What to take out of each series and of `start`, as for `distance`. The average
            is then in those units.
        start: The first guess, which sets the length. By default, the most central of `xs`.
        iterations: The most rounds to run. They stop sooner once the total no longer falls.
        workers: How many threads to use. By default, one for each core.

    Returns:
        The average, as (samples,) for one channel and otherwise as (samples, channels).

    Example:
        >>> import shapegrep as sg
        >>> sg.dtw.average([[0, 4, 0, 0], [0, 0, 6, 0]])
        array([0., 5., 0., 0.])
    """
    one_of("cost", cost, ("squared", "abs"))
    rules = Rules.of(
        {
            "window": window,
            "cost": cost,
            "itakura": itakura,
            "penalty": penalty,
            "normalize": normalize,
        }
    )
    pool = Pool.of(workers)
    collection = as_collection("xs", xs, normalize)
    members = [series_at(collection, index) for index in range(len(collection.starts) - 1)]
    if start is None:
        barycentre = _medoid(members, collection, rules, pool)
    else:
        barycentre = as_samples("start", start)
        check_channels("xs", collection.channels, "start", barycentre.shape[1])
        normalize_in_place(barycentre, normalize)
    if len(barycentre) * max(map(len, members)) < _CELLS_FOR_THREADS:
        pool = Pool(1)

    centres_of = _group_means if cost == "squared" else _group_medians
    previous_total = math.inf
    for _ in range(whole_number("iterations", iterations, 0)):
        alignments = pool.each(partial(_align, barycentre, rules), members)
        total = sum(alignment.distance for alignment in alignments)
        rules.check_overflow(total)
        if total >= previous_total * (1 - _LEAST_GAIN):
            break
        previous_total = total
        paths = [alignment.path for alignment in alignments]
        barycentre = _next_barycentre(members, paths, centres_of)
    return barycentre[:, 0].copy() if collection.channels == 1 else barycentre.copy()


def _medoid(members: list[Array], collection: Collection, rules: Rules, pool: Pool) -> Array:
    """Of some evenly spaced members, the one with the least total distance to all of them."""
    stride = math.ceil(len(members) / _MEDOID_CANDIDATES)
    candidates = members[::stride]
    comparison = Comparison.of(collection, as_collection("xs", candidates), rules, np.float64)
    totals = all_distances(comparison, pool).sum(axis=0)
    return candidates[int(totals.argmin())]


def _align(barycentre: Array, rules: Rules, member: Array) -> BestPath:
    return best_path(CostTable(barycentre, member, rules), rules.bound)


def _next_barycentre(
    members: list[Array], paths: list[Array], centres_of: Callable[[Array, Array], Array]
) -> Array:
    """For each position of the barycentre, the centre of the samples that are paired with it."""
    positions = np.concatenate([path[:, 0] for path in paths])
    paired_samples = np.concatenate(
        [member[path[:, 1]] for member, path in zip(members, paths, strict=True)]
    )
    return np.column_stack([centres_of(positions, channel) for channel in paired_samples.T])


def _group_means(groups: Array, values: Array) -> Array:
    """The mean of the values in each group. `groups` numbers the group of each value from 0."""
    return np.asarray(np.bincount(groups, values) / np.bincount(groups))


def _group_medians(groups: Array, values: Array) -> Array:
    """The median of the values in each group. `groups` numbers the group of each value from 0."""
    ordered = values[np.lexsort((values, groups))]
    sizes = np.bincount(groups)
    starts = np.cumsum(sizes) - sizes
    lower_middles = ordered[starts + (sizes - 1) // 2]
    upper_middles = ordered[starts + sizes // 2]
    return np.asarray((lower_middles + upper_middles) / 2)
