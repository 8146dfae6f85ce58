"""Mean average precision on planted shapes, beside stumpy."""

import sys
from functools import partial

import numpy as np
from common import SHARED, finish, has_shared, judge_accuracy
from peer_matches import by_stumpy

import shapegrep as sg

SEEDS = range(30, 40)  # None of these was used in choosing the defaults.
TOP = 60  # Three times the number of occurrences.
PEER_LENGTHS = ([80], np.geomspace(40, 160, 13))


SIMPLE_SHAPES = {"peak": [0, 1, 0], "dip-rise": [1, 0, 2], "step": [0, 0, 1, 1]}
OTHER_SHAPES = {  # Like the usual ones, but not used in choosing the defaults.
    "failed rally": [0, 6, 3, 4.5, -1],
    "two dips": [5, 1, 4, 0, 6],
    "swell": [2, 3, 1, 4.5, 0, 6],
    "late peak": [0, 2, 1, 6, 3],
    "slide": [6, 2, 5, 1, 3, 0],
}


def ours(case, is_told_lengths=True, **options):
    durations = (planted.SHORTEST, planted.LONGEST) if is_told_lengths else None
    matches = sg.search(
        case.values,
        sg.sketch(case.template),
        time=case.times,
        duration=durations,
        top=TOP,
        **options,
    )
    return [(match.start, match.end) for match in matches]


def peer(case, lengths):
    grid = np.arange(case.times[0], case.times[-1] + 1)
    values = np.interp(grid, case.times, case.values)
    found = by_stumpy(values, [np.array(case.template, float)], lambda _: lengths, TOP)
    return [(grid[first], grid[last]) for first, last in found]


def precision(search, shapes=None, **conditions):
    shapes = shapes or planted.SHAPES
    cases = [planted.make(one, s, shapes=shapes, **conditions) for one in shapes for s in SEEDS]
    return np.mean([planted.average_precision(search(case), case.truth) for case in cases])


if has_shared("tools/planted.py"):
    sys.path.append(str(SHARED / "tools"))
    import planted

    for name, conditions, target in (
        ("noise 0.03", {"noise": 0.03}, 0.98),
        ("noise 0.08", {}, 0.97),
        ("noise 0.16", {"noise": 0.16}, 0.85),
        ("noise 0.08, uneven", {"irregular": True}, 0.90),
    ):
        one, many = (precision(partial(peer, lengths=n), **conditions) for n in PEER_LENGTHS)
        print(f"{name}: stumpy {one:.3f}, over the same lengths {many:.3f}")
        judge_accuracy(
            f"mean average precision, {name}", precision(ours, **conditions), at_least=target
        )
    for name, shapes, target in (
        ("simple shapes", SIMPLE_SHAPES, 0.90),
        ("the usual shapes", planted.SHAPES, 0.95),
        ("other shapes", OTHER_SHAPES, 0.95),
    ):
        lengths = np.geomspace(8, 1024, 43)
        print(f"{name}, any length: stumpy {precision(partial(peer, lengths=lengths), shapes):.3f}")
        found = precision(partial(ours, is_told_lengths=False), shapes)
        judge_accuracy(f"mean average precision, {name}, any length", found, at_least=target)
    by_pips = precision(lambda case: ours(case, method=sg.PIP()))
    judge_accuracy("mean average precision by PIPs, noise 0.08", by_pips, at_least=0.8)
finish()
