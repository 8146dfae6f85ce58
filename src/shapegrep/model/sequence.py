"""A sequence: several patterns, phases or conditions that follow each other."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .durations import Length
from .expressions import Expression

# These three words are phases in a sequence, and may have any length.
RISE = "rise"
FALL = "fall"
FLAT = "flat"
PHASES = (RISE, FALL, FLAT)
# A sequence may have this many parts, which bounds the work of a search.
MAX_PARTS = 16


@dataclass(frozen=True)
class Part:
    """One part of a sequence, as it was written.

    Attributes:
        what: The text of what is sought: a phase, a condition, or anything that names a pattern.
        condition: The parsed condition, if `what` is one.
        is_absent: Whether it follows "no", and so must not occur.
        column: The column that it is sought in, if that is not the one that is searched.
        lengths: The shortest and the longest that it may last.
        counts: The fewest and the most times that it must occur in a row.
        within: The longest time from the end of the part before it, or between two of its repeats.
    """

    what: str
    condition: Expression | None = None
    is_absent: bool = False
    column: str | None = None
    lengths: tuple[Length, Length] | None = None
    counts: tuple[int, float] | None = None
    within: Length | None = None

    @property
    def columns(self) -> list[str | None]:
        """The columns that it reads. None stands for the values that are searched."""
        if self.condition is None:
            return [self.column]
        named = {quantity.column for quantity in self.condition.quantities}
        return sorted(named, key=lambda column: self.what.find(column or "value"))


@dataclass(frozen=True, eq=False, repr=False)
class SequencePattern:
    """Parts that follow each other, which are sought as one pattern. Make one with `sequence`.

    Attributes:
        text: The sequence as it was written.
        parts: Its parts, in order.
        shapes: The pattern of each part that is neither a phase nor a condition, by its index.
        duration: The shortest and the longest whole match, if they are limited.
        prefilter, rules: The tests that a whole match must pass, besides those of its search.
        max_gap: The longest gap that a part may span, if it was given.
        min_score: The lowest score that a search keeps, unless it gives its own.
        log: Whether it compares logarithms.
        description: What a catalogue says of it.

    Example:
        >>> import shapegrep as sg
        >>> [part.what for part in sg.sequence("rise then flat for 10min..8h then fall").parts]
        ['rise', 'flat', 'fall']
    """

    text: str
    parts: tuple[Part, ...]
    shapes: Mapping[int, Any]
    duration: tuple[Length, Length] | None = None
    prefilter: tuple[object, ...] = ()
    rules: tuple[object, ...] = ()
    max_gap: Length | None = None
    min_score: float | None = None
    log: bool = False
    description: str = ""

    def __repr__(self) -> str:
        return f"<Sequence: {self.text}>"

    @property
    def corner_count(self) -> int:
        """How many corners a rule may name: both ends of each part that every match has."""
        present = [part for part in self.parts if not part.is_absent]
        fewest_parts = sum(part.counts[0] if part.counts else 1 for part in present)
        return 2 * min(fewest_parts, MAX_PARTS)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the sequence, with the patterns of all its parts, as one file of JSON.

        Args:
            path: Where to write it. An existing file is replaced only if it holds a pattern.

        Raises:
            ShapegrepError: A part is a span or an example, and has not been through `learn`.

        Example:
            >>> import shapegrep as sg
            >>> sg.sequence("spike then no spike within 1h").save("lone-spike.shape")
            >>> sg.load_pattern("lone-spike.shape")
            <Sequence: spike then no spike within 1h>
        """
        from .saving import save

        save(self, path)
