"""Reads a DuckDB file."""

import os
from contextlib import ExitStack

import duckdb
import polars as pl
import pyarrow as pa

from ....support.errors import ShapegrepError
from .arrow_results import columns_from
from .database import Database, Relation, failed_query, first_line, not_a_query

# A view or a macro in the file runs with our rights. These settings keep it from other files, the
# network, extensions and Python's variables, and from changing the settings.
_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",  # A large sort would otherwise write beside the file.
    "lock_configuration": True,
}

# The functions have their full names, because a macro in the file could take the short ones.
_RELATIONS = """
    select schema_name, table_name, true from system.main.duckdb_tables() where not internal
    union all
    select schema_name, view_name, false from system.main.duckdb_views() where not internal
    order by all
"""


class DuckDBFile(Database):
    def __init__(self, location: str, cleanup: ExitStack) -> None:
        # DuckDB would take a relative name like "md:sales" for the address of a service.
        path = os.path.realpath(location)
        try:
            connection = duckdb.connect(path, read_only=True, config=_SETTINGS)
        except duckdb.Error as error:
            raise _opening_error(path, error) from None
        self._connection = cleanup.enter_context(connection)

    def relations(self) -> list[Relation]:
        return [
            Relation("" if schema == "main" else schema, name, is_table)
            for schema, name, is_table in zip(*self.run(_RELATIONS), strict=True)
        ]

    def run(self, sql: str) -> list[pl.Series]:
        try:
            statements = self._connection.extract_statements(sql)
            if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
                raise not_a_query()
            return columns_from(self._connection.sql(sql).to_arrow_reader())
        except duckdb.PermissionException:
            raise ShapegrepError(
                "the query, or a view in it, would open another file or an address: "
                "search that file itself"
            ) from None
        except (duckdb.Error, pa.ArrowException, OSError) as error:
            raise failed_query(str(error)) from None

    def cancel(self) -> None:
        self._connection.interrupt()


def _opening_error(path: str, error: duckdb.Error) -> ShapegrepError:
    if isinstance(error, duckdb.ConnectionException):
        return ShapegrepError(
            "this program has it open already: close that connection, "
            "or search the result of its own `connection.sql(...)`"
        )
    if "?" in path:
        return ShapegrepError("DuckDB cannot open a path with a question mark: rename it")
    if "Could not set lock" in str(error):
        return ShapegrepError("another program has it open for writing: close it there first")
    return ShapegrepError(
        f"it is damaged or cut short, or needs a newer DuckDB ({first_line(str(error))})"
    )
