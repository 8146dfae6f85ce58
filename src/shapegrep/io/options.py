"""A user's choices for reading a table: its columns, and what a file cannot settle itself."""

import codecs
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from functools import cached_property
from numbers import Real
from typing import Annotated, Any, TypeAlias, TypedDict

from ..model.durations import Duration, parse_length
from ..support.errors import ShapegrepError, known_keywords, one_of, quoted
from ..support.options import Option, Section, check_switch, subset_of, switch

Columns: TypeAlias = str | Sequence[str] | None
Marker: TypeAlias = float | str

TIME_UNITS = ("s", "ms", "us", "ns")


class TimingOptions(TypedDict, total=False):
    """The options that say when samples were taken, which a live stream may need too."""

    rate: Annotated[
        float | None,
        Option("Samples a second, in place of any times.", Section.READING, "HZ", typed_as=float),
    ]
    step: Annotated[
        Duration | None,
        Option("The time between samples, like 5min.", Section.READING, "LENGTH"),
    ]
    hold: Annotated[bool, switch("Each value lasts until the next row.", Section.READING)]


class FileOptions(TimingOptions, total=False):
    """The options that settle what a file leaves open."""

    time_format: Annotated[
        str | None,
        Option(
            "Like '%d.%m.%Y %H:%M', or s, ms, us, ns, excel or number.",
            Section.READING,
            "FORM",
            in_python='The units count from 1970, "excel" is for a spreadsheet\'s day numbers, and '
            '"number" leaves numbers as they are.',
        ),
    ]
    day_first: Annotated[
        bool | None,
        Option(
            "How to read 07/03/2024.",
            Section.READING,
            in_python="True is March. It is needed only if the column does not show it.",
            typed_as=bool,
            flags=("--day-first/--month-first",),
        ),
    ]
    timezone: Annotated[
        str | tzinfo | None,
        Option(
            "The zone of the times, like Europe/Berlin or +05:30.",
            Section.READING,
            "ZONE",
            in_python="Times that have an offset of their own are reported in it.",
        ),
    ]
    missing: Annotated[
        Marker | Sequence[Marker] | None,
        Option(
            "What stands for no value, like -200, or none.",
            Section.READING,
            "MARK",
            in_python="It may be a list. By default, codes like -9999 that cannot be measurements "
            "are missing, and an empty list keeps those.",
            repeats=True,
        ),
    ]
    decimal: Annotated[
        str | None,
        Option("The decimal mark, where the numbers do not show it.", Section.READING, ".|,"),
    ]
    encoding: Annotated[
        str | None,
        Option(
            "The encoding of the text, like cp1251.",
            Section.READING,
            "NAME",
            in_python="UTF-8, UTF-16 and Western European text need none.",
        ),
    ]
    sheet: Annotated[
        str | int | None,
        Option(
            "A workbook's sheet, an instrument's group, or a list in XML.",
            Section.READING,
            "NAME|N",
            in_python="A sheet or a group may also be counted from 1. A list is named by its tag.",
        ),
    ]
    sql: Annotated[
        str | None,
        Option(
            "The query to run on a SQLite or DuckDB file, or a postgresql:// address.",
            Section.DATA,
            "QUERY",
            in_python="A file with one suitable table needs none.",
        ),
    ]
    merge: Annotated[
        bool, switch("The rows are one series: sort them, and average repeats.", Section.READING)
    ]
    across: Annotated[bool, switch("Each row is a series.", Section.READING)]
    keep: Annotated[
        Columns,
        Option(
            "Another column to keep, for rules and pictures.", Section.READING, "COL", repeats=True
        ),
    ]


class TableOptions(FileOptions, total=False):
    """The options that take series out of a table."""

    time: Annotated[
        Any,
        Option(
            "The time column.",
            Section.DATA,
            "COL",
            in_python="It may also be the times themselves.",
        ),
    ]
    value: Annotated[
        Columns,
        Option("The column, or one for each channel.", Section.DATA, "COL", repeats=True),
    ]
    by: Annotated[
        Columns,
        Option("The column that parts a long table's series.", Section.DATA, "COL", repeats=True),
    ]
    each: Annotated[bool, switch("Take each column as a series of its own.", Section.DATA)]


