"""Events that people have already marked in a recording."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import TypeAlias

from ..support.errors import ShapegrepError

# A position is a row, a number on the time axis, a time since the start, a day or an instant.
Position: TypeAlias = int | float | timedelta | date


@dataclass(frozen=True)
class Label:
    """One row of a table of labels. It may serve as an example, or as an answer in a review.

    Attributes:
        start: Where the event starts: a row, a number on the time axis, a timedelta, a date or
            a datetime.
        end: Where it ends, inclusive. A single moment has no end.
        kind: What kind of event it is, if the table says.
        key: The series that it lies in, if the table says.
        is_in_rows: Whether the table says that its numbers are rows.
        following: Where the next label would usually start, which shows how much room a moment has.
        texts: The row's other cells, by the names of their columns in lower case.

    Example:
        >>> import shapegrep as sg
        >>> from datetime import date
        >>> cycle = sg.Label(date(1954, 4, 1), date(1964, 10, 1), kind="cycle")
        >>> found = sg.search("examples/sunspots_monthly.csv", sg.examples([cycle]), top=1)
        >>> found[0].start.year, found[0].is_example
        (1954, True)
    """

    start: Position
    end: Position | None = None
    kind: str | None = None
    key: str | None = None
    is_in_rows: bool = field(default=False, repr=False)
    following: Position | None = field(default=None, repr=False, compare=False)
    texts: Mapping[str, str | None] = field(default_factory=dict, repr=False, compare=False)

    def key_by(self, columns: Sequence[str]) -> str | None:
        """Find the key of the label's series.

        Args:
            columns: The columns that tell the data's series apart, as in `by`.

        Returns:
            The label's cells in those columns, joined by commas, or its `key` if it lacks any.

        Example:
            >>> import shapegrep as sg
            >>> label = sg.Label(10, 20, texts={"site": "north", "pump": "2"})
            >>> label.key_by(["Site", "Pump"])
            'north, 2'
        """
        cells = [self.texts.get(column.casefold()) for column in columns]
        if cells and None not in cells:
            return ", ".join(map(str, cells))
        return self.key


def key_among(label_key: str | None, keys: Collection[str | None]) -> str | None:
    """Return the key of a label's series.

    If there is only one series, and it or the label has no key, the label belongs to that series.
    """
    if len(keys) == 1 and (label_key is None or None in keys):
        return next(iter(keys))
    if label_key is None:
        raise ShapegrepError(
            "there are several series, so each label must name its own: "
            "add a column that is called key, or as `by` is"
        )
    return label_key
