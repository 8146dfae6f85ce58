"""Checks that the calls in docs/dtw.md give each peer's number."""

import aeon.distances
import dtw as dtw_python
import numpy as np
import tsdistances
import tslearn.metrics
from common import finish, judge_accuracy
from dtaidistance import dtw as dtaidistance
from dtaidistance import dtw_ndim
from fastdtw import fastdtw
from tslearn.barycenters import dtw_barycenter_averaging

from shapegrep.dtw import align, average, distance

PAIRS = 200


def root(x, y, **options):
    return distance(x, y, cost="squared", **options) ** 0.5


def any_lengths(x, y, w):
    w += abs(len(x) - len(y))
    band = {"window_type": "sakoechiba", "window_args": {"window_size": w}}
    return {
        "fastdtw, wide radius": (fastdtw(x, y, radius=100)[0], align(x, y).distance),
        "dtw-python": (dtw_python.dtw(x, y).distance, distance(x, y, step="symmetric2")),
        "dtw-python, band": (
            dtw_python.dtw(x, y, step_pattern="symmetric1", **band).distance,
            distance(x, y, window=w),
        ),
        "dtw-python, open end": (
            dtw_python.dtw(x, y, step_pattern="symmetric1", keep_internals=True)
            .costMatrix[-1]
            .min(),
            distance(x, y, open_end=True),
        ),
        "dtaidistance": (dtaidistance.distance(x, y, use_pruning=False), root(x, y)),
        "dtaidistance, penalty": (
            dtaidistance.distance(x, y, penalty=0.5, use_pruning=False),
            root(x, y, penalty=0.5**2),
        ),
        "tslearn": (tslearn.metrics.dtw(x, y), root(x, y)),
        "tslearn, subsequence": (
            tslearn.metrics.dtw_subsequence_path(x, y)[1],
            root(x, y, open_begin=True, open_end=True),
        ),
        "aeon": (aeon.distances.dtw_distance(x, y), distance(x, y, cost="squared")),
        "tsdistances": (tsdistances.dtw_distance(x, y), distance(x, y, cost="squared")),
    }


def equal_lengths(x, y, w):
    share = (w + 0.5) / len(x)
    return {
        "dtaidistance, window": (
            dtaidistance.distance(x, y, window=w + 1, use_pruning=False),
            root(x, y, window=w),
        ),
        "tslearn, window": (tslearn.metrics.dtw(x, y, sakoe_chiba_radius=w), root(x, y, window=w)),
        "tslearn, Itakura": (tslearn.metrics.dtw(x, y, itakura_max_slope=2), root(x, y, itakura=2)),
        "aeon, window": (
            aeon.distances.dtw_distance(x, y, window=share),
            distance(x, y, cost="squared", window=int(share * len(x))),
        ),
        "tsdistances, band": (
            tsdistances.dtw_distance(x, y, band=share),
            distance(x, y, cost="squared", window=f"{100 * share}%"),
        ),
    }


def channels(x, y):
    mean = dtw_barycenter_averaging([x, y], init_barycenter=x + 0.5, max_iter=1)
    return {
        "dtw-python, channels": (
            dtw_python.dtw(x, y).distance,
            distance(x, y, step="symmetric2", cost="euclidean"),
        ),
        "dtaidistance, channels": (dtw_ndim.distance(x, y, use_pruning=False), root(x, y)),
        "aeon, channels": (aeon.distances.dtw_distance(x.T, y.T), distance(x, y, cost="squared")),
        "tslearn, a round of DBA": (mean, average([x, y], start=x + 0.5, iterations=1)),
    }


rng, differences = np.random.default_rng(0), {}
for _ in range(PAIRS):
    first, second = (rng.normal(size=(rng.integers(8, 70), 3)).cumsum(axis=0) for _ in "xy")
    x, y = first[:, 0].copy(), second[:, 0].copy()
    shorter, window = min(len(x), len(y)), int(rng.integers(1, 7))
    results = any_lengths(x, y, window) | equal_lengths(x[:shorter], y[:shorter], window)
    for name, (theirs, ours) in (results | channels(first, second)).items():
        differences[name] = differences.get(name, 0) + (not np.allclose(theirs, ours, rtol=1e-9))
for name, count in differences.items():
    judge_accuracy(f"{name}, pairs of {PAIRS} that differ", count, at_most=0)
finish()
