"""What the benchmarks share: data, timing and the report.

A benchmark prints each figure beside its target and its last recorded value, which is kept in
`recorded.json`. It fails if a figure is clearly worse than that record. A figure with no record is
held to its target. With SHAPEGREP_RECORD=1, a run's figures become the record.
"""

import json
import os
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
SHARED = Path(os.environ.get("SHAPEGREP_SHARED", ROOT.parent / "shared"))
HEAD_AND_SHOULDERS = [0, 4, 2, 6, 2, 4, 0]

RECORD_FILE = ROOT / "benchmarks" / "recorded.json"
# Times vary by a fifth or more between runs, so only this ratio is clearly worse.
CLEARLY_SLOWER = 1.5
# Accuracy is measured on fixed data, and varies only with a processor's rounding.
CLEARLY_LESS_ACCURATE = 0.02

figures = {}
failures = []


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


def benchmark_name():
    return Path(sys.argv[0]).stem


def read_records():
    return json.loads(RECORD_FILE.read_text())


def judge(name, figure, *, at_least=None, at_most=None, higher_is_better=False, margin=None):
    """Report a figure, and note whether it is clearly worse than its record.

    Args:
        name: What the figure is. It is the key of the record.
        figure: What was measured.
        at_least: The target for a figure that should be high.
        at_most: The target for a figure that should be low.
        higher_is_better: Which way is better, for a figure that has no target.
        margin: By how much it may be worse than its record. By default that is a ratio.
    """
    record = read_records().get(benchmark_name(), {}).get(name)
    lowest_wanted = -np.inf if at_least is None else at_least
    highest_wanted = np.inf if at_most is None else at_most
    meets_target = lowest_wanted <= figure <= highest_wanted

    if record is None:
        has_failed = not meets_target
    else:
        lowest = record / CLEARLY_SLOWER if margin is None else record - margin
        highest = record * CLEARLY_SLOWER if margin is None else record + margin
        if at_least is not None and at_most is not None:
            has_failed = not meets_target and not lowest <= figure <= highest
        elif at_least is not None or higher_is_better:
            has_failed = not figure >= lowest
        else:
            has_failed = not figure <= highest

    remarks = ["no record" if record is None else f"recorded {record:.3g}"]
    if at_least is not None:
        remarks.append(f"target at least {at_least:.3g}")
    if at_most is not None:
        remarks.append(f"target at most {at_most:.3g}")
    if not meets_target:
        remarks.append("missed")
    verdict = "FAILED" if has_failed else "ok    "
    print(f"{verdict} {name}: {figure:.3g} ({', '.join(remarks)})", flush=True)

    figures[name] = float(f"{figure:.3g}")
    if has_failed:
        failures.append(name)


def judge_accuracy(name, figure, **target):
    """Report a share, a score or a count, which does not vary between runs as a time does."""
    judge(name, figure, margin=CLEARLY_LESS_ACCURATE, **target)


def finish():
    if os.environ.get("SHAPEGREP_RECORD") == "1":
        records = read_records()
        records[benchmark_name()] = records.get(benchmark_name(), {}) | figures
        RECORD_FILE.write_text(json.dumps(records, indent=2, sort_keys=True) + "\n")
    elif failures:
        sys.exit(f"{benchmark_name()} failed: {'; '.join(failures)}")
