"""Checks the options of a search or a watch for sequences, and settles them into queries."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ..engine.user_tests import UserTests
from ..kernels.cost.clarity import OCCURRENCE_SCORE
from ..model.conditions import as_list, parse_prefilters, parse_rules, with_shared_lock
from ..model.durations import Duration, Length, parse_durations, parse_wait
from ..model.learned_pattern import Learned
from ..model.match import Context
from ..model.pattern import NEAR_OWN_LENGTH, Sketch
from ..model.query import QuerySet
from ..model.sequence import Part, SequencePattern
from ..model.series import Series
from ..sequences.columns import in_column
from ..sequences.plan import SequenceQuery, ShapeQuery
from ..sequences.shapes import core_points, sketch_with_rests
from ..sequences.watch import SequenceWatch
from ..support.errors import ShapegrepError, count
from .options import MatchingOptions, is_automatic
from .patterns import about, by_name
from .queries import checked_score, first_given
from .watch_queries import AlertOptions, watch_queries

# A shape with rests is sought in windows of up to this many times what its longest core needs.
ROOM_FOR_RESTS = 2
# A watch must bound its windows. A shape that is given no length is watched up to this many steps.
LONGEST_WATCHED_SHAPE = 1024

# Turns any pattern into examples, given its column. That is None for the values that are searched.
Resolve = Callable[[Any, str | None], Learned]
# Makes the queries of a shape from its examples and its options, and whether it must not occur.
MakeQueries = Callable[[Learned, MatchingOptions, bool], QuerySet]


def sequence_queries(
    pattern: Any, options: MatchingOptions, resolve: Resolve, make_queries: MakeQueries
) -> tuple[SequenceQuery, ...]:
    """A query for each alternative of a pattern, of which at least one is a sequence."""
    queries = []
    for name, member in by_name(pattern).items():
        with about(name):
            if isinstance(member, SequencePattern):
                query = _query_of(member, options, resolve, make_queries)
            else:
                examples = resolve(member, None)
                shape = ShapeQuery(examples, make_queries(examples, options, False))
                query = _plain_query(shape, options)
        queries.append(replace(query, name=name))
    return tuple(queries)


def _plain_query(shape: ShapeQuery, options: MatchingOptions) -> SequenceQuery:
    return SequenceQuery(
        name=None,
        parts=(Part("the pattern"),),
        shapes={0: shape},
        tests=UserTests(),
        min_score=shape.queries.min_score,
        lengths=None,
        max_gap=None,
        log=options["log"],
        is_plain=True,
    )


def _query_of(
    sequence: SequencePattern, options: MatchingOptions, resolve: Resolve, make_queries: MakeQueries
) -> SequenceQuery:
    min_score = first_given(options.get("min_score"), sequence.min_score)
    max_gap = first_given(options.get("max_gap"), sequence.max_gap)
    # The length and the tests are those of the whole match, and the other options go to its parts.
    of_parts: MatchingOptions = {
        **options,
        "min_score": min_score,
        "max_gap": max_gap,
        "rules": None,
        "prefilter": None,
    }

    shapes = {}
    by_wording: dict[object, ShapeQuery] = {}
    for index, pattern in sequence.shapes.items():
        part = sequence.parts[index]
        wording = (part.what, part.column, part.lengths, part.is_absent)
        if wording not in by_wording:
            with about(part.what):
                examples = _of_column(resolve(pattern, part.column), part.column)
                of_parts["duration"] = _window_lengths(part, examples)  # type: ignore[typeddict-item]
                queries = make_queries(examples, of_parts, part.is_absent)
            sketch = sketch_with_rests(queries)
            by_wording[wording] = ShapeQuery(
                examples, queries, part.column, sketch, _recurs(part, sequence)
            )
        shapes[index] = by_wording[wording]

    duration = first_given(options.get("duration"), sequence.duration)
    has_score = min_score is not None and not is_automatic(min_score)
    return SequenceQuery(
        name=None,
        parts=sequence.parts,
        shapes=shapes,
        tests=_tests_of(sequence, options),
        min_score=checked_score(min_score) if has_score else OCCURRENCE_SCORE,
        lengths=None if duration is None else parse_durations(duration),
        max_gap=max_gap,
        log=options["log"],
    )


def _recurs(part: Part, sequence: SequencePattern) -> bool:
    """Whether a part's shape has a count, or is in several parts."""
    alike = [
        other for other in sequence.parts if (other.what, other.column) == (part.what, part.column)
    ]
    return len(alike) > 1 or part.counts is not None


