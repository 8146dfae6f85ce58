"""Every kind of search, in units of one `stumpy.match` at one length on the same data."""

import os

os.environ["NUMBA_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import tracemalloc
from functools import partial

import numpy as np
import polars as pl
import stumpy
from common import (
    HEAD_AND_SHOULDERS,
    SHARED,
    best_times,
    finish,
    has_shared,
    judge,
    one_core,
    random_walk,
)

import shapegrep as sg

SKETCH = sg.sketch(HEAD_AND_SHOULDERS)
QUERY = np.interp(np.linspace(0, 6, 80), range(7), HEAD_AND_SHOULDERS)
EVERY = {"top": None, "min_score": 0.5}


def search(data, pattern=SKETCH, **options):
    return partial(sg.search, data, pattern, **{"duration": (40, 160), "workers": 1} | options)


def race(data, jobs, query=QUERY, rounds=3):
    """Each job comes with its target, or with None."""
    runs = {name: run for name, (run, _) in jobs.items()}
    seconds = best_times(runs | {"": lambda: stumpy.match(query, data, max_matches=10)}, rounds)
    print(f"stumpy.match on {len(data):,} points: {1e3 * seconds['']:.4g} ms")
    for name, (run, target) in jobs.items():
        print(f"{name}: {1e3 * seconds[name]:.4g} ms, {len(run()):,} matches")
        judge(f"{name}, in units", seconds[name] / seconds[""], at_most=target)
    return seconds


def top_ten(data):
    jobs = {
        "top 10, head and shoulders": (search(data), 0.1),
        "top 10, ramp": (search(data, sg.sketch([0, 1])), 0.1),
        "top 10, an example": (search(data, random_walk(80, seed=3)), None),
        "top 10, 400 to 1,600 rows": (search(data, duration=(400, 1600)), 0.1),
    }
    race(data, jobs, rounds=2)


def many_matches(data):
    jobs = {
        "top 1,000": (search(data, top=1000), None),
        "all above 0.5": (search(data, **EVERY), None),
        "a rule on the height that few pass": (search(data, rules="height > 48"), None),
        "all above 0.5 at every length": (search(data, duration=None, **EVERY), None),
        "by PIPs": (search(data, method=sg.PIP()), 4),
    }
    race(data, jobs)


def memory_for_each_match(size):
    run = search(random_walk(size, seed=4), duration=None, **EVERY)
    tracemalloc.start()
    count, (_, peak) = len(run()), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    print(f"every length, {size:,} points: {count:,} matches, {peak / 1e6:.0f} MB at the peak")
    return peak / count


def heartbeats():
    data = pl.read_parquet(SHARED / "data/ecg/mitdb_106.parquet")["MLII"].to_numpy().astype(float)
    beats = pl.read_csv(SHARED / "data/ecg/mitdb_106_annotations.csv")
    peaks = beats.filter(pl.col("symbol") == "V")["sample"].to_numpy()[::100][:5]
    five = sg.examples([data[peak - 72 : peak + 144] for peak in peaks])
    run = search(data, five, duration=None, min_score="auto")
    race(data, {"five examples, every occurrence": (run, 5)}, five.like[0])


def short_series(data):
    race(data, {"2,000 points": (search(data), None)}, rounds=50)
    found = search(data)()
    seconds = best_times({"search": search(data), "chance": partial(found.chance, 200)}, 9)
    judge("200 trials of chance, in searches", seconds["chance"] / seconds["search"], at_most=30)


with one_core():
    top_ten(random_walk(5_000_000, seed=2))
    many_matches(random_walk(1_000_000, seed=9))
    growth = memory_for_each_match(4_000_000) / memory_for_each_match(1_000_000)
    judge("memory for each match, with 4 times the data", growth, at_most=1)
    if has_shared("data/ecg"):
        heartbeats()
    short_series(random_walk(2000, seed=9))
finish()
