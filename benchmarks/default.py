"""The default search beside one `stumpy.match` at a single length, on five million points."""

import os

os.environ["NUMBA_NUM_THREADS"] = "1"  # For stumpy.

import numpy as np
import stumpy
from common import HEAD_AND_SHOULDERS, best_time, finish, judge, one_core, random_walk

import shapegrep as sg

data = random_walk(5_000_000, seed=2)
patterns = {
    "head and shoulders": sg.sketch(HEAD_AND_SHOULDERS),
    "ramp": sg.sketch([0, 1]),
    **{f"example {seed}": random_walk(80, seed) for seed in (3, 4, 5)},
}
query = np.interp(np.linspace(0, 6, 80), range(7), HEAD_AND_SHOULDERS)

with one_core():
    peer, _ = best_time(stumpy.match, query, data, max_matches=10)
    print(f"stumpy.match, length 80: {peer:.2f} s")
    for name, pattern in patterns.items():
        short, _ = best_time(sg.search, data, pattern, duration=(40, 160), workers=1)
        long, _ = best_time(sg.search, data, pattern, duration=(400, 1600), workers=1)
        print(f"{name}: {short:.2f} s for 40 to 160 rows, {long:.2f} s for 400 to 1,600")
        judge(f"{name}, speed over stumpy", peer / short, at_least=2)
        judge(f"{name}, time of long over short durations", long / short, at_most=1)
finish()
