"""The main jobs on data that is hostile to pruning, in units of one `stumpy.match`.

Each job's slowest input is judged. Arguments choose jobs by the start of their names.
"""

import os

os.environ["NUMBA_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import sys
from functools import partial

import numpy as np
import stumpy
from common import HEAD_AND_SHOULDERS, best_time, finish, judge, one_core, random_walk

import shapegrep as sg

SIZE = 200_000
SKETCH = sg.sketch(HEAD_AND_SHOULDERS)
search = partial(sg.search, workers=1)


def inputs():
    rng = np.random.default_rng(0)
    rows = np.arange(SIZE)
    nearly_constant = np.zeros(SIZE)
    nearly_constant[1000:1100] = random_walk(100, seed=1)
    return {
        "walk": random_walk(SIZE, seed=0),
        "noise": rng.normal(size=SIZE),
        "constant": nearly_constant,
        "repeats": np.resize(random_walk(100, seed=1), SIZE),
        "sine": np.sin(rows / 16),
        "steps": rng.integers(5, size=SIZE // 50).repeat(50).astype(float),
        "coin": rng.integers(2, size=SIZE).astype(float),
        "ramp": rows.astype(float),
    }


def on_eight_channels(values):
    channels = np.column_stack([np.roll(values, 7 * lag)[: SIZE // 8] for lag in range(8)])
    return search(channels, channels[1000:1100], min_score="auto")


def in_a_watch(values):
    watcher = sg.Watcher(SKETCH, duration=(40, 160))
    return [watcher.push(block) for block in np.split(values, SIZE // 10_000)]


JOBS = {
    "top ten for a sketch": lambda values: search(values, SKETCH),
    "every peak": lambda values: search(values, "peak", min_score="auto"),
    "every step": lambda values: search(values, "0,0,1,1", min_score="auto"),
    "every ramp": lambda values: search(values, "0,1", min_score="auto"),
    "an example": lambda values: search(values, values[1000:1100], min_score="auto"),
    "a long example": lambda values: search(values, values[500:10_500], min_score="auto"),
    "eight channels": on_eight_channels,
    "exact": lambda values: search(values, values[1000:1128], method=sg.DTW(resolution=None)),
    "by PIPs": lambda values: search(values, SKETCH, method=sg.PIP()),
    "phases": lambda values: search(values, "rise then flat then fall", top=None),
    "a watch": in_a_watch,
    "anomalies": partial(sg.anomalies, workers=1),
    "motifs": partial(sg.motifs, workers=1),
}

if __name__ == "__main__":
    with one_core():
        data = inputs()
        query = np.interp(np.linspace(0, 6, 80), range(7), HEAD_AND_SHOULDERS)
        unit, _ = best_time(stumpy.match, query, data["walk"], max_matches=10, repeats=5)
        for name, job in JOBS.items():
            if not name.startswith(tuple(sys.argv[1:] or [""])):
                continue
            units = {}
            for kind, values in data.items():
                seconds, _ = best_time(job, values, repeats=2)
                units[kind] = seconds / unit
            print(f"{name}: " + ", ".join(f"{kind} {time:.2g}" for kind, time in units.items()))
            judge(f"{name}, on its slowest input", max(units.values()))
    finish()
