"""Statistics of many ranges of a line's samples, each in constant time.

A `kind` is one of those in `kernels/window_statistics.py`, which says what its two statistics are.
"""

import numpy as np

from ..kernels.pip_fit import Line
from ..kernels.window_statistics import summarize
from ..model.series import Array
from .pips import as_line


def summaries(line: Line, firsts: Array, lasts: Array, kind: int) -> Array:
    """The two statistics of a `kind`, as (2, ranges), for ranges that are in order of start."""
    statistics = np.empty((2, len(firsts)))
    longest = int((lasts - firsts).max(initial=0))
    running_totals = np.empty((2 * longest + 1, 4))
    summarize(line, firsts, lasts, kind, running_totals, statistics)
    return statistics


def summaries_of_values(values: Array, firsts: Array, lasts: Array, kind: int) -> Array:
    """The two statistics of a `kind` that needs no times, for ranges in any order."""
    line = as_line(np.empty(0), values, 1)
    order = np.argsort(firsts, kind="stable")
    statistics = np.empty((2, len(firsts)))
    statistics[:, order] = summaries(line, firsts[order], lasts[order], kind)
    return statistics
