"""What a person has said about the windows of one recording, and the patterns that follow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import NamedTuple, TypeAlias

import numpy as np

from ..fit.bisection import Observation
from ..model.learned_pattern import Learned
from ..model.match import Context, Match
from ..model.pattern import MAX_EXAMPLES, Sketch
from ..model.series import Array, Series
from ..support.errors import ShapegrepError

Name: TypeAlias = str | None  # A lone pattern has no name.


class Place(NamedTuple):
    """A stretch of one series, from its lowest row to its highest."""

    key: str | None
    first: int
    last: int

    @classmethod
    def of_match(cls, match: Match) -> "Place":
        return cls(match.key, *sorted([match.start_row, match.end_row]))

    @classmethod
    def of_window(cls, key: str | None, window: Series) -> "Place":
        return cls(key, *sorted([window.row_at(0), window.row_at(len(window) - 1)]))

    def overlaps(self, other: "Place | None") -> bool:
        if other is None or other.key != self.key:
            return False
        return self.first <= other.last and other.first <= self.last


class Example(NamedTuple):
    """An example or a counter-example of a pattern."""

    samples: Series | Sketch
    surroundings: Context
    place: Place | None = None  # Where it lies, if it is in the data.
    is_answer: bool = False  # If not, the review started with it.

    def overlaps(self, place: Place | None) -> bool:
        return place is not None and place.overlaps(self.place)


@dataclass(frozen=True)
class Answers:
    """The examples of each pattern, and the windows that were rejected or skipped.

    A window has one answer, so a later answer about an overlapping window replaces it.
    """

    first_patterns: Mapping[Name, Learned]
    like: Mapping[Name, tuple[Example, ...]]
    rejected: tuple[Example, ...] = ()
    skipped: tuple[Place, ...] = ()
    # The answers that say where a pattern's events end, oldest first.
    observed: tuple[tuple[Name, Place, Observation], ...] = ()

    @classmethod
    def at_first(cls, patterns: Mapping[Name, Learned], matches: Sequence[Match]) -> "Answers":
        """No answers yet. The patterns' `matches` show where their examples lie."""
        copies = [match for match in matches if match.is_example]
        like = {
            name: tuple(
                Example(samples, surroundings, _place_among(copies, samples))
                for samples, surroundings in zip(pattern.like, pattern.surroundings, strict=False)
            )
            for name, pattern in patterns.items()
        }
        return cls(patterns, like)

    @property
    def examples(self) -> list[Example]:
        """The examples of all patterns."""
        return [example for examples in self.like.values() for example in examples]

    @property
    def settled(self) -> list[Place]:
        """The places that are known to be events, or known not to be."""
        return [example.place for example in (*self.examples, *self.rejected) if example.place]

    @property
    def has_verdicts(self) -> bool:
        """Whether the patterns differ from the first ones."""
        at_first = sum(len(pattern.like) for pattern in self.first_patterns.values())
        unanswered = sum(not example.is_answer for example in self.examples)
        has_lost_any = unanswered != at_first
        has_accepted_any = unanswered != len(self.examples)
        return bool(self.rejected) or has_lost_any or has_accepted_any

    def observations(self, name: Name) -> list[Observation]:
        return [observation for pattern, _, observation in self.observed if pattern == name]

    def accepting(self, window: Example, name: Name) -> "Answers":
        """With a window as an example of a pattern, in the position of any that it overlaps."""
        assert window.place
        earlier = takewhile(lambda example: not example.overlaps(window.place), self.like[name])
        position = len(list(earlier))
        cleared = self._without(window.place)
        examples = list(cleared.like[name])
        examples.insert(position, window)
        return replace(cleared, like={**cleared.like, name: tuple(examples)})

    def rejecting(self, window: Example) -> "Answers":
        """With a window as a counter-example of every pattern."""
        assert window.place
        cleared = self._without(window.place)
        return replace(cleared, rejected=(*cleared.rejected, window))

    def skipping(self, place: Place) -> "Answers":
        """With no answer about a window, and none to be asked for."""
        if any(example.overlaps(place) and not example.is_answer for example in self.examples):
            return self  # The first examples were never answers, so they cannot be taken back.
        cleared = self._without(place)
        return replace(cleared, skipped=(*cleared.skipped, place))

    def observing(self, name: Name, place: Place, observation: Observation) -> "Answers":
        return replace(self, observed=(*self.observed, (name, place, observation)))

    def patterns(self) -> dict[Name, Learned]:
        """Each pattern with its examples as they stand. Raises if it has none, or too many."""
        if not self.has_verdicts:
            return dict(self.first_patterns)
        return {name: self._pattern(name) for name in self.like}

    def _pattern(self, name: Name) -> Learned:
        first = self.first_patterns[name]
        like = self.like[name]
        unlike = first.unlike + tuple(example.samples for example in self.rejected)
        if not like:
            raise ShapegrepError("that is the pattern's only example: accept another one first")
        if len(like) + len(unlike) > MAX_EXAMPLES:
            raise ShapegrepError(
                f"a pattern is limited to {MAX_EXAMPLES} examples and answers: "
                "this answer was not taken, but the others stand"
            )
        surroundings = (
            *(example.surroundings for example in like),
            *first.surroundings[len(first.like) :],
            *(example.surroundings for example in self.rejected),
        )
        return replace(
            first,
            like=tuple(example.samples for example in like),
            unlike=unlike,
            surroundings=surroundings,
            rejected=(*first.rejected, *range(len(first.unlike), len(unlike))),
            model=None,
            cut=None,
            earlier=None,
        )

    def _without(self, place: Place) -> "Answers":
        """Without anything that was said about a place."""

        def elsewhere(examples: Sequence[Example]) -> tuple[Example, ...]:
            return tuple(example for example in examples if not example.overlaps(place))

        return replace(
            self,
            like={name: elsewhere(examples) for name, examples in self.like.items()},
            rejected=elsewhere(self.rejected),
            skipped=tuple(skipped for skipped in self.skipped if not skipped.overlaps(place)),
            observed=tuple(entry for entry in self.observed if not entry[1].overlaps(place)),
        )


def overlap_any(matches: Sequence[Match], places: Sequence[Place]) -> Array:
    """Which of the matches overlap any of the places."""
    keys = np.array([match.key for match in matches], object)
    rows = np.sort(np.reshape([(match.start_row, match.end_row) for match in matches], (-1, 2)))
    overlaps = np.zeros(len(matches), bool)
    for key, first, last in places:
        overlaps |= (keys == key) & (rows[:, 0] <= last) & (first <= rows[:, 1])
    return overlaps


def _place_among(copies: Sequence[Match], example: Series | Sketch) -> Place | None:
    """The place of the match that is an example. Of several copies, that at its own rows."""
    if not isinstance(example, Series):
        return None
    equal = [
        match
        for match in copies
        if np.array_equal(match.window.columns, example.columns, equal_nan=True)
    ]
    equal.sort(key=lambda match: match.start_row != example.row_at(0))
    return Place.of_match(equal[0]) if equal else None
