"""Loads just the samples that some chains lie in."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..engine.places import unscored_windows
from ..model.series import Array, Series
from ..sources.source import MemorySource, Source
from .chains import Chains


class Piece(NamedTuple):
    """Samples in memory that hold some chains.

    Attributes:
        first: The number in the whole series of its first sample.
        indices: Which chains it holds.
    """

    source: MemorySource
    first: int
    indices: Array

    @property
    def series(self) -> Series:
        return self.source.head


def pieces_of(source: Source, chains: Chains, first: int, margin: int = 0) -> Iterator[Piece]:
    """Load the samples of some chains, with `margin` times the size of each on both sides of it.

    The source starts at the sample that has the number `first`.
    """
    margins = margin * (chains.lasts - chains.firsts + 1)
    firsts = np.maximum(chains.firsts - first - margins, 0)
    lasts = np.minimum(chains.lasts - first + margins, source.axis.size - 1)
    for excerpt in source.excerpts(unscored_windows(firsts, lasts)):
        offset = int(firsts[excerpt.ranks[0]] - excerpt.firsts[0])
        yield Piece(excerpt.source, first + offset, excerpt.ranks)
