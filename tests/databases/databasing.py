"""Makes small databases of each kind, from statements that all three understand."""

import sqlite3
from contextlib import closing
from datetime import datetime, timedelta

import adbc_driver_postgresql.dbapi
import duckdb
import numpy as np

START = datetime(2024, 3, 1)
ROWS = 300
# The flow is level but for a little noise, and for one peak at this row.
PEAK_ROW = 200
FLOW = np.round(
    np.maximum(0, 10 - np.abs(np.arange(ROWS) - PEAK_ROW))
    + np.random.default_rng(0).normal(20, 0.05, ROWS),
    3,
)
QUERY = "select time, flow from readings order by time"


def readings(name="readings", rows=range(ROWS)):
    """The statements that make a table of the flow, with those rows in that order."""
    cells = ", ".join(f"('{START + timedelta(minutes=int(row))}', {FLOW[row]})" for row in rows)
    return f"create table {name} (time timestamp, flow float8); insert into {name} values {cells};"


def in_sqlite(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return str(path)


def in_duckdb(path, script):
    with duckdb.connect(path) as connection:
        connection.execute(script)
    return str(path)


def in_postgres(address, script):
    with adbc_driver_postgresql.dbapi.connect(address, autocommit=True) as connection:
        for statement in filter(str.strip, script.split(";")):
            with connection.cursor() as cursor:
                cursor.execute(statement)
    return address


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}
