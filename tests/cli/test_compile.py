"""`shapegrep compile`."""

import subprocess
import sys

SCRIPT = """
import importlib, pkgutil
import numpy as np
import shapegrep as sg, shapegrep.kernels
from shapegrep.cli import run
from shapegrep.kernels.cache import KernelCache

modules = pkgutil.walk_packages(shapegrep.kernels.__path__, "shapegrep.kernels.")
things = [thing for one in modules for thing in vars(importlib.import_module(one.name)).values()]
kernels = {thing for thing in things if isinstance(getattr(thing, "_cache", None), KernelCache)}
versions = lambda: {kernel.__name__: len(kernel.overloads) for kernel in kernels}

assert run(["compile"]) == 0
ahead = versions()
assert all(ahead.values()), ahead

rng = np.random.default_rng(0)
values, times = rng.normal(size=(3000, 2)).cumsum(axis=0), rng.gamma(3, size=3000).cumsum()
one = values[:, 0].astype("f4")
sg.search(values, sg.examples([values[:50], values[90:150]], [values[300:340]]), min_score="auto")
sg.search(values, "double-top", each=True, top_per_series=1).to_polars()
sg.search(one, sg.any_of("peak", a=one[:60]), time=times).outcomes("9rows")
sg.search(one, sg.examples([one[:60]], ["0,1"]), method=sg.DTW(normalize="center"))
sg.search(one, one[:300], time=times, method=sg.DTW(resolution=None), rules="p1 > 0")
sg.search(one, one[:60], method=sg.PIP(0.5, "euclidean"), prefilter="rising or slope > 0")
sg.search(values, "double-top", each=True, ending="5rows", forming=0.6)
sg.backtest(one, sg.learn(one, "0..60rows"), delay=5)
sg.motifs(values, time=times), sg.motifs(np.sin(np.arange(900) / 5))
sg.anomalies(values, since=5000, time=times), sg.anomalies(one, every=50)
sg.backtest(values, "anomaly", time=times)
sg.query(one, [0, 2, 1, 3], window=20)
sg.spearman([1, 2, 3], [3, 1, 2])
sg.dtw.matrix(values[:50], values[60:99], cost="euclidean", penalty=1)
for method in ("pruned", "fast", "multiscale", "sparse"):
    sg.dtw.align(one, one[::-1], method=method)
sg.dtw.distance(one[:30], one[:40], cost=lambda a, b: abs(a - b))
sg.dtw.average([one[:40], one[50:99]])
assert versions() == ahead, (versions(), ahead)
"""


def test_nothing_is_left_to_compile_after_it():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "every feature is compiled" in done.stderr
