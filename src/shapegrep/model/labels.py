"""Events that people have already marked in a recording."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import TypeAlias

# A row, a number on the time axis, a time since the start, a day or an instant.
Position: TypeAlias = int | float | timedelta | date

NEEDS_KEYS = (
    "there are several series, so each label must name its own: "
    "add a column that is called key, or as `by` is"
)


@dataclass(frozen=True)
class Label:
    """One row of a table of labels. It may serve as an example, or as an answer in a review.

    Attributes:
        start, end: Where it starts and ends, both inclusive. A single moment has no end.
        kind: What kind of event it is, if the table says.
        key: The series that it lies in, if the table says.
        is_in_rows: Whether the table says that its numbers are rows.
        following: Where the next label would usually start, which shows how much room a moment has.
        texts: The row's other cells, by the names of their columns in lower case.
    """

    start: Position
    end: Position | None = None
    kind: str | None = None
    key: str | None = None
    is_in_rows: bool = field(default=False, repr=False)
    following: Position | None = field(default=None, repr=False, compare=False)
    texts: Mapping[str, str | None] = field(default_factory=dict, repr=False, compare=False)

    def key_by(self, columns: Sequence[str]) -> str | None:
        """The key of its series, in data whose series are told apart by these columns."""
        parts = [self.texts.get(column.casefold()) for column in columns]
        if parts and None not in parts:
            return ", ".join(map(str, parts))
        return self.key
