"""FastDTW and MultiscaleDTW: a path between coarse copies says where to look at the next scale."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..kernels.dtw.layout import NO_BOUND
from ..model.series import Array
from .table import Table
from .trace import trace


def narrow_to_corridor(table: Table, factors: Iterator[int], radius: int) -> None:
    """Narrow a table to the corridor around the best path of a coarser one.

    `factors` are the reductions, each on top of the one before.
    """
    factor = next(factors, None)
    if factor is None or min(table.rows, table.columns) <= radius + 2:
        return
    factor = min(factor, max(table.rows, table.columns))
    rules = replace(table.rules, bound=NO_BOUND)
    coarse = Table(_reduced(table.x, factor), _reduced(table.y, factor), rules)
    first, stop, tops = table.grid.first, table.grid.stop, np.arange(0, table.rows, factor)
    coarse.grid.first[:] = first[tops] // factor
    coarse.grid.stop[:] = -(-stop[np.minimum(tops + factor, table.rows) - 1] // factor)
    narrow_to_corridor(coarse, factors, radius)
    distance, path = trace(coarse, NO_BOUND)
    rules.check_overflow(distance)

    edges = np.searchsorted(path[:, 0], np.arange(coarse.rows + 1))
    coarse_row = np.arange(table.rows) // factor
    lowest = path[edges[np.maximum(coarse_row - radius, 0)], 1] - radius
    highest = path[edges[np.minimum(coarse_row + radius + 1, coarse.rows)] - 1, 1] + radius
    narrow(table, lowest * factor, (highest + 1) * factor)


def narrow(table: Table, wanted_first: Array, wanted_stop: Array) -> None:
    """Narrow a table to those ranges, as far as the constraints and a way through allow."""
    first, stop = table.grid.first, table.grid.stop
    new_first = np.clip(wanted_first, first, stop - 1)
    new_stop = np.clip(wanted_stop, first + 1, stop)
    new_first[1:] = np.minimum(new_first[1:], stop[:-1])
    new_stop[:-1] = np.maximum(new_stop[:-1], new_first[1:])
    first[:], stop[:] = new_first, new_stop


def _reduced(series: Array, factor: int) -> Array:
    """Block means of a moving average just narrower than a block, which at factor 2 is none."""
    reach, samples = (factor - 1) // 2, np.arange(len(series))
    if reach:
        totals = np.vstack([np.zeros_like(series[:1]), np.cumsum(series - series[0], axis=0)])
        starts, stops = np.maximum(samples - reach, 0), np.minimum(samples + reach + 1, len(series))
        series = series[0] + (totals[stops] - totals[starts]) / (stops - starts)[:, None]
    blocks = samples[::factor]
    sizes = np.minimum(factor, len(series) - blocks)
    return np.asarray(np.add.reduceat(series, blocks) / sizes[:, None])