@dataclass(frozen=True)
class Reading:
    """How a table is to be read: the checked values of `TableOptions`, and what a pattern adds.

    Attributes:
        pattern_columns: The columns that the pattern was learned from. They are the channels, if
            the data has them.
        usual_column: The column to take if `value` is not given, as a sequence names it.
        as_written: Whether samples are left as a stream would bring them, which is unsorted and
            with their codes for missing values.
    """

    time: str | None = None
    value: Columns = None
    time_format: str | None = None
    day_first: bool | None = None
    timezone: str | tzinfo | None = None
    missing: Marker | Sequence[Marker] | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    sql: str | None = None
    by: Columns = None
    each: bool = False
    rate: float | None = None
    step: Duration | None = None
    hold: bool = False
    merge: bool = False
    across: bool = False
    keep: Columns = None
    pattern_columns: tuple[str, ...] = ()
    usual_column: str | None = None
    as_written: bool = False

    @classmethod
    def of(cls, time: Any, value: Columns, options: FileOptions) -> "Reading":
        """The reading of one series, for a function that cannot take several."""
        for name in ("by", "each"):
            if name in options:
                raise ShapegrepError(f"`{name}` gives several series: use read_groups, or search")
        known_keywords(options, FileOptions.__optional_keys__, ("time", "value"))
        return cls.of_table(TableOptions(**options, time=time, value=value, by=None, each=False))

    @classmethod
    def of_table(cls, options: TableOptions) -> "Reading":
        """The reading that some options ask for. Those of other groups are ignored."""
        fields = subset_of(options, TableOptions)
        if not isinstance(fields.get("time"), str):
            fields["time"] = None  # The times themselves were given, and they travel with the data.
        return cls(**fields)

    def __post_init__(self) -> None:
        _check_columns("value", self.value)
        _check_columns("by", self.by)
        _check_columns("keep", self.keep or None)
        _check_time_format(self.time_format)
        check_switch("day_first", self.day_first)
        if self.decimal is not None:
            one_of("decimal", self.decimal, (".", ","))
        if not all(isinstance(marker, Real | str) for marker in self.markers):
            raise ShapegrepError(f"`missing` must be numbers or words, not {quoted(self.missing)}")
        if self.encoding is not None:
            _check_encoding(self.encoding)
        if self.sql is not None:
            _check_sql(self.sql)
        check_switch("hold", self.hold)
        check_switch("merge", self.merge)
        check_switch("across", self.across)
        if self.period is not None and self.period < 1e-9:
            raise ShapegrepError("`rate` and `step` are limited to one sample a nanosecond")

    @cached_property
    def period(self) -> float | None:
        """The seconds from one sample to the next, if `rate` or `step` gives them."""
        if self.rate is not None and self.step is not None:
            raise ShapegrepError("`rate` and `step` say the same thing: give one of them")
        if self.rate is not None:
            is_number = isinstance(self.rate, Real) and not isinstance(self.rate, bool)
            if not (is_number and 0 < self.rate < math.inf):
                raise ShapegrepError(
                    f"`rate` must be the samples in a second, above 0, not {quoted(self.rate)}"
                )
            return 1 / self.rate
        if self.step is not None:
            step = parse_length("step", self.step)
            if step.kind == "rows":
                raise ShapegrepError("`step` is the time between samples: write it like 5min")
            return step.amount
        return None

    @property
    def seeks_codes(self) -> bool:
        """Whether conventional codes like -9999 are judged by their whole column."""
        return self.missing is None and not self.as_written

    @property
    def is_grouped(self) -> bool:
        """Whether the table is read as several series."""
        return bool(self.by or self.each or self.across)

    @property
    def kept(self) -> list[str]:
        """The names of the extra columns. A table gives them as its last channels."""
        return list(dict.fromkeys(names_in(self.keep)))

    def keeping(self, names: Iterable[str | None]) -> "Reading":
        """The same reading, with more extra columns."""
        more = sorted(name for name in names if name)
        return replace(self, keep=[*self.kept, *more] or None)

    def refuse_sql(self) -> None:
        """Raise if there is a query. The readers of all data but databases call this."""
        if self.sql is not None:
            raise ShapegrepError(
                "`sql` needs a SQLite or DuckDB file or a postgresql:// address, "
                "and this data is no database: leave it out"
            )

    @property
    def markers(self) -> list[Marker]:
        """The numbers and words that the user says stand for no value."""
        if self.missing is None:
            return []
        if isinstance(self.missing, list | tuple):
            return list(self.missing)
        return [self.missing]  # type: ignore[list-item]


def names_in(columns: Columns) -> list[str]:
    """The names in an option that takes one column, several or none."""
    if isinstance(columns, str):
        return [columns]
    return [str(name) for name in columns or ()]


def _check_columns(name: str, columns: object) -> None:
    if columns is None:
        return
    if not isinstance(columns, str | list | tuple) or not columns:
        raise ShapegrepError(f"`{name}` must be a column's name or a list, not {quoted(columns)}")


def _check_time_format(time_format: object) -> None:
    if time_format in (None, *TIME_UNITS, "excel", "number") or "%" in str(time_format):
        return
    raise ShapegrepError(
        f"`time_format` must be like '%d.%m.%Y %H:%M', a unit since 1970 "
        f"(s, ms, us or ns), excel or number, not {quoted(time_format)}"
    )


def _check_sql(sql: object) -> None:
    # A database would stop reading at a null character, and cannot be sent an undecoded byte.
    if not isinstance(sql, str) or not sql.strip() or re.search(r"[\0\ud800-\udfff]", sql):
        raise ShapegrepError(
            f"`sql` must be a query like 'select * from readings', not {quoted(sql)}"
        )


def _check_encoding(encoding: str) -> None:
    try:
        # Some codecs, such as "hex", are known to Python but are not for text.
        "".encode(codecs.lookup(encoding).name)
    except (LookupError, TypeError, ValueError):
        raise ShapegrepError(
            f"`encoding` {quoted(encoding)} is unknown: try utf-8, cp1252 or utf-16"
        ) from None
