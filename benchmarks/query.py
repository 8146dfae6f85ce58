"""`query` beside a plain NumPy loop over windows: 7 PIPs of 64 samples, on a million points."""

import tracemalloc

import numpy as np
from common import HEAD_AND_SHOULDERS, best_time, finish, judge, one_core, random_walk

import shapegrep as sg

SIZE, WINDOW, LOOP_SIZE = 1_000_000, 64, 10_000
TEMPLATE = sg.sketch(HEAD_AND_SHOULDERS)


def ranks(values):
    ordered = np.sort(values)
    return ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")


def numpy_loop(data):
    """The starts of the matches, and how many windows it looked at."""
    wanted, starts, first, looked = ranks(TEMPLATE.values), [], 0, 0
    while first + len(wanted) <= len(data):
        window = data[first : first + WINDOW]
        x, pips = np.arange(len(window)), [0, len(window) - 1]
        while len(pips) < len(wanted):
            slopes = np.diff(window[pips]) / np.diff(pips)
            errors = np.abs(window - np.interp(x, pips, window[pips]))[:-1]
            pips = sorted([*pips, (errors / np.hypot(1, slopes).repeat(np.diff(pips))).argmax()])
        matched = np.corrcoef(ranks(window[pips]), wanted)[0, 1] > 0.7
        starts += [first] * int(matched)
        first, looked = first + (WINDOW if matched else 1), looked + 1
    return starts, looked


def query(data, window=WINDOW, **options):
    return sg.query(data, TEMPLATE, window=f"{window}rows", **options)


data = random_walk(SIZE, seed=5)
with one_core():
    loop_seconds, (starts, looked) = best_time(numpy_loop, data[:LOOP_SIZE])
    if starts != [match.start_row for match in query(data[:LOOP_SIZE])]:
        raise SystemExit("the loop and query disagree")
    plain, matches = best_time(query, data, repeats=5)
    # Like the loop, it does not look at the windows that start inside a match.
    rate = (SIZE - sum(len(match.window) - 1 for match in matches)) / plain
    print(f"{rate:,.0f} windows a second, the loop {looked / loop_seconds:,.0f}; {plain:.2f} s")
    judge("windows a second over the loop's", rate * loop_seconds / looked, higher_is_better=True)

    threshold = np.quantile(sg.variance_density(data, WINDOW).variances, 0.9)
    filtered, _ = best_time(query, data, prefilter=f"var > {threshold}", repeats=5)
    judge("speed-up by a prefilter that rejects 90%", plain / filtered, at_least=3)

    nothing = "var < 0 or height < 0 or slope > 1e9"
    short, _ = best_time(query, data, prefilter=nothing)
    long, _ = best_time(query, data, 100 * WINDOW, prefilter=nothing)
    judge("time of a prefilter on windows 100 times as long", long / short, at_most=2)

for window in (WINDOW, 10 * WINDOW):
    tracemalloc.start()
    query(data, window, rho=1)
    judge(f"peak MB, windows of {window}", tracemalloc.get_traced_memory()[1] / 2**20, at_most=20)
    tracemalloc.stop()
finish()
