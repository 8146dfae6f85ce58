"""Finds the *discords* of one length: the windows that lie furthest from their nearest neighbours.

To compare every window with every other would take time that grows with the square of the data.
So all windows meet a small sample, which gives a rough profile. Only the *suspects* at its peaks go
on to meet the rest.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...model.series import Array
from ..nearest import Points, nearest_distances, squared_distances
from ..tasks import Cancellation
from .evidence import Peaks
from .window_sets import STARTS_PER_LENGTH, Windows

# The sample is made of this many groups of windows.
SAMPLE_GROUPS = 8
# Each group of the sample has at most this many windows.
GROUP_SIZE = 64
# This many peaks of each rough profile are suspects.
SUSPECTS = 24
# The suspects meet at most this many windows.
MAX_REFERENCES = 1 << 16
# A window's distance is at least this share of that from the windows that are trusted to be normal.
# So faults that are like each other are still odd, if less so than one that has no twin.
NOVELTY_SHARE = 0.5

# This many windows at random get an exact distance too, to show by how much rough ones are too
# high.
_CONTROL_WINDOWS = 32
# Windows meet the sample in batches of this size, which bounds the memory of their features.
_BATCH_SIZE = 1 << 14


@dataclass(frozen=True)
class DiscordSearch:
    """The search of one channel in one view.

    Attributes:
        describe: A function that gives the features by which some windows are compared.
        windows: The windows whose profile is wanted.
        references: The windows that may serve as neighbours. They start at finer steps.
        may_be_odd: Which samples are searched. Any others are known to be normal.
    """

    describe: Callable[[Windows], Points]
    windows: Windows
    references: Windows
    may_be_odd: Array

    def run(self, cancellation: Cancellation) -> tuple[Array, Peaks]:
        """An estimate of the whole profile, and its highest peaks with their exact heights."""
        to_sample, to_groups = self._rough_profiles(cancellation)
        suspects = self._suspects(to_sample, to_groups)
        worst_first = suspects[np.argsort(-to_groups[suspects], kind="stable")]

        # A suspect is tried with the windows beside it, so that its distance can be smoothed.
        window_count = len(self.windows.firsts)
        offsets = np.arange(-2, 3) if self.windows.are_sliding else np.zeros(3, np.int64)
        surroundings = (suspects[:, None] + offsets).clip(0, window_count - 1)
        controls = np.random.default_rng(0).integers(window_count, size=_CONTROL_WINDOWS)
        tried = np.union1d(surroundings, controls)
        exact = self._exact_distances(self.windows.take(tried), worst_first)

        peaks = self._exact_peaks(surroundings, exact[tried.searchsorted(surroundings)])
        correction = exact[tried.searchsorted(controls)].mean()
        rough_mean = to_sample[controls].mean()
        if rough_mean > 0:
            correction /= rough_mean
        return to_sample * correction, peaks

    def _rough_profiles(self, cancellation: Cancellation) -> Array:
        """Two profiles: the distance to the nearest of the sample, and its mean over the groups."""
        reference_count = len(self.references.firsts)
        groups = min(SAMPLE_GROUPS, reference_count)
        group_size = int(np.clip(reference_count // GROUP_SIZE, 1, GROUP_SIZE))
        rng = np.random.default_rng(0)
        drawn = rng.choice(reference_count, groups * group_size, replace=False)
        sample = self.describe(self.references.take(drawn))

        window_count = len(self.windows.firsts)
        profiles = np.empty((2, window_count), np.float32)
        for first in range(0, window_count, _BATCH_SIZE):
            cancellation.check()
            batch = slice(first, first + _BATCH_SIZE)
            points = self.describe(self.windows.take(batch))
            by_group = np.sqrt(squared_distances(points, sample, groups))
            # A distance is infinite if the window overlaps a whole group, which makes it no odder.
            nearest = np.nan_to_num(by_group.min(axis=0), posinf=0)
            profiles[0, batch] = nearest
            profiles[1, batch] = np.where(by_group < np.inf, by_group, nearest).mean(axis=0)
        if not self.windows.are_sliding:
            return profiles
        return _smoothed(np.hstack([profiles[:, :1], profiles, profiles[:, -1:]]))

    def _suspects(self, to_sample: Array, to_groups: Array) -> Array:
        """The numbers of the windows at the peaks of the rough profiles, in order."""
        # A fault's twin may be in the sample, but it will not be in most of the groups.
        suspects = np.union1d(self._at_peaks(to_sample), self._at_peaks(to_groups))
        is_known_normal = ~self.may_be_odd[self.windows.firsts]
        if not is_known_normal.any():
            return suspects
        # Something new may fill the whole list, which must still show how high normal peaks are.
        normal_profile = np.where(is_known_normal, to_sample, -np.inf)
        return np.union1d(suspects, self._at_peaks(normal_profile))

    def _at_peaks(self, profile: Array) -> Array:
        peaks = Peaks.of(profile, self.windows, SUSPECTS)
        return np.asarray(self.windows.firsts.searchsorted(peaks.windows.firsts))

    def _exact_distances(self, tried: Windows, worst_first: Array) -> Array:
        """The distance of each tried window from its nearest neighbour, given the suspects."""
        references = self.references.at_most(MAX_REFERENCES)
        is_trusted = ~self.may_be_odd[references.firsts]
        if not is_trusted.any():
            # With nothing known to be normal, all but the worst suspects are trusted. Those may
            # cover only an eighth of the data.
            max_distrusted = len(self.windows.firsts) // (8 * STARTS_PER_LENGTH)
            is_trusted = ~references.overlap(self.windows.take(worst_first[:max_distrusted]))

        points = self.describe(tried)
        to_trusted = nearest_distances(points, self.describe(references.take(is_trusted)))
        to_others = nearest_distances(points, self.describe(references.take(~is_trusted)))
        floors = np.where(self.may_be_odd[tried.firsts], NOVELTY_SHARE * to_trusted, 0)
        distances = np.minimum(to_trusted, np.maximum(to_others, floors))
        return np.nan_to_num(distances, posinf=0)

    def _exact_peaks(self, surroundings: Array, distances: Array) -> Peaks:
        """The peaks among the windows around each suspect. Both arrays have a row for each."""
        heights = _smoothed(distances)
        # Smoothing has dropped the first and the last window of each row.
        best_columns = 1 + heights.argmax(axis=1)
        best_windows = surroundings[np.arange(len(surroundings)), best_columns]
        distinct, rows = np.unique(best_windows, return_index=True)
        return Peaks.of(heights.max(axis=1)[rows], self.windows.take(distinct), len(distinct))


def _smoothed(rows: Array) -> Array:
    """The mean of each three neighbours in each row, since one odd start alone is luck."""
    return np.asarray((rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]) / 3)
