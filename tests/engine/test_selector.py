"""Selection chunk by chunk gives the answer of one greedy pass."""

import naive
import numpy as np
import pytest

from shapegrep.engine.selector import Selector
from shapegrep.model.windows import candidates


def feed(selector, windows, chunk_rows):
    """As a scan does: in order of start, and leaving out what is under the threshold."""
    for start in range(0, max(w[0] for w in windows) + 1, chunk_rows):
        some = [
            w for w in windows if start <= w[0] < start + chunk_rows and w[2] >= selector.threshold
        ]
        firsts, lasts, scores = np.reshape(some, (-1, 3)).T
        selector.add(candidates(firsts, lasts, scores, scores), start + chunk_rows)
    return [found[:3] for found in selector.finish().tolist()]


@pytest.mark.parametrize("seed", range(60))
def test_any_chunking_with_ties(seed):
    rng = np.random.default_rng(seed)
    firsts = rng.integers(300, size=rng.integers(1, 400))
    lasts = firsts + rng.integers(1, rng.choice([3, 20, 200]), len(firsts))
    scores = rng.integers(rng.choice([2, 10, 1000]), size=len(firsts)) / 1000
    windows = list(zip(firsts.tolist(), lasts.tolist(), scores.tolist(), strict=True))
    for top in (1, 3, None):
        assert feed(Selector(top), windows, rng.integers(1, 60)) == naive.select(windows, top)


def test_a_later_window_may_displace_two_and_bring_back_a_third():
    windows = [(0, 4, 0.1), (10, 14, 0.8), (15, 25, 0.8), (14, 15, 0.9)]
    assert feed(Selector(2), windows, chunk_rows=1) == [(14, 15, 0.9), (0, 4, 0.1)]


def test_the_bar_rises_once_enough_matches_are_settled():
    selector = Selector(2)
    feed(selector, [(0, 4, 0.5), (10, 14, 0.8), (20, 24, 0.7)], chunk_rows=10)
    assert selector.threshold == 0.7
