"""What happens after the first search by example: correcting it, and using it on other data.

Defaults were chosen on the "tune" and "more" splits. Give a split's name to run just that.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context

import numpy as np
from common import SHARED, finish, has_shared, judge_accuracy

sys.path.append(str(SHARED / "tools"))

SPLITS = ("tune", "more", "check")
F1_AFTER_ANSWERS = {"more": 0.77, "check": 0.91}
CONFIRMED_POSITIONS = (0.25, 0.5, 0.75)


@cache
def tasks_of(split):
    import events

    return list(events.tasks(split))


def first_kinds(split):
    """The number of the first kind of event in each recording."""
    recordings = [task.recording for task in tasks_of(split)]
    return [recordings.index(recording) for recording in dict.fromkeys(recordings)]


def measure(split, index):
    """The F1 before and after 20 answers, the false alarms, and the effects of a confirmation."""
    import correcting

    task = tasks_of(split)[index]
    scores = correcting.corrected(task, workers=1)
    changes = [correcting.confirmed(task, place, workers=1) for place in CONFIRMED_POSITIONS]
    return scores[0], scores[-1], correcting.false_alarms(task, workers=1), *changes


def carry(first, last):
    import correcting

    return correcting.carried(tasks_of(first[0])[first[1]], tasks_of(last[0])[last[1]], workers=1)


def report(split, pool):
    import events

    indices = first_kinds(split)
    tasks = [tasks_of(split)[index] for index in indices]
    results = np.array(list(pool.map(measure, [split] * len(indices), indices)))
    before, after, false_alarms = (
        events.by_domain(zip(tasks, column, strict=True)) for column in results.T[:3]
    )
    for domain in before:
        print(f"{split}, {domain}: F1 {before[domain]:.3f}, and then {after[domain]:.3f}", end="")
        print(f"; false alarms {false_alarms[domain]:.3f}")
    if split in F1_AFTER_ANSWERS:
        judge_accuracy(
            f"{split}, F1 after 20 answers", after["mean"], at_least=F1_AFTER_ANSWERS[split]
        )
    judge_accuracy(f"{split}, false alarms", false_alarms["mean"], at_most=0.03)
    changes = results[:, 3:].ravel()
    losses = np.count_nonzero(changes < -0.1)
    judge_accuracy(
        f"{split}, of {len(changes)} confirmations, those that lose over 0.1", losses, at_most=0
    )


def report_carried(pool):
    """Each kind of event is learned on its first recording, and sought in its last."""
    import events

    kinds = {}
    for split in SPLITS:
        for index, task in enumerate(tasks_of(split)):
            kinds.setdefault((task.domain, task.label), {})[task.recording] = (split, index)
    pairs = [
        (recordings[min(recordings)], recordings[max(recordings)])
        for recordings in kinds.values()
        if len(recordings) > 1
    ]
    tasks = [tasks_of(split)[index] for _, (split, index) in pairs]
    scores = events.by_domain(zip(tasks, pool.map(carry, *zip(*pairs, strict=True)), strict=True))
    print("carried:", ", ".join(f"{domain} {score:.3f}" for domain, score in scores.items()))
    judge_accuracy(
        "F1 of a pattern that is carried to another recording", scores["mean"], at_least=0.8
    )


if __name__ == "__main__":
    if has_shared("tools/correcting.py"):
        # A fork hangs Polars.
        with ProcessPoolExecutor(mp_context=get_context("spawn")) as executor:
            for name in sys.argv[1:] or SPLITS:
                report(name, executor)
            report_carried(executor)
    finish()
