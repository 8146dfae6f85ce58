"""What a pattern and its tests need of the data, which has to be known before that is read."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from ..io.catalogues import catalogue
from ..io.times.spans import as_end
from ..io.view import View
from ..model.conditions import as_list, quantities_in
from ..model.durations import Length
from ..model.expressions import Quantity
from ..model.learned import Learned
from ..model.pattern import AnyOf, Examples, Sketch
from ..model.saving import is_saved, load_pattern
from ..support.errors import ShapegrepError, quoted


class Needs(NamedTuple):
    quantities: frozenset[Quantity]
    log: bool  # Whether a pattern was learned from logarithms.

    @classmethod
    def of(cls, pattern: Any, *tests: object) -> "Needs":
        every, log = [test for given in tests for test in as_list(given)], False
        for one in described_in(pattern):
            every += one.rules + (one.prefilter if isinstance(one, Learned) else ())
            log |= isinstance(one, Learned) and one.log
        return cls(quantities_in(dict.fromkeys(t for t in every if isinstance(t, str))), log)

    @property
    def columns(self) -> set[str | None]:
        return {one.column for one in self.quantities}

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


def has_min_score(pattern: Any) -> bool:
    """Whether a pattern, or each of several, brings its own lowest score."""
    every = pattern.patterns.values() if isinstance(pattern, AnyOf) else [pattern]
    return all(any(own.min_score is not None for own in described_in(one)) for one in every)
