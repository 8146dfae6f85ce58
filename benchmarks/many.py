"""Thousands of series beside one of as many points, and ragged series beside even ones."""

import numpy as np
import polars as pl
from common import HEAD_AND_SHOULDERS, best_times, finish, judge, random_walk

import shapegrep as sg

SERIES, LENGTH = 5_000, 2_000


def search(table, duration, **options):
    return lambda: sg.search(table, sg.sketch(HEAD_AND_SHOULDERS), duration=duration, **options)


def table_of(times):
    keys = np.repeat(np.arange(len(times)), [len(own) for own in times])
    return pl.DataFrame({"key": keys, "time": np.concatenate(times), "value": values[: len(keys)]})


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
    judge(f"{name}, time over one series'", seconds["many"] / seconds["one"])

rng = np.random.default_rng(1)
sizes = rng.integers(250, 1750, 2000)
ragged = table_of([rng.exponential(size=size).cumsum() for size in sizes])
even = table_of([np.arange(1000.0)] * 2000)
runs = {
    "even": search(even, (40, 160), by="key"),
    "ragged, with uneven times": search(ragged, (40, 160), by="key"),
    "the best of each": search(even, (40, 160), by="key", top_per_series=1),
}
seconds = best_times(runs, 5)
print("2,000 series: " + ", ".join(f"{name} {time:.2f} s" for name, time in seconds.items()))
for name, target in (("ragged, with uneven times", 3), ("the best of each", None)):
    judge(f"{name}, time over even series'", seconds[name] / seconds["even"], at_most=target)
finish()
