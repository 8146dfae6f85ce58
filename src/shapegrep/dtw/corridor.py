"""FastDTW and MultiscaleDTW: a path between coarse copies says where to look at the next scale."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..kernels.dtw.layout import NO_BOUND
from ..model.series import Array
from .backtracking import best_path
from .cost_table import CostTable


def narrow_to_corridor(table: CostTable, factors: Iterator[int], radius: int) -> None:
    """Narrow a table to the corridor around the best path of a coarser one.

    Args:
        table: The table, which is changed in place.
        factors: The factors by which to downsample, each on top of the one before.
        radius: How far the corridor reaches from the coarse path, in coarse samples.
    """
    factor = next(factors, None)
    if factor is None or min(table.rows, table.columns) <= radius + 2:
        return
    factor = min(factor, max(table.rows, table.columns))

    coarse = _coarsened(table, factor)
    narrow_to_corridor(coarse, factors, radius)
    distance, path = best_path(coarse, NO_BOUND)
    coarse.rules.check_overflow(distance)

    # A path never moves left, so in any run of rows it starts leftmost and ends rightmost.
    first_step_in_row = np.searchsorted(path[:, 0], np.arange(coarse.rows + 1))
    coarse_rows = np.arange(table.rows) // factor
    first_steps = first_step_in_row[np.maximum(coarse_rows - radius, 0)]
    last_steps = first_step_in_row[np.minimum(coarse_rows + radius + 1, coarse.rows)] - 1
    leftmost = path[first_steps, 1] - radius
    rightmost = path[last_steps, 1] + radius
    table.narrow(leftmost * factor, (rightmost + 1) * factor)


def _coarsened(table: CostTable, factor: int) -> CostTable:
    """The table of the downsampled series. It allows each cell that covers an allowed one."""
    rules = replace(table.rules, bound=NO_BOUND)
    coarse = CostTable(_downsampled(table.x, factor), _downsampled(table.y, factor), rules)
    first_rows = np.arange(0, table.rows, factor)
    last_rows = np.minimum(first_rows + factor, table.rows) - 1
    coarse.grid.first[:] = table.grid.first[first_rows] // factor
    coarse.grid.stop[:] = (table.grid.stop[last_rows] + factor - 1) // factor
    return coarse


def _downsampled(series: Array, factor: int) -> Array:
    """The means of blocks of `factor` samples.

    The series is first smoothed by a moving average just narrower than a block. At a factor of 2,
    that leaves it as it is.
    """
    radius = (factor - 1) // 2
    if radius:
        series = _moving_average(series, radius)
    block_starts = np.arange(0, len(series), factor)
    block_sizes = np.minimum(factor, len(series) - block_starts)
    return np.asarray(np.add.reduceat(series, block_starts) / block_sizes[:, None])


def _moving_average(series: Array, radius: int) -> Array:
    level = series[0]
    totals = np.vstack([np.zeros_like(level), np.cumsum(series - level, axis=0)])
    samples = np.arange(len(series))
    starts = np.maximum(samples - radius, 0)
    stops = np.minimum(samples + radius + 1, len(series))
    return np.asarray(level + (totals[stops] - totals[starts]) / (stops - starts)[:, None])
