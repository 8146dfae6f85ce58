"""Tables of scored windows, held as NumPy records.

A window's `first` and `last` are samples of the series in time order, and both are inclusive. Its
`pattern` is a number among the patterns that are sought at once.
"""

from collections.abc import Sequence

import numpy as np

from .series import Array

CANDIDATE = np.dtype(
    [("first", "i8"), ("last", "i8"), ("score", "f8"), ("distance", "f8"), ("pattern", "i8")]
)
NO_CANDIDATES = np.empty(0, CANDIDATE)

# This sample number lies after the end of any series.
END = np.iinfo(np.int64).max

# Records are copied as raw bytes of this type, since NumPy would copy them field by field.
_RAW_RECORD = np.dtype(f"V{CANDIDATE.itemsize}")


def candidates(firsts: Array, lasts: Array, scores: Array, distances: Array) -> Array:
    """A table of windows, all of pattern 0."""
    table = np.zeros(len(firsts), CANDIDATE)
    table["first"] = firsts
    table["last"] = lasts
    table["score"] = scores
    table["distance"] = distances
    return table


def joined(tables: Sequence[Array]) -> Array:
    """The tables end to end. A lone table is not copied."""
    if not tables:
        return NO_CANDIDATES
    if len(tables) == 1:
        return tables[0]
    return np.concatenate([table.view(_RAW_RECORD) for table in tables]).view(CANDIDATE)


def ranked(table: Array) -> Array:
    """The windows from the best score down. Ties go to the earlier start, then the longer one."""
    # Sorting by score and then mending the ties is several times as fast as a sort by all keys.
    table = table.take(np.argsort(-table["score"]))
    scores = table["score"]
    tied_with_next = np.flatnonzero(scores[1:] == scores[:-1])
    if not len(tied_with_next):
        return table

    is_tied = np.zeros(len(table), bool)
    is_tied[tied_with_next] = True
    is_tied[tied_with_next + 1] = True
    tied = table.compress(is_tied)
    # The last key of a lexsort counts most.
    order = np.lexsort(
        (tied["distance"], tied["pattern"], -tied["last"], tied["first"], -tied["score"])
    )
    table.view(_RAW_RECORD)[is_tied] = tied.take(order).view(_RAW_RECORD)
    return table


def distinct(firsts: Array, lasts: Array, costs: Array) -> Array:
    """The index of each distinct window, in order of start. Of repeats, the cheapest is chosen."""
    # Each window gets one number, which sorts by its start and then by its length.
    spans = lasts - firsts
    keys = (firsts - firsts.min(initial=END)) * (spans.max(initial=0) + 1) + spans
    order = np.argsort(keys)

    run_starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    run_sizes = np.diff(run_starts, append=len(order))
    sorted_costs = costs[order]
    least_costs = np.repeat(np.minimum.reduceat(sorted_costs, run_starts), run_sizes)
    cheapest = order[sorted_costs == least_costs]

    is_first_of_run = np.diff(keys[cheapest], prepend=-1) > 0
    return np.asarray(cheapest[is_first_of_run])


def window_keys(table: Array) -> Array:
    """Both ends of each window as one complex number, which sorts by its start and then its end."""
    return np.asarray(table["first"] + 1j * table["last"])


def clear_of(table: Array, taken: Array) -> Array:
    """The windows of `table` that share no sample with the disjoint windows `taken`."""
    if not len(taken):
        return table
    taken_firsts = np.sort(taken["first"])
    taken_lasts = np.sort(taken["last"])
    # A window is clear if the first taken one that does not end before it starts after it.
    next_taken = np.searchsorted(taken_lasts, table["first"])
    next_firsts = np.append(taken_firsts, END)[next_taken]
    return table.compress(next_firsts > table["last"])


def shifted(table: Array, samples: int) -> Array:
    """The same windows, numbered as if `samples` more samples came before them."""
    if samples and len(table):
        table = table.copy()
        table["first"] += samples
        table["last"] += samples
    return table
