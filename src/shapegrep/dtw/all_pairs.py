"""`pairwise`: the table of distances between two collections, on threads or on an executor."""

import itertools
import math
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import DTypeLike

from ..kernels.dtw.many import fill_distances
from ..model.series import Array
from ..support.pool import Pool
from .comparison import Comparison, series_at, subcollection
from .conversion import as_collection, check_channels, keys_of
from .cost_table import CELLS_PER_CALL, check_table_fits
from .keyed import Distances, keyed_distances
from .pair import distance_of
from .rules import PathOptions, Rules

# A thread's task fills about this many cells, which takes some 10 ms. That is short enough for the
# threads to finish together, and long enough for Python's share of the time to be small.
_CELLS_PER_TASK = 2**26

# A tile of this many cells takes long enough to be worth sending to another process.
_CELLS_PER_TILE = 2**31


def pairwise(
    xs: Any,
    ys: Any = None,
    *,
    dtype: DTypeLike = np.float64,
    workers: int | None = None,
    executor: Any = None,
    **options: Unpack[PathOptions],
) -> Array | Distances:
    """Compute the DTW distance from each of `xs` to each of `ys`.

    Args:
        xs: Series, whose lengths may differ: in a list, in a dict, as `read_groups` gives them, or
            in the rows of an array.
        ys: A second such collection. By default it is `xs` again, which gives a zero diagonal and
            a symmetric matrix.
        dtype: The precision. float32 is up to twice as fast as float64 and takes half the memory,
            but keeps about 5 digits.
        workers: How many threads to use. By default, one for each core.
        executor: A Dask client or a `concurrent.futures` executor, to use in place of threads.
        **options: `window`, `cost` and the other options of `distance`.

    Returns:
        The distances, as (len(xs), len(ys)). Those above a `cutoff` are inf. If either
        collection has keys, the array comes as `Distances`, which keeps them.

    Example:
        >>> import shapegrep as sg
        >>> sg.dtw.pairwise([[0, 1, 0], [0, 0, 1, 0], [0, 3, 0]])
        array([[0., 0., 2.],
               [0., 0., 2.],
               [2., 2., 0.]])
        >>> sg.dtw.pairwise({"low": [0, 1, 0], "high": [0, 3, 0]})["low", "high"]
        2.0
    """
    rules = Rules.of(options)
    pool = Pool.of(workers, executor)
    rows = as_collection("xs", xs, rules.normalize)
    columns = rows if ys is None else as_collection("ys", ys, rules.normalize)
    check_channels("xs", rows.channels, "ys", columns.channels)
    distances = all_distances(Comparison.of(rows, columns, rules, dtype), pool)
    return keyed_distances(distances, keys_of(xs), keys_of(xs if ys is None else ys))


def all_distances(comparison: Comparison, pool: Pool) -> Array:
    """The table of distances, with a row for each x and a column for each y."""
    rows, columns = comparison.shape
    check_table_fits(
        f"a table of {rows:,} by {columns:,} distances",
        comparison.dtype.itemsize * rows * columns,
        "take fewer series at a time, or use nearest()",
    )
    distances = np.empty((rows, columns), comparison.dtype)
    if pool.is_remote:
        _fill_by_tiles(comparison, distances, pool)
        return distances
    if comparison.rules.cost_function:  # Threads would not speed up a function in Python.
        pool = Pool(1)
    pool.each(partial(_fill_task, comparison, distances), _tasks(comparison))
    return distances


class _Task(NamedTuple):
    """A thread's piece of the table: some xs against one batch of ys of equal length."""

    x_indices: Array
    y_indices: Array


