"""The part of the data that a question is about, and stretches of it."""

from functools import cached_property
from typing import Any, NamedTuple

from ..api.needs import Needs
from ..model.pattern import Sketch
from ..model.series import Groups, Series, name_among
from ..support.errors import ShapegrepError
from .dataset import Dataset
from .fields import Fields, field_of, number_in, text_in

MOST_COLUMNS = 8


class Member(NamedTuple):
    pattern: Sketch | Series
    text: str


class Source:
    """Some columns of one series or of all, in a range."""

    def __init__(self, fields: Any, data: Dataset) -> None:
        self.data, self.key = data, field_of(fields, "key", str)
        self.columns = [fields.get("column"), *field_of(fields, "more_columns", list, [])]
        if len(self.columns) > MOST_COLUMNS:
            raise ShapegrepError(f"the explorer shows at most {MOST_COLUMNS} columns: remove some")
        self.series = data.series(self.columns, self.key)
        # An array's columns cannot be chosen by `value`.
        is_part = (
            not self.series.names and not data.has_keys and len(self.columns) < len(data.columns)
        )
        if is_part and self.columns[1:]:
            raise ShapegrepError("these columns have no names, so show one of them or all")
        self.is_one_of_each = is_part
        is_alone = data.has_keys and not fields.get("everywhere")
        self.only = self.columns[0] if is_part else self.key if is_alone else None
        self.rules = list(filter(None, map(str.strip, text_in(fields, "rules").splitlines())))
        options = {end: text_in(fields, end) for end in ("since", "until")}
        self.options = {k: v for k, v in (options | {"log": bool(fields.get("log"))}).items() if v}

    @cached_property
    def searched(self) -> Series | Groups:
        named = (
            name_among(name, self.data.columns)
            for name in Needs.of(None, self.rules).columns
            if name
        )
        kept = [name for name in named if name and name not in self.columns]
        if self.data.has_keys or self.is_one_of_each:
            return self.data.groups(self.columns, kept)
        return self.data.series(self.columns, self.key, kept)

    def place_of(self, key: str | None, window: Series, start_row: int) -> Fields:
        """A window of the data that was searched, as the page names a stretch."""
        key = key if self.data.has_keys else ""
        start, stop = self.data.view(self.columns[0], key).ends_of(window, start_row)
        return {"key": key, "start": start, "stop": stop}

    def stretch(self, given: Any) -> Member:
        key = field_of(given, "key", str)
        view, whole = self.data.view(self.columns[0], key), self.data.series(self.columns, key)
        part, text = view.span(whole, *(number_in(given, end) for end in ("start", "stop")))
        every = self.searched.members if isinstance(self.searched, Groups) else [(key, whole)]
        if 2 * len(part) > sum(len(one) for _, one in every):
            raise ShapegrepError(
                "that stretch is over half of the data, so it cannot occur again: "
                "drag across a shorter one"
            )
        whose = self.columns[0] if self.is_one_of_each else key
        return Member(part, f"{whose}:{text}" if whose else text)
