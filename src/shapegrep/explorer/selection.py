"""The part of the data that a request is about, and stretches of it."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from ..model.learned_pattern import Learned
from ..model.pattern import Sketch
from ..model.sequence import SequencePattern
from ..model.series import Groups, Series, name_among
from ..support.errors import ShapegrepError
from .dataset import Dataset
from .fields import Fields, ends_in, field_of, text_in

# The page has room to show this many columns at once.
MOST_COLUMNS = 8


class Example(NamedTuple):
    """What a pattern starts from.

    Attributes:
        pattern: A sketch, a stretch of the data, a sequence or a saved pattern.
        text: What stands for it in a command, or None if only a file can.
        is_saved: Whether it was opened from a file.
    """

    pattern: Sketch | Series | SequencePattern | Learned
    text: str | None
    is_saved: bool = False


class Selection:
    """Some columns of one series or of all, in a range.

    Attributes:
        key: The key of the series that is shown. It is empty for a lone series.
        columns: The columns that are shown, which are the channels of a search.
        series: Those columns of that series.
        chart: The first of them, as the page draws it.
        is_column_of_array: Whether one of several unnamed columns is shown. `value` cannot choose
            that, so each column is taken as a series, and `only` names this one.
        only: The key to which a search is limited, if any.
        since, until: The ends of the range, which are empty if it is open.
    """

    def __init__(self, fields: Any, data: Dataset) -> None:
        self.data = data
        self.key = field_of(fields, "key", str)
        self.columns = [fields.get("column"), *field_of(fields, "more_columns", list, [])]
        if len(self.columns) > MOST_COLUMNS:
            raise ShapegrepError(f"the explorer shows at most {MOST_COLUMNS} columns: remove some")
        self.series = data.series(self.columns, self.key)
        self.chart = data.chart(self.columns[0], self.key)

        is_array = not self.series.names and not data.has_keys
        self.is_column_of_array = is_array and len(self.columns) < len(data.columns)
        if self.is_column_of_array and len(self.columns) > 1:
            raise ShapegrepError("these columns have no names, so show one of them or all")
        self.only = None
        if self.is_column_of_array:
            self.only = self.columns[0]
        elif data.has_keys and not fields.get("everywhere"):
            self.only = self.key

        self.since = text_in(fields, "since")
        self.until = text_in(fields, "until")
        self.log = bool(fields.get("log"))

    def searched(self, named_columns: Iterable[str | None] = ()) -> Series | Groups:
        """The data for a search, with any other columns that rules or sequences name."""
        kept = []
        for name in named_columns:
            column = name_among(name, self.data.columns) if name else None
            if column and column not in self.columns:
                kept.append(column)
        if self.data.has_keys or self.is_column_of_array:
            return self.data.groups(self.columns, kept)
        return self.data.series(self.columns, self.key, kept)

    def place_of(self, key: str | None, window: Series, start_row: int) -> Fields:
        """A window of the data that was searched, as the page names a stretch."""
        key = key if self.data.has_keys else ""
        start, stop = self.data.chart(self.columns[0], key).ends_of(window, start_row)
        return {"key": key, "start": start, "stop": stop}

    def stretch(self, given: Any) -> Example:
        """The example that the page names by its key and its ends."""
        key = field_of(given, "key", str)
        chart = self.data.chart(self.columns[0], key)
        whole = self.data.series(self.columns, key)
        samples, text = chart.span(whole, *ends_in(given))
        if 2 * len(samples) > sum(map(len, self.data.columns[self.columns[0]].values())):
            raise ShapegrepError(
                "that stretch is over half of the data, so it cannot occur again: "
                "drag across a shorter one"
            )
        prefix = self.columns[0] if self.is_column_of_array else key
        return Example(samples, f"{prefix}:{text}" if prefix else text)
