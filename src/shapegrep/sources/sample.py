"""A bounded sample of the data, on which a model or a cut is fitted.

Its pieces are placed by the series' sizes alone, so it is the same in memory and on disk.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..model.series import Array, Series
from .axis import Axis
from .packed import PackedSource
from .source import MemorySource, Source

# The sample holds so many lengths, or rows,
SAMPLE_LENGTHS = 8192
MOST_SAMPLE_ROWS = 1 << 21
# in so many stretches of a series, or in so many series.
SAMPLE_SITES = 32
SAMPLE_SERIES = 256


@dataclass(frozen=True)
class Sample:
    """Pieces of some series, in order."""

    pieces: list[MemorySource]
    owners: Array  # The number of each piece's series.
    firsts: Array  # Its first sample in that.
    share: float  # Of the samples that it stands for.

    @cached_property
    def source(self) -> MemorySource:
        return PackedSource(self.pieces) if self.pieces[1:] else self.pieces[0]


def spread_over(count: int, most: int) -> list[int]:
    """Up to `most` of the numbers below `count`, evenly spaced."""
    return [int(at) for at in np.unique(np.linspace(0, count - 1, min(count, most)).round())]


def sample_of(sources: Sequence[Source], length: float) -> Sample:
    """A sample for windows of about `length` steps. The sources lie along like axes."""
    room = max(min(SAMPLE_LENGTHS * (length + 1), MOST_SAMPLE_ROWS), 8 * length)
    least = max(room / SAMPLE_SITES, 8 * length)  # Shorter pieces would be mostly edges.
    sizes = np.array([source.axis.size for source in sources])
    most = int(np.clip(room / min(least, sizes.mean()), 1, SAMPLE_SERIES))
    chosen = spread_over(len(sources), most)
    share, pieces, places = min(room / sizes[chosen].sum(), 1.0), [], []
    for owner in chosen:
        size = int(sizes[owner])
        sites = 1 if share == 1 else max(int(share * size / least), 1)
        rows = int(min(max(share * size / sites, least), size / sites))
        for site in range(sites):
            first = int((site + 0.5) * size / sites - rows / 2)
            pieces.append(from_zero(sources[owner].load(first, first + rows, in_full=False)))
            places.append((owner, first))
    owners, firsts = np.array(places).T
    return Sample(pieces, owners, firsts, sum(one.axis.size for one in pieces) / sizes.sum())


def from_zero(piece: MemorySource) -> MemorySource:
    axis, positions = piece.axis, None
    if axis.uneven_times is not None:
        positions = axis.positions(slice(None)) - axis.position(0)
    own = Axis(axis.size, axis.is_clock, axis.step, positions)
    return MemorySource(Series(piece.head.values), own)
