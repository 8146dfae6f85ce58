"""Lets the occurrences in a train of pulses share the rest between them, without overlapping.

A pulse is drawn with a margin of rest on each side. In a close train, the first match would take
all of the rest and leave its neighbours none. So such a sketch is sought in two forms:

- As it was drawn, where it leaves `Room` for a neighbour.
- In a *close form*, with short margins. Both neighbours are scored on the whole rest between them,
  and each then keeps only its own half.

The cycles of a sawtooth share the sample on which each drop lands. `Room` leaves it to the drop.

The constants were chosen on the plain cases and the planted shapes, with seeds that the benchmarks
do not report.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..kernels.records import Limits, Stretch
from ..kernels.window_statistics import EXTREMES
from ..model.pattern import Sketch
from ..model.series import Array
from ..model.windows import candidates
from ..sources.blocks import Block
from ..support.rounding import SCORE_DECIMALS, TOLERANCE
from .legs import Legs, least_jumps, parts_of
from .shape import LEAST_LEG
from .summaries import summaries_of_values

# Each margin of a close form takes this share of it, as the whole rest does at a duty of 90%.
CLOSE_MARGIN = 0.09
# A close form loses this much score, so that the sketch as it was drawn wins wherever it has room.
CLOSE_FORM_CHARGE = 0.02
# No cliff may lie within this share of a window from its end, which is the half of a margin that a
# close form keeps.
ROOM_SHARE = CLOSE_MARGIN / 2


def close_form(sketch: Sketch) -> Sketch | None:
    """The sketch with short margins, if it is mostly an event between two rests at one level."""
    heights = sketch.values.reshape(len(sketch.values), -1)[:, 0]
    offsets = sketch.offsets
    event_length = offsets[-2] - offsets[1]
    margin_heights = heights[[0, 1, -2, -1]]
    rests_at_one_level = np.ptp(margin_heights) < LEAST_LEG * np.ptp(heights)
    is_mostly_event = event_length > offsets[-1] / 2
    if not (rests_at_one_level and is_mostly_event):
        return None

    steps = np.diff(offsets)
    steps[[0, -1]] = event_length * CLOSE_MARGIN / (1 - 2 * CLOSE_MARGIN)
    if sketch.intervals is None:
        return replace(sketch, spacing=steps)
    return replace(sketch, intervals=steps)


def with_half_margins(block: Block, limits: Limits, table: Array) -> Array:
    """The windows of a close form, each cut to its own half of its margins.

    A window that is found from its end keeps that end, since it was not known any earlier.
    """
    firsts = block.samples(table["first"])
    lasts = block.samples(table["last"])
    cuts = np.ceil(ROOM_SHARE * (lasts - firsts)).astype(np.int64)
    firsts = firsts + cuts
    if not limits.is_pinned:
        lasts = lasts - cuts

    scores = np.round(table["score"] - CLOSE_FORM_CHARGE, SCORE_DECIMALS)
    trimmed = candidates(block.rows(firsts), block.rows(lasts), scores, table["distance"])
    lengths = block.positions(lasts) - block.positions(firsts)
    return trimmed.compress(lengths >= limits.shortest - TOLERANCE)


class Room(NamedTuple):
    """The ends near which a window must have no cliff, since that cliff would be a neighbour's."""

    at_start: bool
    at_end: bool

    @classmethod
    def of(cls, legs: Legs, has_close_form: bool) -> "Room | None":
        """The room that a sketch must leave, if any.

        A pulse leaves room at both of its margins, and a sawtooth at the end of its slow leg.
        """
        if has_close_form:
            return cls(at_start=True, at_end=True)
        last_segment = len(legs.segment_shares) - 1
        starts_with_cliff = bool(legs.is_brief[0] and legs.legs[0] == 0)
        ends_with_cliff = bool(legs.is_brief[-1] and legs.legs[-1] == last_segment)
        if starts_with_cliff == ends_with_cliff:
            return None
        return cls(at_start=ends_with_cliff, at_end=starts_with_cliff)

    def is_left_by(self, stretch: Stretch, firsts: Array, lasts: Array) -> Array:
        """A mask of the windows that leave this room."""
        window_heights = _heights(stretch, firsts, lasts)
        cliff_heights = np.maximum(LEAST_LEG * window_heights, least_jumps(stretch, firsts))
        margins = (ROOM_SHARE * (lasts - firsts)).astype(np.int64)
        parts = parts_of(stretch, firsts)

        leaves_room = np.ones(len(firsts), bool)
        if self.at_start:
            before = np.maximum(firsts - margins - 1, stretch.bounds[parts])
            leaves_room &= _heights(stretch, before, firsts + margins) < cliff_heights
        if self.at_end:
            after = np.minimum(lasts + margins + 1, stretch.bounds[parts + 1] - 1)
            leaves_room &= _heights(stretch, lasts - margins, after) < cliff_heights
        return leaves_room


def _heights(stretch: Stretch, firsts: Array, lasts: Array) -> Array:
    """The distance from the lowest to the highest sample of each range, in the first channel."""
    lowest, highest = summaries_of_values(stretch.values[0], firsts, lasts, EXTREMES)
    return np.asarray(highest - lowest)
