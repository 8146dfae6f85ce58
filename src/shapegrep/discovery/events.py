"""Finds the kinds of event in a series that comes to rest between them.

Gestures and syllables often follow each other in a fixed order, so that the likeliest window is a
whole sequence. The rests show where each begins and ends, whatever its length.
"""

import math

import numpy as np

from ..model.series import Array
from ..scoring.features import Describer, bins_for, units_of, view_scales, views_of, window_averages
from ..sources.sample import spread_over
from .groups import Group, worths
from .tape import Tape
from .walks import is_walk

# Under this share of the mean distance from the resting state, all is still.
REST_FLOOR = 0.05
# The variance that rest and activity must explain. A normal curve gives 0.64.
CLEAR_RESTS = 0.72
# Events are a rhythm if the middle half of their spacings spans this share.
STEADY_BEAT = 0.2
# With more, so many are compared.
FEWEST_EVENTS = 3
MOST_EVENTS = 2000
# An event has at least so many samples.
SHORTEST_EVENT = 8
# Events of one kind lie nearer than this share of two windows at random.
UNLIKE_EVENTS = 0.6
# A kind's examples are chosen among so many.
NEAREST_EVENTS = 12

# Events that lie nearer than this share of two windows at random are all equally alike.
SAME_EVENTS = 0.05
# Events lie so many times as far from the resting state as rests do, in root mean square.
REST_RATIO = 3.5
# Fewer events may be the excursions of a walk, or evenly spaced by chance.
MANY_EVENTS = 8
# A rest is still if it stays within so many of its moves from one sample to the next.
STILL_MOVES = 2
# The logarithm of an event's length has this weight, beside features whose variances add up to 1.
LENGTH_WEIGHT = 0.5
# A run of under this share of the usual length is a scrap, such as a walk makes around a level.
SCRAP_SHARE = 0.2

_LEVELS = 128
_TREND_PARTS = 32
_RANDOM_WINDOWS = 256
_SAMPLES = 1 << 16


def event_groups(tape: Tape) -> list[Group]:
    """Each event with those most like it, or none if the series has no rests."""
    firsts, lasts = events_of(tape)
    if not len(firsts):
        return []
    some = spread_over(len(firsts), MOST_EVENTS)
    firsts, lasts = firsts[some], lasts[some]
    features = _features(tape, firsts, lasts)
    norms = (features**2).sum(axis=1)
    distances = np.maximum(norms[:, None] + norms - 2 * features @ features.T, 0) / 2
    alike_counts = (distances < SAME_EVENTS).sum(axis=1)
    np.fill_diagonal(distances, -1)
    order = np.argsort(distances, axis=1, kind="stable")
    near = np.pad(
        np.take_along_axis(distances, order[:, 1:], 1), ((0, 0), (0, 1)), constant_values=np.inf
    )
    values = worths(np.maximum(near, SAME_EVENTS), np.full(len(near), UNLIKE_EVENTS))
    groups = []
    for event in np.flatnonzero(values.max(axis=1) > 0):
        most = max(NEAREST_EVENTS, alike_counts[event])
        members = order[event, : min(values[event].argmax() + 2, most)]
        worth = float(values[event].max())
        groups.append(Group(firsts[members], lasts[members], worth, is_seed=True))
    return groups


