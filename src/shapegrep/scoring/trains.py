"""Lets the occurrences in a train share what lies between them, although matches never overlap.

A pulse is drawn with a margin of rest on each side. In a close train, the first match would take
all of the rest and leave its neighbours none. So such a sketch is sought in two forms:

- As it was drawn, where it leaves `Room` for a neighbour.
- In a *close form*, with short margins. Both neighbours are scored on the whole rest between them,
  and each then keeps only its own half.

The cycles of a sawtooth share the sample on which each drop lands. `Room` leaves it to the drop.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..kernels.records import Limits, Stretch
from ..kernels.summaries import EXTREMES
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
# A close form loses this much, so that the sketch as it was drawn wins wherever it has room.
CLOSE_FORM_CHARGE = 0.02

# How near an end a cliff may not lie, as a share of the window: as far as a close form reaches.
ROOM_SHARE = CLOSE_MARGIN / 2


def close_form(sketch: Sketch) -> Sketch | None:
    """The sketch with short margins, if it is mostly an event between two rests at one level."""
    heights = sketch.values.reshape(len(sketch.values), -1)[:, 0]
    offsets = sketch.offsets
    core = offsets[-2] - offsets[1]
    ends = heights[[0, 1, -2, -1]]
    if np.ptp(ends) >= LEAST_LEG * np.ptp(heights) or core <= offsets[-1] / 2:
        return None
    steps = np.diff(offsets)
    steps[[0, -1]] = core * CLOSE_MARGIN / (1 - 2 * CLOSE_MARGIN)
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
    lasts = lasts if limits.is_pinned else lasts - cuts
    scores = np.round(table["score"] - CLOSE_FORM_CHARGE, SCORE_DECIMALS)
    halved = candidates(block.rows(firsts), block.rows(lasts), scores, table["distance"])
    lengths = block.positions(lasts) - block.positions(firsts)
    return halved.compress(lengths >= limits.shortest - TOLERANCE)


class Room(NamedTuple):
    """The ends at which a window must have no cliff near it, since that is a neighbour's."""

    at_start: bool
    at_end: bool

    @classmethod
    def of(cls, legs: Legs, has_close_form: bool) -> "Room | None":
        """A pulse leaves room at both of its margins, and a sawtooth at the end of its slow leg."""
        if has_close_form:
            return cls(at_start=True, at_end=True)
        stretches = len(legs.template.shares) - 1
        starts_briefly = bool(legs.is_brief[0] and legs.legs[0] == 0)
        ends_briefly = bool(legs.is_brief[-1] and legs.legs[-1] == stretches - 1)
        if starts_briefly == ends_briefly:
            return None
        return cls(at_start=ends_briefly, at_end=starts_briefly)

    def is_left(self, stretch: Stretch, firsts: Array, lasts: Array) -> Array:
        """Which windows leave it."""

        def heights(starts: Array, ends: Array) -> Array:
            lows, highs = summaries_of_values(stretch.values[0], starts, ends, EXTREMES)
            return np.asarray(highs - lows)

        cliffs = np.maximum(LEAST_LEG * heights(firsts, lasts), least_jumps(stretch, firsts))
        near = (ROOM_SHARE * (lasts - firsts)).astype(np.int64)
        parts = parts_of(stretch, firsts)
        is_left = np.ones(len(firsts), bool)
        if self.at_start:
            starts = np.maximum(firsts - near - 1, stretch.bounds[parts])
            is_left &= heights(starts, firsts + near) < cliffs
        if self.at_end:
            ends = np.minimum(lasts + near + 1, stretch.bounds[parts + 1] - 1)
            is_left &= heights(lasts - near, ends) < cliffs
        return is_left
