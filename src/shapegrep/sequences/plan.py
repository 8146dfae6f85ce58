"""What the search for a sequence asks for, and the stages that follow from it on one axis."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from ..engine.user_tests import UserTests
from ..model.conditions import check_quantities
from ..model.durations import Duration, Length
from ..model.expressions import AFTER
from ..model.learned_pattern import Learned
from ..model.pattern import NEAR_OWN_LENGTH, Sketch
from ..model.query import BRIDGED_GAP, QuerySet
from ..model.sequence import FALL, FLAT, Part
from ..model.series import Series
from ..scoring.lengths import allowed_gap
from ..sources.axis import Axis
from ..support.errors import ShapegrepError, quoted
from ..support.rounding import JITTER

# A flat stretch that has no neighbour to be judged by lasts this many steps, unless it is given a
# length. Any series has shorter ones by chance.
SHORTEST_LONE_FLAT = 15.0


@dataclass(frozen=True, eq=False)
class ShapeQuery:
    """The search for one shape. The parts of a sequence that seek the same shape share one.

    Attributes:
        examples: The shape's sketch or examples, as they were given.
        column: The column that it is sought in. None is the values that are searched.
        sketch_with_rests: Its sketch, if only the core of that is to count as the event.
        recurs: Whether the sequence asks how its occurrences follow each other.
    """

    examples: Learned
    queries: QuerySet
    column: str | None = None
    sketch_with_rests: Sketch | None = None
    recurs: bool = False


@dataclass(frozen=True, kw_only=True)
class SequenceQuery:
    """The checked arguments of the search for one sequence.

    An ordinary pattern that competes with sequences is a *plain* one, of a single part. Its
    matches are its own, and its tests are in its queries.
    """

    name: str | None  # Its name among several patterns.
    parts: tuple[Part, ...]
    shapes: Mapping[int, ShapeQuery]  # The search for each part that is a shape, by its index.
    tests: UserTests
    min_score: float  # What a phase, or a flat stretch, must score.
    lengths: tuple[Length, Length] | None  # The shortest and the longest whole match.
    max_gap: Duration | Length | None
    log: bool
    is_plain: bool = False

    @property
    def distinct_shapes(self) -> list[ShapeQuery]:
        return list(dict.fromkeys(self.shapes.values()))

    def with_shape_queries(self, change: Callable[[ShapeQuery], QuerySet]) -> "SequenceQuery":
        """The same sequence, with other queries for each of its distinct shapes."""
        changed = {shape: replace(shape, queries=change(shape)) for shape in self.distinct_shapes}
        return replace(self, shapes={index: changed[shape] for index, shape in self.shapes.items()})

    def without_delay(self) -> "SequenceQuery":
        """The search that goes with the query of a watch."""
        return self.with_shape_queries(lambda shape: shape.queries.with_fields(delay=None))

    def check(self, head: Series) -> None:
        """Raise unless a series has the columns and the times that the sequence needs."""
        check_quantities(self.tests.quantities, head)
        for index, part in enumerate(self.parts):
            for column in part.columns:
                if column is not None:
                    head.column(column)  # This raises if there is no such column.
                elif head.columns.shape[1] > 1 and index not in self.shapes:
                    raise ShapegrepError(
                        f"{quoted(part.what)} is of one channel, but the data has several: "
                        "name its column, as in 'rise in pressure' or '(pressure > 3)'"
                    )
        self.kinds_of_length(head)

    def kinds_of_length(self, head: Series) -> set[bool]:
        """Whether each of its lengths is measured in time. Raises if one cannot be."""
        kinds = {self.lengths[0].is_time("duration", head)} if self.lengths else set()
        try:
            for part in self.parts:
                if part.lengths:
                    kinds.add(part.lengths[0].is_time("for", head))
                if part.within and part.within.amount:
                    kinds.add(part.within.is_time("within", head))
        except ShapegrepError as error:
            # These are words of the sequence, and must not be taken for options.
            message = str(error).replace("`for`", "'for'").replace("`within`", "'within'")
            raise ShapegrepError(f"in the sequence, {message}") from None
        return kinds


def check_all(queries: Sequence[SequenceQuery], head: Series) -> None:
    """Raise unless a series has the columns and the times that some sequences need."""
    for query in queries:
        query.check(head)


def shapes_of(queries: Sequence[SequenceQuery]) -> list[ShapeQuery]:
    """Each shape that some sequences seek, once."""
    return [shape for query in queries for shape in query.distinct_shapes]


def goes_by_time(queries: Sequence[SequenceQuery], head: Series) -> bool:
    """Whether some sequences are measured along the times, and not only in rows."""
    kinds = {kind for query in queries for kind in query.kinds_of_length(head)}
    return head.times is not None and kinds != {False}


class Kind(Enum):
    """Where a stage's events come from."""

    SHAPE = auto()
    MOVE = auto()  # A move is a rise or a fall.
    CONDITION = auto()
    LONE_FLAT = auto()  # It is judged beside the series' usual movement.
    FLAT_AFTER = auto()  # It is judged beside the stage before it.
    FLAT_BEFORE = auto()  # It starts the sequence, and is judged beside the stage after it.


