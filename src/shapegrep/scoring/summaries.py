"""Statistics of many ranges of a line's samples, each in constant time."""

import numpy as np

from ..kernels.pips import Line
from ..kernels.summaries import summarize
from ..model.series import Array
from .pips import as_line


def summaries(line: Line, firsts: Array, lasts: Array, kind: int) -> Array:
    """The two statistics of that `kind`, as (2, ranges). The ranges are in order of start."""
    out = np.empty((2, len(firsts)))
    longest = int((lasts - firsts).max(initial=0))
    summarize(line, firsts, lasts, kind, np.empty((2 * longest + 1, 4)), out)
    return out


def summaries_of_values(values: Array, firsts: Array, lasts: Array, kind: int) -> Array:
    """Statistics that need no times, of ranges in any order."""
    order = np.argsort(firsts, kind="stable")
    found = np.empty((2, len(firsts)))
    found[:, order] = summaries(as_line(np.empty(0), values, 1), firsts[order], lasts[order], kind)
    return found
