"""A user's choices for reading a table: its columns, and what a file cannot settle itself."""

import codecs
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from functools import cached_property
from numbers import Real
from typing import Any, TypeAlias, TypedDict

from ..model.durations import Duration, parse_length
from ..support.errors import ShapegrepError, known_keywords, one_of, quoted

Columns: TypeAlias = str | Sequence[str] | None
Marker: TypeAlias = float | str

TIME_UNITS = ("s", "ms", "us", "ns")
# Those of `search`, which passes on whatever it does not know.
_OTHER_KEYWORDS = [
    "time",
    "value",
    "by",
    "each",
    "only",
    "duration",
    "method",
    "top",
    "top_per_series",
    "min_score",
    "prefilter",
    "rules",
    "max_gap",
    "workers",
    "since",
    "until",
    "ending",
    "forming",
    "log",
    "executor",
    "progress",
]


class FileOptions(TypedDict, total=False):
    """The keywords of `read`, besides the columns."""

    time_format: str | None
    day_first: bool | None
    timezone: str | tzinfo | None
    missing: Marker | Sequence[Marker] | None
    decimal: str | None
    encoding: str | None
    sheet: str | int | None
    rate: float | None
    step: Duration | None
    hold: bool
    merge: bool
    across: bool
    keep: Columns


@dataclass(frozen=True)
class Reading:
    time: str | None = None
    value: Columns = None
    time_format: str | None = None
    day_first: bool | None = None
    timezone: str | tzinfo | None = None
    missing: Marker | Sequence[Marker] | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    by: Columns = None
    each: bool = False
    rate: float | None = None
    step: Duration | None = None
    hold: bool = False
    merge: bool = False
    across: bool = False
    keep: Columns = None
    # The columns that the pattern was learned from. They are the channels, if the data has them.
    pattern_columns: tuple[str, ...] = ()
    # Whether samples are left as a stream would bring them: unsorted, and with their codes.
    as_written: bool = False

    @classmethod
    def of(
        cls, time: Any, value: Columns, options: FileOptions, by: Columns = None, each: bool = False
    ) -> "Reading":
        """The reading that a public function's arguments ask for."""
        for name in options.keys() & {"by", "each"}:
            raise ShapegrepError(f"`{name}` gives several series: use read_groups, or search")
        known_keywords(options, FileOptions.__optional_keys__, _OTHER_KEYWORDS)
        return cls(time if isinstance(time, str) else None, value, by=by, each=each, **options)

    def __post_init__(self) -> None:
        for name, columns in (("value", self.value), ("by", self.by), ("keep", self.keep or None)):
            if columns is not None and not (isinstance(columns, str | list | tuple) and columns):
                raise ShapegrepError(
                    f"`{name}` must be a column's name or a list, not {quoted(columns)}"
                )
        form = self.time_format
        if form not in (None, *TIME_UNITS, "excel", "number") and "%" not in str(form):
            raise ShapegrepError(
                f"`time_format` must be like '%d.%m.%Y %H:%M', a unit since 1970 "
                f"(s, ms, us or ns), excel or number, not {quoted(form)}"
            )
        if self.day_first not in (None, True, False):
            raise ShapegrepError(f"`day_first` must be True or False, not {quoted(self.day_first)}")
        if self.decimal is not None:
            one_of("decimal", self.decimal, (".", ","))
        if not all(isinstance(marker, Real | str) for marker in self.markers):
            raise ShapegrepError(f"`missing` must be numbers or words, not {quoted(self.missing)}")
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except (LookupError, TypeError, ValueError):
                raise ShapegrepError(
                    f"`encoding` {quoted(self.encoding)} is unknown: try utf-8, cp1252 or utf-16"
                ) from None
        for name in ("hold", "merge", "across"):
            if (given := getattr(self, name)) not in (None, True, False):
                raise ShapegrepError(f"`{name}` must be True or False, not {quoted(given)}")
        if self.period is not None and self.period < 1e-9:
            raise ShapegrepError("`rate` and `step` are limited to one sample a nanosecond")

    @cached_property
    def period(self) -> float | None:
        """The seconds from one sample to the next, if `rate` or `step` gives them."""
        if self.rate is not None:
            if self.step is not None:
                raise ShapegrepError("`rate` and `step` say the same thing: give one of them")
            is_number = isinstance(self.rate, Real) and not isinstance(self.rate, bool)
            if not (is_number and 0 < self.rate < math.inf):
                raise ShapegrepError(
                    f"`rate` must be the samples in a second, above 0, not {quoted(self.rate)}"
                )
            return 1 / self.rate
        length = None if self.step is None else parse_length("step", self.step)
        if length and length.kind == "rows":
            raise ShapegrepError("`step` is the time between samples: write it like 5min")
        return length.amount if length else None

    @property
    def seeks_codes(self) -> bool:
        """Whether conventional codes like -9999 are judged by their whole column."""
        return self.missing is None and not self.as_written

    @property
    def is_grouped(self) -> bool:
        return bool(self.by or self.each or self.across)

    @property
    def kept(self) -> list[str]:
        """The names of the other columns. A table gives them as its last channels."""
        return list(dict.fromkeys(names_in(self.keep)))

    def keeping(self, names: Iterable[str | None]) -> "Reading":
        return replace(self, keep=[*self.kept, *sorted(filter(None, names))] or None)

    @property
    def markers(self) -> list[Marker]:
        if isinstance(self.missing, list | tuple):
            return list(self.missing)
        return [] if self.missing is None else [self.missing]  # type: ignore[list-item]


def names_in(columns: Columns) -> list[str]:
    return [columns] if isinstance(columns, str) else list(map(str, columns or ()))
