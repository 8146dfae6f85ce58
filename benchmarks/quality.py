"""Mean average precision on planted shapes, beside `stumpy.match`."""

import sys

import numpy as np
import stumpy
from common import SHARED, finish, has_shared, judge

import shapegrep as sg

SEEDS = range(30, 40)  # None of these was used in choosing the defaults.
TOP = 60  # Three times the number of occurrences.
PEER_LENGTH = 80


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


def peer(case):
    grid = np.arange(case.times[0], case.times[-1] + 1)
    knots = np.linspace(0, PEER_LENGTH - 1, len(case.template))
    query = np.interp(np.arange(PEER_LENGTH), knots, case.template)
    values = np.interp(grid, case.times, case.values)
    found = stumpy.match(query, values, max_distance=np.inf, max_matches=TOP)
    return [(grid[row], grid[row] + PEER_LENGTH - 1) for _, row in found]


def precision(search, **conditions):
    cases = [planted.make(shape, seed, **conditions) for shape in planted.SHAPES for seed in SEEDS]
    return np.mean([planted.average_precision(search(case), case.truth) for case in cases])


if has_shared("tools/planted.py"):
    sys.path.append(str(SHARED / "tools"))
    import planted

    for name, conditions, target in (
        ("noise 0.03", {"noise": 0.03}, None),
        ("noise 0.08", {}, 0.93),
        ("noise 0.16", {"noise": 0.16}, None),
        ("noise 0.08, uneven", {"irregular": True}, 0.85),
    ):
        figure = precision(ours, **conditions)
        print(f"{name}: {figure:.3f}, stumpy {precision(peer, **conditions):.3f}")
        if target:
            judge(f"mean average precision, {name}", figure, at_least=target)
    by_pips = precision(lambda case: ours(case, method=sg.PIP()))
    judge("mean average precision by PIPs, noise 0.08", by_pips, at_least=0.8)
finish()
