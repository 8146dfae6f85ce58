"""How well `anomalies` and `motifs` find what was labelled. An argument names one split."""

import sys
from collections import defaultdict

import numpy as np
from common import SHARED, finish, has_shared, judge, random_walk

import shapegrep as sg


def spans(matches):
    return [(match.start_row, match.end_row) for match in matches]


def anomalies(splits):
    every = []
    for split in splits:
        hits = [
            task.is_hit(spans(sg.anomalies(task.values, since=task.since, top=1))[0])
            for task in discovery.anomalies(split)
        ]
        print(f"{split}: the oddest stretch is the anomaly in {sum(hits)} of {len(hits)} series")
        every += hits
    judge(f"share of anomalies found, {' and '.join(splits)}", np.mean(every), at_least=0.85)


def motifs(split):
    scores = defaultdict(list)
    for task in discovery.recurrences(split):
        found = sg.motifs(task.values, task.lengths, len(task.truth))
        scores[task.collection].append(task.f1([spans(motif.matches) for motif in found]))
    print(", ".join(f"{name} {np.mean(own):.2f}" for name, own in scores.items()))
    judge(f"motif F1, {split}", np.mean([*scores.values()]), at_least=0.7)


def kinds(split):
    for domain in ("birdsong", "gesture"):
        tasks = [task for task in events.tasks(split) if task.domain == domain]
        found = [spans(motif.matches) for motif in sg.motifs(tasks[0].values, top=15)]
        count = sum(max(events.f1(own, task.truth) for own in found) >= 0.7 for task in tasks)
        judge(f"{domain} kinds of {len(tasks)} found with no options, {split}", count, at_least=8)


def noise():
    walks = [random_walk(size, seed) for size in (1000, 10_000) for seed in range(100, 120)]
    every = [*walks, *map(np.diff, walks)]
    oddest = [sg.anomalies(one, top=1)[0].score for one in every]
    print(
        f"the oddest stretch of noise scores {np.median(oddest):.2f}, or at most {max(oddest):.2f}"
    )
    judge("share of noise with an anomaly of 0.5", np.mean(np.array(oddest) >= 0.5), at_most=0.05)
    judge("share of noise with a motif", np.mean([bool(sg.motifs(x)) for x in every]), at_most=0.05)


if __name__ == "__main__":
    noise()
    if has_shared("tools/discovery.py"):
        sys.path.insert(0, str(SHARED / "tools"))
        import discovery
        import events

        splits = sys.argv[1:] or ["tune", "check"]
        anomalies(splits)
        for split in splits:
            motifs(split)
            kinds(split)
    finish()
