"""Chooses the best disjoint windows from candidates that arrive chunk by chunk."""

import math
from collections.abc import Sequence

import numpy as np

from ..kernels.settle import KEPT, UNDECIDED, settle
from ..series import Array

# `first` and `last` are samples of the series in time order, inclusive.
CANDIDATE = np.dtype([("first", "i8"), ("last", "i8"), ("score", "f8"), ("distance", "f8")])
NO_CANDIDATES = np.empty(0, CANDIDATE)
END = np.iinfo(np.int64).max


def candidates(firsts: Array, lasts: Array, scores: Array, distances: Array) -> Array:
    table = np.empty(len(firsts), CANDIDATE)
    table["first"], table["last"] = firsts, lasts
    table["score"], table["distance"] = scores, distances
    return table


def joined(tables: Sequence[Array]) -> Array:
    if len(tables) < 2:  # Joining records is slow.
        return tables[0] if tables else NO_CANDIDATES
    return np.concatenate(tables, dtype=CANDIDATE)


def ranked(table: Array) -> Array:
    """By score, then the earlier start, then the longer."""
    return table.take(np.lexsort((-table["last"], table["first"], -table["score"])))


def clear_of(table: Array, taken: Array) -> Array:
    """The windows of `table` that share no sample with the disjoint windows `taken`."""
    if not len(taken):
        return table
    firsts, lasts = np.sort(taken["first"]), np.sort(taken["last"])
    following = np.append(firsts, END)[np.searchsorted(lasts, table["first"])]
    return np.asarray(table[following > table["last"]])


class Selector:
    """Gives the answer of one greedy pass over all candidates, while holding few of them.

    The k-th best score so far is no safe bar, since one later window can displace two earlier
    ones. The k-th best *settled* match, which no later window can reach, is.
    """

    def __init__(self, top: int | None, bar: float = -math.inf) -> None:
        self.top = top
        self.bar = bar  # No window that scores less can be in the answer.
        self._settled: list[Array] = []
        self._pending: list[Array] = []
        self._undecided = self._fresh = 0

    def add(self, table: Array, frontier: int) -> None:
        """Take more candidates. Any still to come start at sample `frontier` or later."""
        self._pending.append(table)
        self._fresh += len(table)
        # Waiting for as many again keeps a long undecided window from making this quadratic.
        if self._fresh and 2 * self._fresh >= self._undecided:
            self._settle(frontier)

    def finish(self) -> Array:
        self._settle(END)
        return ranked(joined(self._settled))

    def _settle(self, frontier: int) -> None:
        table = joined(self._pending)
        table = ranked(table[table["score"] >= self.bar])
        firsts, lasts = table["first"].copy(), table["last"].copy()
        kept_firsts, kept_lasts, verdicts = np.empty((3, len(table)), np.int64)
        settle(firsts, lasts, frontier, kept_firsts, kept_lasts, verdicts)
        self._pending = [table[verdicts == UNDECIDED]]
        self._undecided, self._fresh = len(self._pending[0]), 0
        self._settled.append(table[verdicts == KEPT])
        if self.top is not None:
            best = ranked(joined(self._settled))[: self.top]
            self._settled = [best]
            if len(best) == self.top:
                self.bar = max(self.bar, float(best["score"][-1]))
