"""`pairwise` and `nearest`: DTW between collections of series."""

import math
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import pairwise as neighbours
from typing import Any, Unpack, cast

import numpy as np
from numpy.typing import DTypeLike

from ..kernels.dtw.layout import BATCH_BYTES, LANES, Batch, Collection, grid_size
from ..kernels.dtw.many import fill_bounds, fill_distances, find_nearest
from ..model.series import Array
from ..support.errors import ShapegrepError, quoted, whole_number
from ..support.pool import Pool
from ..support.scratch import aligned
from .inputs import as_collection, check_channels, check_table, member
from .pair import distance_of
from .rules import Constraints, Cost, Rules, Window, settled
from .table import CELLS_PER_CALL

_DOUBLE = np.dtype(np.float64)
_CELLS_PER_PIECE = 2**26  # Some 10 ms: threads finish together, and Python's share is small.
_CELLS_PER_TILE = 2**31  # Long enough to be worth sending to another process.


def pairwise(
    xs: Any,
    ys: Any = None,
    *,
    window: Window = None,
    cost: Cost = "abs",
    dtype: DTypeLike = np.float64,
    workers: int | None = None,
    executor: Any = None,
    **constraints: Unpack[Constraints],
) -> Array:
    """The distance from each of `xs` to each of `ys`. The other options are `distance`'s.

    Args:
        xs: A list of series, whose lengths may differ, or an array with one in each row.
        ys: Likewise. By default `xs` again, which gives a zero diagonal and a symmetric matrix.
        dtype: float32 is up to twice as fast and takes half the memory, but keeps about 5 digits.
        workers: How many threads to use. By default, one for each core.
        executor: A Dask client or a `concurrent.futures` executor, to use in their place.
    """
    rules, pool = settled(window, cost, **constraints), Pool.of(workers, executor)
    rows = as_collection("xs", xs)
    columns = rows if ys is None else as_collection("ys", ys)
    check_channels("xs", rows.channels, "ys", columns.channels)
    precision = _precision(dtype)
    return all_distances(*_centred(rows, columns, rules, precision), rules, pool, precision)


def _precision(dtype: Any) -> np.dtype[Any]:
    with suppress(TypeError, ValueError):
        if np.dtype(dtype) in (np.float32, np.float64):
            return cast(np.dtype[Any], np.dtype(dtype))
    raise ShapegrepError(f"`dtype` must be float32 or float64, not {quoted(dtype)}")


def _centred(
    xs: Collection, ys: Collection, rules: Rules, dtype: np.dtype[Any]
) -> tuple[Collection, Collection]:
    """Both less one level, which changes no distance, so that float32 spends no digits on it."""
    if dtype == np.float64 or rules.function:
        return xs, ys
    every = [
        own.values[:-LANES].reshape(-1, xs.channels) for own in ((xs,) if xs is ys else (xs, ys))
    ]
    level = np.median(every[0][xs.starts[:-1]], axis=0)
    for samples in every:  # They are copies.
        samples -= level
    return xs, ys


