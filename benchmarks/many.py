"""5,000 series of 2,000 points, beside the same ten million points as one series."""

import numpy as np
import polars as pl
from common import HEAD_AND_SHOULDERS, best_times, finish, judge, random_walk

import shapegrep as sg

SERIES, LENGTH = 5_000, 2_000


def search(table, duration, **options):
    return lambda: sg.search(table, sg.sketch(HEAD_AND_SHOULDERS), duration=duration, **options)


values = random_walk(SERIES * LENGTH, seed=5)
keys = pl.Series([f"S{number:04}" for number in range(SERIES)]).gather(
    np.arange(len(values)) // LENGTH
)
minutes = np.arange(len(values)).astype("M8[m]").astype("M8[us]")
long = pl.DataFrame({"key": keys, "time": np.tile(minutes[:LENGTH], SERIES), "value": values})
one = pl.DataFrame({"time": minutes, "value": values})
for name, table, whole, duration in (
    ("without times", long.drop("time"), one.drop("time"), (40, 160)),
    ("with times", long, one, "40min..160min"),
    ("rows in time order", long.sort("time", maintain_order=True), one, "40min..160min"),
):
    seconds = best_times(
        {"many": search(table, duration, by="key"), "one": search(whole, duration)}, 5
    )
    print(f"{name}: {seconds['many']:.2f} s, one series {seconds['one']:.2f} s")
    judge(f"{name}, time over one series'", seconds["many"] / seconds["one"], at_most=1.5)
finish()
