"""Finds the normal stretch that is most like an odd one, to show what would have been expected."""

import numpy as np

from .signals import Signal
from .views import BINS, DISCORD_VIEWS, View
from .window_sets import Pieces, Windows

# If there are far more normal stretches than this, only about this many are tried.
ENOUGH_CANDIDATES = 1 << 12
# A stretch's surroundings reach half its length to each side, and at least this many samples.
MIN_FLANK = 8


def normal_stretch(signal: Signal, odd: range, view: View, normal: Pieces) -> range:
    """The stretch of the `normal` pieces to show beside one that is odd in a view.

    For a discord, it is the one with the most similar shape. Otherwise it is the one with the most
    similar surroundings, if there is room for those.
    """
    first = None
    if view not in DISCORD_VIEWS:
        first = most_alike(signal, odd, normal, by_surroundings=True)
    if first is None:
        first = most_alike(signal, odd, normal, by_surroundings=False)
    if first is not None:
        return range(first, first + len(odd))

    # No normal piece is as long as the odd stretch, so the longest one has to serve.
    if not len(normal.firsts):
        return odd
    longest = normal.lengths.argmax()
    first = int(normal.firsts[longest])
    return range(first, min(int(normal.stops[longest]), first + len(odd)))


def most_alike(signal: Signal, odd: range, normal: Pieces, by_surroundings: bool) -> int | None:
    """The first sample of the normal stretch that is most like an odd one, if any is long enough.

    Args:
        signal: The channel in which stretches are compared.
        odd: The samples of the odd stretch.
        normal: The pieces in which to search.
        by_surroundings: Whether to compare the samples on each side, to show what would have been
            expected between them. Otherwise the shapes of the stretches themselves are compared.
    """
    flank = max(len(odd) // 2, MIN_FLANK) if by_surroundings else 0
    before = min(flank, odd.start)
    after = min(flank, len(signal.values) - odd.stop)
    query = Windows.single(odd.start - before, odd.stop + after)
    candidates = Windows.spread_over(normal, query.length, ENOUGH_CANDIDATES)
    candidates = candidates.take(~candidates.overlap(Windows.single(odd.start, odd.stop)))
    if not len(candidates.firsts):
        return None

    bin_count = min(BINS, query.length)
    differences = signal.value_bins(candidates, bin_count)
    differences -= signal.value_bins(query, bin_count)
    if by_surroundings:
        edges = np.linspace(0, query.length, bin_count + 1).round()
        is_in_flank = (edges[1:] <= before) | (edges[:-1] >= query.length - after)
        differences = differences[:, is_in_flank]
    else:
        differences -= differences.mean(axis=1, keepdims=True)
    squared_distances = np.einsum("ij,ij->i", differences, differences)
    return int(candidates.firsts[squared_distances.argmin()]) + before