def events_of(tape: Tape) -> tuple[Array, Array]:
    """The first and last samples of the runs in which the series is far from its resting state.

    There are none if they keep a steady beat, since the whole cycle is then the motif.
    """
    block, none = tape.block, np.empty(0, np.int64)
    values = _without_trend(block.stretch.values)
    distances = np.sqrt(np.square(values - _resting_state(values)).sum(axis=0))
    totals, floor = np.append(0, distances.cumsum()), REST_FLOOR * distances.mean()
    some = np.arange(0, len(block), 1 + len(block) // _SAMPLES)

    def activity(samples: Array, reach: int) -> Array:
        lows, highs = np.maximum(samples - reach, 0), np.minimum(samples + reach + 1, len(block))
        return np.asarray(np.log((totals[highs] - totals[lows]) / (highs - lows) + floor))

    reaches = [0, *(1 << power for power in range((len(block) // 256).bit_length()))]
    (clearness, threshold), reach = max((_parted(activity(some, one)), one) for one in reaches)
    if clearness < CLEAR_RESTS:
        return none, none
    is_active = activity(np.arange(len(block)), reach) > threshold
    squares = np.bincount(is_active, distances**2, 2) / np.bincount(is_active, minlength=2).clip(1)
    if squares[1] <= REST_RATIO**2 * squares[0]:  # Its rests are only lesser events.
        return none, none
    edges = np.flatnonzero(np.diff(is_active, prepend=False, append=False))
    firsts, lasts = edges[::2], edges[1::2] - 1
    # Smoothing has widened the events, so their ends are found again with much less of it.
    sharp = np.flatnonzero(activity(np.arange(len(block)), reach // 8) > threshold)
    firsts = sharp.take(sharp.searchsorted(firsts), mode="clip").clip(firsts, lasts)
    lasts = sharp.take(sharp.searchsorted(lasts, "right") - 1, mode="clip").clip(firsts, lasts)
    # An event includes its steps from rest and back, without which a plateau would have no shape.
    firsts, lasts = np.maximum(firsts - 1, 0), np.minimum(lasts + 1, len(block) - 1)
    sizes = lasts - firsts + 1.0
    # A walk strays from any level, but a few of its excursions take nearly all of the time. So a
    # few events count only if the rests between them are still, and do not wander.
    moves = np.sqrt(np.square(np.diff(values)).sum(axis=0))[~is_active[1:]]
    most_at_rest = STILL_MOVES * moves.mean() + REST_FLOOR * math.sqrt(squares[1]) / 2
    is_still = math.sqrt(squares[0]) <= most_at_rest and not all(map(is_walk, values))
    fewest = FEWEST_EVENTS if is_still else MANY_EVENTS
    if sizes.sum() ** 2 < fewest * (sizes**2).sum():
        return none, none
    lengths = block.positions(lasts) - block.positions(firsts)
    usual = float((sizes**2).sum() / sizes.sum())
    piece_ends = tape.pieces(usual)[1]
    is_kept = (piece_ends.searchsorted(firsts) == piece_ends.searchsorted(lasts)) & (
        (sizes >= max(SHORTEST_EVENT, SCRAP_SHARE * usual))
        & (tape.changes[lasts] > tape.changes[firsts])
        & (lengths >= tape.limits.shortest)
        & (lengths <= tape.limits.longest)
    )
    if sizes[is_kept].sum() < sizes.sum() / 2:  # What was asked for is larger or smaller.
        return none, none
    firsts, lasts = firsts[is_kept], lasts[is_kept]
    if len(firsts) < fewest:
        return none, none
    low, middle, high = np.quantile(np.diff(firsts, append=len(block)), [0.25, 0.5, 0.75])
    is_beat = len(firsts) >= MANY_EVENTS and high - low < STEADY_BEAT * middle
    return (none, none) if is_beat else (firsts, lasts)


def _without_trend(values: Array) -> Array:
    """The values less the Theil-Sen slope of some medians, which events hardly move.

    A walk keeps its slope, since without one it would seem to come back to rest.
    """
    parts = np.array_split(values[:, :: 1 + values.shape[1] // _SAMPLES], _TREND_PARTS, axis=1)
    if not parts[-1].size:
        return values
    medians = np.array([np.median(part, axis=1) for part in parts])
    earlier, later = np.triu_indices(_TREND_PARTS, 1)
    slopes = np.median((medians[later] - medians[earlier]) / (later - earlier)[:, None], axis=0)
    detrended = values - slopes[:, None] * np.linspace(0, _TREND_PARTS, values.shape[1])
    return values if any(map(is_walk, detrended)) else np.asarray(detrended)


def _resting_state(values: Array) -> Array:
    """The middle of the densest eighth of the samples, as (channels, 1)."""
    some = values[:, :: 1 + values.shape[1] // _SAMPLES]
    for _ in range(3):
        distances = np.square(some - np.median(some, axis=1, keepdims=True)).sum(axis=0)
        some = some[:, distances <= np.median(distances)]
    return np.asarray(np.median(some, axis=1, keepdims=True))


def _parted(amounts: Array) -> tuple[float, float]:
    """The share of the variance that Otsu's threshold explains, and that threshold."""
    if np.ptp(amounts) < 1:
        return 0.0, math.inf
    counts, edges = np.histogram(amounts, _LEVELS)
    middles = (edges[1:] + edges[:-1]) / 2
    shares, sums = (np.cumsum(one) / len(amounts) for one in (counts, counts * middles))
    between = (sums[-1] * shares - sums)[:-1] ** 2 / (shares * (1 - shares))[:-1]
    return float(between.max() / amounts.var()), float(edges[between.argmax() + 1])


def _features(tape: Tape, firsts: Array, lasts: Array) -> Array:
    """Those of a learned model, and the length. Over all windows they vary by about 1."""
    block = tape.block
    sizes = lasts - firsts
    bins = bins_for(float(np.median(sizes)))
    events = window_averages(block, firsts, lasts, bins)

    # Windows of the same sizes, anywhere in the same series, show how much the features vary.
    models = np.resize(np.arange(len(firsts)), max(len(firsts), _RANDOM_WINDOWS))
    parts = block.parts(firsts[models])
    starts = block.stretch.bounds[parts]
    room = block.stretch.bounds[parts + 1] - 1 - starts - sizes[models]
    anywhere = starts + (np.random.default_rng(0).random(len(models)) * room).astype(int)
    background = window_averages(block, anywhere, anywhere + sizes[models], bins)
    describer = Describer(units_of(background, bins, is_sized=True), bins)
    scales = view_scales(views_of(bins, len(events)), describer.features(background).var(axis=0))
    features = np.column_stack([describer.features(events) * scales, LENGTH_WEIGHT * np.log(sizes)])
    return np.asarray(features - features.mean(axis=0))
