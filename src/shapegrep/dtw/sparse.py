"""SparseDTW: only cells whose two samples are alike, each within its own series, are open."""

import numpy as np

from ..kernels.dtw.paths import open_sparse_cells
from ..model.series import Array
from .inputs import check_table
from .table import Table

_ROUNDING = 1e-9


def keep_sparse_cells(table: Table, res: float) -> None:
    places, words = table.strip_layout(0, table.rows, 0, table.columns)
    check_table("the sparse method", 2 * words, 'use `window` or `method="exact"`')
    cells, rows = np.zeros(words, np.uint16), np.zeros((2, table.columns + 1), np.uint8)
    first, stop = table.grid.first, table.grid.stop
    open_sparse_cells(_bins(table.x, res), _bins(table.y, res), first, stop, rows, cells, places)
    table.extras = table.extras._replace(open_cells=cells, open_at=places)


def _bins(series: Array, res: float) -> Array:
    """Each sample's lowest and highest bin. Bin k is from k to k + 2 half-widths, inclusive."""
    halves = series.T / 2  # Their range cannot overflow.
    spread = np.ptp(halves, axis=1, keepdims=True)
    places = (halves - halves.min(axis=1, keepdims=True)) / np.where(spread, spread, 1) / (res / 2)
    bins = [np.ceil(places - _ROUNDING) - 2, np.floor(places + _ROUNDING)]
    return np.array(bins, np.int32, order="C")
