"""A watch in blocks of 10,000 beside the same search in one piece, single samples, and memory."""

import tempfile
from pathlib import Path

import numpy as np
import psutil
from common import HEAD_AND_SHOULDERS, best_times, finish, judge, one_core, random_walk

import shapegrep as sg
from shapegrep.io.feed import Feed
from shapegrep.io.options import Reading

BLOCK = 10_000
SKETCH = sg.sketch(HEAD_AND_SHOULDERS)


def watch(values, times, **options):
    watcher = sg.Watcher(SKETCH, **options)
    blocks = (slice(first, first + BLOCK) for first in range(0, len(values), BLOCK))
    found = sum(len(watcher.push(values[b], None if times is None else times[b])) for b in blocks)
    return found + len(watcher.close())


def race(name, values, times, target=None, **options):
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
    share = seconds["search"] / seconds["watch"]
    judge(f"{name}, share of the batch rate", share, at_least=target, higher_is_better=True)


def single_samples(values):
    """The unit is a push that has to search, which a block of 200 samples always does."""
    options = {"duration": (40, 160), "min_score": 0.9}
    samples, blocks = values.tolist(), values.reshape(-1, 200)

    def push(pieces):
        watcher = sg.Watcher(SKETCH, **options)
        for piece in pieces:
            watcher.push(piece)

    seconds = best_times({"single": lambda: push(samples), "blocks": lambda: push(blocks)}, 3)
    single, block = seconds["single"] / len(samples), seconds["blocks"] / len(blocks)
    print(f"a push of one sample: {1e6 * single:.1f} µs, of 200: {1e6 * block:.0f} µs")
    judge("pushes of one sample in the time of one that searches", block / single, at_least=50)


def line_by_line(values):
    """The unit is reading a file of two such lines, whose layout has to be worked out."""
    stamps = np.arange(len(values)).astype("M8[s]")
    lines = ["time,value", *(f"{t},{v:.3f}" for t, v in zip(stamps, values, strict=True))]

    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "two.csv")).write_text("\n".join(lines[:3]))
        runs = {
            "file": lambda: sg.read(file),
            "feed": lambda: list(Feed(([line] for line in lines), Reading())),
        }
        seconds = best_times(runs, 3)
    line = seconds["feed"] / len(lines)
    print(f"a line that comes alone: {1e6 * line:.0f} µs, a file {1e6 * seconds['file']:.0f} µs")
    judge("single lines read in the time of a file", seconds["file"] / line, at_least=20)


values = random_walk(5_000_000, seed=7)
with one_core():
    single_samples(values[:100_000])
    line_by_line(values[:5000])
    for score, target in ((0.9, 0.5), (0.95, None)):
        race(f"rows, score {score}", values, None, target, duration=(40, 160), min_score=score)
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
judge(
    "MB gained from 10 to 100 million samples",
    max(resident) - max(resident[:1000]),
    at_most=5,
    margin=5,
)
finish()
