"""What the benchmarks share: data, timing and the report."""

import os
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
SHARED = Path(os.environ.get("SHAPEGREP_SHARED", ROOT.parent / "shared"))
HEAD_AND_SHOULDERS = [0, 4, 2, 6, 2, 4, 0]

missed = []


def has_shared(part):
    if not (SHARED / part).exists():
        print(f"skipped: needs {part} in the folder that SHAPEGREP_SHARED names")
    return (SHARED / part).exists()


def random_walk(size, seed):
    steps = np.random.default_rng(seed).normal(size=size)
    return np.cumsum(steps, out=steps)


@contextmanager
def one_core():
    """Pins this thread and those it starts, so the thread that merges results gets no free core."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def best_time(function, *args, repeats=3, **options):
    """The least of several times, and the result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function(*args, **options)
        times.append(time.perf_counter() - start)
    return min(times), result


def best_times(runs, rounds, calls=1):
    """The least time of each, taking turns so that a busy spell slows them all."""
    times = dict.fromkeys(runs, np.inf)
    for _ in range(rounds):
        for name, run in runs.items():
            start = time.perf_counter()
            for _ in range(calls):
                run()
            times[name] = min(times[name], (time.perf_counter() - start) / calls)
    return times


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(values))))


def judge(name, figure, *, at_least=-np.inf, at_most=np.inf):
    met = at_least <= figure <= at_most
    bounds = (("at least", at_least), ("at most", at_most))
    target = ", ".join(f"{words} {bound:g}" for words, bound in bounds if np.isfinite(bound))
    print(f"{'met   ' if met else 'MISSED'} {name}: {figure:.3g} (target: {target})", flush=True)
    if not met:
        missed.append(name)


def finish():
    sys.exit(1 if missed else 0)
