"""Finds the *discords* of one length: the windows that lie furthest from their nearest neighbours.

To compare every window with every other would take time that grows with the square of the data.
So all windows meet a small sample, and only the *suspects* that this leaves go on to meet the rest.
"""

from collections.abc import Callable
from concurrent.futures import CancelledError

import numpy as np

from ...model.series import Array
from ..neighbours import Points, squared_distances
from .normal import Peaks
from .signals import STARTS_PER_LENGTH, Windows

# The sample has so many groups, of at most so many windows.
GROUPS = 8
GROUP_SIZE = 64
# So many peaks of each of the two rough profiles are suspects.
SUSPECTS = 24
# The suspects meet at most so many windows.
MOST_REFERENCES = 1 << 16
# A window is at least this share as remote as it is from the windows that are trusted to be normal.
# So faults that are like each other are still odd, if less so than one that has no twin.
NOVELTY_SHARE = 0.5

# So many ordinary windows get an exact distance too, to show how much the rough ones are too high.
_PROBES = 32
_WINDOWS_AT_ONCE = 1 << 14

Describe = Callable[[Windows], Points]


def discords(
    describe: Describe, windows: Windows, references: Windows, is_later: Array, cancelled: Array
) -> tuple[Array, Peaks]:
    """An estimate of the profile of all windows, and its highest peaks with their exact heights.

    Args:
        references: The windows that may serve as neighbours. They start at finer steps.
        is_later: Which samples may be odd. Any others are known to be normal.
    """
    nearest, typical = _distances_to_sample(describe, windows, references, cancelled)
    # A fault's twin may be in the sample, but it will not be in most of the groups.
    suspects = np.union1d(_suspects(nearest, windows), _suspects(typical, windows))
    is_earlier = ~is_later[windows.firsts]
    if is_earlier.any():
        # Something new may fill the whole list, which must still show how high normal peaks are.
        suspects = np.union1d(suspects, _suspects(np.where(is_earlier, nearest, -np.inf), windows))

    references = references.at_most(MOST_REFERENCES)
    is_trusted = ~is_later[references.firsts]
    if not is_trusted.any():
        # The worst suspects are not trusted, but they may cover only an eighth of the data.
        most = len(nearest) // (8 * STARTS_PER_LENGTH)
        worst = windows.take(suspects[np.argsort(-typical[suspects], kind="stable")[:most]])
        is_trusted = ~references.overlap(worst.firsts, worst.stops)

    # A suspect is tried with the windows beside it, whose distances are then smoothed.
    offsets = np.arange(-2, 3) if windows.stride else np.zeros(3, np.int64)
    around = (suspects[:, None] + offsets).clip(0, len(nearest) - 1)
    probes = np.random.default_rng(0).integers(len(nearest), size=_PROBES)
    tried = np.union1d(around, probes)
    exact = _exact_distances(describe, windows.take(tried), references, is_trusted, is_later)

    heights = _smoothed(exact[tried.searchsorted(around)])
    best = around[np.arange(len(around)), 1 + heights.argmax(axis=1)]
    best, rows = np.unique(best, return_index=True)
    peaks = Peaks.of(heights.max(axis=1)[rows], windows.take(best), len(best))
    exact_share = exact[tried.searchsorted(probes)].mean() / (nearest[probes].mean() or 1)
    return nearest * exact_share, peaks


def distances(queries: Points, references: Points) -> Array:
    """From each query to its nearest reference, which is infinitely far if there is none."""
    return np.asarray(np.sqrt(squared_distances(queries, references)[0]))


def _distances_to_sample(
    describe: Describe, windows: Windows, references: Windows, cancelled: Array
) -> Array:
    """Two rough profiles: the distance to the nearest of a sample, and its mean over the groups."""
    count = len(references.firsts)
    groups = min(GROUPS, count)
    size = groups * int(np.clip(count // GROUP_SIZE, 1, GROUP_SIZE))
    sample = describe(references.take(np.random.default_rng(0).choice(count, size, replace=False)))
    profiles = np.empty((2, len(windows.firsts)), np.float32)
    for first in range(0, len(windows.firsts), _WINDOWS_AT_ONCE):
        if cancelled[0]:
            raise CancelledError
        batch = slice(first, first + _WINDOWS_AT_ONCE)
        to_groups = np.sqrt(squared_distances(describe(windows.take(batch)), sample, groups))
        nearest = np.nan_to_num(to_groups.min(axis=0), posinf=0)
        profiles[0, batch] = nearest
        profiles[1, batch] = np.where(to_groups < np.inf, to_groups, nearest).mean(axis=0)
    if not windows.stride:
        return profiles
    return _smoothed(np.hstack([profiles[:, :1], profiles, profiles[:, -1:]]))


def _exact_distances(
    describe: Describe, windows: Windows, references: Windows, is_trusted: Array, is_later: Array
) -> Array:
    points = describe(windows)
    to_trusted = distances(points, describe(references.take(is_trusted)))
    to_others = distances(points, describe(references.take(~is_trusted)))
    novelty = np.where(is_later[windows.firsts], NOVELTY_SHARE * to_trusted, 0)
    return np.nan_to_num(np.minimum(to_trusted, np.maximum(to_others, novelty)), posinf=0)


def _suspects(profile: Array, windows: Windows) -> Array:
    peaks = Peaks.of(profile, windows, SUSPECTS)
    return np.asarray(windows.firsts.searchsorted(peaks.windows.firsts))


def _smoothed(rows: Array) -> Array:
    """The mean of each three neighbours in each row, since one odd start alone is luck."""
    return np.asarray((rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]) / 3)
