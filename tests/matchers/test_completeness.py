"""How near the default search comes to scoring every window, by a scorer that shares no code."""

import naive
import numpy as np
import pytest
from cases import HEAD_AND_SHOULDERS, drawn, walk

import shapegrep as sg
from shapegrep.engine.whole_shape import WholeShape

ROWS = 220
LENGTHS = range(30, 51)
SEEDS = range(10)
ROUNDING = 1e-9
EXAMPLE = walk(40, seed=99)


def best_of_every_window(values, cost_of, top):
    positions, columns = np.arange(ROWS, dtype=float), naive.columns(values)
    floors = [naive.noise_floors(values)]
    windows = [
        (
            first,
            first + rows - 1,
            cost_of(positions[first : first + rows], columns[first : first + rows], floors),
        )
        for rows in LENGTHS
        for first in range(ROWS - rows + 1)
    ]
    return naive.select(windows, top)


def binned(points):
    return naive.averaged(
        np.arange(len(points), dtype=float), naive.columns(points), 0, len(points) - 1, 32
    )


SKETCH_BINS, EXAMPLE_BINS = binned(HEAD_AND_SHOULDERS), binned(EXAMPLE)


def sketch_score(positions, values, floors):
    return 1 - naive.sketch_cost(positions, values, SKETCH_BINS, 3, floors) / 64


def example_score(positions, values, _):
    return 1 - naive.reduced_cost(positions, values, EXAMPLE_BINS, 3, "z", 20) / 64


def shortfalls_of(pattern, score_of):
    """For each walk, how much less the search's best match scores than the best of every window."""
    method = sg.DTW(resolution=32, shape_only=True)
    shortfalls = []
    for seed in SEEDS:
        values = walk(ROWS, seed)
        ((_, _, best_score),) = best_of_every_window(values, score_of, 1)
        (match,) = sg.search(values, pattern, duration=(30, 50), method=method, top=1)
        shortfalls.append(best_score - match.score)
    print("shortfalls:", np.round(shortfalls, 4))
    assert min(shortfalls) > -ROUNDING  # Nothing can beat every window.
    return np.array(shortfalls)


def test_an_example_s_best_match_is_the_best_of_every_window_in_all_ten_walks():
    assert shortfalls_of(EXAMPLE, example_score).max() < ROUNDING


def test_a_sketch_s_best_match_is_the_best_in_nine_walks_and_within_a_hundredth(monkeypatch):
    # The naive scorer knows only costs, so here no window is dropped for lacking a leg.
    monkeypatch.setattr(WholeShape, "of", lambda *_: None)
    shortfalls = shortfalls_of(sg.sketch(HEAD_AND_SHOULDERS), sketch_score)
    assert np.count_nonzero(shortfalls < ROUNDING) >= 9
    assert shortfalls.max() < 0.01


def test_a_model_s_best_match_lies_on_the_best_of_every_window():
    """Its ends are fitted by DTW, so its score falls short. It must still be the same event."""
    same, gaps = [], []
    for seed in range(6):
        values, positions = walk((ROWS, 1), seed), np.arange(ROWS, dtype=float)
        pattern = sg.learn(walk(3000, seed + 50), [EXAMPLE], duration=(36, 44))
        known = (pattern.model, [EXAMPLE_BINS], 20, [])
        cost, first, last = min(
            (
                naive.learned_cost(positions, values, first, first + rows - 1, *known),
                first,
                first + rows - 1,
            )
            for rows in range(36, 45, 2)
            for first in range(ROWS - rows + 1)
        )
        (ours,) = sg.search(values, pattern, top=1)
        same.append(min(last, ours.end_row) - max(first, ours.start_row) > 30)
        gaps.append(1 / (1 + cost) - ours.score)
    print("shortfalls:", np.round(gaps, 4))
    assert all(same)
    assert np.median(gaps) < 0.015


@pytest.mark.parametrize("duration", [(40, 160), 80])
@pytest.mark.parametrize("knots", [HEAD_AND_SHOULDERS, [0, 3, 10, 8, 5, 3, 1, 0], [0, 1, 0]])
def test_occurrences_that_share_their_ends_are_all_found(knots, duration):
    rng = np.random.default_rng(0)
    sizes = rng.integers(*((84, 90) if duration == 80 else (60, 110)), 40)
    values = np.concatenate([drawn(knots, size + 1)[:-1] * rng.uniform(0.7, 1.4) for size in sizes])
    values += rng.normal(0, 0.02 * np.ptp(knots), len(values))
    found = sg.search(values, sg.sketch(knots), duration=duration, top=None, min_score=0.9)
    middles = sorted((match.start_row + match.end_row) / 2 for match in found)
    assert middles == pytest.approx(sizes.cumsum() - sizes / 2, abs=10)
