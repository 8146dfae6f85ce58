"""`shapegrep compile`, which uses each feature once."""

from collections.abc import Callable

import numpy as np

from ..api.anomalies import anomalies
from ..api.motifs import motifs
from ..api.search import search
from ..api.tspatternquery import pips
from ..api.watch import Watcher
from ..model.methods import DTW, PIP
from ..support.progress import reporting
from .output import tell


def compile_ahead() -> None:
    """Compile every feature now, so that none pauses on first use. For images and clusters."""
    from .. import dtw  # Loads Numba.

    values, shape = np.random.default_rng(0).normal(size=20_000).cumsum(), "0,2,1,3"
    short, example, rows = values[:2000], values[100:140], values[:800].reshape(20, 40)
    uses: list[Callable[[], object]] = [
        lambda: search(values, shape, top=1, progress=False),
        lambda: search(short, shape, rules="p1 > before.mean", progress=False),
        lambda: search(short, example, min_score="auto", progress=False),
        lambda: search(values, example, method=DTW(resolution=None), progress=False),
        lambda: search(short, shape, method=PIP(), top=1, progress=False).chance(1, progress=False),
        lambda: anomalies(short, progress=False),
        lambda: motifs(short, 40, top=1, progress=False),
        lambda: pips(short, 5),
        lambda: Watcher(shape, duration=20, min_score=0.5).push(short),
        lambda: Watcher(shape, duration=20, min_score=0.5, delay=0).push(short),
        lambda: (dtw.distance(example, example), dtw.align(example, example)),
        lambda: (dtw.align(values, values), dtw.align(example, example, method="sparse")),
        lambda: (dtw.pairwise(rows), dtw.pairwise(rows, dtype=np.float32)),
        lambda: (dtw.nearest(example, rows), dtw.nearest(example, rows, dtype=np.float32)),
    ]
    with reporting(None, "compiling") as report:
        for done, use in enumerate(uses):
            report(done / len(uses))
            use()
        report(1.0)
    tell("every feature is compiled for this processor")
