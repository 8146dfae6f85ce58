"""Tables of scored windows, as NumPy records.

`first` and `last` are samples of the series in time order, and both are inclusive. `pattern`
counts among those that are sought at once.
"""

from collections.abc import Sequence

import numpy as np

from .series import Array

CANDIDATE = np.dtype(
    [("first", "i8"), ("last", "i8"), ("score", "f8"), ("distance", "f8"), ("pattern", "i8")]
)


_BYTES = np.dtype(f"V{CANDIDATE.itemsize}")  # NumPy would copy records field by field.
NO_CANDIDATES = np.empty(0, CANDIDATE)


END = np.iinfo(np.int64).max


def candidates(firsts: Array, lasts: Array, scores: Array, distances: Array) -> Array:
    table = np.zeros(len(firsts), CANDIDATE)
    table["first"], table["last"] = firsts, lasts
    table["score"], table["distance"] = scores, distances
    return table


def joined(tables: Sequence[Array]) -> Array:
    if len(tables) < 2:
        return tables[0] if tables else NO_CANDIDATES
    return np.concatenate([table.view(_BYTES) for table in tables]).view(CANDIDATE)


def ranked(table: Array) -> Array:
    """The windows in order of score, then of earlier start, then of greater length."""
    table = table.take(np.argsort(-table["score"]))  # Several times as fast as a sort by all three.
    scores = table["score"]
    if len(ties := np.flatnonzero(scores[1:] == scores[:-1])):
        places = np.zeros(len(table), bool)
        places[ties] = places[ties + 1] = True
        tied = table.compress(places)
        order = np.lexsort(
            (tied["distance"], tied["pattern"], -tied["last"], tied["first"], -tied["score"])
        )
        table.view(_BYTES)[places] = tied.take(order).view(_BYTES)
    return table


def distinct(firsts: Array, lasts: Array, costs: Array) -> Array:
    """The index of each of a block's windows, in order of start. Of repeats, the cheapest."""
    keys = (
        (firsts - firsts.min(initial=END)) * (np.max(lasts - firsts, initial=0) + 1)
        + lasts
        - firsts
    )
    order = np.argsort(keys)
    heads = np.flatnonzero(np.diff(keys[order], prepend=-1))
    least = np.repeat(np.minimum.reduceat(costs[order], heads), np.diff(heads, append=len(order)))
    order = order[costs[order] == least]
    return np.asarray(order[np.diff(keys[order], prepend=-1) > 0])


def clear_of(table: Array, taken: Array) -> Array:
    """The windows of `table` that share no sample with the disjoint windows `taken`."""
    if not len(taken):
        return table
    firsts, lasts = np.sort(taken["first"]), np.sort(taken["last"])
    following = np.append(firsts, END)[np.searchsorted(lasts, table["first"])]
    return table.compress(following > table["last"])


def shifted(table: Array, samples: int) -> Array:
    """The same windows, numbered as if so many more samples came before them."""
    if samples and len(table):
        table = table.copy()
        table["first"] += samples
        table["last"] += samples
    return table
