"""A watch in blocks of 10,000, beside the same search in one piece, and its memory."""

import numpy as np
import psutil
from common import HEAD_AND_SHOULDERS, best_times, finish, judge, one_core, random_walk

import shapegrep as sg

BLOCK = 10_000
SKETCH = sg.sketch(HEAD_AND_SHOULDERS)


def watch(values, times, **options):
    watcher = sg.Watcher(SKETCH, **options)
    blocks = (slice(first, first + BLOCK) for first in range(0, len(values), BLOCK))
    found = sum(len(watcher.push(values[b], None if times is None else times[b])) for b in blocks)
    return found + len(watcher.close())


def race(name, values, times, **options):
    runs = {
        "watch": lambda: watch(values, times, **options),
        "search": lambda: len(
            sg.search(values, SKETCH, time=times, top=None, workers=1, **options)
        ),
    }
    seconds = best_times(runs, 3)
    print(
        f"{name}: "
        + ", ".join(f"{who} {run()} matches in {seconds[who]:.2f} s" for who, run in runs.items())
    )
    judge(f"{name}, share of the batch rate", seconds["search"] / seconds["watch"], at_least=0.5)


values = random_walk(5_000_000, seed=7)
with one_core():
    for score in (0.9, 0.95):
        race(f"rows, score {score}", values, None, duration=(40, 160), min_score=score)
    race(
        "dated, score 0.95",
        values,
        np.arange(len(values)).astype("M8[s]"),
        duration="40s..160s",
        min_score=0.95,
    )

watcher, rng, level = (
    sg.Watcher(SKETCH, duration=(40, 160), min_score=0.95),
    np.random.default_rng(8),
    0,
)
resident = []
for _ in range(10**8 // BLOCK):
    block = level + rng.normal(size=BLOCK).cumsum()
    watcher.push(block)
    level = block[-1]
    resident.append(psutil.Process().memory_info().rss / 1e6)
judge("MB gained from 10 to 100 million samples", max(resident) - max(resident[:1000]), at_most=5)
finish()
