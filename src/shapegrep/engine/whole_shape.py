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
    """Tests that a window has all the legs of a sketch, and leaves room for its neighbours' legs.

    Either test is None if it does not apply.
    """

    legs: Legs | None
    room: Room | None

    @classmethod
    def of(cls, query: Query, shape: Shape) -> "WholeShape | None":
        """The tests for a query, or None if it needs none.

        `shape` is the part of the sketch that the query seeks, which may be just its first part.
        """
        sketch = query.lone_sketch
        if sketch is None:
            return None
        is_complete = query.share == 1
        # A pattern that has rules for its own corners says itself how large its legs must be.
        tests_legs = not any(quantity.needs_corners for quantity in quantities_in(sketch.rules))
        tests_room = is_complete and query.measures_clarity and not query.is_close_form
        if not (tests_legs or tests_room):
            return None

        assert isinstance(query.method, DTW)
        shape_as_scored = shape.with_wide_end_legs() if is_complete else shape
        legs = Legs.of(shape_as_scored, query.method.warp)
        if legs is None:
            return None

        room = None
        if tests_room:
            room = Room.of(legs, has_close_form=close_form(sketch) is not None)
        if room is not None and query.is_pinned:
            # A window that is found from its end must not depend on any later sample.
            room = room._replace(at_end=False)

        if tests_legs:
            return cls(legs, room)
        return None if room is None else cls(None, room)

    @property
    def guides_probes(self) -> bool:
        """Whether a probe that fails must be kept from hiding one that passes."""
        return self.legs is not None and self.legs.escape_probes

    def look_ahead(self, longest: float) -> float:
        """How many samples after a window of up to that length may matter."""
        if self.room is not None and self.room.at_end:
            return ROOM_SHARE * longest + 1
        return 0.0

    def is_in(self, stretch: Stretch, firsts: Array, lasts: Array) -> Array:
        """Which windows of a stretch pass both tests."""
        is_passing = np.ones(len(firsts), bool)
        if self.legs is not None:
            is_passing &= self.legs.are_in(stretch, firsts, lasts)
        if self.room is not None:
            is_passing &= self.room.is_left(stretch, firsts, lasts)
        return is_passing
