"""The tests that every match of a sketch must pass, besides any rules of the user's."""

from typing import NamedTuple

import numpy as np

from ..kernels.records import Stretch
from ..model.conditions import quantities_in
from ..model.methods import DTW
from ..model.query import Query
from ..model.series import Array
from ..scoring.legs import Legs
from ..scoring.shape import Shape
from ..scoring.trains import ROOM_SHARE, Room, close_form


class WholeShape(NamedTuple):
    """A window must have all the sketch's legs, and leave room for those of its neighbours."""

    legs: Legs | None
    room: Room | None

    @classmethod
    def of(cls, query: Query, shape: Shape) -> "WholeShape | None":
        """The tests for a query, which may seek just the first part of its sketch, the `shape`."""
        sketch = query.lone_sketch
        if sketch is None:
            return None
        assert isinstance(query.method, DTW)
        as_scored = shape.with_wide_end_legs() if query.share == 1 else shape
        legs = Legs.of(as_scored, query.method.warp)
        if legs is None:
            return None
        room = None
        if query.share == 1 and query.measures_clarity and not query.is_close_form:
            room = Room.of(legs, has_close_form=close_form(sketch) is not None)
        if room and query.is_pinned:  # No sample after such a window may matter.
            room = room._replace(at_end=False)
        # A pattern that has rules for its own corners says itself how large its legs must be.
        if any(quantity.needs_corners for quantity in quantities_in(sketch.rules)):
            legs = None
        return cls(legs, room) if legs or room else None

    @property
    def guides_probes(self) -> bool:
        """Whether a probe that fails must be kept from hiding one that passes."""
        return self.legs is not None and self.legs.escape_probes

    def look_ahead(self, longest: float) -> float:
        """How many samples after a window of up to that length may matter."""
        return ROOM_SHARE * longest + 1 if self.room and self.room.at_end else 0.0

    def is_in(self, stretch: Stretch, firsts: Array, lasts: Array) -> Array:
        """Which windows pass."""
        passes = np.ones(len(firsts), bool)
        if self.legs:
            passes &= self.legs.are_in(stretch, firsts, lasts)
        if self.room:
            passes &= self.room.is_left(stretch, firsts, lasts)
        return passes