def all_distances(
    xs: Collection, ys: Collection, rules: Rules, pool: Pool, dtype: np.dtype[Any] = _DOUBLE
) -> Array:
    shape = (len(xs.starts) - 1, len(ys.starts) - 1)
    advice = "take fewer series at a time, or use nearest()"
    what = f"a table of {shape[0]:,} by {shape[1]:,} distances"
    check_table(what, dtype.itemsize * math.prod(shape), advice)
    distances, bound = np.empty(shape, dtype), min(rules.bound, float(np.finfo(dtype).max))
    if pool.is_remote:
        _by_tiles(xs, ys, rules, pool, distances)
        return distances
    mirrored = xs is ys and rules.is_symmetric
    sizes, x_lengths = (_longest(xs), _longest(ys), xs.channels), np.diff(xs.starts)

    def fill(piece: tuple[Array, Array]) -> None:
        indices, members = piece
        block = np.empty((len(indices), len(members)))
        if (
            rules.function
            or x_lengths[indices].max() * len(member(ys, members[0])) > CELLS_PER_CALL
        ):
            for i, j in np.ndindex(block.shape):
                block[i, j] = distance_of(
                    member(xs, int(indices[i])), member(ys, int(members[j])), rules
                )
        else:
            batch = _batch(*sizes, dtype)
            fill_distances(xs, indices, ys, members, rules.record, bound, batch, block)
        with np.errstate(over="ignore"):
            block = block.astype(dtype, copy=False)
        rules.check_overflow(block)
        distances[indices[:, None], members] = block
        if mirrored:
            distances[members[:, None], indices] = block.T

    (Pool(1) if rules.function else pool).each(
        fill, _pieces(xs, ys, mirrored, BATCH_BYTES // dtype.itemsize)
    )
    return distances


def _by_tiles(xs: Collection, ys: Collection, rules: Rules, pool: Pool, distances: Array) -> None:
    """Compute distances tile by tile, sending each worker only the series of its own."""
    mirrored = xs is ys and rules.is_symmetric
    cells = _longest(xs) * _longest(ys) * xs.channels * (1000 if rules.function else 1)
    side = min(math.sqrt(_CELLS_PER_TILE / cells), math.sqrt(distances.size / 4 / pool.size), 1024)
    lanes = BATCH_BYTES // distances.itemsize
    side = lanes * math.ceil(side / lanes)
    rows, columns = (range(0, size, side) for size in distances.shape)
    tiles = [(i, j) for i in rows for j in columns if i <= j or not mirrored]
    calls = (
        partial(
            all_distances, _some(xs, i, side), _some(ys, j, side), rules, Pool(1), distances.dtype
        )
        for i, j in tiles
    )
    with closing(pool.in_order(calls, 2 * pool.size)) as blocks:
        for (i, j), block in zip(tiles, blocks, strict=True):
            distances[i : i + side, j : j + side] = block
            if mirrored:
                distances[j : j + side, i : i + side] = block.T


def _some(collection: Collection, first: int, count: int) -> Collection:
    starts, channels = collection.starts[first : first + count + 1], collection.channels
    values = collection.values[starts[0] * channels : starts[-1] * channels + LANES]
    return Collection(values, starts - starts[0], channels)


def _pieces(
    xs: Collection, ys: Collection, mirrored: bool, lanes: int
) -> Iterator[tuple[Array, Array]]:
    """Some xs, and up to so many `lanes` of ys of one length."""
    lengths = np.diff(ys.starts)
    order = np.argsort(lengths, kind="stable")
    rows = order if mirrored else np.arange(len(xs.starts) - 1)
    changes = np.flatnonzero(np.diff(lengths[order], prepend=0, append=0))
    samples_before = np.cumsum([0, *np.diff(xs.starts)[rows]])
    for first, stop in neighbours(changes.tolist()):
        for start in range(first, stop, lanes):
            members = order[start : min(start + lanes, stop)]
            needed = start + len(members) if mirrored else len(rows)
            samples = _CELLS_PER_PIECE / (lengths[members[0]] * len(members) * xs.channels)
            ends = np.arange(samples, samples_before[needed], max(samples, 1))
            cuts = np.unique([0, *np.searchsorted(samples_before, ends).tolist(), needed])
            for first_row, stop_row in neighbours(cuts.tolist()):
                yield rows[first_row:stop_row], members


def nearest(
    queries: Any,
    corpus: Any,
    *,
    k: int = 1,
    window: Window = None,
    cost: Cost = "abs",
    dtype: DTypeLike = np.float64,
    workers: int | None = None,
    **constraints: Unpack[Constraints],
) -> tuple[Array, Array]:
    """Each query's `k` nearest series, exactly. The other options are `pairwise`'s.

    Returns:
        Their indices in `corpus` and their distances, each (len(queries), k), nearest first. The
        lower index wins a tie. Where too few are within a cutoff, the rest are -1 and inf.
    """
    rules, pool = settled(window, cost, **constraints), Pool.of(workers)
    xs, ys = as_collection("queries", queries, one_will_do=True), as_collection("corpus", corpus)
    check_channels("queries", xs.channels, "corpus", ys.channels)
    precision = _precision(dtype)
    xs, ys = _centred(xs, ys, rules, precision)
    cutoff = min(rules.bound, float(np.finfo(precision).max))
    count, size = len(xs.starts) - 1, len(ys.starts) - 1
    if (k := whole_number("k", k, 1)) > size:
        raise ShapegrepError(f"`k` is {k}, but the corpus has only {size:,} series: lower it")
    if rules.function:  # Nothing is known about it that would give a lower bound.
        table = all_distances(xs, ys, rules, pool, precision)
        found = np.argsort(table, axis=1, kind="stable")[:, :k]
        distances = np.take_along_axis(table, found, axis=1)
        return np.where(np.isinf(distances), -1, found), distances

    check_table(f"a table of {count:,} by {k:,} neighbours", 16 * count * k, "lower `k`")
    found, distances = np.full((count, k), -1, np.int64), np.full((count, k), np.inf)
    sizes = (_longest(xs), _longest(ys), xs.channels)
    by_length = np.argsort(np.diff(ys.starts), kind="stable")
    together = math.ceil(CELLS_PER_CALL / math.prod(sizes))  # Pairs in one call, if none is pruned.
    height = max(1, min(together // size, 2**20 // size, math.ceil(count / pool.size / 4)))

    def search(first: int) -> None:
        indices, batch = np.arange(first, min(first + height, count)), _batch(*sizes, precision)
        bounds = np.zeros((len(indices), size))
        if rules.is_symmetric:  # An open end lets a path leave samples of y out.
            fill_bounds(xs, indices, ys, by_length, rules.record, batch, bounds)
        orders = np.argsort(bounds, axis=1)
        best = (found[first : first + height], distances[first : first + height])
        for start in range(0, size, together):
            some = np.ascontiguousarray(orders[:, start : start + together])
            if not find_nearest(xs, indices, ys, bounds, some, rules.record, cutoff, batch, *best):
                break

    pool.each(search, range(0, count, height))
    rules.check_overflow(distances)
    return found, distances.astype(precision, copy=False)


def _longest(collection: Collection) -> int:
    return int(np.diff(collection.starts).max())


def _batch(longest_x: int, longest_y: int, channels: int, dtype: np.dtype[Any]) -> Batch:
    lanes, (first, stop) = BATCH_BYTES // dtype.itemsize, np.empty((2, longest_y), np.int64)
    lower, upper = np.empty((2, longest_y * channels + LANES))
    return Batch(
        aligned((longest_y * channels + 4) * lanes, dtype),
        aligned((longest_x + 6) * lanes, dtype),
        np.empty(longest_x * channels, dtype),
        first,
        stop,
        lower,
        upper,
        np.empty(longest_x, np.int64),
        np.empty(grid_size(longest_x, longest_y, channels)),
    )
