"""The part of the data that a request is about, and stretches of it."""

from functools import cached_property
from typing import Any, NamedTuple

from ..api.needs import Needs
from ..model.pattern import Sketch
from ..model.series import Groups, Series, name_among
from ..support.errors import ShapegrepError
from .dataset import Dataset
from .fields import Fields, ends_in, field_of, text_in

# The page has room to show this many columns at once.
MOST_COLUMNS = 8


class Example(NamedTuple):
    """A sketch or a stretch of the data, with the text that stands for it in a command."""

    pattern: Sketch | Series
    text: str


class Selection:
    """Some columns of one series or of all, in a range.

    Attributes:
        key: The key of the series that is shown. It is empty for a lone series.
        columns: The columns that are shown, which are the channels of a search.
        series: Those columns of that series.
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

        is_array = not self.series.names and not data.has_keys
        self.is_column_of_array = is_array and len(self.columns) < len(data.columns)
        if self.is_column_of_array and len(self.columns) > 1:
            raise ShapegrepError("these columns have no names, so show one of them or all")
        self.only = None
        if self.is_column_of_array:
            self.only = self.columns[0]
        elif data.has_keys and not fields.get("everywhere"):
            self.only = self.key

        lines = text_in(fields, "rules").splitlines()
        self.rules = [line.strip() for line in lines if line.strip()]
        self.since = text_in(fields, "since")
        self.until = text_in(fields, "until")
        self.log = bool(fields.get("log"))

    @cached_property
    def searched(self) -> Series | Groups:
        """The data for a search, with any other columns that the rules name."""
        kept = []
        for name_in_rule in Needs.of(None, self.rules).columns:
            column = name_among(name_in_rule, self.data.columns) if name_in_rule else None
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
        members = self.searched.members if isinstance(self.searched, Groups) else [(key, whole)]
        if 2 * len(samples) > sum(len(series) for _, series in members):
            raise ShapegrepError(
                "that stretch is over half of the data, so it cannot occur again: "
                "drag across a shorter one"
            )
        prefix = self.columns[0] if self.is_column_of_array else key
        return Example(samples, f"{prefix}:{text}" if prefix else text)
