"""`sg.dtw` beside the fastest of dtaidistance, aeon and tsdistances, and beside fastdtw."""

import subprocess
import sys
import warnings

import aeon.distances
import llvmlite.binding
import numpy as np
import tsdistances
from common import best_time, best_times, finish, judge, one_core, random_walk
from dtaidistance import dtw as dtaidistance
from fastdtw.fastdtw import fastdtw

from shapegrep import dtw

PATH_MEMORY = """
import re, numpy as np
from shapegrep import dtw
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1e3
x, y = np.random.default_rng(0).normal(size=(2, 100_000)).cumsum(axis=1)
dtw.align(x[:5000], y[:5000])
before = peak()
dtw.align(x, y)
print(peak() - before, peak())
"""

warnings.filterwarnings("ignore", "unsafe cast")  # From aeon's kernels.


def race(name, ours, peers, target, rounds, calls=1):
    """Peers sum squares. Our default cost is held to the same target."""
    runs = {cost: lambda cost=cost: ours(cost) for cost in ("squared", "abs")} | peers
    expected = ours("squared")
    for peer, run in peers.items():
        if not np.allclose(run(), expected):
            raise SystemExit(f"{name}: {peer} gives another result")
    seconds = best_times(runs, rounds, calls)
    print(f"{name}: " + ", ".join(f"{who} {1e3 * time:.4g} ms" for who, time in seconds.items()))
    for cost in ("squared", "abs"):
        fastest = min(seconds[peer] for peer in peers)
        speed = fastest / seconds[cost]
        judge(
            f"{name}, {cost}, speed over the fastest", speed, at_least=target, higher_is_better=True
        )


def one_distance(length, share, target, rounds, calls=1):
    x, y = random_walk(length, seed=1), random_walk(length, seed=2)
    window = None if share is None else round(share * length)
    their_window = None if share is None else window + 1
    peers = {
        "dtaidistance": lambda: (
            dtaidistance.distance_fast(x, y, window=their_window, use_pruning=False) ** 2
        ),
        "aeon": lambda: aeon.distances.dtw_distance(x, y, window=share),
        "tsdistances": lambda: tsdistances.dtw_distance(x, y, band=share or 1.0, par=False),
    }
    name = f"distance, length {length:,}" + (f", window {share:.0%}" if share else "")
    race(
        name,
        lambda cost: dtw.distance(x, y, window=window, cost=cost),
        peers,
        target,
        rounds,
        calls,
    )


def many_distances(xs, ys):
    both, block = np.vstack([xs, ys]), ((0, len(xs)), (len(xs), len(xs) + len(ys)))

    def by_dtaidistance():
        table = dtaidistance.distance_matrix_fast(
            both, block=block, parallel=False, use_pruning=False
        )
        return table[: len(xs), len(xs) :] ** 2

    peers = {
        "dtaidistance": by_dtaidistance,
        "aeon": lambda: aeon.distances.dtw_pairwise_distance(xs, ys),
        "tsdistances": lambda: tsdistances.dtw_distance(xs, ys, par=False),
    }
    # The speed depends on the width of the processor's vectors, so each has a record of its own.
    has_avx512 = llvmlite.binding.get_host_cpu_features().get("avx512f", False)
    vectors = "with AVX-512" if has_avx512 else "without AVX-512"
    for dtype in ("float64", "float32"):

        def ours(cost, dtype=dtype):
            return dtw.pairwise(xs, ys, cost=cost, dtype=dtype, workers=1)

        race(f"pairwise, {dtype}, {vectors}", ours, peers, target=None, rounds=2)


def paths():
    x, y = random_walk(10**6, seed=1), random_walk(10**6, seed=2)
    seconds = {}
    for method, length, target in (("exact", 10**4, 5), ("fast", 10**5, 50)):
        seconds[method], _ = best_time(dtw.align, x[:length], y[:length], method=method, repeats=5)
        theirs, _ = best_time(fastdtw, x[:length], y[:length], radius=1, repeats=2)
        print(f"{method} path, length {length:,}: {seconds[method]:.3f} s, fastdtw {theirs:.2f} s")
        judge(f"{method} path, speed over fastdtw", theirs / seconds[method], at_least=target)
    longer, _ = best_time(dtw.align, x, y, method="fast")
    judge("fast path, time at 10 times the length", longer / seconds["fast"], at_most=13)


xs, ys = random_walk(2 * 200 * 256, seed=3).reshape(2, 200, 256)
xs, ys = xs - xs.mean(axis=1, keepdims=True), ys - ys.mean(axis=1, keepdims=True)
with one_core():
    one_distance(1_000, None, target=15, rounds=20, calls=10)
    one_distance(10_000, None, target=15, rounds=7)
    one_distance(10_000, 0.1, target=10, rounds=7)
    one_distance(32, None, target=None, rounds=30, calls=500)
    many_distances(xs, ys)
    paths()
times = best_times({n: lambda n=n: dtw.pairwise(xs, ys, workers=n) for n in (1, 2)}, rounds=20)
judge("pairwise, speed of two threads over one", times[1] / times[2], at_least=1.8)
if sys.platform == "linux":
    added, whole = map(float, subprocess.check_output([sys.executable, "-c", PATH_MEMORY]).split())
    print(f"exact path, length 100,000: adds {added:.0f} MB, in a process of {whole:.0f} MB")
    judge("exact path, length 100,000, MB", whole, at_most=200)
finish()
