"""`nearest`: the exact k nearest neighbours under DTW.

Each query tries the corpus in the order of its lower bounds (LB_Keogh), and stops once no series
that is left can beat its k-th best distance.
"""

import math
from typing import Any, Unpack

import numpy as np
from numpy.typing import DTypeLike

from ..kernels.dtw.many import fill_bounds, find_nearest
from ..model.series import Array
from ..support.errors import ShapegrepError, whole_number
from ..support.pool import Pool
from .all_pairs import all_distances
from .comparison import Comparison
from .conversion import as_collection, check_channels, keys_of
from .cost_table import CELLS_PER_CALL, check_table_fits
from .keyed import PerQuery, keyed_neighbours
from .rules import PathOptions, Rules


def nearest(
    queries: Any,
    corpus: Any,
    *,
    k: int = 1,
    dtype: DTypeLike = np.float64,
    workers: int | None = None,
    **options: Unpack[PathOptions],
) -> tuple[Array, Array] | tuple[PerQuery, PerQuery]:
    """Find the `k` series of a corpus that are nearest to each query, exactly.

    Args:
        queries: Several series, as `pairwise` takes them, or a single series of one channel.
        corpus: The series to choose from, as `pairwise` takes them. Their lengths may differ.
        k: How many neighbours to find for each query.
        dtype: The precision, as for `pairwise`.
        workers: How many threads to use. By default, one for each core.
        **options: `window`, `cost` and the other options of `distance`.

    Returns:
        The neighbours' indices in `corpus` and their distances, each as (len(queries), k) and
        nearest first. The lower index wins a tie. Where too few are within a `cutoff`, the rest
        are -1 and inf.

        If either collection has keys, each query has lists in place of those rows. A corpus with
        keys gives them in place of indices, and None in place of -1. Queries with keys make both
        results dicts.

    Example:
        >>> import shapegrep as sg
        >>> corpus = [[5, 5, 5], [0, 0, 2, 0], [0, 1, 0]]
        >>> indices, distances = sg.dtw.nearest([[0, 2, 0]], corpus, k=2)
        >>> indices.tolist(), distances.tolist()
        ([[1, 2]], [[0.0, 1.0]])
        >>> sg.dtw.nearest({"today": [0, 2, 0]}, {"flat": [5, 5, 5], "peak": [0, 1, 0]})
        ({'today': ['peak']}, {'today': [1.0]})
    """
    rules = Rules.of(options)
    pool = Pool.of(workers)
    xs = as_collection("queries", queries, rules.normalize, allow_single=True)
    ys = as_collection("corpus", corpus, rules.normalize)
    check_channels("queries", xs.channels, "corpus", ys.channels)
    comparison = Comparison.of(xs, ys, rules, dtype)
    k = whole_number("k", k, 1)
    _, corpus_size = comparison.shape
    if k > corpus_size:
        raise ShapegrepError(
            f"`k` is {k}, but the corpus has only {corpus_size:,} series: lower it"
        )
    if rules.cost_function:  # Nothing is known about a function that would give a lower bound.
        indices, distances = _nearest_by_brute_force(comparison, k, pool)
    else:
        indices, distances = _PrunedSearch(comparison, k).run(pool)
    return keyed_neighbours(indices, distances, keys_of(queries), keys_of(corpus))


def _nearest_by_brute_force(comparison: Comparison, k: int, pool: Pool) -> tuple[Array, Array]:
    table = all_distances(comparison, pool)
    indices = np.argsort(table, axis=1, kind="stable")[:, :k]
    distances = np.take_along_axis(table, indices, axis=1)
    return np.where(np.isinf(distances), -1, indices), distances


class _PrunedSearch:
    """The best neighbours so far of every query. Threads improve separate rows of them."""

    def __init__(self, comparison: Comparison, k: int) -> None:
        self._comparison = comparison
        self._query_count, self._corpus_size = comparison.shape
        shape = (self._query_count, k)
        description = f"a table of {self._query_count:,} by {k:,} neighbours"
        check_table_fits(description, 16 * math.prod(shape), "lower `k`")
        self._indices = np.full(shape, -1, np.int64)
        self._distances = np.full(shape, np.inf)
        self._corpus_by_length = np.argsort(comparison.y_lengths, kind="stable")
        # A call of the kernel must stay short even if it can prune none of its pairs.
        self._pairs_per_call = math.ceil(CELLS_PER_CALL / comparison.most_cells)

    def run(self, pool: Pool) -> tuple[Array, Array]:
        """The indices and the distances of each query's neighbours."""
        size = self._queries_per_task(pool.size)
        tasks = (slice(first, first + size) for first in range(0, self._query_count, size))
        pool.each(self._search, tasks)
        self._comparison.rules.check_overflow(self._distances)
        return self._indices, self._distances.astype(self._comparison.dtype, copy=False)

    def _queries_per_task(self, threads: int) -> int:
        fitting_one_call = self._pairs_per_call // self._corpus_size
        with_few_bounds = 2**20 // self._corpus_size  # A task holds a bound for each of its pairs.
        four_tasks_a_thread = math.ceil(self._query_count / threads / 4)
        return max(1, min(fitting_one_call, with_few_bounds, four_tasks_a_thread))

    def _search(self, rows: slice) -> None:
        """Find the neighbours of the queries in those rows."""
        comparison = self._comparison
        xs = comparison.xs
        ys = comparison.ys
        record = comparison.rules.record
        queries = np.arange(*rows.indices(self._query_count))
        batch = comparison.new_batch()

        lower_bounds = np.zeros((len(queries), self._corpus_size))
        # An open end lets a path leave samples of y out, so then the bounds have to stay at 0.
        if comparison.rules.is_symmetric:
            fill_bounds(xs, queries, ys, self._corpus_by_length, record, batch, lower_bounds)
        ranking = np.argsort(lower_bounds, axis=1)

        best = (self._indices[rows], self._distances[rows])
        for start in range(0, self._corpus_size, self._pairs_per_call):
            candidates = np.ascontiguousarray(ranking[:, start : start + self._pairs_per_call])
            tried = find_nearest(
                xs, queries, ys, lower_bounds, candidates, record, comparison.bound, batch, *best
            )
            if not tried:  # All were pruned, and the later candidates have even higher bounds.
                break
