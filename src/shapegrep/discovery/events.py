"""Finds the kinds of event in a series that comes to rest between them.

Gestures and syllables often follow each other in a fixed order, so that the likeliest window is a
whole sequence. The rests show where each begins and ends, whatever its length.
"""

import math

import numpy as np

from .. import constants as K
from ..model.series import Array
from ..scoring.features import Describer, bins_for, units_of, view_scales, views_of, window_averages
from ..sources.sample import spread_over
from .groups import Group, worths
from .tape import Tape

_LEVELS = 128
_SAMPLES = 1 << 16


def event_groups(tape: Tape) -> list[Group]:
    """Each event with those most like it, or none if the series has no rests."""
    firsts, lasts = events_of(tape)
    if len(firsts) < K.FEWEST_EVENTS:
        return []
    some = spread_over(len(firsts), K.MOST_EVENTS)
    firsts, lasts = firsts[some], lasts[some]
    features = _features(tape, firsts, lasts)
    norms = (features**2).sum(axis=1)
    distances = np.maximum(norms[:, None] + norms - 2 * features @ features.T, 0) / 2
    np.fill_diagonal(distances, -1)
    order = np.argsort(distances, axis=1, kind="stable")
    near = np.pad(
        np.take_along_axis(distances, order[:, 1:], 1), ((0, 0), (0, 1)), constant_values=np.inf
    )
    values = worths(near, np.full(len(near), K.UNLIKE_EVENTS))
    return [
        Group(firsts[own], lasts[own], float(row.max()), is_event=True)
        for row, nearest in zip(values, order, strict=True)
        if row.max() > 0
        for own in [nearest[: min(row.argmax() + 2, K.NEAREST_EVENTS)]]
    ]


def events_of(tape: Tape) -> tuple[Array, Array]:
    """The first and last samples of the runs in which the series is far from its resting state.

    There are none if they keep a steady beat, since the whole cycle is then the motif.
    """
    block, none = tape.block, np.empty(0, np.int64)
    values = block.stretch.values
    distances = np.sqrt(np.square(values - _resting_state(values)).sum(axis=0))
    totals, floor = np.append(0, distances.cumsum()), K.REST_FLOOR * distances.mean()
    some = np.arange(0, len(block), 1 + len(block) // _SAMPLES)

    def activity(samples: Array, reach: int) -> Array:
        lows, highs = np.maximum(samples - reach, 0), np.minimum(samples + reach + 1, len(block))
        return np.asarray(np.log((totals[highs] - totals[lows]) / (highs - lows) + floor))

    reaches = [0, *(1 << power for power in range((len(block) // 256).bit_length()))]
    (clearness, threshold), reach = max((_parted(activity(some, one)), one) for one in reaches)
    if clearness < K.CLEAR_RESTS:
        return none, none
    is_active = activity(np.arange(len(block)), reach) > threshold
    squares = np.bincount(is_active, distances**2, 2) / np.bincount(is_active, minlength=2).clip(1)
    if squares[1] <= K.REST_RATIO**2 * squares[0]:  # Its rests are only lesser events.
        return none, none
    edges = np.flatnonzero(np.diff(is_active, prepend=False, append=False))
    firsts, lasts = edges[::2], edges[1::2] - 1
    # An event includes its steps from rest and back, without which a plateau would have no shape.
    firsts, lasts = np.maximum(firsts - 1, 0), np.minimum(lasts + 1, len(block) - 1)
    sizes = lasts - firsts + 1.0
    # A walk strays from any level, but a few of its excursions take nearly all of the time.
    if sizes.sum() ** 2 < K.FEWEST_EVENTS * (sizes**2).sum():
        return none, none
    lengths = block.positions(lasts) - block.positions(firsts)
    usual = float((sizes**2).sum() / sizes.sum())
    piece_ends = tape.pieces(usual)[1]
    is_kept = (piece_ends.searchsorted(firsts) == piece_ends.searchsorted(lasts)) & (
        (sizes >= max(K.SHORTEST_EVENT, K.SCRAP_SHARE * usual))
        & (tape.changes[lasts] > tape.changes[firsts])
        & (lengths >= tape.limits.shortest)
        & (lengths <= tape.limits.longest)
    )
    if sizes[is_kept].sum() < sizes.sum() / 2:  # What was asked for is larger or smaller.
        return none, none
    firsts, lasts = firsts[is_kept], lasts[is_kept]
    low, middle, high = np.quantile(np.diff(firsts, append=len(block)), [0.25, 0.5, 0.75])
    return (none, none) if high - low < K.STEADY_BEAT * middle else (firsts, lasts)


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
    block, count = tape.block, len(firsts)
    sizes = lasts - firsts
    bins = bins_for(float(np.median(sizes)))
    ends = block.stretch.bounds[block.parts(firsts) + 1] - 1
    starts = block.stretch.bounds[block.parts(firsts)]
    anywhere = starts + (np.random.default_rng(0).random(count) * (ends - starts - sizes)).astype(
        int
    )
    ours, theirs = (window_averages(block, own, own + sizes, bins) for own in (firsts, anywhere))
    describer = Describer(units_of(theirs, bins, is_sized=True), bins)
    scales = view_scales(views_of(bins, len(ours)), describer.features(theirs).var(axis=0))
    features = np.column_stack(
        [describer.features(ours) * scales, K.EVENT_LENGTH_WEIGHT * np.log(sizes)]
    )
    return np.asarray(features - features.mean(axis=0))
