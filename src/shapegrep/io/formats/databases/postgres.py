"""Reads from a PostgreSQL server, with its ADBC driver."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import adbc_driver_manager as adbc
import adbc_driver_postgresql
import polars as pl
import pyarrow as pa

from ....support.addresses import is_well_formed, with_defaults
from ....support.errors import ShapegrepError
from .arrow_results import columns_from, is_plain
from .database import Database, Relation, failed_query, first_line, not_a_query

# By default, a server has this many seconds to accept a connection. libpq would wait for ever.
_CONNECT_SECONDS = 10

_MALFORMED = (
    "write the address like postgresql://user:password@host:5432/database, and percent-encode "
    "any @ / % & = or space in the password, or set PGPASSWORD"
)
# libpq's complaints about the form of an address hold these words, and quote parts of it.
_ABOUT_THE_FORM = re.compile("URI|percent-encod")
# The driver puts its own account before what the server or libpq said.
_DRIVERS_PREFIX = re.compile(r"^.*?(?:ERROR: +|Failed to connect: |\]: FATAL: +)")
# The server gives this code for a syntax error.
_SYNTAX_ERROR = "42601"
# These are the semicolon that may end a query, and any comments after it.
_FINAL_SEMICOLON = re.compile(r";(?:[\s;]|--[^\n']*+)*+\Z")

_RELATIONS = """
    select case when pg_table_is_visible(pg_class.oid) then '' else nspname::text end,
        relname::text, relkind in ('r', 'p', 'm')
    from pg_class join pg_namespace on pg_namespace.oid = relnamespace
    where relkind in ('r', 'p', 'm', 'v', 'f') and not relispartition
        and nspname !~ '^(pg_|information_schema$)'
        and has_any_column_privilege(pg_class.oid, 'select')
    order by 1, 2
"""


class Postgres(Database):
    is_server = True

    def __init__(self, location: str, cleanup: ExitStack) -> None:
        connection = _connect(location, cleanup)
        self._statement = cleanup.enter_context(adbc.AdbcStatement(connection))
        # The transaction is never committed, so closing the connection rolls it back.
        with _translated_errors():
            self._statement.set_sql_query("begin read only")
            self._statement.execute_update()

    def relations(self) -> list[Relation]:
        return [Relation(*row) for row in zip(*self.run(_RELATIONS), strict=True)]

    def run(self, sql: str) -> list[pl.Series]:
        sql = _FINAL_SEMICOLON.sub("", sql)
        with _translated_errors():
            # The server describes the statement without running it, and refuses several.
            self._statement.set_sql_query(sql)
            fields = pa.schema(self._statement.execute_schema())
            if not fields:
                raise not_a_query()
            with self._start_as_subquery(sql, fields) as batches:
                columns = columns_from(batches)
        return [column.alias(name) for column, name in zip(columns, fields.names, strict=True)]

    def cancel(self) -> None:
        with suppress(adbc.Error):  # The server may have gone.
            self._statement.cancel()

    def _start_as_subquery(self, sql: str, fields: pa.Schema) -> pa.RecordBatchReader:
        self._statement.set_sql_query(_as_subquery(sql, fields))
        try:
            stream, _ = self._statement.execute_query()
        except adbc.Error as error:
            if error.sqlstate == _SYNTAX_ERROR:  # The statement was well-formed on its own.
                raise not_a_query() from None
            raise
        return pa.RecordBatchReader.from_stream(stream)


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except (adbc.Error, pa.ArrowException, OSError) as error:
        raise failed_query(_DRIVERS_PREFIX.sub("", str(error))) from None


def _connect(address: str, cleanup: ExitStack) -> adbc.AdbcConnection:
    if not is_well_formed(address):
        # libpq could take a part of the password for a host, and would look that up.
        raise ShapegrepError(_MALFORMED)
    seconds = os.environ.get("PGCONNECT_TIMEOUT") or _CONNECT_SECONDS
    address = with_defaults(address, f"connect_timeout={seconds}&client_encoding=UTF8")
    try:
        database = cleanup.enter_context(adbc_driver_postgresql.connect(address))
        connection = adbc.AdbcConnection(database)
        cleanup.callback(connection.close)
        return connection
    except (adbc.Error, UnicodeError) as error:
        is_malformed = isinstance(error, UnicodeError) or _ABOUT_THE_FORM.search(str(error))
        reason = _MALFORMED if is_malformed else _DRIVERS_PREFIX.sub("", str(error))
    # This stands outside the handler, so that the driver's error is not kept as its context.
    raise ShapegrepError(f"cannot connect: {first_line(reason)}")


def _as_subquery(sql: str, fields: pa.Schema) -> str:
    """Wrap a query in one that gives types that we can use.

    Only a query can stand in the brackets. That rules out statements like COPY to a file, which
    even a read-only transaction allows.
    """
    names = [f"c{place}" for place in range(len(fields))]
    selected = [name + _cast_for(field) for name, field in zip(names, fields, strict=True)]
    return f"select {', '.join(selected)} from (\n{sql}\n) as result({', '.join(names)})"


def _cast_for(field: pa.Field) -> str:
    if field.metadata[b"POSTGRESQL:type"] == b"money":
        return "::numeric"  # The driver would give a number of cents.
    # Anything else, like a UUID or a network address, can serve as a key once it is text.
    return "" if is_plain(field.type) else "::text"
