"""Cuts a series that comes to rest into the *events* between its rests.

The *activity* of a sample is the log of its smoothed distance from the series' resting state.
Otsu's threshold parts it into rests and events. Several tests then make sure that these are real,
since a random walk or a rhythm can be parted in that way too.

The thresholds were chosen on the "tune" splits of benchmarks/discovery_quality.py.
"""

import math
from typing import NamedTuple

import numpy as np

from ...model.series import Array
from ..concatenation import Concatenation
from ..random_walks import is_random_walk
from ..units import ENOUGH_SAMPLES, thinned

# Distances from the resting state are all equally still under this share of their mean.
REST_FLOOR = 0.05
# The split into rests and events must explain this share of the variance of the activity. The best
# split of a normal distribution explains 0.64.
MIN_EXPLAINED_VARIANCE = 0.72
# Events must lie this many times as far from the resting state as rests do, in root mean square.
EVENT_TO_REST_RATIO = 3.5
# Rests are still if they stay within this many of their moves from one sample to the next.
STILL_MOVES = 2

# A series with still rests needs this many events.
MIN_EVENTS = 3
# Fewer events than this may be the excursions of a random walk, or evenly spaced by chance.
MANY_EVENTS = 8
# An event has at least this many samples.
MIN_EVENT_SAMPLES = 8
# An event of under this share of the usual size is a scrap, such as a walk makes around a level.
SCRAP_SHARE = 0.2
# Events are a rhythm if the middle half of their spacings spans under this share of the median.
STEADY_BEAT = 0.2

# Otsu's threshold is sought in a histogram with this many bars.
_HISTOGRAM_BARS = 128
# The trend is fitted to the medians of this many equal parts of the data.
_TREND_PARTS = 32


class Events(NamedTuple):
    """The first and the last sample of each event, in order."""

    firsts: Array
    lasts: Array

    @property
    def sizes(self) -> Array:
        return np.asarray(self.lasts - self.firsts + 1.0)

    def take(self, chosen: Array | list[int]) -> "Events":
        return Events(self.firsts[chosen], self.lasts[chosen])


class _Split(NamedTuple):
    """A threshold on the activity when it is smoothed over a radius.

    The explained variance comes first, so that `max` picks the clearest split.
    """

    explained_variance: float
    threshold: float
    radius: int


