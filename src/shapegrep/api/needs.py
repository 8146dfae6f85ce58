"""What a pattern and its tests need of the data, which has to be known before that is read."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from ..io.catalogues import catalogue
from ..io.options import Reading
from ..io.times.spans import as_end
from ..io.view import View
from ..model.conditions import as_list, quantities_in
from ..model.durations import Length
from ..model.expressions import Quantity
from ..model.learned import Learned
from ..model.match import Match
from ..model.pattern import AnyOf, Examples, Sketch
from ..model.saving import is_saved, load_pattern
from ..model.series import Series
from ..support.errors import ShapegrepError, listed, quoted


class Needs(NamedTuple):
    quantities: frozenset[Quantity]
    log: bool  # Whether a pattern was learned from logarithms.
    channels: tuple[str, ...]  # The columns that its examples came from, if they agree.

    @classmethod
    def of(cls, pattern: Any, *tests: object) -> "Needs":
        every, log = [test for given in tests for test in as_list(given)], False
        for one in described_in(pattern):
            every += one.rules + (one.prefilter if isinstance(one, Learned) else ())
            log |= isinstance(one, Learned) and one.log
        expressions = dict.fromkeys(test for test in every if isinstance(test, str))
        return cls(quantities_in(expressions), log, _channels_of(pattern))

    @property
    def columns(self) -> set[str | None]:
        return {one.column for one in self.quantities}

    def reading(self, given: Reading) -> Reading:
        """The reading with the columns that the pattern and its tests name."""
        is_per_column = given.each or given.across
        reading = replace(given, pattern_columns=() if is_per_column else self.channels)
        return reading.keeping(self.columns)

    def view(self, since: Any, until: Any, log: object, ending: Length | None = None) -> View:
        """The view of the data that these arguments of a search ask for."""
        if log not in (None, True, False):
            raise ShapegrepError(f"`log` must be True or False, not {quoted(log)}")
        ends = as_end("since", since), as_end("until", until)
        looks_back = any(one.is_before for one in self.quantities)
        return View(*ends, ending, looks_back, bool(log or self.log))


def members_of(pattern: Any) -> Iterator[Any]:
    """A pattern, and each of its alternatives and examples."""
    yield pattern
    if isinstance(pattern, AnyOf | Examples):
        for one in pattern.patterns.values() if isinstance(pattern, AnyOf) else pattern.like:
            yield from members_of(one)


def described_in(pattern: Any) -> Iterator[Sketch | Learned]:
    """The names, sketches and learned patterns in a pattern, which have settings of their own."""
    for one in members_of(pattern):
        if is_saved(one):
            with suppress(ShapegrepError):  # It is refused later, under its name.
                yield from described_in(load_pattern(one))
        elif isinstance(
            one := catalogue().get(one) if isinstance(one, str) else one, Sketch | Learned
        ):
            yield one


def _channels_of(pattern: Any) -> tuple[str, ...]:
    learned = [member for member in described_in(pattern) if isinstance(member, Learned)]
    examples = [*members_of(pattern), *(example for member in learned for example in member.like)]
    windows = [example.window if isinstance(example, Match) else example for example in examples]
    named = {window.names for window in windows if isinstance(window, Series) and window.names}
    if len(named) > 1 and len(set(map(frozenset, named))) == 1:
        raise ShapegrepError(
            f"the examples have the columns {listed(min(named))} in different orders: "
            "read or learn them all with the same `value`"
        )
    return named.pop() if len(named) == 1 else ()


def has_min_score(pattern: Any) -> bool:
    """Whether a pattern, or each of several, brings its own lowest score."""
    every = pattern.patterns.values() if isinstance(pattern, AnyOf) else [pattern]
    return all(any(own.min_score is not None for own in described_in(one)) for one in every)