@dataclass(frozen=True, eq=False)
class Stage:
    """One part of a sequence on one axis. Lengths are in steps of that axis.

    Attributes:
        column: The column whose samples its match shows. None is the values that are searched.
        within: The longest wait after the stage before it. If None, it starts where that one ends.
    """

    part: Part
    kind: Kind
    column: str | None
    shortest: float
    longest: float
    within: float | None

    @property
    def is_run(self) -> bool:
        return self.kind in (Kind.CONDITION, Kind.LONE_FLAT)

    @property
    def is_flat_beside(self) -> bool:
        """Whether it has no events of its own, but lies between those of other stages."""
        return self.kind in (Kind.FLAT_AFTER, Kind.FLAT_BEFORE)

    @property
    def sign(self) -> int:
        """The direction of a move."""
        return -1 if self.part.what == FALL else 1

    @property
    def is_open_ended(self) -> bool:
        """Whether nothing that happens after its shortest form can rule it out."""
        if self.part.counts:
            return self.part.counts[1] == math.inf
        return self.longest == math.inf and (self.is_run or self.kind is Kind.FLAT_AFTER)


@dataclass(frozen=True)
class SequencePlan:
    """A sequence on one axis. Lengths are in steps of that axis.

    Attributes:
        shortest, longest: The lengths of a whole match.
        gap: The longest gap in a phase or a run: a share of its length, and steps to add to that.
    """

    query: SequenceQuery
    stages: tuple[Stage, ...]
    shortest: float
    longest: float
    gap: tuple[float, float]

    @classmethod
    def of(cls, query: SequenceQuery, head: Series, axis: Axis) -> "SequencePlan":
        stages = tuple(_stage(query, index, head, axis) for index in range(len(query.parts)))
        shortest, longest = _range_in_steps(query.lengths, head, axis)
        gap = allowed_gap(query.max_gap, head, axis, (), BRIDGED_GAP)
        return cls(query, stages, shortest, longest, gap)

    @property
    def stated_length(self) -> float:
        """The sum of all the limits that the sequence puts on its lengths and its waits."""
        total = 0.0
        for stage in self.stages:
            length = stage.longest if stage.longest < math.inf else stage.shortest
            repeats = stage.part.counts[0] if stage.part.counts else 1
            total += repeats * (length + (stage.within or 0))
        return total

    @property
    def rules_look_ahead(self) -> bool:
        """Whether a test asks about the stretch after a match."""
        return AFTER in self.query.tests.sides

    @property
    def present(self) -> list[int]:
        """The indices of the stages that must occur."""
        return [index for index, stage in enumerate(self.stages) if not stage.part.is_absent]


def _stage(query: SequenceQuery, index: int, head: Series, axis: Axis) -> Stage:
    part = query.parts[index]
    kind = _kind_of(query, index)
    shortest, longest = _range_in_steps(part.lengths, head, axis)
    is_one_length = part.lengths is not None and part.lengths[0] == part.lengths[1]
    if is_one_length and kind is not Kind.CONDITION:
        # Only a condition has exact ends, so for anything else one length means about that long.
        shortest *= NEAR_OWN_LENGTH[0]
        longest *= NEAR_OWN_LENGTH[1]
    if part.lengths is None and kind is Kind.LONE_FLAT:
        shortest = SHORTEST_LONE_FLAT
    within = None
    if part.within is not None:
        within = length_in_steps(part.within, head, axis) + JITTER
    return Stage(part, kind, part.columns[0], shortest, longest, within)


def _kind_of(query: SequenceQuery, index: int) -> Kind:
    parts = query.parts
    part = parts[index]
    if index in query.shapes:
        return Kind.SHAPE
    if part.condition is not None:
        return Kind.CONDITION
    if part.what != FLAT:
        return Kind.MOVE
    if part.is_absent or part.counts:
        return Kind.LONE_FLAT

    def gives_a_height(other_index: int) -> bool:
        other = parts[other_index]
        has_height = other_index in query.shapes or (not other.condition and other.what != FLAT)
        return has_height and other.column == part.column and not other.is_absent

    # A hold starts where its move ends, and so is within any length of that.
    waits_after_a_shape = part.within is not None and index - 1 in query.shapes
    if index > 0 and gives_a_height(index - 1) and not waits_after_a_shape:
        return Kind.FLAT_AFTER
    is_first = all(earlier.is_absent for earlier in parts[:index])
    has_next = index + 1 < len(parts) and parts[index + 1].within is None
    if is_first and has_next and gives_a_height(index + 1):
        return Kind.FLAT_BEFORE
    return Kind.LONE_FLAT


def _range_in_steps(
    lengths: tuple[Length, Length] | None, head: Series, axis: Axis
) -> tuple[float, float]:
    """The least and the most steps from a first sample to a last."""
    if lengths is None:
        return 0.0, math.inf
    low, high = lengths
    counts_rows = low.kind == "rows" or (low.kind == "bare" and not axis.is_clock)
    end_row = 1 if counts_rows else 0  # A stretch has one more row than it has steps.
    low = Length(low.amount - low.slack, low.kind)
    high = Length(high.amount + high.slack, high.kind)
    shortest = length_in_steps(low, head, axis) - end_row - JITTER
    return shortest, length_in_steps(high, head, axis) - end_row + JITTER


def length_in_steps(length: Length, head: Series, axis: Axis) -> float:
    """A length in steps. Beside lengths of time, a row counts as one usual step."""
    if length.kind in ("rows", "steps") or not axis.is_clock:
        return length.amount
    return length.in_units_of(head.time_unit).amount / axis.step
