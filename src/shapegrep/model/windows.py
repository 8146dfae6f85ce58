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


NO_CANDIDATES = np.empty(0, CANDIDATE)


END = np.iinfo(np.int64).max


def candidates(firsts: Array, lasts: Array, scores: Array, distances: Array) -> Array:
    table = np.zeros(len(firsts), CANDIDATE)
    table["first"], table["last"] = firsts, lasts
    table["score"], table["distance"] = scores, distances
    return table


def joined(tables: Sequence[Array]) -> Array:
    if len(tables) < 2:  # Joining records is slow.
        return tables[0] if tables else NO_CANDIDATES
    return np.concatenate(tables, dtype=CANDIDATE)


def ranked(table: Array) -> Array:
    """The windows in order of score, then of earlier start, then of greater length."""
    return table.take(np.lexsort((-table["last"], table["first"], -table["score"])))


def clear_of(table: Array, taken: Array) -> Array:
    """The windows of `table` that share no sample with the disjoint windows `taken`."""
    if not len(taken):
        return table
    firsts, lasts = np.sort(taken["first"]), np.sort(taken["last"])
    following = np.append(firsts, END)[np.searchsorted(lasts, table["first"])]
    return np.asarray(table[following > table["last"]])


def shifted(table: Array, samples: int) -> Array:
    """The same windows, numbered as if so many more samples came before them."""
    if samples and len(table):
        table = table.copy()
        table["first"] += samples
        table["last"] += samples
    return table
