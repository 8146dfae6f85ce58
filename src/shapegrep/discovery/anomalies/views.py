"""The ways in which a window can be odd. Each *view* gives a profile, in which higher is odder."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import reduce

import numpy as np

from ...kernels.profiles import shape_bins
from ...model.series import Array
from ...support.rounding import ROUNDING
from ..neighbours import Points
from .signals import Signal, Windows, bin_means

# A window is described by the means of so many bins. A shorter one has only its own mean.
BINS = 16
# A window of fewer samples is often smooth by chance.
SHORTEST_SMOOTH = 8
# Under this share of the usual roughness or size, all windows are equally smooth or flat.
FLOOR = 0.05
# The same for the bins of a texture, which are so short that their roughness varies more.
TEXTURE_FLOOR = 0.2
# A signal is sparse if at least this share of its samples have no bend.
MOST_STILLNESS = 0.2


class View(IntEnum):
    """The views, from those that give the plainest account of an anomaly to the least plain."""

    HIGH = 0  # The window's level is high for the series.
    LOW = 1
    ABOVE = 2  # Its level is high beside those of its neighbours.
    BELOW = 3
    SMOOTH = 4  # Its samples differ little from their neighbours.
    ROUGH = 5
    FLAT = 6  # Its standard deviation is small.
    TALL = 7
    SHAPE = 8  # No other window rises and falls like it.
    TEXTURE = 9  # No other window is rough and smooth in the same places.

    @property
    def sign(self) -> int:
        """Whether an odd window has more of what the view measures, or less."""
        return -1 if self in (View.LOW, View.BELOW, View.SMOOTH, View.FLAT) else 1

    @property
    def weight(self) -> float:
        """Contrasts and sizes mostly repeat what other views have seen, so they count half."""
        return 0.5 if self in (*CONTRASTS, *SIZES) else 1.0


CONTRASTS = (View.ABOVE, View.BELOW)
LEVELS = (View.HIGH, View.LOW, *CONTRASTS)
ROUGHNESSES = (View.SMOOTH, View.ROUGH)
SIZES = (View.FLAT, View.TALL)
COMPARISONS = (View.SHAPE, View.TEXTURE)


@dataclass(frozen=True)
class Describer:
    """Measures the windows of one length in one channel.

    Attributes:
        usual_size: The mean of their standard deviations.
        stillness: That of the signal.
        is_live: Whether a window is judged before the samples that follow it are known.
    """

    usual_size: float
    stillness: float
    is_live: bool

    @classmethod
    def fitted(cls, signal: Signal, windows: Windows, is_live: bool = False) -> "Describer":
        bins = bin_means(signal.value_totals, windows.at_most(1024), min(BINS, windows.length))
        sizes = bins.std(axis=1)
        # The largest sizes are cut down, since they may be faults.
        ceiling = np.quantile(sizes, 0.9) or np.inf
        return cls(float(np.minimum(sizes, ceiling).mean()) + ROUNDING, signal.stillness, is_live)

    def profiles(self, signal: Signal, windows: Windows) -> Iterator[tuple[View, Array]]:
        """The profiles of all views but the `COMPARISONS`."""
        count = BINS if windows.length >= BINS else 1
        bins = bin_means(signal.value_totals, windows, count)
        levels = self._typical(bins)
        yield View.HIGH, levels
        yield View.LOW, -levels
        yield from zip(CONTRASTS, self._contrasts(signal, windows, levels), strict=True)

        # Where events are sparse, a window with one is hardly rougher than a window with none.
        # One event bends three samples, by four times its height in all.
        one_event = 4 * self.stillness / (1 - self.stillness + ROUNDING)
        roughness = self._typical(bin_means(signal.roughness_totals, windows, count))
        roughness = np.log(roughness + (FLOOR + min(one_event / windows.length, 1e3)))
        yield View.ROUGH, roughness
        if windows.length >= SHORTEST_SMOOTH:
            yield View.SMOOTH, -roughness

        if count > 1:
            sizes = np.log(bins.std(axis=1) / self.usual_size + (FLOOR + self.stillness))
            yield View.TALL, sizes
            yield View.FLAT, -sizes

    def points(self, view: View, signal: Signal, windows: Windows) -> Points:
        """The features by which one of the `COMPARISONS` compares windows."""
        count = min(BINS, windows.length)
        if view is View.SHAPE:
            features = np.empty((len(windows.firsts), count), np.float32)
            floor = (FLOOR + self.stillness) * self.usual_size
            shape_bins(
                signal.value_totals, windows.firsts, windows.stops, self.usual_size, floor, features
            )
        else:
            features = bin_means(signal.roughness_totals, windows, count)
            features += TEXTURE_FLOOR
            np.log(features, out=features)
            features *= count**-0.5
        return Points(features, windows.firsts / windows.length)

    def _contrasts(self, signal: Signal, windows: Windows, levels: Array) -> Array:
        """How far each level lies above, and how far below, those of all its neighbours.

        A window has two neighbours on each side, so neither a step nor the trough between two
        spikes has any contrast. A slope across the window counts against it.
        """
        lag = round(windows.length / (windows.stride or windows.length))
        offsets = lag * np.array([-2, -1] if self.is_live else [-2, -1, 1, 2])
        first = 2 * lag
        stop = len(levels) - max(offsets[-1], 0)
        contrasts = np.full((2, len(levels)), -np.inf, np.float32)
        if stop <= first:
            return contrasts
        neighbours = [levels[first + offset : stop + offset] for offset in offsets]
        nearest = neighbours if self.is_live else neighbours[1:3]
        handicaps = np.abs(nearest[1] - nearest[0]) / 2

        pieces = signal.pieces[windows.firsts]
        handicaps[pieces[: stop - first] != pieces[len(levels) - (stop - first) :]] = np.inf
        contrasts[0, first:stop] = levels[first:stop] - reduce(np.maximum, neighbours) - handicaps
        contrasts[1, first:stop] = reduce(np.minimum, neighbours) - levels[first:stop] - handicaps
        return contrasts

    def _typical(self, bins: Array) -> Array:
        """The mean of the middle half of each row, so that a short fault makes no long window odd.

        The middle half of sparse events is nearly always 0, so for those it is the plain mean.
        """
        count = bins.shape[1]
        if count == 1:
            return bins[:, 0]
        if self.stillness < MOST_STILLNESS:
            bins = np.sort(bins, axis=1)[:, count // 4 : -(count // 4)]
        return np.asarray(bins.mean(axis=1))
