"""The tests that every match of a sketch must pass, besides any rules of the user's."""

from typing import NamedTuple

import numpy as np

from ..kernels.corner_fit import CornerTemplate
from ..kernels.records import Stretch
from ..model.conditions import quantities_in
from ..model.methods import DTW
from ..model.query import Query
from ..model.series import Array
from ..scoring.corners import corner_template, fit_corners
from ..scoring.legs import Legs
from ..scoring.shape import Shape
from ..scoring.trains import ROOM_SHARE, Room, close_form


class WholeShape(NamedTuple):
    """Tests that a window has all the legs of a sketch, and leaves room for its neighbours' legs.

    Attributes:
        room: The test for room, or None if it does not apply.
        legs: The test for legs, or None if it does not apply.
        template: The template by which the ends of those legs are found in a window.
        shares_corners_with_rules: Whether those ends are just the corners that rules name, so that
            a window needs to be aligned only once for both.
    """

    room: Room | None
    legs: Legs | None = None
    template: CornerTemplate | None = None
    shares_corners_with_rules: bool = False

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

        shape_as_scored = shape.with_wide_end_legs() if is_complete else shape
        legs = Legs.of(shape_as_scored)
        if legs is None:
            return None

        room = None
        if tests_room:
            room = Room.of(legs, has_close_form=close_form(sketch) is not None)
        if room is not None and query.is_pinned:
            # A window that is found from its end must not depend on any later sample.
            room = room._replace(at_end=False)

        if not tests_legs:
            return None if room is None else cls(room)
        assert isinstance(query.method, DTW)
        template = corner_template(shape_as_scored, query.method.warp, legs.corners)
        # Rules take every point of the sketch, as it was drawn, for a corner.
        shares_corners = shape_as_scored is shape and len(legs.corners) == len(shape.positions)
        return cls(room, legs, template, shares_corners)

    @property
    def guides_probes(self) -> bool:
        """Whether a probe that fails must be kept from hiding one that passes."""
        return self.legs is not None and self.legs.can_escape_probes

    def look_ahead(self, longest: float) -> float:
        """How many samples after a window of up to that length may matter."""
        if self.room is not None and self.room.at_end:
            return ROOM_SHARE * longest + 1
        return 0.0

    def is_in(self, stretch: Stretch, firsts: Array, lasts: Array, corners: Array | None) -> Array:
        """Which windows of a stretch pass both tests. Their `corners` are found unless given."""
        is_passing = np.ones(len(firsts), bool)
        if self.legs is not None:
            assert self.template is not None
            if corners is None:
                corners = fit_corners(stretch, self.template, firsts, lasts).pips
            is_passing &= self.legs.are_in(stretch, firsts, corners)
        if self.room is not None:
            is_passing &= self.room.is_left_by(stretch, firsts, lasts)
        return is_passing
