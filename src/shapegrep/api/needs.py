"""What a pattern and its tests need of the data, which has to be known before that is read."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from ..io.catalogues import catalogue
from ..io.options import Reading
from ..io.times.spans import as_end
from ..io.view import View
from ..model.conditions import as_list, quantities_in
from ..model.expressions import BEFORE, Quantity, sides_of
from ..model.learned_pattern import Learned
from ..model.match import Match
from ..model.pattern import SKETCH_TEXT, AnyOf, Examples, Sketch
from ..model.sequence import SequencePattern
from ..model.series import Series
from ..support.errors import ShapegrepError, listed
from ..support.options import check_switch
from .patterns import by_name, loaded


class Needs(NamedTuple):
    """The columns and the scale that a pattern calls for. With no pattern, there are none."""

    quantities: frozenset[Quantity] = frozenset()  # All that its expressions ask of a window.
    log: bool = False  # Whether it was learned from logarithms.
    channels: tuple[str, ...] = ()  # The columns that its examples came from, if they agree.
    part_columns: tuple[str | None, ...] = ()  # The columns that the parts of its sequences read.
    has_examples: bool = False  # Whether it points into the data, or is yet to be learned from it.

    @classmethod
    def of(cls, pattern: Any, *given_tests: object) -> "Needs":
        """The needs of a pattern as a user gives it, with any prefilters and rules beside it."""
        pattern = loaded(pattern)
        tests = [test for given in given_tests for test in as_list(given)]
        log = False
        for member in _members_with_settings(pattern):
            tests += member.rules
            if not isinstance(member, Sketch):
                tests += member.prefilter
                log |= member.log
        part_columns: list[str | None] = []
        for member in members_of(pattern):
            if isinstance(member, SequencePattern):
                part_columns += [column for part in member.parts for column in part.columns]
        expressions = dict.fromkeys(test for test in tests if isinstance(test, str))
        quantities = quantities_in(expressions, has_parts=bool(part_columns))
        has_examples = any(map(_is_example, members_of(pattern)))
        return cls(quantities, log, _channels_of(pattern), tuple(part_columns), has_examples)

    @property
    def columns(self) -> set[str | None]:
        """The columns that its tests and parts name. None stands for the searched values."""
        return {*(quantity.column for quantity in self.quantities), *self.part_columns}

    def reading(self, given: Reading) -> Reading:
        """The reading with the columns that the pattern and its tests name."""
        is_per_column = given.each or given.across
        reading = replace(given, pattern_columns=() if is_per_column else self.channels)
        if self.part_columns and None not in self.part_columns and not is_per_column:
            reading = replace(reading, usual_column=self.part_columns[0])
        return reading.keeping(self.columns)

    def takes_logs(self, log: object) -> bool:
        """Whether logarithms are searched, given the user's own `log`."""
        check_switch("log", log)
        return bool(log or self.log)

    def view(self, since: Any, until: Any, log: object) -> View:
        """The view of the data that these arguments of a search ask for."""
        return View(
            log=self.takes_logs(log),
            since=as_end("since", since),
            until=as_end("until", until),
            looks_back=BEFORE in sides_of(self.quantities),
        )


def members_of(pattern: Any) -> Iterator[Any]:
    """A pattern, and each of its alternatives, examples and shapes, all of them `loaded`."""
    with suppress(ShapegrepError):  # A bad pattern is refused later, under its own name.
        pattern = loaded(pattern)
    yield pattern
    inner: Iterable[Any] = ()
    if isinstance(pattern, AnyOf):
        inner = pattern.patterns.values()
    elif isinstance(pattern, SequencePattern):
        inner = pattern.shapes.values()
    elif isinstance(pattern, Examples):
        inner = pattern.like
    for member in inner:
        yield from members_of(member)


def _is_example(member: Any) -> bool:
    """Whether a member of a pattern may be a span, labels or samples, rather than a whole shape."""
    if isinstance(member, Examples):
        return bool(member.unlike) or len(member.like) > 1
    if isinstance(member, Sketch | Learned | AnyOf | SequencePattern):
        return False
    return not (
        isinstance(member, str) and (member in catalogue() or SKETCH_TEXT.fullmatch(member))
    )


def _members_with_settings(pattern: Any) -> Iterator[Sketch | Learned | SequencePattern]:
    """The members of a pattern that may bring rules and scores of their own."""
    for member in members_of(pattern):
        if isinstance(member, str) and member in catalogue():
            yield catalogue()[member]
        elif isinstance(member, Sketch | Learned | SequencePattern):
            yield member


def has_min_score(pattern: Any) -> bool:
    """Whether a pattern, or each of several, brings its own lowest score."""
    pattern = loaded(pattern)
    if isinstance(pattern, AnyOf):
        return all(map(has_min_score, pattern.patterns.values()))
    if isinstance(pattern, SequencePattern):
        return True
    return any(member.min_score is not None for member in _members_with_settings(pattern))


def _examples_of_the_values(pattern: Any) -> Iterator[Any]:
    """The members of a pattern, but for the parts of sequences that name another column."""
    for alternative in by_name(pattern).values():
        shapes = [alternative]
        if isinstance(alternative, SequencePattern):
            parts = alternative.parts
            shapes = [shape for at, shape in alternative.shapes.items() if not parts[at].column]
        for shape in shapes:
            yield from members_of(shape)


def _channels_of(pattern: Any) -> tuple[str, ...]:
    """The names of the examples' channels, if all that have names have the same."""
    examples = _examples_of_the_values(pattern)
    windows = [example.window if isinstance(example, Match) else example for example in examples]
    orders = {window.names for window in windows if isinstance(window, Series) and window.names}
    if len(orders) == 1:
        return orders.pop()
    if len(set(map(frozenset, orders))) == 1:
        raise ShapegrepError(
            f"the examples have the columns {listed(min(orders))} in different orders: "
            "read or learn them all with the same `value`"
        )
    return ()
