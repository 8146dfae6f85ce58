"""Search by example in 14 domains of real recordings, beside stumpy.

Defaults were chosen on the "tune" and "more" splits. Give a split's name to run just that.
Precision leaves out the examples themselves, which any method finds.
"""

import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import groupby
from multiprocessing import get_context

import numpy as np
from common import SHARED, finish, has_shared, judge_accuracy
from peer_matches import by_stumpy

import shapegrep as sg

sys.path.append(str(SHARED / "tools"))

# Each pair of targets is for one example and for five.
PRECISION = {"tune": (0.738, 0.859), "more": (0.53, 0.67), "check": (0.796, 0.862)}
F1 = {"tune": (0.70, 0.83), "more": (0.48, 0.64), "check": (0.74, 0.86)}
MOST_BEHIND = 0.02
RELEASED = {  # The "tune" figures of d59c9aa, which no domain may fall far behind.
    "birdsong": (0.94, 1.00),
    "ecg": (0.92, 0.91),
    "eye": (0.53, 0.90),
    "fetal": (0.79, 0.87),
    "gait": (0.91, 0.98),
    "gesture": (0.99, 1.00),
    "posture": (0.33, 0.61),
    "power": (0.51, 0.65),
    "sleep": (0.04, 0.11),
    "swim": (0.72, 0.89),
}


@cache
def tasks_of(split):
    import events

    return list(events.tasks(split))


def pattern_of(task, places):
    return sg.examples([f"{first}..{last}rows" for first, last in task.examples(places)])


def spans(matches):
    return [(match.start_row, match.end_row) for match in matches]


def measure(split, index, places):
    """Our precision and F1, stumpy's precision, and the seconds that each ranking took.

    Last comes our precision with the examples counted as found, as it was given for the release.
    """
    import events

    task, start = tasks_of(split)[index], time.perf_counter()
    examples = [task.values[first : last + 1] for first, last in task.examples(places)]
    theirs = by_stumpy(task.values, examples, lambda rows: np.array([rows]), task.top)
    search, middle = partial(sg.search, task.values, pattern_of(task, places)), time.perf_counter()
    ours, end = spans(search(top=task.top, workers=1)), time.perf_counter()
    return (
        events.precision_besides(ours, task.truth, task.examples(places)),
        events.f1(spans(search(min_score="auto", workers=1)), task.truth),
        events.precision_besides(theirs, task.truth, task.examples(places)),
        end - middle,
        middle - start,
        events.average_precision(ours, task.truth),
    )


def competition(split, indices, places):
    """The mean F1 of one recording's kinds: sought apart, and as `any_of`."""
    import events

    tasks = [tasks_of(split)[index] for index in indices]
    search = partial(sg.search, tasks[0].values, min_score="auto", workers=1)
    patterns = {task.label: pattern_of(task, places) for task in tasks}
    together = search(sg.any_of(**patterns))
    found = [
        (search(patterns[task.label]), [m for m in together if m.pattern == task.label])
        for task in tasks
    ]
    pairs = zip(tasks, found, strict=True)
    return np.mean([[events.f1(spans(own), task.truth) for own in both] for task, both in pairs], 0)


def report(split, pool):
    import events

    tasks, kinds = tasks_of(split), {"one": events.ONE_EXAMPLE, "five": [events.FIVE_EXAMPLES]}
    for column, (kind, choices) in enumerate(kinds.items()):
        runs = [(index, places) for index in range(len(tasks)) for places in choices]
        results = np.array(list(pool.map(partial(measure, split), *zip(*runs, strict=True))))
        owners = [tasks[index] for index, _ in runs]
        ours, f1, theirs = (events.by_domain(zip(owners, c, strict=True)) for c in results.T[:3])
        for domain in ours:
            print(f"{split}, {kind}, {domain}: precision {ours[domain]:.3f}", end="")
            print(f", stumpy's {theirs[domain]:.3f}; F1 {f1[domain]:.3f}")
        print(f"seconds: {results[:, 3].sum():.0f}, stumpy's {results[:, 4].sum():.0f}")
        judge_accuracy(
            f"{split}, {kind}, precision", ours["mean"], at_least=PRECISION[split][column]
        )
        judge_accuracy(f"{split}, {kind}, F1", f1["mean"], at_least=F1[split][column])
        if split == "tune":
            whole = events.by_domain(zip(owners, results[:, 5], strict=True))
            behind = max(before[column] - whole[domain] for domain, before in RELEASED.items())
            judge_accuracy(
                f"{split}, {kind}, furthest behind the release", behind, at_most=MOST_BEHIND
            )

        by_recording = groupby(range(len(tasks)), lambda index: tasks[index].recording)
        groups = [own for _, group in by_recording if len(own := list(group)) > 5]
        compete = partial(competition, split, places=choices[len(choices) // 2])
        for group, (apart, together) in zip(groups, pool.map(compete, groups), strict=True):
            name = f"{split}, {kind}, {tasks[group[0]].domain}, F1 of any_of"
            judge_accuracy(name, together, at_least=round(apart, 3))


if __name__ == "__main__":
    if has_shared("tools/events.py"):
        with ProcessPoolExecutor(
            mp_context=get_context("spawn")
        ) as executor:  # A fork hangs Polars.
            for name in sys.argv[1:] or PRECISION:
                report(name, executor)
    finish()
