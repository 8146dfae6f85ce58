"""The jobs that prune worst, each in units of one `stumpy.match` at one length on as many values.

Arguments choose jobs by the start of their names.
"""

import os

os.environ["NUMBA_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import sys
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import polars as pl
import stumpy
from common import (
    HEAD_AND_SHOULDERS,
    SHARED,
    best_time,
    finish,
    has_shared,
    judge,
    one_core,
    random_walk,
)

import shapegrep as sg

MILLION = 1_000_000
BURST_ROWS = 500
ANSWERS = 20
REPEATS = 3


class Job(NamedTuple):
    """A call to time, the number of values that it reads, and its target in units."""

    run: Callable[[], object]
    size: int
    target: float
    calls: int = 1  # How many times the call does the work that the target is for.


@cache
def unit(size):
    """The seconds of one `stumpy.match` on so many values."""
    query = np.interp(np.linspace(0, 6, 80), range(7), HEAD_AND_SHOULDERS)
    seconds, _ = best_time(stumpy.match, query, random_walk(size, seed=1), max_matches=10)
    return seconds


def tremors(size, seed):
    """Noise with damped bursts of narrow-band noise, from 3 to 1,000 tall, and their first rows."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=size)
    at = np.arange(BURST_ROWS)
    resonance = np.sin(at / 2) * np.exp(-at / 30)
    envelope = at * np.exp(-at / 60)
    firsts = np.arange(2000, size - 2000, 5000)
    for first in firsts:
        burst = np.convolve(rng.normal(size=2 * BURST_ROWS), resonance, "valid")[1:] * envelope
        height = 3 * (1000 / 3) ** rng.random()
        values[first : first + BURST_ROWS] += height * burst / np.abs(burst).max()
    return values, firsts


def oscillating_examples():
    values, firsts = tremors(300_000, seed=0)
    like = sg.examples([f"{first}..{first + BURST_ROWS - 1}rows" for first in firsts[5::12]])
    return Job(partial(sg.search, values, like, min_score="auto", workers=1), len(values), 5)


def every(name):
    walk = random_walk(MILLION, seed=9)
    return Job(partial(sg.search, walk, name, min_score="auto", workers=1), MILLION, 3)


def rule_on_corners():
    walk = random_walk(MILLION, seed=9)
    options = {"duration": (40, 160), "rules": "p3 - p0 > 36", "workers": 1}
    return Job(partial(sg.search, walk, sg.sketch(HEAD_AND_SHOULDERS), **options), MILLION, 2)


def top_ten_for_an_example():
    walk = random_walk(MILLION, seed=2)
    return Job(partial(sg.search, walk, random_walk(80, seed=3), workers=1), MILLION, 0.25)


def discovery(function, size, target):
    return Job(partial(function, random_walk(size, seed=3), workers=1), size, target)


@cache
def ecg():
    """Half an hour of ECG, and the span of each of its normal beats."""
    values = pl.read_parquet(SHARED / "data/ecg/mitdb_106.parquet")["MLII"].to_numpy()
    beats = pl.read_csv(SHARED / "data/ecg/mitdb_106_annotations.csv")
    peaks = beats.filter(pl.col("symbol") == "N")["sample"]
    return values.astype(float), [f"{peak - 72}..{peak + 128}rows" for peak in peaks]


def chance_of_heartbeats():
    values, beats = ecg()
    matches = sg.search(values, beats[100], min_score="auto", workers=1)
    return Job(partial(matches.chance, progress=False), len(values), 50)


def next_question():
    values, beats = ecg()
    like = beats[10::70][:20]

    def answer_twenty(review):
        for _ in range(ANSWERS):
            question = review.question()
            review.answer(question, question.score > 0.5)
        return review.question()

    # Some answers lead to a new model and most do not, so the figure is the mean over a review.
    reviews = [sg.Review(values, like, workers=1) for _ in range(REPEATS)]
    return Job(lambda: answer_twenty(reviews.pop()), len(values), 1, calls=ANSWERS)


def screen(forming, target):
    series = 5000
    rows = 2000
    table = pl.DataFrame(
        {
            "key": np.repeat(np.arange(series), rows),
            "date": np.tile(np.busday_offset("1900-01-01", np.arange(rows)), series),
            "value": random_walk(series * rows, seed=11),
        }
    )
    charts = [
        name for name, shape in sg.catalogue().items() if shape.duration[:4] in ("20..", "30..")
    ]
    groups = sg.read_groups(table, by="key")
    options = {"ending": "5rows", "forming": forming, "workers": 1}
    return Job(partial(sg.search, groups, sg.any_of(*charts[:16]), **options), MILLION, target)


JOBS = {
    "oscillating examples": oscillating_examples,
    "every peak": partial(every, "peak"),
    "every pulse": partial(every, "pulse"),
    "a rule on corners": rule_on_corners,
    "top ten for an example": top_ten_for_an_example,
    "anomalies of any length": partial(discovery, sg.anomalies, MILLION, 5),
    "motifs of any length": partial(discovery, sg.motifs, 200_000, 13),
    "screen": partial(screen, None, 8),
    "screen with forming": partial(screen, 0.6, 15),
}
JOBS_ON_AN_ECG = {"chance of heartbeats": chance_of_heartbeats, "next question": next_question}


def judge_event_recordings():
    """Five examples and "auto", for the first kind of event in each recording."""
    sys.path.append(str(SHARED / "tools"))
    import events

    units = {}
    for split in ("tune", "more", "check"):
        for task in events.tasks(split):
            if task.recording not in units:
                spans = task.examples(events.FIVE_EXAMPLES)
                like = sg.examples([f"{first}..{last}rows" for first, last in spans])
                run = partial(sg.search, task.values, like, min_score="auto", workers=1)
                seconds, _ = best_time(run, repeats=2)
                units[task.recording] = seconds / unit(task.values.size)
    print(", ".join(f"{name} {figure:.1f}" for name, figure in units.items()))
    judge("five examples, median recording", np.median(list(units.values())), at_most=3)
    judge("five examples, worst recording", max(units.values()), at_most=10)


def is_chosen(name):
    return name.startswith(tuple(sys.argv[1:] or [""]))


if __name__ == "__main__":
    with one_core():
        jobs = JOBS | (JOBS_ON_AN_ECG if has_shared("data/ecg") else {})
        for name, prepare in jobs.items():
            if is_chosen(name):
                job = prepare()
                seconds, _ = best_time(job.run, repeats=REPEATS)
                seconds /= job.calls
                print(f"{name}: {seconds:.3g} s")
                judge(name, seconds / unit(job.size), at_most=job.target)
        if is_chosen("five examples") and has_shared("tools/events.py"):
            judge_event_recordings()
    finish()
