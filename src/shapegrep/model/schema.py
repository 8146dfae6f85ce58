"""The columns of a result, from which every export, the printed table and the cards follow.

To add a column, append it to `COLUMNS`, with a function that works it out from a match:

    ResultColumn("slope", ValueKind.NUMBER, compute=lambda match: ...)

It is then in the CSV, JSON, Polars and pandas exports. To show it to people as well, put its name
in `TABLE_ORDER` or in `CARD_COLUMNS`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, Flag, auto
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .match import Match


class ValueKind(Enum):
    """What a column holds. The kind decides its type in a data frame, and how it is written."""

    TIME = auto()  # A time is a date, a length of time or a number, as in the data.
    ROW = auto()  # A row is a position in the input, from 0.
    ROWS = auto()  # Rows come as a tuple of such positions.
    NUMBER = auto()
    MEASURE = auto()  # A measure is in the data's units, and is a tuple with several channels.
    FLAG = auto()
    TEXT = auto()
    KEY = auto()  # A key is text that may remember the type of the column that it came from.
    CHANNEL = auto()  # A channel is given by its name, or else by its number.


class ColumnGroup(Flag):
    """Which results export a column. Groups are combined with `|`."""

    COMMON = auto()  # Every result has the common columns.
    ALERT = auto()  # Only a watch and a back-test have the columns of an alert.
    ANOMALY = auto()


@dataclass(frozen=True)
class ResultColumn:
    """One value that each match has.

    Attributes:
        name: The name of the column in every export.
        kind: What the column holds.
        group: Which results export it.
        compute: Works the value out from a match. By default, the attribute `name` is read.
        default: The value that says nothing. A printed table leaves out a column that has no other.
        heading: The heading in a printed table, if that is not `name`.
        number_format: How a printed table writes a `NUMBER`.
    """

    name: str
    kind: ValueKind
    group: ColumnGroup = ColumnGroup.COMMON
    compute: "Callable[[Match], Any] | None" = None
    default: Any = None
    heading: str | None = None
    number_format: str = ".6g"

    @property
    def printed_name(self) -> str:
        return self.heading or self.name

    def value_of(self, match: "Match") -> Any:
        if self.compute is None:
            return getattr(match, self.name)
        return self.compute(match)


def _share_seen(match: "Match") -> float:
    """Return `match.complete` as a plain float, which is true or false as any other is."""
    return float(match.complete)


# The columns of all exports, in order. Programs may read them by position, so a new one goes last.
COLUMNS = (
    ResultColumn("start", ValueKind.TIME),
    ResultColumn("end", ValueKind.TIME),
    ResultColumn("start_row", ValueKind.ROW),
    ResultColumn("end_row", ValueKind.ROW),
    ResultColumn("score", ValueKind.NUMBER),
    ResultColumn("distance", ValueKind.NUMBER),
    ResultColumn("rho", ValueKind.NUMBER, number_format=".3f"),
    ResultColumn("pip_rows", ValueKind.ROWS),
    ResultColumn("key", ValueKind.KEY),
    ResultColumn("known_at", ValueKind.TIME, ColumnGroup.ALERT),
    ResultColumn("height", ValueKind.MEASURE),
    ResultColumn("min", ValueKind.MEASURE),
    ResultColumn("max", ValueKind.MEASURE),
    ResultColumn("mean", ValueKind.MEASURE),
    ResultColumn("at", ValueKind.TIME),
    ResultColumn("at_row", ValueKind.ROW),
    ResultColumn("pattern", ValueKind.TEXT),
    ResultColumn("is_example", ValueKind.FLAG, default=False, heading="example"),
    ResultColumn("complete", ValueKind.NUMBER, compute=_share_seen, default=1.0),
    ResultColumn("oddity", ValueKind.TEXT, ColumnGroup.ANOMALY),
    ResultColumn("channel", ValueKind.CHANNEL, ColumnGroup.ANOMALY),
    ResultColumn("description", ValueKind.TEXT, ColumnGroup.ANOMALY),
)

COLUMNS_BY_NAME = {column.name: column for column in COLUMNS}

# The numbers that a user asks for, such as those of `--chance`, are exported before this column.
EXTRAS_GO_BEFORE = "height"

# The columns of a printed table, in order. The table itself makes "length", "rows" and "shape".
TABLE_ORDER = (
    "key",
    "pattern",
    "start",
    "end",
    "length",
    "rows",
    "score",
    "channel",
    "oddity",
    "description",
    "complete",
    "rho",
    "height",
    "min",
    "max",
    "mean",
    "at",
    "known_at",
    "is_example",
    "shape",
)

# The columns that the explorer's page is sent with each card, as they are.
CARD_COLUMNS = ("is_example", "oddity")


def columns_in(groups: ColumnGroup) -> list[ResultColumn]:
    """Return the columns that belong to any of the groups, in the order of an export."""
    return [column for column in COLUMNS if column.group in groups]


def column_names(groups: ColumnGroup = ColumnGroup.COMMON) -> list[str]:
    """Return the header of an export that has these groups of columns, and no extras."""
    return [column.name for column in columns_in(groups)]


def measure_columns() -> list[ResultColumn]:
    """Return the columns that measure a match's samples, in the data's units."""
    return [column for column in COLUMNS if column.kind is ValueKind.MEASURE]
