"""`sg.read` on clean files of ten million rows, and on a very wide one, beside Polars."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from common import best_times, finish, judge, random_walk

import shapegrep as sg

ROWS = 10_000_000


def race(name, table, file, target):
    if file.suffix == ".csv":
        table.write_csv(file)
        runs = {"polars": lambda: pl.read_csv(file, schema=table.schema)}
    else:
        table.write_parquet(file)
        runs = {"polars": lambda: pl.read_parquet(file)}
    if not np.array_equal(sg.read(file).values, table["value"]):
        raise SystemExit(f"{name}: the values differ")
    seconds = best_times(runs | {"ours": lambda: sg.read(file)}, rounds=7)
    print(f"{name}: {seconds['ours']:.3f} s, Polars {seconds['polars']:.3f} s")
    judge(f"{name}, time over Polars'", seconds["ours"] / seconds["polars"], at_most=target)


def one_of_many_columns(folder, rows=2000, columns=2000):
    """Each round has its own names, so that nothing is remembered about them."""
    files = [Path(folder, f"wide-{number}.csv") for number in range(5)]
    for number, file in enumerate(files):
        names = [f"s{number}_{column}" for column in range(columns - 1)]
        table = pl.DataFrame(values[: rows * columns].reshape(rows, -1), [*names, "wanted"])
        table.insert_column(0, pl.Series("date", np.arange(rows).astype("M8[D]"))).write_csv(file)
    ours, theirs = iter(files), iter(files)
    runs = {
        "ours": lambda: sg.read(next(ours), value="wanted"),
        "polars": lambda: pl.read_csv(
            next(theirs), columns=["date", "wanted"], try_parse_dates=True
        ),
    }
    seconds = best_times(runs, len(files))
    print(f"one of {columns:,} columns: {seconds['ours']:.3f} s, Polars {seconds['polars']:.3f} s")
    judge("one column, time over Polars'", seconds["ours"] / seconds["polars"], at_most=3)


seconds = 1_700_000_000 + np.arange(ROWS)
values = random_walk(ROWS, seed=0).round(4)
tables = {
    "dates": pl.DataFrame({"time": seconds.astype("M8[s]").astype("M8[us]"), "value": values}),
    "epochs": pl.DataFrame({"time": seconds * 1000, "value": values}),
    "no time": pl.DataFrame({"value": values}),
}
with tempfile.TemporaryDirectory() as folder:
    for suffix in ("csv", "parquet"):
        for name, table in tables.items():
            target = None if name == "epochs" else 1.5
            race(f"{suffix}, {name}", table, Path(folder, f"data.{suffix}"), target)
    one_of_many_columns(folder)
finish()
