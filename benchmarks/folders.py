"""Folders of daily files: the time to read one beside Polars, peak memory, and files opened.

An argument scales the sizes, so `folders.py 0.1` is a quick trial.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from common import best_time, best_times, finish, judge, judge_accuracy, random_walk

import shapegrep as sg

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
FIRST_DAY = np.datetime64("2024-01-01")
MICROSECONDS_A_DAY = 86_400_000_000

# A fresh process searches a folder, and prints its peak memory in bytes.
SEARCH = """
import re, sys
import shapegrep as sg
sg.search(sys.argv[1], "double-top", duration="60..120rows", by="pod")
print(1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]))
"""


def write_lake(folder, suffix, days, rows_a_day, pods=1):
    """Write a file for each pod and day, and return the schema."""
    rows_a_day = max(int(rows_a_day * SCALE), 100)
    within_day = (np.arange(rows_a_day) * (MICROSECONDS_A_DAY // rows_a_day)).astype("m8[us]")
    for pod in range(pods):
        for day in FIRST_DAY + np.arange(days):
            values = random_walk(rows_a_day, seed=[pod, day.astype(int)]).round(4)
            table = pl.DataFrame({"time": day + within_day, "cpu": values})
            file = Path(folder, f"pod=p{pod}", f"date={day}", f"part-0.{suffix}")
            file.parent.mkdir(parents=True)
            getattr(table, f"write_{suffix}")(file)
    return table.schema


def race(suffix, days, rows_a_day):
    with tempfile.TemporaryDirectory() as folder:
        schema = write_lake(folder, suffix, days, rows_a_day)
        files = f"{folder}/**/*.{suffix}"
        if suffix == "csv":
            runs = {"polars": lambda: pl.read_csv(files, schema=schema)}
        else:
            runs = {"polars": lambda: pl.read_parquet(files)}
        series = sg.read(folder)
        if not np.array_equal(series.values, runs["polars"]()["cpu"]):
            raise SystemExit("the values differ")
        seconds = best_times(runs | {"ours": lambda: sg.read(folder)}, rounds=5)
    name = f"{days} {suffix} files of {len(series) // days:,} rows"
    print(f"{name}: {seconds['ours']:.3f} s, Polars {seconds['polars']:.3f} s")
    judge(f"{name}, time over Polars'", seconds["ours"] / seconds["polars"], at_most=1.3)


def peak_memory(suffix):
    """Both folders are large enough to stay on disk, and one has three times the rows."""
    peaks = []
    for days in (25, 75):
        with tempfile.TemporaryDirectory() as folder:
            write_lake(folder, suffix, days, rows_a_day=200_000, pods=4)
            printed = subprocess.check_output([sys.executable, "-c", SEARCH, folder])
        peaks.append(int(printed))
        print(f"{suffix}, 4 pods for {days} days: peak memory {peaks[-1] / 1e6:.0f} MB")
    judge(f"{suffix}, peak memory for three times the rows", peaks[1] / peaks[0], at_most=1.3)


def files_opened():
    opened = set()

    def record(event, arguments):
        if event == "open" and str(arguments[0]).endswith(".parquet"):
            opened.add(str(arguments[0]))

    with tempfile.TemporaryDirectory() as folder:
        write_lake(folder, "parquet", days=366, rows_a_day=10_000, pods=4)
        sys.addaudithook(record)
        last_week = {"since": "2024-12-25", "duration": "1h..2h", "by": "pod"}
        for wanted, options in ((28, last_week), (7, last_week | {"only": "p2"})):
            opened.clear()
            seconds, _ = best_time(sg.search, folder, "peak", **options)
            print(f"{options}: {seconds:.3f} s")
            judge_accuracy("files opened, of 1,464", len(opened), at_least=wanted, at_most=wanted)


for suffix in ("parquet", "csv"):
    race(suffix, days=30, rows_a_day=500_000)
    race(suffix, days=366, rows_a_day=1440)
if sys.platform == "linux":
    for suffix in ("parquet", "csv"):
        peak_memory(suffix)
files_opened()
finish()