def _tasks(comparison: Comparison) -> Iterator[_Task]:
    """Cut the table into tasks of about equal work."""
    y_order = np.argsort(comparison.y_lengths, kind="stable")
    x_order = y_order if comparison.is_symmetric else np.arange(len(comparison.x_lengths))
    x_samples_before = np.cumsum([0, *comparison.x_lengths[x_order]])
    for start, stop in _batch_ranges(comparison.y_lengths[y_order], comparison.lanes):
        y_indices = y_order[start:stop]
        # Of a symmetric table, only the rows down to the diagonal are needed.
        x_count = stop if comparison.is_symmetric else len(x_order)
        y_length = comparison.y_lengths[y_indices[0]]
        samples_per_task = _CELLS_PER_TASK / (y_length * len(y_indices) * comparison.xs.channels)
        task_ends = np.arange(samples_per_task, x_samples_before[x_count], max(samples_per_task, 1))
        cuts = np.unique([0, *np.searchsorted(x_samples_before, task_ends).tolist(), x_count])
        for first_row, stop_row in itertools.pairwise(cuts.tolist()):
            yield _Task(x_order[first_row:stop_row], y_indices)


def _batch_ranges(sorted_lengths: Array, lanes: int) -> Iterator[tuple[int, int]]:
    """The start and stop of each batch: a run of up to `lanes` series of one length."""
    run_edges = np.flatnonzero(np.diff(sorted_lengths, prepend=0, append=0))
    for run_start, run_stop in itertools.pairwise(run_edges.tolist()):
        for start in range(run_start, run_stop, lanes):
            yield start, min(start + lanes, run_stop)


def _fill_task(comparison: Comparison, distances: Array, task: _Task) -> None:
    block = _distances_in(comparison, task)
    with np.errstate(over="ignore"):  # The next line reports an overflow in plain words.
        block = block.astype(comparison.dtype, copy=False)
    comparison.rules.check_overflow(block)
    distances[task.x_indices[:, None], task.y_indices] = block
    if comparison.is_symmetric:
        distances[task.y_indices[:, None], task.x_indices] = block.T


def _distances_in(comparison: Comparison, task: _Task) -> Array:
    """The distances of one task, in float64."""
    xs = comparison.xs
    ys = comparison.ys
    rules = comparison.rules
    x_indices, y_indices = task
    block = np.empty((len(x_indices), len(y_indices)))
    most_cells = comparison.x_lengths[x_indices].max() * comparison.y_lengths[y_indices[0]]
    if rules.cost_function or most_cells > CELLS_PER_CALL:
        # The batch kernel can neither call Python nor stop for Ctrl-C in the middle of a pair.
        for row, column in np.ndindex(block.shape):
            x = series_at(xs, int(x_indices[row]))
            y = series_at(ys, int(y_indices[column]))
            block[row, column] = distance_of(x, y, rules)
    else:
        batch = comparison.new_batch()
        fill_distances(xs, x_indices, ys, y_indices, rules.record, comparison.bound, batch, block)
    return block


def _fill_by_tiles(comparison: Comparison, distances: Array, pool: Pool) -> None:
    """Fill the table in square tiles, so that each remote worker is sent only what it needs."""
    side = _tile_side(comparison, pool.size)
    rows, columns = comparison.shape
    corners = list(itertools.product(range(0, rows, side), range(0, columns, side)))
    if comparison.is_symmetric:
        corners = [(top, left) for top, left in corners if top <= left]

    def tile_at(top: int, left: int) -> Comparison:
        xs = subcollection(comparison.xs, top, side)
        ys = subcollection(comparison.ys, left, side)
        return replace(comparison, xs=xs, ys=ys)

    calls = (partial(all_distances, tile_at(top, left), Pool(1)) for top, left in corners)
    with closing(pool.in_order(calls, 2 * pool.size)) as blocks:
        for (top, left), block in zip(corners, blocks, strict=True):
            distances[top : top + side, left : left + side] = block
            if comparison.is_symmetric:
                distances[left : left + side, top : top + side] = block.T


def _tile_side(comparison: Comparison, workers: int) -> int:
    """How many series a tile has on each side, which is a whole number of batches."""
    cells_per_pair = comparison.most_cells
    if comparison.rules.cost_function:
        cells_per_pair *= 1000  # A cell that calls Python counts as this many ordinary ones.
    worth_sending = math.sqrt(_CELLS_PER_TILE / cells_per_pair)
    four_for_each_worker = math.sqrt(math.prod(comparison.shape) / 4 / workers)
    side = min(worth_sending, four_for_each_worker, 1024)
    return comparison.lanes * math.ceil(side / comparison.lanes)
