"""Reads a SQLite file, with Python's own module."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from operator import itemgetter
from pathlib import Path
from typing import Any

import polars as pl

from ....support.errors import ShapegrepError
from ...tables.typed import typed_column
from ..unpack import first_bytes
from ..versions import FileVersion
from .database import Database, Relation, check_result_fits, failed_query, not_a_query

# Rows are fetched this many at a time, which the processor's cache can hold.
_BATCH_ROWS = 500
# The free memory is checked each time that this many more rows have come.
_ROWS_PER_CHECK = 200 * _BATCH_ROWS
# A converted cell is taken to need this many bytes.
_BYTES_PER_CELL = 16
# This byte of the header is 2 if the database uses a write-ahead log.
_JOURNAL_MODE_BYTE = 18
# A read waits this many seconds for a writer that has locked the file.
_LOCK_SECONDS = 5

# A read-only connection could still do these, which reach other files or the whole process. VACUUM
# INTO counts as attaching a file.
_FORBIDDEN_ACTIONS = (sqlite3.SQLITE_ATTACH, sqlite3.SQLITE_PRAGMA)
# These pragmas only read. SQLite's own virtual tables need the first two.
_HARMLESS_PRAGMAS = ("data_version", "page_size", "table_info", "table_list")

# Views and virtual tables have no page of their own.
_RELATIONS = """
    select name, rootpage > 0 from sqlite_master
    where type in ('table', 'view') and name not glob 'sqlite_*' order by name
"""


class SQLiteFile(Database):
    def __init__(self, location: str, cleanup: ExitStack) -> None:
        file = Path(location).resolve()
        uri = f"{file.as_uri()}?mode=ro"
        if _has_closed_log(file):
            # SQLite would make a log and an index beside the file, and leave them there. As an
            # immutable file it needs neither, but takes no lock, so we watch for changes ourselves.
            uri += "&immutable=1"
            cleanup.callback(FileVersion.of(file).check, file)
        with _translated_errors():
            self._connection = sqlite3.connect(uri, _LOCK_SECONDS, isolation_level=None, uri=True)
            cleanup.enter_context(closing(self._connection))
            self._connection.execute("pragma query_only = on")
        self._connection.set_authorizer(_authorize)

    def relations(self) -> list[Relation]:
        names, are_tables = self.run(_RELATIONS)
        pairs = zip(names, are_tables, strict=True)
        return [Relation("", name, bool(is_table)) for name, is_table in pairs]

    def query_in_stored_order(self, table: Relation) -> str:
        # An index that holds every column would otherwise give the rows in its own order.
        return f"{table.query} not indexed"

    def run(self, sql: str) -> list[pl.Series]:
        with _translated_errors():
            cursor = self._connection.execute(sql)
            if cursor.description is None:
                raise not_a_query()
            columns = _cells_by_column(cursor)
        # Any cell may have any type, so a column's type is known only once all have been seen.
        names = [entry[0] for entry in cursor.description]
        return [typed_column(name, cells) for name, cells in zip(names, columns, strict=True)]

    def cancel(self) -> None:
        self._connection.interrupt()


def _has_closed_log(file: Path) -> bool:
    """Whether a database uses a write-ahead log, but has none now because nobody has it open."""
    uses_log = first_bytes(file, _JOURNAL_MODE_BYTE + 1)[_JOURNAL_MODE_BYTE:] == b"\2"
    return uses_log and not Path(f"{file}-wal").exists()


def _authorize(action: int, subject: str | None, *_: str | None) -> int:
    if action == sqlite3.SQLITE_PRAGMA and subject in _HARMLESS_PRAGMAS:
        return sqlite3.SQLITE_OK
    return sqlite3.SQLITE_DENY if action in _FORBIDDEN_ACTIONS else sqlite3.SQLITE_OK


def _cells_by_column(cursor: sqlite3.Cursor) -> list[list[Any]]:
    columns: list[list[Any]] = [[] for _ in cursor.description]
    while rows := cursor.fetchmany(_BATCH_ROWS):
        for place, cells in enumerate(columns):
            cells.extend(map(itemgetter(place), rows))
        row_count = len(columns[0])
        if row_count % _ROWS_PER_CHECK == 0:
            check_result_fits(row_count * len(columns) * _BYTES_PER_CELL)
    return columns


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        # An error of Python's module has no code. The low byte of SQLite's own gives its kind.
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                raise EOFError(error) from None
            case sqlite3.SQLITE_BUSY:
                raise ShapegrepError("another program has locked it: try again later") from None
            case sqlite3.SQLITE_AUTH:
                raise not_a_query() from None
            case _:
                raise failed_query(str(error)) from None