class _Activity:
    """How far the samples lie from the resting state."""

    def __init__(self, values: Array) -> None:
        self.distances = _norms(values - _resting_state(values))
        self._totals = np.append(0, self.distances.cumsum())
        self._floor = REST_FLOOR * self.distances.mean()

    def smoothed(self, radius: int, stride: int = 1) -> Array:
        """The log of the mean distance within a radius of every `stride`-th sample."""
        size = len(self.distances)
        samples = np.arange(0, size, stride)
        firsts = np.maximum(samples - radius, 0)
        stops = np.minimum(samples + radius + 1, size)
        means = (self._totals[stops] - self._totals[firsts]) / (stops - firsts)
        return np.asarray(np.log(means + self._floor))

    def best_split(self) -> _Split:
        """The clearest split, among radii that double up to a 256th of the data."""
        size = len(self.distances)
        stride = 1 + size // ENOUGH_SAMPLES
        radii = [0, *(1 << power for power in range((size // 256).bit_length()))]
        return max(_Split(*_otsu(self.smoothed(radius, stride)), radius) for radius in radii)


def find_events(data: Concatenation) -> Events | None:
    """The events, or None if the data is not one of rests and events.

    It is also None if the events keep a steady beat, since the whole cycle is then the motif.
    """
    values = _detrended(data.block.stretch.values)
    activity = _Activity(values)
    split = activity.best_split()
    if split.explained_variance < MIN_EXPLAINED_VARIANCE:
        return None
    is_active = activity.smoothed(split.radius) > split.threshold
    rest_power, event_power = _mean_squares(activity.distances, is_active)
    # Rests that are not far quieter than the events are only lesser events.
    if event_power <= EVENT_TO_REST_RATIO**2 * rest_power:
        return None

    # Smoothing has widened the events, so their ends are found again with much less of it.
    is_sharply_active = activity.smoothed(split.radius // 8) > split.threshold
    events = _active_runs(is_active, is_sharply_active)

    # A walk strays from any level, but a few of its excursions take nearly all of the time. So a
    # few events count only if the rests between them are still, and do not wander.
    min_count = MANY_EVENTS
    if _are_rests_still(values, is_active, rest_power, event_power):
        min_count = MIN_EVENTS
    if not _has_effective_count(events, min_count):
        return None

    usable = events.take(_are_usable(data, events))
    # If most of the activity is lost, the duration asks for something larger or smaller.
    if usable.sizes.sum() < events.sizes.sum() / 2:
        return None
    if len(usable.firsts) < min_count or _keeps_steady_beat(usable, len(data.block)):
        return None
    return usable


def _norms(values: Array) -> Array:
    """The Euclidean norm of each sample, over the channels."""
    return np.asarray(np.sqrt(np.square(values).sum(axis=0)))


def _detrended(values: Array) -> Array:
    """The values less the Theil-Sen slope of some medians, which events hardly move.

    A walk keeps its slope, since without one it would seem to come back to rest.
    """
    parts = np.array_split(thinned(values), _TREND_PARTS, axis=1)
    if not parts[-1].size:
        return values
    medians = np.array([np.median(part, axis=1) for part in parts])
    earlier, later = np.triu_indices(_TREND_PARTS, 1)
    slopes = np.median((medians[later] - medians[earlier]) / (later - earlier)[:, None], axis=0)
    detrended = values - slopes[:, None] * np.linspace(0, _TREND_PARTS, values.shape[1])
    if any(is_random_walk(channel) for channel in detrended):
        return values
    return np.asarray(detrended)


def _resting_state(values: Array) -> Array:
    """The median of the densest eighth of the samples, as (channels, 1)."""
    densest = thinned(values)
    # Each round keeps the half of the samples that lies nearest to their median.
    for _ in range(3):
        distances = np.square(densest - np.median(densest, axis=1, keepdims=True)).sum(axis=0)
        densest = densest[:, distances <= np.median(distances)]
    return np.asarray(np.median(densest, axis=1, keepdims=True))


def _otsu(activity: Array) -> tuple[float, float]:
    """The share of the variance that Otsu's threshold explains, and that threshold."""
    # Activity is a logarithm, so distances that are all within a factor of e have no split.
    if np.ptp(activity) < 1:
        return 0.0, math.inf
    counts, edges = np.histogram(activity, _HISTOGRAM_BARS)
    centres = (edges[1:] + edges[:-1]) / 2
    shares_below = np.cumsum(counts) / len(activity)
    sums_below = np.cumsum(counts * centres) / len(activity)
    mean = sums_below[-1]
    # The last edge has nothing above it, and so is no threshold.
    shares_below = shares_below[:-1]
    sums_below = sums_below[:-1]
    between_classes = (mean * shares_below - sums_below) ** 2 / (shares_below * (1 - shares_below))
    threshold = edges[between_classes.argmax() + 1]
    return float(between_classes.max() / activity.var()), float(threshold)


def _mean_squares(distances: Array, is_active: Array) -> Array:
    """The mean squared distance of the samples at rest, and then that of the active ones."""
    sums = np.bincount(is_active, weights=distances**2, minlength=2)
    counts = np.bincount(is_active, minlength=2)
    return np.asarray(sums / counts.clip(min=1))


def _active_runs(is_active: Array, is_sharply_active: Array) -> Events:
    """The runs of active samples, each trimmed to the first and last that is sharply active."""
    edges = np.flatnonzero(np.diff(is_active, prepend=False, append=False))
    firsts = edges[::2]
    lasts = edges[1::2] - 1
    sharp = np.flatnonzero(is_sharply_active)
    firsts = sharp.take(sharp.searchsorted(firsts), mode="clip").clip(firsts, lasts)
    lasts = sharp.take(sharp.searchsorted(lasts, "right") - 1, mode="clip").clip(firsts, lasts)
    # An event includes its steps from rest and back, without which a plateau would have no shape.
    return Events(np.maximum(firsts - 1, 0), np.minimum(lasts + 1, len(is_active) - 1))


def _are_rests_still(
    values: Array, is_active: Array, rest_power: float, event_power: float
) -> bool:
    """Whether the rests stay as near to the resting state as their own noise would put them."""
    moves_at_rest = _norms(np.diff(values))[~is_active[1:]]
    allowed = STILL_MOVES * moves_at_rest.mean() + REST_FLOOR * math.sqrt(event_power) / 2
    if math.sqrt(rest_power) > allowed:
        return False
    return not all(is_random_walk(channel) for channel in values)


def _has_effective_count(events: Events, count: int) -> bool:
    """Whether the events share the active time at least as evenly as `count` equal ones would."""
    return bool(events.sizes.sum() ** 2 >= count * (events.sizes**2).sum())


def _are_usable(data: Concatenation, events: Events) -> Array:
    """Which events are no scraps, hold no gap, have some shape, and keep to the duration."""
    firsts, lasts = events
    sizes = events.sizes
    # This is the mean size of the event that an active sample lies in.
    usual_size = float((sizes**2).sum() / sizes.sum())
    is_usable = sizes >= max(MIN_EVENT_SAMPLES, SCRAP_SHARE * usual_size)

    _, piece_lasts = data.pieces(usual_size)
    is_usable &= piece_lasts.searchsorted(firsts) == piece_lasts.searchsorted(lasts)
    is_usable &= data.varies_within(firsts, lasts)
    spans = data.block.positions(lasts) - data.block.positions(firsts)
    is_usable &= (spans >= data.limits.shortest) & (spans <= data.limits.longest)
    return is_usable


def _keeps_steady_beat(events: Events, sample_count: int) -> bool:
    if len(events.firsts) < MANY_EVENTS:
        return False
    spacings = np.diff(events.firsts, append=sample_count)
    lower, median, upper = np.quantile(spacings, [0.25, 0.5, 0.75])
    return bool(upper - lower < STEADY_BEAT * median)
