"""Screens, prompt alerts and back-tests: how fast they are, and how much they find."""

import os

os.environ["NUMBA_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import sys
from functools import partial

import numpy as np
import polars as pl
import stumpy
from common import (
    HEAD_AND_SHOULDERS,
    SHARED,
    best_time,
    best_times,
    finish,
    has_shared,
    judge,
    one_core,
    random_walk,
)

import shapegrep as sg

SKETCH = sg.sketch(HEAD_AND_SHOULDERS)
CHARTS = [name for name, one in sg.catalogue().items() if one.duration[:4] in ("20..", "30..")]


def table_of(series, rows, seed):
    days = np.tile(np.busday_offset("1900-01-01", np.arange(rows)), series)
    keys = np.repeat(np.arange(series), rows)
    return pl.DataFrame({"key": keys, "date": days, "value": random_walk(len(keys), seed)})


def screens():
    query = np.interp(np.linspace(0, 6, 80), range(7), HEAD_AND_SHOULDERS)
    unit, _ = best_time(stumpy.match, query, random_walk(1_000_000, 1), max_matches=10)
    screen = partial(sg.search, pattern=sg.any_of(*CHARTS[:16]), ending="5rows", workers=1)
    groups = sg.read_groups(table_of(5000, 2000, 11), by="key")
    for forming in (None, 0.6):
        seconds, found = best_time(
            screen, groups, duration="30..120rows", forming=forming, repeats=2
        )
        name = f"a screen at 30 to 120 rows, forming {forming}"
        print(f"{name}: {seconds:.2f} s, {len(found):,} matches; the unit is {unit:.2f} s")
        judge(f"{name}, in units", seconds / unit)
    short, long = (sg.read_groups(table_of(500, rows, 12), by="key") for rows in (5000, 50_000))
    seconds = best_times({"short": partial(screen, short), "long": partial(screen, long)}, 2)
    judge(
        "time of a screen of series 10 times as long", seconds["long"] / seconds["short"], at_most=2
    )


def hits_of_screens():
    """A screen should find what a whole search finds at the end, and more."""
    groups, rows = sg.read_groups(table_of(2000, 900, 13), by="key"), 900
    counts = np.zeros(3)
    for name in ("double-top", "bear-flag", "inverse-head-and-shoulders", "cup-and-handle"):
        whole = {m.key for m in sg.search(groups, name, top=None) if m.end_row % rows >= rows - 6}
        screened = {match.key for match in sg.search(groups, name, ending="5rows")}
        counts += len(whole), len(whole & screened), len(screened)
    print(
        "at the end, a search has {:.0f} matches; a screen {:.0f} of them, in {:.0f}".format(
            *counts
        )
    )


def backtests():
    one, many = random_walk(2_000_000, 14), sg.read_groups(table_of(20, 8000, 15), by="key")
    for name, data, pattern, least in (
        ("a name, one series", one, "double-bottom", None),
        ("a sketch, one series", one, SKETCH, 0.9),
        ("a rare sketch, one series", one, SKETCH, 0.95),
        ("a name, 20 series", many, "double-bottom", None),
    ):
        options = {"duration": "30..120rows", "min_score": least, "workers": 1}
        runs = {
            "search": partial(sg.search, data, pattern, top=None, **options),
            "backtest": partial(sg.backtest, data, pattern, **options),
        }
        seconds = best_times(runs, 3)
        print(f"{name}: " + ", ".join(f"{who} {time:.2f} s" for who, time in seconds.items()))
        share = seconds["search"] / seconds["backtest"]
        target = None if pattern is SKETCH else 0.5
        judge(f"{name}, share of the speed", share, at_least=target, higher_is_better=True)


def learned_alerts():
    """The first task of each domain in the "check" split, from five examples."""
    sys.path.append(str(SHARED / "tools"))
    import events

    scores = {}
    for task in events.tasks("check"):
        if task.domain not in scores:
            examples = task.examples(events.FIVE_EXAMPLES)
            pattern = sg.learn(task.values, [f"{first}..{last}rows" for first, last in examples])
            quarter = int(np.median(np.diff(examples))) // 4
            found = [sg.backtest(task.values, pattern, delay=d).matches for d in (0, quarter, None)]
            spans = ([(match.start_row, match.end_row) for match in own] for own in found)
            scores[task.domain] = [events.f1(own, task.truth) for own in spans]
    means = np.mean(list(scores.values()), axis=0)
    print(
        "F1 at no delay {:.2f}, at a quarter of a length {:.2f}, by default {:.2f}".format(*means)
    )


with one_core():
    screens()
    backtests()
hits_of_screens()
if has_shared("tools/events.py"):
    learned_alerts()
finish()
