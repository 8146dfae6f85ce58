"""P-values when the number of trials is left to shapegrep."""

import numpy as np
import pytest
from cases import HEAD_AND_SHOULDERS, drawn, walk

import shapegrep as sg
from shapegrep.stats import chance

DISTRIBUTIONS = {
    "bounded": lambda rng, size: rng.beta(30, 3, size),
    "exponential tail": lambda rng, size: rng.gumbel(size=size),
}


class DrawnTrials:
    """Stands in for the searches of surrogates, by drawing their best scores."""

    def __init__(self, draw, rng):
        self.draw = draw
        self.rng = rng
        self.count = 0

    def scores(self, numbers, top, min_score, report):
        self.count += len(numbers)
        scores = np.sort(self.draw(self.rng, len(numbers)))
        return scores[scores >= min_score]


def ignore_progress(share):
    pass


def sequential(trials, scores):
    return chance._sequential_p_values(trials, scores, ignore_progress)


def extrapolated(trials, scores):
    return chance._extrapolated_p_values(trials, scores, 50, ignore_progress)


@pytest.mark.parametrize("method", [sequential, extrapolated])
@pytest.mark.parametrize("draw", DISTRIBUTIONS.values(), ids=DISTRIBUTIONS)
def test_a_chance_score_gets_a_small_p_value_no_more_often_than_it_should(method, draw):
    rng = np.random.default_rng(0)
    repeats = 5000
    p_values = np.array([method(DrawnTrials(draw, rng), draw(rng, 1))[0] for _ in range(repeats)])
    for level in (0.005, 0.01, 0.05, 0.2, 0.5):
        standard_error = np.sqrt(level * (1 - level) / repeats)
        assert np.mean(p_values <= level) <= level + 3 * standard_error
    assert np.mean(p_values <= 0.05) > 0.03


def test_trials_stop_early_only_if_every_p_value_is_clearly_large():
    def trials_for(scores):
        trials = DrawnTrials(lambda rng, size: rng.random(size), np.random.default_rng(1))
        sequential(trials, np.array(scores))
        return trials.count

    assert trials_for([0.2, 0.1]) == 50
    assert trials_for([0.99, 0.1]) == 200


@pytest.mark.parametrize("rows_of_all_trials", [chance._ROWS_OF_ALL_TRIALS, 1000])
def test_a_plain_shape_gets_the_least_p_value_in_short_and_in_long_data(
    rows_of_all_trials, monkeypatch
):
    monkeypatch.setattr(chance, "_ROWS_OF_ALL_TRIALS", rows_of_all_trials)
    values = walk(900, 0)
    values[300:380] += 50 * drawn(HEAD_AND_SHOULDERS, 80)
    matches = sg.search(values, sg.sketch(HEAD_AND_SHOULDERS), duration=(60, 90), top=3)
    p_values = matches.chance()
    assert p_values[0] == pytest.approx(1 / 201)
    assert p_values[2] > 0.3
    assert np.array_equal(matches[1:].chance(), p_values[1:])
