"""`sg.read` on clean files of ten million rows, beside Polars with the types given."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from common import best_times, finish, judge, random_walk

import shapegrep as sg

ROWS = 10_000_000


def race(name, table, file):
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
    judge(f"{name}, time over Polars'", seconds["ours"] / seconds["polars"], at_most=1.5)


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
            race(f"{suffix}, {name}", table, Path(folder, f"data.{suffix}"))
finish()
