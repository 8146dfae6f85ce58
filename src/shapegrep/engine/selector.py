"""Chooses the best disjoint windows from candidates that arrive chunk by chunk.

Selection is greedy: the best window is kept, any that overlaps it is dropped, and so on. The
selectors of live streams, in `live/selectors.py`, do the same under limits of time.
"""

import math

import numpy as np

from ..kernels.settle import KEPT, UNDECIDED, settle
from ..model.series import Array
from ..model.windows import END, joined, ranked


def verdicts_on(table: Array, frontier: int = END) -> Array:
    """Greedy selection among ranked windows. Any still unseen start at `frontier` or later."""
    kept_firsts, kept_lasts, verdicts = np.empty((3, len(table)), np.int64)
    settle(table["first"].copy(), table["last"].copy(), frontier, kept_firsts, kept_lasts, verdicts)
    return np.asarray(verdicts)


class Selector:
    """Gives the answer of one greedy pass over all candidates, while holding few of them.

    The k-th best score so far is no safe threshold, since one later window can displace two earlier
    ones. The k-th best *settled* match, which no later window can reach, is.

    Attributes:
        top: How many windows are wanted, or None for all.
        threshold: No window that scores less can be in the answer.
    """

    def __init__(self, top: int | None, threshold: float = -math.inf) -> None:
        self.top = top
        self.threshold = threshold
        self._settled: list[Array] = []
        self._pending: list[Array] = []
        self._undecided_count = 0
        self._fresh_count = 0

    def add(self, table: Array, frontier: int) -> None:
        """Take more candidates. Any still to come start at sample `frontier` or later."""
        self._pending.append(table)
        self._fresh_count += len(table)
        # Waiting for half as many again keeps a long undecided window from making this quadratic.
        if self._fresh_count and 2 * self._fresh_count >= self._undecided_count:
            self._settle(frontier)

    def finish(self) -> Array:
        """The selected windows, best first, once there are no more candidates."""
        self._settle(END)
        return ranked(joined(self._settled))

    def _settle(self, frontier: int) -> None:
        table = joined(self._pending)
        table = ranked(table.compress(table["score"] >= self.threshold))
        verdicts = verdicts_on(table, frontier)
        undecided = table.compress(verdicts == UNDECIDED)
        self._pending = [undecided]
        self._undecided_count = len(undecided)
        self._fresh_count = 0
        self._settled.append(table.compress(verdicts == KEPT))
        if self.top is not None:
            best = ranked(joined(self._settled))[: self.top]
            self._settled = [best]
            if len(best) == self.top:
                self.threshold = max(self.threshold, float(best["score"][-1]))
