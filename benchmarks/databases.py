"""`sg.read` on SQLite, DuckDB and PostgreSQL, beside each library's own way to the same arrays.

PostgreSQL needs a server, so run this as `.ci/with-postgres python benchmarks/databases.py`.
An argument gives another number of rows.
"""

import os
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import adbc_driver_postgresql.dbapi
import duckdb
import numpy as np
import polars as pl
from common import best_times, finish, judge, random_walk

import shapegrep as sg

ROWS = int(sys.argv[1]) if len(sys.argv) > 1 else 5_000_000
QUERY = "select time, value from readings"


def race(name, database, read_alone):
    if not np.array_equal(sg.read(database, sql=QUERY).values, values):
        raise SystemExit(f"{name}: the values differ")
    runs = {"alone": lambda: read_alone(database), "ours": lambda: sg.read(database, sql=QUERY)}
    seconds = best_times(runs, rounds=5)
    print(f"{name}: {seconds['ours']:.3f} s, the library alone {seconds['alone']:.3f} s")
    judge(f"{name}, time over the library's", seconds["ours"] / seconds["alone"], at_most=1.3)


def sqlite_alone(file):
    """SQLite has no type for times, so its rows become arrays only by way of NumPy."""
    with closing(sqlite3.connect(file)) as connection:
        rows = connection.execute(QUERY).fetchall()
    return np.array(rows, [("time", "M8[s]"), ("value", float)])


def duckdb_alone(file):
    with duckdb.connect(file, read_only=True) as connection:
        return connection.sql(QUERY).fetchnumpy()


def postgres_alone(address):
    with adbc_driver_postgresql.dbapi.connect(address) as connection, connection.cursor() as cursor:
        return [column.to_numpy() for column in cursor.execute(QUERY).fetch_arrow_table().columns]


def race_sqlite(name, times, file):
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute("create table readings (time, value)")
        rows = zip(times.tolist(), values.tolist(), strict=True)
        connection.executemany("insert into readings values (?, ?)", rows)
    race(name, file, sqlite_alone)


def race_duckdb(file):
    with duckdb.connect(file) as connection:
        connection.from_arrow(table).create("readings")
    race("DuckDB", file, duckdb_alone)


def race_postgres(address):
    with adbc_driver_postgresql.dbapi.connect(address, autocommit=True) as connection:
        with connection.cursor() as cursor:
            cursor.adbc_ingest("readings", table)
        try:
            race("PostgreSQL", address, postgres_alone)
        finally:
            connection.execute("drop table readings").close()


epochs = 1_700_000_000 + np.arange(ROWS)
dates = epochs.astype("M8[s]")
values = random_walk(ROWS, seed=0).round(4)
table = pl.DataFrame({"time": dates.astype("M8[us]"), "value": values}).to_arrow()
with tempfile.TemporaryDirectory() as folder:
    race_sqlite("SQLite, epochs", epochs, Path(folder, "epochs.sqlite"))
    race_sqlite("SQLite, dates", dates.astype(str), Path(folder, "dates.sqlite"))
    race_duckdb(Path(folder, "data.duckdb"))
if address := os.environ.get("SHAPEGREP_POSTGRES"):
    race_postgres(address)
else:
    print("skipped PostgreSQL: needs a server, which .ci/with-postgres starts")
finish()
