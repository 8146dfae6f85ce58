"""Chooses the table to read when the user gives no query."""

from typing import NamedTuple

from ....support.errors import ShapegrepError, listed
from ...tables.cells import EMPTY
from ...tables.names import words_of
from ...tables.table import HEAD_ROWS
from ...tables.time_columns import choose_time
from ...tables.value_columns import measurement_columns
from .database import Database, Relation
from .result_table import ResultTable


class _Candidate(NamedTuple):
    """A table with values to search. Its rows are counted up to `HEAD_ROWS`."""

    relation: Relation
    rows: int
    has_times: bool


def choose_table(database: Database, relations: list[Relation]) -> Relation:
    """The only suitable table of a file. Otherwise the error lists them, with a query to try."""
    if not relations:
        raise ShapegrepError("it has no tables")
    tables = [relation for relation in relations if relation.is_table]
    if database.is_server:
        raise _choice_error("a server needs a query", tables, relations)
    suitable = tables if len(tables) == 1 else _suitable(database, tables)
    if not suitable:
        raise _choice_error("no stored table has numbers to search", tables, relations)
    if len(suitable) > 1:
        raise _choice_error("several tables could be searched", suitable, relations)
    return suitable[0]


def _suitable(database: Database, tables: list[Relation]) -> list[Relation]:
    """The tables with values, but for short lists without times, as of stations or settings."""
    candidates = list(filter(None, (_as_candidate(database, table) for table in tables)))
    most_timed_rows = max((table.rows for table in candidates if table.has_times), default=0)
    return [
        table.relation for table in candidates if table.has_times or table.rows >= most_timed_rows
    ]


def _as_candidate(database: Database, relation: Relation) -> _Candidate | None:
    """Judge a table by its first rows. None if it has no numbers besides its times and ids."""
    table = ResultTable(database.run(f"{relation.query} limit {HEAD_ROWS}"))
    rows = len(table.columns[0].first_cells)
    times, _ = choose_time(table, None, table.columns)
    free = [
        column
        for column in table.columns
        if column not in times and words_of(column.name)[-1:] != ["id"]
    ]
    may_start_late = rows == HEAD_ROWS and any(column.kind == EMPTY for column in free)
    if rows and (measurement_columns(table, free) or may_start_late):
        return _Candidate(relation, rows, has_times=bool(times))
    return None


def _choice_error(cause: str, likely: list[Relation], relations: list[Relation]) -> ShapegrepError:
    likely_first = list(dict.fromkeys([*likely, *relations]))
    titles = listed(relation.title for relation in likely_first)
    return ShapegrepError(f"{cause}: it has {titles}, so give `sql` like {likely_first[0].query!r}")
