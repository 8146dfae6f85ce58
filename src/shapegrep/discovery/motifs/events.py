"""Finds the kinds of event in a series that comes to rest between them.

Gestures and syllables often follow each other in a fixed order, so that the sliding window that
recurs best is a whole sequence. The rests show where each event begins and ends, whatever its
length. Events are compared by the features of a learned model, and two windows at random lie a
distance of about 1 apart.

The thresholds were chosen on the "tune" splits of benchmarks/discovery_quality.py.
"""

import numpy as np

from ...model.series import Array
from ...scoring.learned_model.features import (
    Describer,
    bins_for,
    units_of,
    view_scales,
    views_of,
    window_averages,
)
from ...sources.blocks import Block
from ...sources.sample import spread_over
from ..concatenation import Concatenation
from .motif_sets import MotifSet, set_qualities
from .segmentation import Events, find_events

# At most this many events are compared with each other.
MAX_EVENTS = 2000
# Events of one kind lie within this distance of each other.
KIND_DISTANCE = 0.6
# Events that lie within this distance of each other are all equally alike.
COPY_DISTANCE = 0.05
# A set holds at most this many events, unless more than that are equally alike.
MAX_SET_SIZE = 12
# The logarithm of an event's length has this weight, beside features whose variances add up to 1.
LENGTH_WEIGHT = 0.5

# At least this many windows at random show how much the features vary.
_RANDOM_WINDOWS = 256


def event_sets(data: Concatenation) -> list[MotifSet]:
    """A set for each event that has any like it. There are none if the series has no rests."""
    events = find_events(data)
    if events is None:
        return []
    events = events.take(spread_over(len(events.firsts), MAX_EVENTS))
    distances = _pairwise_distances(_features(data.block, events))
    size_limits = np.maximum((distances < COPY_DISTANCE).sum(axis=1), MAX_SET_SIZE)

    # Each event comes first in its own row, even if it has exact copies.
    np.fill_diagonal(distances, -1)
    nearest_first = np.argsort(distances, axis=1, kind="stable")
    to_neighbours = np.take_along_axis(distances, nearest_first[:, 1:], 1)
    # One more neighbour, which is infinitely far, lets a set hold all the events.
    to_neighbours = np.pad(to_neighbours, ((0, 0), (0, 1)), constant_values=np.inf)
    qualities = set_qualities(
        np.maximum(to_neighbours, COPY_DISTANCE), np.full(len(distances), KIND_DISTANCE)
    )

    sets = []
    for event in np.flatnonzero(qualities.max(axis=1) > 0):
        neighbour_count = qualities[event].argmax() + 1
        size = min(1 + neighbour_count, size_limits[event])
        members = events.take(nearest_first[event, :size])
        quality = float(qualities[event].max())
        sets.append(MotifSet(members.firsts, members.lasts, quality, is_seed=True))
    return sets


def _pairwise_distances(features: Array) -> Array:
    """Half the squared Euclidean distance between each two rows."""
    norms = (features**2).sum(axis=1)
    squares = norms[:, None] + norms - 2 * features @ features.T
    return np.asarray(np.maximum(squares, 0) / 2)


def _features(block: Block, events: Events) -> Array:
    """Each event's features in a learned model, and the log of its length, as centred columns."""
    spans = events.lasts - events.firsts
    bins = bins_for(float(np.median(spans)))
    event_bins = window_averages(block, events.firsts, events.lasts, bins)
    random_firsts, random_lasts = _random_windows(block, events)
    background = window_averages(block, random_firsts, random_lasts, bins)

    describer = Describer(units_of(background, bins, is_sized=True), bins)
    views = views_of(bins, len(event_bins))
    scales = view_scales(views, describer.features(background).var(axis=0))
    features = np.column_stack(
        [describer.features(event_bins) * scales, LENGTH_WEIGHT * np.log(spans)]
    )
    return np.asarray(features - features.mean(axis=0))


def _random_windows(block: Block, events: Events) -> tuple[Array, Array]:
    """The first and last samples of windows of the events' sizes, anywhere in the same series."""
    count = max(len(events.firsts), _RANDOM_WINDOWS)
    repeated = events.take(np.arange(count) % len(events.firsts))
    spans = repeated.lasts - repeated.firsts
    series = block.parts(repeated.firsts)
    series_firsts = block.stretch.bounds[series]
    series_lasts = block.stretch.bounds[series + 1] - 1
    room = series_lasts - series_firsts - spans
    firsts = series_firsts + (np.random.default_rng(0).random(count) * room).astype(int)
    return firsts, firsts + spans
