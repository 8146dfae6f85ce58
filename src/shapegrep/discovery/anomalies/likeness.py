"""Finds the normal stretch to show beside an odd one."""

import numpy as np

from ...model.series import Array
from .signals import Signal, Windows, bin_means
from .views import BINS

# At most so many stretches are tried.
MOST_CANDIDATES = 1 << 12
# A stretch's surroundings reach half its length to each side, and at least so many samples.
LEAST_FLANK = 8


def normal_stretch(
    signal: Signal, first: int, stop: int, normal: tuple[Array, Array], by_surroundings: bool
) -> tuple[int, int]:
    """The first and the stop of the stretch to show. The arguments are those of `most_alike`.

    If no normal piece is as long as the odd stretch, the longest one has to serve.
    """
    start = most_alike(signal, first, stop, normal, by_surroundings)
    if start is None and by_surroundings:
        start = most_alike(signal, first, stop, normal, by_surroundings=False)
    if start is not None:
        return start, start + stop - first
    firsts, stops = normal
    if not len(firsts):
        return first, stop
    longest = (stops - firsts).argmax()
    return int(firsts[longest]), int(min(stops[longest], firsts[longest] + stop - first))


def most_alike(
    signal: Signal, first: int, stop: int, normal: tuple[Array, Array], by_surroundings: bool
) -> int | None:
    """The start of the normal stretch that is most like one from `first` to `stop`.

    Args:
        normal: The firsts and stops of the pieces that it may lie in.
        by_surroundings: Whether to compare the samples on each side, to show what would have been
            expected between them. Otherwise the shapes of the stretches themselves are compared.
    """
    flank = max((stop - first) // 2, LEAST_FLANK) if by_surroundings else 0
    before = min(flank, first)
    after = min(flank, len(signal.values) - stop)
    length = before + stop - first + after
    candidates = _candidates(normal, length)
    candidates = candidates.take(~candidates.overlap(np.array([first]), np.array([stop])))
    if not len(candidates.firsts):
        return None

    count = min(BINS, length)
    odd = Windows(np.array([first - before]), np.array([stop + after]), length, 1)
    misses = bin_means(signal.value_totals, candidates, count)
    misses -= bin_means(signal.value_totals, odd, count)
    if by_surroundings:
        edges = np.linspace(0, length, count + 1).round()
        misses = misses[:, (edges[1:] <= before) | (edges[:-1] >= length - after)]
    else:
        misses -= misses.mean(axis=1, keepdims=True)
    return int(candidates.firsts[np.einsum("ij,ij->i", misses, misses).argmin()]) + before


def _candidates(normal: tuple[Array, Array], length: int) -> Windows:
    """Windows at every sample of the pieces or, if those are too many, spread evenly over them."""
    firsts, stops = normal
    counts = (stops - firsts - length + 1).clip(min=0)
    ends = counts.cumsum()
    # An odd stride is less likely to fall into step with a rhythm.
    stride = (int(counts.sum()) // MOST_CANDIDATES) | 1
    numbers = np.arange(0, counts.sum(), stride)
    pieces = ends.searchsorted(numbers, "right")
    starts = firsts[pieces] + numbers - (ends - counts)[pieces]
    return Windows(starts, starts + length, length, stride)
