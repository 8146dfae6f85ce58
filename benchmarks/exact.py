"""Exact mode beside wildboar's UCR-style search: the best match in a million points."""

import numpy as np
import polars as pl
from common import (
    SHARED,
    best_time,
    finish,
    geometric_mean,
    has_shared,
    judge,
    one_core,
    random_walk,
)
from wildboar.distance import pairwise_subsequence_distance

import shapegrep as sg

SIZE = 1_000_000
QUERIES = 5
EXACT = sg.DTW(warp=0.1, resolution=None)


def speedups(name, recording):
    """Searches the first million points for queries drawn from the rest."""
    data, rest = recording[:SIZE], recording[SIZE:]
    for length in (128, 256, 512):
        ours, theirs = [], []
        for start in np.random.default_rng(length).integers(len(rest) - length, size=QUERIES):
            query = rest[start : start + length]
            seconds, matches = best_time(
                sg.search, data, query, duration=length, method=EXACT, top=1, workers=1
            )
            peer_seconds, (distance, row) = best_time(
                pairwise_subsequence_distance,
                query[None],
                data[None],
                metric="scaled_dtw",
                metric_params={"r": 0.1},
                return_index=True,
                repeats=2,
            )
            if matches[0].start_row != row or not np.isclose(matches[0].distance, distance):
                raise SystemExit(f"{name}: {matches[0]} is not wildboar's {distance} at {row}")
            ours.append(seconds)
            theirs.append(peer_seconds)
        ratios = np.divide(theirs, ours)
        print(
            f"{name}, length {length}: {geometric_mean(ours):.3f} s, wildboar "
            f"{geometric_mean(theirs):.3f} s; {ratios.min():.1f}x to {ratios.max():.1f}x"
        )
        judge(
            f"{name}, length {length}, speed over wildboar",
            geometric_mean(ratios),
            higher_is_better=True,
        )


with one_core():
    speedups("random walk", random_walk(2 * SIZE, seed=1))
    if has_shared("data/ecg"):
        files = sorted(SHARED.glob("data/ecg/*.parquet"))
        speedups("ECG", np.concatenate([pl.read_parquet(file)["MLII"] for file in files]))
finish()
