"""How often a sequence is found rightly, and its time beside that of its parts and of peers."""

import os
import sys

os.environ["NUMBA_NUM_THREADS"] = "1"
os.environ["POLARS_MAX_THREADS"] = "1"

import numpy as np
import polars as pl
import stumpy
from common import (
    SHARED,
    best_times,
    finish,
    has_shared,
    judge,
    judge_accuracy,
    one_core,
    random_walk,
)

import shapegrep as sg

SEEDS = range(10_000, 10_500)  # None of these was used in choosing the defaults.
SIZE = 1_000_000

FRIDGE = "flat for 100..1000rows then fall"
# Each is a recording, the kind of its labels, a sequence and its options. The sequences were
# written after a look at the recordings, so their figures are no forecast for other data.
RECORDINGS = [
    *((f"power_house{number}", "fridge", FRIDGE, {}) for number in (1, 2, 3)),
    *((f"power_house{number}", "fridge", FRIDGE, {"min_score": 0.5}) for number in (1, 2, 3)),
    ("water_washer", None, "(flow > 100) for 1..4rows 2.. times within 70rows", {}),
]


def is_right(case):
    matches = sg.search(case.values, case.pattern, top=None)
    return case.is_right((match.start_row, match.end_row) for match in matches)


def runs_by_polars(table):
    is_above = pl.col("value") > 1
    runs = table.with_row_index().with_columns(run=is_above.rle_id()).filter(is_above)
    ends = runs.group_by("run").agg(first=pl.col("index").min(), last=pl.col("index").max())
    return ends.filter(pl.col("last") - pl.col("first") >= 99)


def report_recordings():
    for name, kind, text, options in RECORDINGS:
        matches = sg.search(SHARED / f"data/events/{name}.parquet", text, top=None, **options)
        f1 = matches.evaluate(SHARED / f"data/events/{name}_labels.csv", kind).f1
        print(f"F1 {f1:.2f} in {name} for {text!r} {options or ''}")


def judge_speed():
    walk = random_walk(SIZE, seed=5)
    noise = np.random.default_rng(5).normal(size=SIZE)
    smooth = np.convolve(noise, np.ones(100) / 10, "same")
    table = pl.DataFrame({"value": smooth})
    spiky = noise.copy()
    spiky[500::2000] += 50
    spiky[540::4000] -= 50

    def search(values, pattern, **options):
        return sg.search(values, pattern, workers=1, progress=False, **options)

    runs = {
        "phases": lambda: search(walk, "rise then flat then fall", top=None),
        "stumpy": lambda: stumpy.match(walk[:128], walk, max_matches=10),
        "condition": lambda: search(smooth, "(value > 1) for 100rows..", top=None),
        "polars": lambda: runs_by_polars(table),
        "events": lambda: search(spiky, "spike then inverse-spike within 99rows", top=None),
        "first part": lambda: search(spiky, "spike", min_score="auto"),
        "second part": lambda: search(spiky, "inverse-spike", min_score="auto"),
    }
    with one_core():
        times = best_times(runs, rounds=3)
    of_parts = times["first part"] + times["second part"]
    judge("two events, over their two searches", times["events"] / of_parts, at_most=1.5)
    judge("three phases, in calls of stumpy.match", times["phases"] / times["stumpy"], at_most=2)
    judge("a condition, over Polars", times["condition"] / times["polars"], at_most=2)


if has_shared("tools/plain.py"):
    sys.path.append(str(SHARED / "tools"))
    import plain

    right = sum(is_right(plain.sequences(seed)) for seed in SEEDS)
    judge_accuracy("plain sequences that are right", right / len(SEEDS), at_least=0.98)
if has_shared("data/events"):
    report_recordings()
judge_speed()
finish()
