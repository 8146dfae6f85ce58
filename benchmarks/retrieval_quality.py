"""Mean average precision on labelled recordings, beside stumpy."""

import sys

import numpy as np
from common import SHARED, finish, has_shared, judge_accuracy
from peer_matches import by_stumpy

import shapegrep as sg

# These examples, and the second lead, played no part in choosing the defaults.
OTHER_ONE, OTHER_FIVE = (0.35, 0.55, 0.95), (0.13, 0.33, 0.53, 0.73, 0.93)


def ours(task, examples):
    matches = sg.search(task.values, sg.examples(examples), top=task.top)
    return [(match.start_row, match.end_row) for match in matches]


def peer(shares):
    return lambda task, examples: by_stumpy(task.values, examples, lambda n: n * shares, task.top)


def precision(search, tasks, choices):
    runs = ((task, [task.example(place) for place in own]) for task in tasks for own in choices)
    return np.mean([planted.average_precision(search(*run), run[0].truth) for run in runs])


def compare(name, tasks, one, five, targets=(None, None)):
    kinds = {"one example": [[place] for place in one], "five": [five]}
    for (kind, choices), target in zip(kinds.items(), targets, strict=True):
        searches = (ours, peer(np.ones(1)), peer(np.geomspace(3 / 4, 4 / 3, 7)))
        figures = [precision(search, tasks, choices) for search in searches]
        print(
            "{}, {}: {:.3f}; stumpy {:.3f}, over the same lengths {:.3f}".format(
                name, kind, *figures
            ),
            flush=True,
        )
        if target:
            judge_accuracy(f"{name}, {kind}", figures[0], at_least=target)


if has_shared("tools/retrieval.py"):
    sys.path.append(str(SHARED / "tools"))
    import planted
    from retrieval import FIVE_EXAMPLES, ONE_EXAMPLE, heartbeats, movements

    beats, moves = list(heartbeats()), list(movements())
    compare("heartbeats", beats, ONE_EXAMPLE, FIVE_EXAMPLES, (0.81, 0.95))
    compare("movements", moves, ONE_EXAMPLE, FIVE_EXAMPLES, (0.33, 0.63))
    compare("heartbeats, other examples", beats, OTHER_ONE, OTHER_FIVE)
    compare("heartbeats, other lead", list(heartbeats("V1")), ONE_EXAMPLE, FIVE_EXAMPLES)
    compare("movements, other examples", moves, OTHER_ONE, OTHER_FIVE)
finish()
