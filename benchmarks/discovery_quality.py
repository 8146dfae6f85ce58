"""How well `anomalies` and `motifs` find what was labelled. An argument names one split."""

import sys
from collections import defaultdict

import numpy as np
from common import SHARED, finish, has_shared, judge_accuracy, random_walk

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
    judge_accuracy(
        f"share of anomalies found, {' and '.join(splits)}", np.mean(every), at_least=0.86
    )


def incidents(split):
    """These collections have no splits of their own, so every other series counts as "tune"."""
    half = slice(split == "check", None, 2)
    precisions, f1s, alert_f1s, lengths = [], [], [], []
    for task in list(discovery.incidents("nab"))[half]:
        found = sg.anomalies(task.values, top=10)
        precisions.append(task.average_precision(spans(found)))
        lengths += [len(match.window) for match in found]
        f1s.append(task.f1(spans(sg.anomalies(task.values, min_score=0.5))))
        alert_f1s.append(task.f1(spans(sg.backtest(task.values, "anomaly").matches)))
    print(f"the median anomaly in NAB has {np.median(lengths):.0f} rows")
    judge_accuracy(f"NAB average precision, {split}", np.mean(precisions), at_least=0.82)
    judge_accuracy(f"NAB F1, {split}", np.mean(f1s), at_least=0.65)
    judge_accuracy(f"NAB F1 of a watch, {split}", np.mean(alert_f1s), at_least=0.55)
    row_f1s = [
        task.row_f1(spans(sg.anomalies(task.values, min_score=0.5)))
        for task in list(discovery.incidents("skab"))[half]
    ]
    judge_accuracy(f"SKAB F1 by rows, {split}", np.mean(row_f1s), at_least=0.65)


def plain_cases(split):
    first_seed = 10_000 if split == "check" else 0
    are_right = []
    for case in map(plain.oddities, range(first_seed, first_seed + 400)):
        are_right.append(case.is_right(spans(sg.anomalies(case.values, min_score=0.5))))
    judge_accuracy(f"plain anomalies, {split}", np.mean(are_right), at_least=0.97)
    are_right = []
    for case in map(plain.recurrences, range(first_seed, first_seed + 150)):
        found = sg.motifs(case.values, top=1)
        are_right.append(case.is_right(spans(found[0].matches) if found else []))
    judge_accuracy(f"plain motifs, {split}", np.mean(are_right), at_least=0.95)


def motifs(split):
    scores = defaultdict(list)
    for task in discovery.recurrences(split):
        found = sg.motifs(task.values, task.lengths, len(task.truth))
        scores[task.collection].append(task.f1([spans(motif.matches) for motif in found]))
    print(", ".join(f"{name} {np.mean(own):.2f}" for name, own in scores.items()))
    judge_accuracy(f"motif F1, {split}", np.mean([*scores.values()]), at_least=0.72)


def kinds(split):
    for domain in ("birdsong", "gesture"):
        tasks = [task for task in events.tasks(split) if task.domain == domain]
        found = [spans(motif.matches) for motif in sg.motifs(tasks[0].values, top=15)]
        count = sum(max(events.f1(own, task.truth) for own in found) >= 0.7 for task in tasks)
        judge_accuracy(
            f"{domain} kinds of {len(tasks)} found with no options, {split}", count, at_least=8
        )


def noise():
    walks = [random_walk(size, seed) for size in (1000, 10_000) for seed in range(100, 120)]
    every = [*walks, *map(np.diff, walks)]
    oddest = [sg.anomalies(one, top=1)[0].score for one in every]
    print(
        f"the oddest stretch of noise scores {np.median(oddest):.2f}, or at most {max(oddest):.2f}"
    )
    judge_accuracy(
        "share of noise with an anomaly of 0.5", np.mean(np.array(oddest) >= 0.5), at_most=0.05
    )
    judge_accuracy(
        "share of noise with a motif", np.mean([bool(sg.motifs(x)) for x in every]), at_most=0.05
    )


if __name__ == "__main__":
    noise()
    if has_shared("tools/discovery.py"):
        sys.path.insert(0, str(SHARED / "tools"))
        import discovery
        import events
        import plain

        splits = sys.argv[1:] or ["tune", "check"]
        anomalies(splits)
        for split in splits:
            incidents(split)
            plain_cases(split)
            motifs(split)
            kinds(split)
    finish()
