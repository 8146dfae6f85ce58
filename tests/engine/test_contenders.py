"""Dropping dominated candidates changes no match."""

import numpy as np
import pytest
from cases import walk

import shapegrep as sg
from shapegrep.engine import contenders
from shapegrep.engine.selector import Selector
from shapegrep.model.windows import candidates


def random_table(rng, size=400):
    firsts = np.sort(rng.integers(50, 600, size))
    lasts = firsts + rng.integers(1, 90, size)
    scores = rng.integers(30, size=size) / 30  # Many of them tie.
    return candidates(firsts, lasts, scores, 1 - scores)


def naive_dominated(table, is_rival):
    rivals = table[is_rival]
    return [
        any((rivals["first"] >= first) & (rivals["last"] <= last) & (rivals["score"] > score))
        for first, last, score in table[["first", "last", "score"]].tolist()
    ]


@pytest.mark.parametrize("seed", range(10))
def test_the_kernel_is_its_naive_twin(seed):
    rng = np.random.default_rng(seed)
    table = random_table(rng)
    is_rival = rng.random(len(table)) < rng.random()
    assert contenders._are_dominated(table, is_rival).tolist() == naive_dominated(table, is_rival)


@pytest.mark.parametrize("seed", range(10))
def test_the_same_windows_are_selected_from_fewer(seed, monkeypatch):
    def passing(table):
        return table[(table["first"] + 3 * table["last"]) % 5 > 1]

    def selected(table):
        selector = Selector(top=None)
        selector.add(table, frontier=0)
        return selector.finish().tolist()

    monkeypatch.setattr(contenders, "FEWEST_TO_THIN", 1)
    table = random_table(np.random.default_rng(seed))
    thinned = contenders.passing_contenders(table, passing)
    assert len(thinned) < len(passing(table))
    assert selected(thinned) == selected(passing(table))


@pytest.mark.parametrize("pattern", ["peak", "pulse", sg.any_of("double-top", "valley")])
def test_a_search_finds_the_same_matches(pattern, monkeypatch):
    def found(fewest_to_thin):
        monkeypatch.setattr(contenders, "FEWEST_TO_THIN", fewest_to_thin)
        matches = sg.search(walk(8000, 3), pattern, min_score=0.7, top=None, rules="height > 5")
        return [(match.pattern, match.start_row, match.end_row, match.score) for match in matches]

    assert found(1) == found(np.inf) != []
