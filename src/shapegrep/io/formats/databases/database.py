"""What the adapter of each kind of database provides, and what the adapters share."""

import textwrap
from abc import ABC, abstractmethod
from contextlib import ExitStack
from typing import NamedTuple

import polars as pl

from ....support.errors import ShapegrepError
from ....support.memory import check_fits

# A message from a database is cut to this many characters.
_MAX_MESSAGE_LENGTH = 300


class Relation(NamedTuple):
    """A table or a view.

    Attributes:
        schema: The name of its schema, or "" if a query need not give that.
        name: Its own name.
        is_table: Whether its rows are stored. Those of a view may take any time to compute.
    """

    schema: str
    name: str
    is_table: bool

    @property
    def title(self) -> str:
        return f"{self.schema}.{self.name}" if self.schema else self.name

    @property
    def query(self) -> str:
        """The query for all of its rows."""
        names = [self.schema, self.name] if self.schema else [self.name]
        identifiers = ['"' + name.replace('"', '""') + '"' for name in names]
        return f"select * from {'.'.join(identifiers)}"


class Database(ABC):
    """A connection through which nothing can be written."""

    # A server's tables can be of any size, so none of them is read unless a query asks for it.
    is_server = False

    @abstractmethod
    def __init__(self, location: str, cleanup: ExitStack) -> None:
        """Open the database at a path or an address, until `cleanup` closes it."""

    @abstractmethod
    def relations(self) -> list[Relation]:
        """The tables and views, other than the database's own."""

    @abstractmethod
    def run(self, sql: str) -> list[pl.Series]:
        """The columns of a query's result, whose names may repeat."""

    @abstractmethod
    def cancel(self) -> None:
        """Stop the query that another thread is running, if there is one."""

    def query_in_stored_order(self, table: Relation) -> str:
        """The query for all of a table's rows, in the order in which they are stored."""
        return table.query


def not_a_query() -> ShapegrepError:
    return ShapegrepError("`sql` must be one query that only reads, like 'select * from readings'")


def failed_query(message: str) -> ShapegrepError:
    return ShapegrepError(f"the query failed: {first_line(message)}")


def first_line(message: str) -> str:
    """The start of a database's message. Its other lines mostly repeat the query."""
    line = message.partition("\n")[0]
    return textwrap.shorten(line, _MAX_MESSAGE_LENGTH, placeholder="…")


def check_result_fits(size: int) -> None:
    """Raise unless there is room to convert the `size` bytes of a result that have come so far."""
    check_fits("the query's result", size, "select fewer rows or columns with `sql`")
