"""`shapegrep compile`, which uses each feature once so that all its kernels are compiled."""

from collections.abc import Callable

import numpy as np

from ..api.anomalies import anomalies
from ..api.motifs import motifs
from ..api.search import search
from ..api.tspatternquery import pips
from ..api.watch import Watcher
from ..model.methods import DTW, PIP
from ..model.series import Array
from ..support.progress import reporting
from .output import tell


def compile_ahead() -> None:
    """Compile every feature now, so that none pauses on first use. For images and clusters."""
    from ..kernels.background import start_in_background  # This import loads Numba.

    # Searches and alignments share no kernel, so they can be compiled side by side.
    second_process = start_in_background(_compile_alignments)
    uses = _searches()
    if second_process is not None:
        uses.append(second_process.wait)
    uses += _alignments()
    with reporting(None, "compiling") as report:
        for done, use in enumerate(uses):
            report(done / len(uses))
            use()
        report(1.0)
    tell("every feature is compiled for this processor")


def _compile_alignments() -> None:
    from ..kernels.background import become_the_second_process  # This import loads Numba.

    become_the_second_process()
    for use in _alignments():
        use()


def _long_walk() -> Array:
    """Some kernels serve only long series."""
    return np.random.default_rng(0).normal(size=20_000).cumsum()


def _searches() -> list[Callable[[], object]]:
    """Calls that between them reach every kernel other than those of `sg.dtw`."""
    long = _long_walk()
    short = long[:2000]
    example = long[100:140]
    sketch = "0,2,1,3"

    def chance_by_pips() -> object:
        matches = search(short, sketch, method=PIP(), top=1, progress=False)
        return matches.chance(1, progress=False)

    return [
        lambda: search(long, sketch, top=1, progress=False),
        lambda: search(long, "peak", min_score="auto", progress=False),
        lambda: search(short, sketch, rules="p1 > before.mean", progress=False),
        lambda: search(short, example, min_score="auto", progress=False),
        lambda: search(long, example, method=DTW(resolution=None), progress=False),
        chance_by_pips,
        lambda: search(short, "rise then fall then flat", progress=False),
        lambda: search(short, "(value > 0) then flat within 100rows", progress=False),
        lambda: anomalies(short, progress=False),
        lambda: motifs(short, 40, top=1, progress=False),
        lambda: pips(short, 5),
        lambda: Watcher(sketch, duration=20, min_score=0.5).push(short),
        lambda: Watcher(sketch, duration=20, min_score=0.5, delay=0).push(short),
    ]


def _alignments() -> list[Callable[[], object]]:
    """Calls that between them reach every kernel of `sg.dtw`."""
    from .. import dtw  # This import loads Numba.

    long = _long_walk()
    example = long[100:140]
    rows = long[:800].reshape(20, 40)
    return [
        lambda: dtw.distance(example, example),
        lambda: dtw.align(example, example),
        lambda: dtw.align(long, long),
        lambda: dtw.align(example, example, method="sparse"),
        lambda: dtw.pairwise(rows),
        lambda: dtw.pairwise(rows, dtype=np.float32),
        lambda: dtw.nearest(example, rows),
        lambda: dtw.nearest(example, rows, dtype=np.float32),
    ]
