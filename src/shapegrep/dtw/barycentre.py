"""`average`: DTW barycentre averaging (DBA)."""

import math
from functools import partial
from typing import Any, Literal

import numpy as np

from ..kernels.dtw.layout import Collection
from ..model.series import Array
from ..support.errors import one_of, whole_number
from ..support.pool import Pool
from .inputs import as_collection, as_samples, check_channels, member
from .many import all_distances
from .rules import Rules, Window, settled
from .table import Table
from .trace import trace

_MEDOID_CANDIDATES = 64
_LEAST_GAIN = 1e-6
_CELLS_FOR_THREADS = 2**18  # In a smaller table most of the time is Python's.


def average(
    xs: Any,
    *,
    window: Window = None,
    cost: Literal["squared", "abs"] = "squared",
    itakura: float | None = None,
    penalty: float = 0.0,
    start: Any = None,
    iterations: int = 50,
    workers: int | None = None,
) -> Array:
    """A series whose total distance to all of `xs` is small: a local minimum, found by DBA.

    Each round aligns every series to the average, and moves each of its samples to the centre of
    those paired with it. The other options are `pairwise`'s.

    Args:
        cost: "squared" makes that centre the mean, and "abs" the median.
        start: The first guess, which sets the length. By default, the most central of `xs`.
        iterations: The most rounds. It stops sooner once the total no longer falls.
    """
    one_of("cost", cost, ("squared", "abs"))
    rules, pool = settled(window, cost, itakura, penalty=penalty), Pool.of(workers)
    collection = as_collection("xs", xs)
    series = [member(collection, index) for index in range(len(collection.starts) - 1)]
    if start is None:
        centre = _medoid(series, collection, rules, pool)
    else:
        centre = as_samples("start", start)
        check_channels("xs", collection.channels, "start", centre.shape[1])
    if len(centre) * max(map(len, series)) < _CELLS_FOR_THREADS:
        pool = Pool(1)

    total = math.inf
    for _ in range(whole_number("iterations", iterations, 0)):
        distances, paths = zip(*pool.each(partial(_aligned, centre, rules), series), strict=True)
        previous, total = total, sum(distances)
        rules.check_overflow(total)
        if total >= previous * (1 - _LEAST_GAIN):
            break
        places = np.concatenate([path[:, 0] for path in paths])
        paired = np.concatenate([one[path[:, 1]] for one, path in zip(series, paths, strict=True)])
        middle = _means if cost == "squared" else _medians
        centre = np.column_stack([middle(places, channel) for channel in paired.T])
    return centre[:, 0].copy() if collection.channels == 1 else centre.copy()


def _medoid(series: list[Array], collection: Collection, rules: Rules, pool: Pool) -> Array:
    candidates = series[:: math.ceil(len(series) / _MEDOID_CANDIDATES)]
    distances = all_distances(collection, as_collection("xs", candidates), rules, pool)
    return candidates[int(distances.sum(axis=0).argmin())]


def _aligned(centre: Array, rules: Rules, series: Array) -> tuple[float, Array]:
    return trace(Table(centre, series, rules), rules.bound)


def _means(places: Array, values: Array) -> Array:
    return np.asarray(np.bincount(places, values) / np.bincount(places))


def _medians(places: Array, values: Array) -> Array:
    counts, ordered = np.bincount(places), values[np.lexsort((values, places))]
    starts = np.cumsum(counts) - counts
    return np.asarray((ordered[starts + (counts - 1) // 2] + ordered[starts + counts // 2]) / 2)
