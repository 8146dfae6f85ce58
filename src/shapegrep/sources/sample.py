"""A bounded sample of the data, on which a model or a cut is fitted.

Its pieces are placed by the series' sizes alone, so it is the same in memory and on disk.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..model.series import Array, Series
from .axis import Axis
from .packed import PackedSource
from .source import MemorySource, Source

# A sample has room for this many windows, end to end.
SAMPLE_LENGTHS = 8192
# A sample holds at most this many rows, unless that is room for only a few windows.
MOST_SAMPLE_ROWS = 1 << 21
# A long series is sampled in up to this many stretches.
SAMPLE_SITES = 32
# A sample is drawn from up to this many series.
SAMPLE_SERIES = 256


@dataclass(frozen=True)
class Sample:
    """Pieces of some series, in order.

    Attributes:
        pieces: The values of each piece, at positions that start from 0.
        owners: The number of the series that each piece came from.
        firsts: The sample of that series at which each piece starts.
        share: The share of all the data's samples that the pieces hold.
    """

    pieces: list[MemorySource]
    owners: Array
    firsts: Array
    share: float

    @cached_property
    def source(self) -> MemorySource:
        """All the pieces as one source."""
        return PackedSource(self.pieces) if len(self.pieces) > 1 else self.pieces[0]


def sample_of(sources: Sequence[Source], length: float) -> Sample:
    """Draw a sample for windows of about `length` steps. The sources must lie along like axes."""
    few_windows = 8 * length  # A shorter piece would be mostly edges.
    total_rows = max(min(SAMPLE_LENGTHS * (length + 1), MOST_SAMPLE_ROWS), few_windows)
    least_piece_rows = max(total_rows / SAMPLE_SITES, few_windows)

    sizes = np.array([source.axis.size for source in sources])
    rows_per_series = min(least_piece_rows, sizes.mean())
    most_series = int(np.clip(total_rows / rows_per_series, 1, SAMPLE_SERIES))
    chosen = spread_over(len(sources), most_series)
    share_of_each = min(total_rows / sizes[chosen].sum(), 1.0)

    pieces = []
    owners = []
    firsts = []
    for owner in chosen:
        for first, stop in _stretches(int(sizes[owner]), share_of_each, least_piece_rows):
            pieces.append(from_zero(sources[owner].load(first, stop, in_full=False)))
            owners.append(owner)
            firsts.append(first)
    sampled_rows = sum(piece.axis.size for piece in pieces)
    return Sample(pieces, np.array(owners), np.array(firsts), sampled_rows / sizes.sum())


def _stretches(size: int, share: float, least_rows: float) -> Iterator[tuple[int, int]]:
    """Evenly spread ranges of samples that cover about a `share` of a series of that `size`."""
    count = 1 if share == 1 else max(int(share * size / least_rows), 1)
    wanted_rows = max(share * size / count, least_rows)
    rows = int(min(wanted_rows, size / count))
    for stretch in range(count):
        centre = (stretch + 0.5) * size / count
        first = int(centre - rows / 2)
        yield first, first + rows


def spread_over(count: int, most: int) -> list[int]:
    """Up to `most` of the numbers below `count`, evenly spaced."""
    spaced = np.linspace(0, count - 1, min(count, most))
    return [int(number) for number in np.unique(spaced.round())]


def from_zero(piece: MemorySource) -> MemorySource:
    """The values of a piece as a series of their own, whose positions start from 0."""
    axis = piece.axis
    positions = None
    if axis.uneven_times is not None:
        positions = axis.positions(slice(None)) - axis.position(0)
    new_axis = Axis(axis.size, axis.is_clock, axis.step, uneven_times=positions)
    return MemorySource(Series(piece.head.values), new_axis)