def _tests_of(sequence: SequencePattern, options: MatchingOptions) -> UserTests:
    """The tests of a whole match, whose corners are the ends of its parts."""
    prefilters, rules = with_shared_lock(
        [*sequence.prefilter, *as_list(options.get("prefilter"))],
        [*sequence.rules, *as_list(options.get("rules"))],
    )
    present = [part for part in sequence.parts if not part.is_absent]
    most_parts = sum(part.counts[1] if part.counts else 1 for part in present)
    tests = UserTests(
        parse_prefilters(prefilters, has_parts=True),
        parse_rules(rules, sequence.corner_count, has_parts=True),
    )
    for quantity in sorted(tests.quantities, key=str):
        if quantity.part is None:
            continue
        if quantity.part > most_parts:
            raise ShapegrepError(
                f"a rule names part{quantity.part}, but a match of this sequence has at most "
                f"{count(int(most_parts), 'part')}: one that follows 'no' does not count"
            )
        if quantity.needs_corners or quantity.side:
            raise ShapegrepError(
                f"a part has no corners and no surroundings of its own: write part{quantity.part}"
                ".mean, .duration or .height, or name the corners of the whole match"
            )
    return tests


def _of_column(examples: Learned, column: str | None) -> Learned:
    """The examples with the values of a part's column, if they are spans that have that column."""

    def of_column(example: Sketch | Series) -> Sketch | Series:
        if isinstance(example, Sketch) or not (example.others or len(example.names) > 1):
            return example
        return in_column(example, column, log=False)

    if column is None or examples.model is not None:
        return examples
    like = tuple(map(of_column, examples.like))
    unlike = tuple(map(of_column, examples.unlike))
    return replace(
        examples, like=like, unlike=unlike, surroundings=Context.all_of(like + unlike, ())
    )


def _window_lengths(part: Part, examples: Learned) -> tuple[Length, Length] | None:
    """The lengths at which a shape is sought, so that its core may have those of its part."""
    if part.lengths is None:
        return None
    shortest, longest = part.lengths
    stretch = NEAR_OWN_LENGTH if shortest == longest else (1.0, 1.0)
    least = shortest.amount * stretch[0]
    most = longest.amount * stretch[1]
    sketch = examples.like[0]
    if isinstance(sketch, Sketch) and len(examples.like) == 1:
        first, last = core_points(sketch)
        core_share = (sketch.offsets[last] - sketch.offsets[first]) / sketch.offsets[-1]
        if core_share < 1:
            most *= ROOM_FOR_RESTS / core_share
    if shortest.kind != "clock" and shortest.amount >= 1:
        least = max(least, 2)  # A window has at least two rows.
    return replace(shortest, amount=least), replace(longest, amount=max(most, least))


def sequence_watch(
    pattern: Any, options: AlertOptions, delay: Duration | None, resolve: Resolve
) -> SequenceWatch:
    """A watch for a pattern that has sequences among its alternatives."""

    def make_queries(examples: Learned, of_shape: MatchingOptions, is_absent: bool) -> QuerySet:
        of_shape = {**of_shape, "duration": _watched_lengths(examples, of_shape.get("duration"))}
        # A shape must be known as soon as it has ended, so that what follows it can be linked.
        # One that must not occur never waits for a better window, as its deadline would pass.
        return watch_queries({None: examples}, of_shape, 0 if delay is None or is_absent else delay)

    queries = sequence_queries(pattern, options, resolve, make_queries)
    return SequenceWatch(queries, None if delay is None else parse_wait("delay", delay))


def _watched_lengths(examples: Learned, given: Any) -> Any:
    """The duration of a shape in a watch, with a longest length if it had none."""
    sketch = examples.like[0]
    duration = given or examples.duration
    if duration is None and isinstance(sketch, Sketch) and sketch.intervals is None:
        duration = sketch.duration or f"{len(sketch.values)}steps.."
    if duration is None:
        return None
    shortest, longest = parse_durations(duration)
    if longest.amount < math.inf:
        return shortest, longest
    if shortest.kind == "clock":  # The usual step is not known yet.
        return shortest, replace(shortest, amount=shortest.amount * LONGEST_WATCHED_SHAPE / 16)
    return shortest, replace(shortest, amount=max(LONGEST_WATCHED_SHAPE, 16 * shortest.amount))
