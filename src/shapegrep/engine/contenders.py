"""Spares the filters the candidates that could not be selected even if they passed.

A window is *dominated* if a better one, which passes the filters, lies wholly inside it. Greedy
selection then either keeps that inner window, or keeps a still better one that overlaps it. Both
overlap the outer window too, so the outer one is never kept. In a long list of matches, most
candidates are dominated.
"""

from collections.abc import Callable

import numpy as np

from ..kernels.domination import mark_dominated
from ..model.series import Array
from ..model.windows import distinct, joined, window_keys

# With fewer candidates than this, testing them all at once is quicker. It changes only the speed.
FEWEST_TO_THIN = 2000


def passing_contenders(table: Array, passing: Callable[[Array], Array]) -> Array:
    """The candidates that pass the filters, less some that are dominated.

    Args:
        table: The candidates.
        passing: A function that returns those of some candidates that pass the filters.
    """
    if len(table) < FEWEST_TO_THIN:
        return passing(table)
    table = table.take(distinct(table["first"], table["last"], table["distance"]))

    # The windows that would be left if all passed are tested first.
    is_leader = ~_are_dominated(table, is_rival=np.ones(len(table), bool))
    leaders = passing(table.compress(is_leader))

    has_passed = np.zeros(len(table), bool)
    has_passed[window_keys(table).searchsorted(window_keys(leaders))] = True
    is_open = ~is_leader & ~_are_dominated(table, is_rival=has_passed)
    return joined([leaders, passing(table.compress(is_open))])


def _are_dominated(table: Array, is_rival: Array) -> Array:
    """Which windows hold a better rival. The table is in order of their first samples."""
    origin = table["first"][0]
    firsts = table["first"] - origin
    lasts = table["last"] - origin
    tree = np.full(lasts.max() + 2, -np.inf)
    is_dominated = np.empty(len(table), bool)
    mark_dominated(firsts, lasts, table["score"].copy(), is_rival, tree, is_dominated)
    return is_dominated
