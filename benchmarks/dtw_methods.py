"""The time and the error of each alignment method on real series, and what `nearest` saves."""

import numpy as np
import polars as pl
from common import SHARED, best_time, has_shared, one_core

import shapegrep as sg
from shapegrep import dtw

PAIRS = 8
METHODS = {
    "exact": {},
    "pruned": {"method": "pruned"},
    "fast": {"method": "fast"},
    "fast, radius 30": {"method": "fast", "radius": 30},
    "multiscale": {"method": "multiscale"},
    "sparse": {"method": "sparse"},
}


def stretches(values, length, rng):
    for starts in rng.integers(len(values) - length, size=(PAIRS, 2)):
        pair = [np.asarray(values[start : start + length], float) for start in starts]
        yield [(one - one.mean()) / one.std() for one in pair]


def retimed(values, length, rng):
    """Each stretch beside itself at a pace that drifts by a tenth, with a little noise."""
    for x, _ in stretches(values, length, rng):
        places = np.cumsum(
            np.interp(range(length), np.linspace(0, length, 20), rng.uniform(0.9, 1.1, 20))
        )
        y = np.interp(places * (length - 1) / places[-1], range(length), x)
        yield x, y + rng.normal(0, 0.02, length)


def compare(name, pairs):
    print(f"{name}: median time, and median and worst excess over the exact distance")
    pairs = list(pairs)
    least = np.array([dtw.distance(x, y) for x, y in pairs])
    for method, options in METHODS.items():
        runs = [best_time(dtw.align, x, y, repeats=2, **options) for x, y in pairs]
        excess = np.array([found.distance for _, found in runs]) / least - 1
        time = 1e3 * np.median([seconds for seconds, _ in runs])
        print(f"  {method:16}{time:8.1f} ms {np.median(excess):8.1%} {excess.max():8.1%}")


with one_core():
    if has_shared("data/ecg") and has_shared("data/sensors"):
        rng = np.random.default_rng(0)
        ecg = pl.read_parquet(SHARED / "data/ecg/mitdb_106.parquet")["MLII"].to_numpy()
        heat = sg.read(SHARED / "data/sensors/nab_machine_temperature_system_failure.csv").values
        compare("temperature, 1,000", stretches(heat, 1000, rng))
        compare("ECG, 10,000", stretches(ecg, 10_000, rng))
        compare("ECG and a retimed copy, 10,000", retimed(ecg, 10_000, rng))
    if has_shared("data/ucr"):
        train, test = (
            np.loadtxt(SHARED / f"data/ucr/CBF/CBF_{p}.tsv")[:, 1:] for p in ("TRAIN", "TEST")
        )
        for window in ("5%", None):
            options = {"window": window, "cost": "squared", "workers": 1}
            nearest, _ = best_time(dtw.nearest, train, test, **options)
            pairwise, _ = best_time(dtw.pairwise, train, test, **options)
            print(f"CBF, window {window}: nearest {nearest:.4f} s, pairwise {pairwise:.4f} s")
