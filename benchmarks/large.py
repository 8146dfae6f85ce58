"""Files larger than the search's memory. An argument sets the number of points."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet
from common import best_time, finish, judge

BLOCK = 10_000_000
IN_MEMORY = 100_000_000
SEARCH = """
import json, re, sys, time, numpy as np, shapegrep as sg
def search(data, duration, **options):
    start = time.perf_counter()
    sg.search(data, sg.sketch([0, 4, 2, 6, 2, 4, 0]), duration=duration, **options)
    return time.perf_counter() - start
search(np.random.default_rng(0).normal(size=9999), (40, 160))
if sys.argv[1].isdigit():
    values = np.random.default_rng(6).normal(size=int(sys.argv[1])).cumsum()
    times = np.arange(len(values)).astype("M8[s]")
    seconds = min(search(values, "40s..160s", time=times) for _ in range(2))
else:
    seconds = search(sys.argv[1], sys.argv[2])
kilobytes = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
print(json.dumps([seconds, kilobytes / 1e3]))
"""


def blocks(points):
    rng, level = np.random.default_rng(6), 0.0
    for first in range(0, points, BLOCK):
        values = level + rng.normal(size=min(BLOCK, points - first)).cumsum()
        level = values[-1]
        yield pl.DataFrame(
            {
                "time": 1_700_000_000_000 + 1000 * np.arange(first, first + len(values)),
                "value": values,
            }
        )


def write_npy(file, points):
    with file.open("wb") as out:
        np.lib.format.write_array_header_1_0(
            out, {"descr": "<f8", "fortran_order": False, "shape": (points,)}
        )
        for block in blocks(points):
            block["value"].to_numpy().tofile(out)


def write_parquet(file, points):
    dated = (block.cast({"time": pl.Datetime("ms")}).to_arrow() for block in blocks(points))
    first = next(dated)
    with pyarrow.parquet.ParquetWriter(file, first.schema) as out:
        out.write_table(first)
        for block in dated:
            out.write_table(block)


def write_csv(file, points):
    with file.open("wb") as out:
        for number, block in enumerate(blocks(points)):
            block.write_csv(out, include_header=not number, float_precision=4)


def measured(*arguments):
    return json.loads(subprocess.check_output([sys.executable, "-c", SEARCH, *map(str, arguments)]))


if sys.platform != "linux":
    raise SystemExit(print("skipped: memory is measured on Linux only"))
with tempfile.TemporaryDirectory() as folder:
    points = min(
        int(float(sys.argv[1])) if sys.argv[1:] else 10**9, shutil.disk_usage(folder).free // 25
    )
    for name, write, size, duration in (
        ("npy", write_npy, points, "40..160rows"),
        ("parquet", write_parquet, points, "40s..160s"),
        ("csv", write_csv, points // 10, "40s..160s"),
    ):
        write(file := Path(folder, f"data.{name}"), size)
        rate = IN_MEMORY / measured(IN_MEMORY)[0]
        seconds, megabytes = measured(file, duration)
        print(
            f"{name}, {size:,} points: {seconds:.0f} s, {size / seconds / 1e6:.1f} million "
            f"a second; in memory {rate / 1e6:.1f}"
        )
        judge(f"{name}, peak resident MB", megabytes, at_most=1000)
        if name == "csv":  # Parsing takes longer than the search.
            sums = pl.scan_csv(file).sum()
            parsing, _ = best_time(sums.collect, engine="streaming", repeats=2)
            print(f"Polars parses it in {parsing:.1f} s")
            both = parsing + size / rate
            judge("csv, time over parsing and searching in memory", seconds / both)
        else:
            share = size / seconds / rate
            target = 0.7 if name == "npy" else None
            judge(
                f"{name}, share of the rate in memory",
                share,
                at_least=target,
                higher_is_better=True,
            )
        file.unlink()
finish()
