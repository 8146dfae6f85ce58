"""Mean average precision on planted shapes, beside stumpy."""

import sys
from functools import partial

import numpy as np
from common import SHARED, finish, has_shared, judge
from peer_matches import by_stumpy

import shapegrep as sg

SEEDS = range(30, 40)  # None of these was used in choosing the defaults.
TOP = 60  # Three times the number of occurrences.
PEER_LENGTHS = ([80], np.geomspace(40, 160, 13))


def ours(case, **options):
    durations = (planted.SHORTEST, planted.LONGEST)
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


def precision(search, **conditions):
    cases = [planted.make(shape, seed, **conditions) for shape in planted.SHAPES for seed in SEEDS]
    return np.mean([planted.average_precision(search(case), case.truth) for case in cases])


if has_shared("tools/planted.py"):
    sys.path.append(str(SHARED / "tools"))
    import planted

    for name, conditions, target in (
        ("noise 0.03", {"noise": 0.03}, 0.98),
        ("noise 0.08", {}, 0.96),
        ("noise 0.16", {"noise": 0.16}, 0.85),
        ("noise 0.08, uneven", {"irregular": True}, 0.90),
    ):
        one, many = (precision(partial(peer, lengths=n), **conditions) for n in PEER_LENGTHS)
        print(f"{name}: stumpy {one:.3f}, over the same lengths {many:.3f}")
        judge(f"mean average precision, {name}", precision(ours, **conditions), at_least=target)
    by_pips = precision(lambda case: ours(case, method=sg.PIP()))
    judge("mean average precision by PIPs, noise 0.08", by_pips, at_least=0.8)
finish()
