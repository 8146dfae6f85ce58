"""SparseDTW: a path may use only the cells whose two samples fall in a common bin.

Each series is scaled to its own range, which is cut into bins that overlap by half.
"""

import numpy as np

from ..kernels.dtw.paths import open_sparse_cells
from ..model.series import Array
from .cost_table import CostTable, check_table_fits

# A sample this near a bin's edge, in half-widths, is in the bin however its height was rounded.
_EDGE_TOLERANCE = 1e-9


def keep_sparse_cells(table: CostTable, bin_width: float) -> None:
    """Close all other cells of the table. `bin_width` is a share of each series' range."""
    layout = table.strip_layout(0, table.rows, 0, table.columns)
    check_table_fits("the sparse method", 2 * layout.words, 'use `window` or `method="exact"`')
    open_cells = np.zeros(layout.words, np.uint16)
    scratch_rows = np.zeros((2, table.columns + 1), np.uint8)
    open_sparse_cells(
        _bin_ranges(table.x, bin_width),
        _bin_ranges(table.y, bin_width),
        table.grid.first,
        table.grid.stop,
        scratch_rows,
        open_cells,
        layout.offsets,
    )
    table.extras = table.extras._replace(open_cells=open_cells, open_at=layout.offsets)


def _bin_ranges(series: Array, bin_width: float) -> Array:
    """The lowest and the highest bin of each sample, as (2, channels, samples).

    Bin k reaches from k to k + 2 half-widths, and includes both of its edges.
    """
    halved = series.T / 2  # The range of the halved values cannot overflow.
    ranges = np.ptp(halved, axis=1, keepdims=True)
    scaled = (halved - halved.min(axis=1, keepdims=True)) / np.where(ranges, ranges, 1)
    half_widths = scaled / (bin_width / 2)
    lowest = np.ceil(half_widths - _EDGE_TOLERANCE) - 2
    highest = np.floor(half_widths + _EDGE_TOLERANCE)
    return np.array([lowest, highest], np.int32, order="C")
