"""A sequence: several patterns, phases or conditions that follow each other."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .durations import Length
from .expressions import Expression

# These three words are phases in a sequence, and may have any length.
RISE = "rise"
FALL = "fall"
FLAT = "flat"
PHASES = (RISE, FALL, FLAT)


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
        patterns: The pattern that each of the user's own words stands for.
    """

    text: str
    parts: tuple[Part, ...]
    patterns: Mapping[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Sequence: {self.text}>"

    def is_phase(self, part: Part) -> bool:
        """Whether a part is a rise, a fall or flat. The user's own words come before those."""
        return part.what in PHASES and part.what not in self.patterns

    def pattern_of(self, part: Part) -> Any:
        """What a search would take as the pattern of a part. None for a phase or a condition."""
        if part.condition is not None or self.is_phase(part):
            return None
        return self.patterns.get(part.what, part.what)
