"""Reads a database as a table, in a way that Ctrl-C can stop."""

import re
import threading
from concurrent.futures import Future, wait
from contextlib import ExitStack

from ....support.errors import quoted
from ....support.extras import require
from ...options import Reading
from ...tables.table import Table
from ...tables.time_columns import choose_time
from ..no_samples import NoSamples
from .database import Database
from .result_table import ResultTable
from .table_choice import choose_table

# A waiting thread wakes after this many seconds, to notice Ctrl-C or to cancel a query again.
_WAKE_SECONDS = 0.05
# After Ctrl-C, a database has this many seconds to stop before it is left to itself.
_GRACE_SECONDS = 1


def read_database(kind: str, location: str, reading: Reading) -> Table:
    """The result of a query, or without one the only suitable table.

    Args:
        kind: "sqlite", "duckdb" or "postgres".
        location: The path of the file, or the address of the server.
        reading: The user's options, with any query.
    """
    return _BackgroundRead(_adapter(kind), location, reading).result()


def _adapter(kind: str) -> type[Database]:
    """Import the adapter for a kind of database, and with it that database's library."""
    if kind == "sqlite":
        from .sqlite_file import SQLiteFile

        return SQLiteFile
    if kind == "duckdb":
        require("reading DuckDB", "sql", "duckdb", "pyarrow")
        from .duckdb_file import DuckDBFile

        return DuckDBFile
    require("reading PostgreSQL", "sql", "adbc_driver_postgresql", "pyarrow")
    from .postgres import Postgres

    return Postgres


def _read(database: Database, reading: Reading) -> Table:
    sql = reading.sql
    notes: tuple[str, ...] = ()
    if sql is None:
        relations = database.relations()
        chosen = choose_table(database, relations)
        sql = database.query_in_stored_order(chosen)
        if len(relations) > 1:
            notes = (f"reading table {quoted(chosen.title)}; `sql` chooses another",)
    columns = database.run(sql)
    if not columns or columns[0].is_empty():
        raise NoSamples(f"the query {quoted(sql)} gives no rows")
    table = ResultTable(columns)
    table.notes = notes
    table.has_arbitrary_order = not re.search(r"\border\s+by\b", sql, re.IGNORECASE)
    if database.is_server and table.has_arbitrary_order:
        times, _ = choose_time(table, reading.time, table.columns)
        if not times:
            table.notes += ("the rows have no times, and may come in any order: add ORDER BY",)
    return table


class _BackgroundRead:
    """A read on a thread of its own, because Python ignores Ctrl-C while a library is waiting."""

    def __init__(self, adapter: type[Database], location: str, reading: Reading) -> None:
        self._outcome: Future[Table] = Future()
        self._open_database: Database | None = None
        self._lock = threading.Lock()  # It keeps the database open while a query is cancelled.
        threading.Thread(target=self._work, args=(adapter, location, reading), daemon=True).start()

    def result(self) -> Table:
        try:
            while not self._outcome.done():
                wait([self._outcome], _WAKE_SECONDS)
        except BaseException:
            # Even a request to cancel can hang, if the server has gone.
            threading.Thread(target=self._cancel, daemon=True).start()
            wait([self._outcome], _GRACE_SECONDS)
            raise
        return self._outcome.result()

    def _work(self, adapter: type[Database], location: str, reading: Reading) -> None:
        try:
            with ExitStack() as cleanup:
                self._open_database = adapter(location, cleanup)
                cleanup.callback(self._forget_database)
                table = _read(self._open_database, reading)
        except BaseException as error:
            self._outcome.set_exception(error)
        else:
            self._outcome.set_result(table)

    def _forget_database(self) -> None:
        with self._lock:
            self._open_database = None

    def _cancel(self) -> None:
        """Cancel until the read ends, since its query may not have started yet."""
        while not self._outcome.done():
            with self._lock:
                if self._open_database:
                    self._open_database.cancel()
            wait([self._outcome], _WAKE_SECONDS)
