"""`motifs` and `anomalies` beside `stumpy.stump`, on one thread. An argument is the most points."""

import json
import os
import subprocess
import sys

from common import best_time, finish, judge, judge_accuracy, one_core, random_walk

POINTS = 200_000
# Each size has a process of its own, so that its peak memory is known.
RUN = """
import json, re, sys, time, numpy as np, shapegrep as sg
def data(points):
    rng = np.random.default_rng(3)
    values = rng.normal(size=points).cumsum()
    for first in range(1000, points - 1000, 3000):
        corners = np.random.default_rng(rng.integers(3)).normal(size=9) * 40
        size = rng.integers(180, 220)
        values[first : first + size] += np.interp(
            np.linspace(0, 10, size), np.arange(11), [0, *corners, 0]
        )
    return values
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1e3
job, values = getattr(sg, sys.argv[1]), data(int(sys.argv[2]))
job(data(20_000), (100, 400), workers=1)
before, start = peak(), time.perf_counter()
found = job(values, (100, 400), top=3, workers=1)
print(json.dumps([time.perf_counter() - start, peak() - before, len(found)]))
"""


def measured(job, points):
    alone = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", RUN, job, str(points)]
    return json.loads(subprocess.run(command, env=alone, stdout=subprocess.PIPE, check=True).stdout)


def stump_seconds():
    import numba
    import stumpy

    numba.set_num_threads(1)
    values = random_walk(POINTS, 3)
    stumpy.stump(values[:1000], 200)
    return best_time(stumpy.stump, values, 200, repeats=1)[0]


if __name__ == "__main__":
    most = int(float(sys.argv[1])) if sys.argv[1:] else 100 * POINTS
    with one_core():
        theirs = stump_seconds()
        print(f"stumpy.stump at one length: {theirs:.0f} s")
        for job in ("motifs", "anomalies"):
            points, earlier = POINTS, None
            while points <= most:
                seconds, memory, found = measured(job, points)
                print(
                    f"{job}, {points:,} points: {seconds:.2f} s, {memory / points:.0f} bytes each"
                )
                judge_accuracy(f"{job}, {points:,} points, results of 3", found, at_least=3)
                if earlier:
                    name = f"{job}, {points:,} points, time over that of a tenth as many"
                    judge(name, seconds / earlier, at_most=15)
                else:
                    judge(f"{job}, times as fast as stumpy", theirs / seconds, at_least=30)
                points, earlier = 10 * points, seconds
    finish()
