"""The ways in which a window can be odd.

Each *view* gives a *profile*, which has a number for each window of a length. Higher is odder, and
a window that cannot be judged has minus infinity.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import reduce

import numpy as np

from ...kernels.profiles import shape_bins
from ...model.series import Array
from ...support.rounding import ROUNDING
from ..nearest import Points
from .signals import Signal
from .window_sets import Windows

# A window is described by the means of this many bins. A shorter one has only its own mean.
BINS = 16
# A window needs this many samples to count as smooth, since shorter ones are often so by chance.
MIN_SMOOTH_LENGTH = 8
# Under this share of the usual roughness or size, all windows are equally smooth or flat.
FLOOR = 0.05
# Under this share of the usual roughness, all bins of a texture are equally smooth. It is higher
# than the `FLOOR`, because the roughness of such short stretches varies more.
TEXTURE_FLOOR = 0.2
# A signal is one of sparse events if at least this share of its samples have no roughness.
SPARSE_STILL_SHARE = 0.2


class View(IntEnum):
    """The views, in order from the simplest description of an anomaly to the most complex."""

    HIGH = 0  # The window's level is high for the series.
    LOW = 1
    ABOVE = 2  # The window's level is high beside those of its neighbours.
    BELOW = 3
    SMOOTH = 4  # The window's samples differ little from one to the next.
    ROUGH = 5
    FLAT = 6  # The window's size, which is the standard deviation of its bins, is small.
    TALL = 7
    SHAPE = 8  # No other window rises and falls like this one.
    TEXTURE = 9  # No other window is rough and smooth in the same places.

    @property
    def sign(self) -> int:
        """1 if an odd window has more of what the view measures, and -1 if it has less."""
        return -1 if self in (View.LOW, View.BELOW, View.SMOOTH, View.FLAT) else 1

    @property
    def weight(self) -> float:
        """Contrasts and sizes mostly repeat what other views have seen, so they count half."""
        return 0.5 if self in CONTRAST_VIEWS or self in SIZE_VIEWS else 1.0


ABSOLUTE_LEVEL_VIEWS = (View.HIGH, View.LOW)
CONTRAST_VIEWS = (View.ABOVE, View.BELOW)
LEVEL_VIEWS = (*ABSOLUTE_LEVEL_VIEWS, *CONTRAST_VIEWS)
ROUGHNESS_VIEWS = (View.SMOOTH, View.ROUGH)
SIZE_VIEWS = (View.FLAT, View.TALL)
# In these views, a window's number is its distance from its nearest neighbour.
DISCORD_VIEWS = (View.SHAPE, View.TEXTURE)


@dataclass(frozen=True)
class Profiler:
    """Measures the windows of one length in one channel.

    Attributes:
        usual_size: The mean standard deviation of the bins of such a window.
        still_share: The share of the channel's samples that have no roughness.
        is_causal: Whether a window is judged before the samples that follow it are known.
    """

    usual_size: float
    still_share: float
    is_causal: bool

    @classmethod
    def fitted(cls, signal: Signal, windows: Windows, is_causal: bool = False) -> "Profiler":
        bins = signal.value_bins(windows.at_most(1024), min(BINS, windows.length))
        sizes = bins.std(axis=1)
        # The largest sizes are cut down, since they may be faults, unless all the others are 0.
        ceiling = np.quantile(sizes, 0.9)
        if ceiling > 0:
            sizes = np.minimum(sizes, ceiling)
        return cls(float(sizes.mean()) + ROUNDING, signal.still_share, is_causal)

    def profiles(self, signal: Signal, windows: Windows) -> Iterator[tuple[View, Array]]:
        """The profile in each view that suits the length, except for the `DISCORD_VIEWS`."""
        bin_count = BINS if windows.length >= BINS else 1
        bins = signal.value_bins(windows, bin_count)
        levels = self._trimmed_means(bins)
        yield View.HIGH, levels
        yield View.LOW, -levels

        above, below = self._contrasts(signal, windows, levels)
        yield View.ABOVE, above
        yield View.BELOW, below

        roughness = self._trimmed_means(signal.roughness_bins(windows, bin_count))
        log_roughness = np.log(roughness + self._roughness_floor(windows.length))
        yield View.ROUGH, log_roughness
        if windows.length >= MIN_SMOOTH_LENGTH:
            yield View.SMOOTH, -log_roughness

        if bin_count > 1:
            log_sizes = np.log(bins.std(axis=1) / self.usual_size + self._size_floor)
            yield View.TALL, log_sizes
            yield View.FLAT, -log_sizes

    def points(self, view: View, signal: Signal, windows: Windows) -> Points:
        """The features by which one of the `DISCORD_VIEWS` compares windows."""
        bin_count = min(BINS, windows.length)
        if view is View.SHAPE:
            features = np.empty((len(windows.firsts), bin_count), np.float32)
            floor = self._size_floor * self.usual_size
            shape_bins(
                signal.value_totals, windows.firsts, windows.stops, self.usual_size, floor, features
            )
        else:
            features = signal.roughness_bins(windows, bin_count)
            features += TEXTURE_FLOOR
            np.log(features, out=features)
            # This makes a distance the root mean square of the bins' differences.
            features *= bin_count**-0.5
        return Points(features, windows.firsts / windows.length)

    @property
    def _size_floor(self) -> float:
        """The share of the usual size under which windows are equally flat."""
        return FLOOR + self.still_share

    def _roughness_floor(self, length: int) -> float:
        """The roughness under which windows of a length are equally smooth.

        Where events are sparse, a window with one should be hardly rougher than a window with none.
        One event gives three second differences, which add up to four times its height.
        """
        event_roughness = 4 * self.still_share / (1 - self.still_share + ROUNDING)
        return FLOOR + min(event_roughness / length, 1e3)

    def _contrasts(self, signal: Signal, windows: Windows, levels: Array) -> Array:
        """How far each level lies above those of all its neighbours, and how far below.

        A window has two neighbours on each side, so neither a step nor the trough between two
        spikes has any contrast. A causal window has only the two before it.
        """
        lag = 1 if windows.stride is None else round(windows.length / windows.stride)
        offsets = [-2 * lag, -lag] if self.is_causal else [-2 * lag, -lag, lag, 2 * lag]
        # Only the windows from `first` to `stop` have all of their neighbours.
        first = 2 * lag
        stop = len(levels) if self.is_causal else len(levels) - 2 * lag
        contrasts = np.full((2, len(levels)), -np.inf, np.float32)
        if stop <= first:
            return contrasts
        judged = levels[first:stop]
        neighbours = [levels[first + offset : stop + offset] for offset in offsets]

        # A slope between the two nearest neighbours counts against the window.
        earlier, later = neighbours if self.is_causal else neighbours[1:3]
        handicaps = np.abs(later - earlier) / 2
        # A window is not judged if a gap lies between its earliest and its latest neighbour.
        pieces = signal.piece_numbers[windows.firsts]
        handicaps[pieces[: len(judged)] != pieces[-len(judged) :]] = np.inf

        contrasts[0, first:stop] = judged - reduce(np.maximum, neighbours) - handicaps
        contrasts[1, first:stop] = reduce(np.minimum, neighbours) - judged - handicaps
        return contrasts

    def _trimmed_means(self, bins: Array) -> Array:
        """The mean of the middle half of each row, so that a short fault makes no long window odd.

        The middle half of sparse events is nearly always 0, so for those it is the plain mean.
        """
        bin_count = bins.shape[1]
        if bin_count == 1:
            return bins[:, 0]
        if self.still_share < SPARSE_STILL_SHARE:
            quarter = bin_count // 4
            bins = np.sort(bins, axis=1)[:, quarter:-quarter]
        return np.asarray(bins.mean(axis=1))
