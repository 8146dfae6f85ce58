"""Chance, and what followed."""

import json
import pickle

import numpy as np
import polars as pl
import pytest
from cases import HEAD_AND_SHOULDERS, SUNSPOTS, drawn, uneven_times, walk

import shapegrep as sg
from shapegrep.cli import run
from shapegrep.kernels.autoregression import accumulate
from shapegrep.scoring.overlay import overlay_of
from shapegrep.stats import chance
from shapegrep.stats.surrogates import Surrogates

SKETCH = sg.sketch(HEAD_AND_SHOULDERS)


def autoregressive(size, seed, memory=0.8):
    values = np.random.default_rng(seed).normal(size=size)
    for i in range(1, size):
        values[i] += memory * values[i - 1]
    return values


def with_a_shape(values):
    values[300:380] += 20 * drawn(HEAD_AND_SHOULDERS, 80)
    return values


def test_the_recursion_is_the_naive_one():
    shocks = np.random.default_rng(3).normal(size=50)
    accumulate(shocks[None], 0.8)
    assert shocks == pytest.approx(autoregressive(50, 3))


@pytest.mark.parametrize("make", [walk, autoregressive])
def test_p_values_are_even_on_random_series_and_small_for_a_planted_shape(make):
    def chance(values):
        return sg.search(values, SKETCH, duration=(60, 90), top=1).chance(19)[0]

    p_values = np.array([chance(make(600, seed)) for seed in range(100)])
    assert 0.01 <= np.mean(p_values <= 0.05) <= 0.1
    assert 0.44 < p_values.mean() < 0.6
    assert [chance(with_a_shape(make(900, seed))) for seed in range(5)] == [0.05] * 5


@pytest.mark.parametrize(
    "make",
    [
        lambda seed: walk(600, seed) + 300 * (np.arange(600) == 100 + seed),
        lambda seed: walk(600, seed) + 300 * (np.arange(600) > 100 + seed),
        lambda seed: np.cumsum(np.diff(walk(601, seed)) * np.repeat([1, 9, 1, 9], 150)),
        lambda seed: np.round(walk(600, seed) / 5),
    ],
    ids=["a glitch", "a level shift", "calm and wild spells", "rounded"],
)
def test_p_values_stay_even_in_noise_that_is_no_linear_process(make):
    found = (sg.search(make(seed), SKETCH, duration=(60, 90), top=1) for seed in range(80))
    p_values = np.array([matches.chance(19, seed)[0] for seed, matches in enumerate(found)])
    assert np.mean(p_values <= 0.05) <= 0.1
    assert 0.42 < p_values.mean() < 0.62


def test_a_patterns_own_examples_get_no_p(capsys):
    values = walk(2000)
    matches = sg.search(values, sg.examples(["100..180", values[900:990]]), top=5)
    assert np.isnan(matches.chance(9)).tolist() == [True, True, False, False, False]
    assert (
        run(["search", "1954-04..1964-10", str(SUNSPOTS), "--trials", "9", "--format", "json"]) == 0
    )
    rows = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert (rows[0]["chance"], rows[1]["chance"] > 0) == (None, True)


def test_p_values_follow_the_ranking_and_the_seed_alone():
    def found(**options):
        return sg.search(with_a_shape(walk(3000)), SKETCH, duration=(40, 160), **options)

    p_values = found().chance(40)
    assert len(p_values) == 10
    assert np.all(np.diff(p_values) >= 0)
    assert np.array_equal(p_values, found(workers=1).chance(40))
    assert np.array_equal(p_values[1:3], found()[1:3].chance(40))
    assert not np.array_equal(p_values, found().chance(40, seed=1))
    assert np.array_equal(p_values, pickle.loads(pickle.dumps(found())).chance(40))
    assert len(found(min_score=1).chance()) == 0


@pytest.mark.parametrize("times", [None, np.cumsum([1.0, 1, 1, 1, 3] * 100)])
def test_trials_give_the_same_together_as_one_by_one(monkeypatch, times):
    found = sg.search(walk(500), sg.sketch(HEAD_AND_SHOULDERS), time=times, duration=(20, 60))
    together = found.chance(60).tolist(), found.suggest_min_score(2)
    monkeypatch.setattr(chance, "_ROWS_PER_BATCH", 1)
    assert (found.chance(60).tolist(), found.suggest_min_score(2)) == together
    assert len(set(together[0])) > 1


def test_surrogates_keep_the_texture():
    rng = np.random.default_rng(0)
    steps = rng.standard_t(3, 8000)
    rhythm = np.sin(np.arange(8000) / 9) + rng.normal(0, 0.3, 8000)
    values = np.column_stack([steps.cumsum(), 1e6 - 3 * steps.cumsum(), rhythm, np.ones(8000)])
    values[[5, 900]] = np.nan
    other = Surrogates(sg.Series(values)).draw([rng])[0].values
    assert np.array_equal(np.isnan(other), np.isnan(values))
    moves, own = np.diff(other[1000:], axis=0), np.diff(values[1000:], axis=0)
    assert moves.std(axis=0) == pytest.approx(own.std(axis=0), rel=0.15)
    assert np.corrcoef(moves[:, 0], moves[:, 1])[0, 1] < -0.99
    assert abs(np.corrcoef(moves[:, 0], own[:, 0])[0, 1]) < 0.1
    assert np.mean(moves[:, 0] ** 4) / moves[:, 0].var() ** 2 > 4
    assert np.corrcoef(other[1000:-28, 2], other[1028:, 2])[0, 1] < -0.7


def test_a_surrogate_walk_moves_further_over_a_longer_step():
    rng = np.random.default_rng(1)
    steps = rng.choice([1.0, 16.0], 4000)
    series = sg.Series((rng.normal(size=4000) * np.sqrt(steps)).cumsum(), steps.cumsum())
    moves = np.diff(Surrogates(series).draw([rng])[0].values)
    assert moves[steps[1:] == 16].std() / moves[steps[1:] == 1].std() == pytest.approx(4, rel=0.15)


def test_chance_covers_every_series_that_was_searched(tmp_path):
    columns = {f"s{seed:02}": walk(700, seed) for seed in range(12)}
    options = {"duration": (60, 90), "top": 1}
    together = sg.search(columns, SKETCH, each=True, **options)
    alone = sg.search(columns, SKETCH, each=True, only=together[0].key, **options)
    assert alone == together
    assert together.chance(60)[0] > 2 * alone.chance(60)[0]
    for name, values in columns.items():
        np.save(tmp_path / f"{name}.npy", values)
    files = sg.search(str(tmp_path / "*.npy"), SKETCH, **options)
    assert files.chance(60) == together.chance(60)
    assert files.outcomes(5).changes == together.outcomes(5).changes


def test_files_that_could_not_be_searched_stay_out_and_changed_ones_are_refused(tmp_path):
    days = np.datetime64("2020-01-01") + np.arange(700)
    pl.DataFrame({"date": days, "value": walk(700)}).write_csv(dated := tmp_path / "dated.csv")
    np.save(tmp_path / "undated.npy", walk(700))
    both, one = (sg.search(d, SKETCH, duration="80d") for d in (str(tmp_path / "*"), dated))
    assert len(both.errors) == 1
    assert np.array_equal(both.chance(20), one.chance(20))
    pl.DataFrame({"date": days, "value": walk(700, 1)}).write_csv(dated)
    with pytest.raises(sg.ShapegrepError, match="has changed"):
        both.outcomes("5d")


@pytest.mark.parametrize("method", [sg.DTW(resolution=None), sg.PIP()])
def test_other_methods_and_rules(method):
    values = with_a_shape(walk(900))
    matches = sg.search(values, SKETCH, duration=80, method=method, rules=lambda w, p: p[3] > p[1])
    assert matches.chance(19)[0] == 0.05
    with pytest.raises(sg.ShapegrepError, match="pickled"):
        pickle.loads(pickle.dumps(matches)).chance()


def test_the_published_scan_has_both_too():
    values = walk(900)
    matches = sg.query(values, SKETCH, window=79)
    assert len(matches.chance(9)) == len(matches) > 0
    end = matches[0].end_row
    assert matches.outcomes(5).changes[0] == values[end + 5] - values[end]


def test_a_suggested_score_gives_about_that_many_false_alarms():
    score = sg.search(walk(20_000), SKETCH, duration=(60, 90)).suggest_min_score(1, per="5000rows")
    options = {"duration": (60, 90), "top": None, "min_score": score}
    alarms = sum(len(sg.search(walk(20_000, seed), SKETCH, **options)) for seed in range(10, 35))
    assert 60 < alarms < 160


def followed_by(rise, level=0.0):
    """Shapes of 61 rows, 20 rows of calm, and then a change over 30."""
    after = np.concatenate([np.zeros(20), np.linspace(0, rise, 31)[1:], np.linspace(rise, 0, 89)])
    values = np.tile(np.concatenate([drawn(HEAD_AND_SHOULDERS, 61), after]), 12)
    return level + values[:-100]


@pytest.mark.parametrize("level", [0.0, -50.0])
def test_a_real_edge_is_shown_at_any_level(level):
    outcomes = sg.search(followed_by(-9, level), SKETCH, duration=61, top=12).outcomes(30)
    # The horizon holds 20 calm rows, and then a third of the fall.
    assert outcomes.changes == pytest.approx([-3] * 12)
    assert outcomes.edge == pytest.approx(-9, abs=0.2)  # It waits for those 20 rows.
    assert (outcomes.counted, outcomes.left_out, outcomes.matched.share_up) == (12, 0, 0)
    assert abs(outcomes.baseline.mean) < 0.2
    assert outcomes.interval[0] < outcomes.edge < outcomes.interval[1] < 0
    assert "an edge" in str(outcomes)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_extreme_units_scale_the_answers(unit):
    plain, scaled = (sg.search(walk(2000) * size, SKETCH, duration=61) for size in (1, unit))
    assert np.array(scaled.outcomes(9).interval) / unit == pytest.approx(plain.outcomes(9).interval)
    assert np.array_equal(scaled.chance(9), plain.chance(9))
    overlays = [overlay_of(one[0]).values for one in (plain, scaled)]
    assert overlays[1] / unit == pytest.approx(overlays[0])


def test_clock_time_percent_reversed_rows_and_no_wait():
    values = followed_by(10, 100)
    days = np.datetime64("2020-01-01") + 2 * np.arange(len(values))
    matches = sg.search(values[::-1], SKETCH, time=days[::-1], duration="120d", top=3)
    assert matches.outcomes("60d", percent=True).changes == pytest.approx([10 / 3] * 3)
    assert matches.outcomes("50rows").changes == pytest.approx([10] * 3)
    assert matches.outcomes("61d", wait=0).changes == pytest.approx([10 / 3] * 3)
    assert matches.outcomes("50y").counted == matches.outcomes("1h").counted == 0


def test_random_walks_show_no_edge_though_they_would_without_the_wait():
    rng = np.random.default_rng(0)
    found = [
        sg.search(walk(4000, seed), "0,1", duration=(40, 160), top=15, time=times)
        for seed in range(60)
        for times in [uneven_times(rng, 4000) if seed % 6 == 0 else None]
    ]
    honest, hasty = ([m.outcomes(20, wait=wait) for m in found] for wait in (None, 0))
    assert abs(np.mean([one.edge for one in honest])) < 0.45 < -np.mean([one.edge for one in hasty])
    assert np.mean([one.interval[0] <= 0 <= one.interval[1] for one in honest]) >= 0.9
    assert np.mean(["no clear edge" in one.verdict for one in hasty]) >= 0.9


def test_an_edge_beyond_the_look_ahead_shows_without_the_wait():
    values = walk(20_000) / 10 + np.concatenate([followed_by(-9), np.zeros(17_700)])
    outcomes = sg.search(values, SKETCH, duration=61, top=12).outcomes(50, wait=0)
    assert outcomes.interval[0] < outcomes.edge < outcomes.interval[1] < 0


def test_the_command_line_gives_the_same(capsys, tmp_path):
    words = ["search", "0,1,0", str(SUNSPOTS), "--duration", "9y..14y", "--top", "30"]
    asked = ["--chance", "--trials", "19", "--next", "5y", "--false-alarms", "1/100y"]
    assert run([*words, *asked, "--format", "json", "--plot", str(tmp_path / "fan.png")]) == 0
    out, err = capsys.readouterr()
    rows = pl.DataFrame([json.loads(line) for line in out.splitlines()])
    matches = sg.search(SUNSPOTS, "0,1,0", duration="9y..14y", top=30)
    assert rows["chance"].to_list() == matches.chance(19).tolist()
    assert np.array_equal(rows["next"].to_numpy(), matches.outcomes("5y").changes, equal_nan=True)
    assert f"--min-score {matches.suggest_min_score(1, '100y'):.4f}" in err
    assert (tmp_path / "fan.png").stat().st_size
    assert run([*words, "--next", "5"]) == 2
    assert "--next 5 needs a unit" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda m: m.chance(0), "`trials`"),
        (lambda m: m.chance(10**9), "limited"),
        (lambda m: m.suggest_min_score(0), "above 0"),
        (lambda m: m.suggest_min_score(1, per=10**9), "too few to measure"),
        (lambda m: m.suggest_min_score(1e6), "at any score"),
        (lambda m: m.outcomes("30d"), "no time column"),
        (lambda m: m.outcomes(5, percent=True), "0 or less"),
        (lambda m: m.outcomes(5, channel="x"), "no `channel`"),
        (lambda m: sg.Watcher("double-top", duration=50).close().chance(), "a watch"),
    ],
)
def test_errors(ask, message):
    with pytest.raises(sg.ShapegrepError, match=message):
        ask(sg.search(walk(900) - 50, SKETCH, duration=50))


@pytest.mark.parametrize("wait", [None, 0, 2])
def test_a_change_is_what_came_next_whatever_the_test_waits_for(wait):
    prices = 100 * np.exp(walk(3000) / 50)
    matches = sg.search(prices, "last 60rows", log=True)
    outcomes = matches.outcomes("20rows", percent=True, wait=wait)
    expected = [100 * (prices[m.end_row + 20] / prices[m.end_row] - 1) for m in matches]
    assert outcomes.changes == pytest.approx(expected)
    assert outcomes.matched.mean == pytest.approx(np.mean(expected))
    assert ("the test for an edge first waits" in str(outcomes)) == (wait != 0)


def test_a_change_is_given_though_too_little_follows_for_the_test():
    values = np.append(drawn(HEAD_AND_SHOULDERS, 61), np.zeros(10))
    outcomes = sg.search(values, SKETCH, duration=61, top=1).outcomes(10)
    assert (outcomes.changes.tolist(), np.isnan(outcomes.edge)) == ([0], True)
    assert "too little data" in outcomes.verdict
    assert sg.search(values, SKETCH, duration=61, top=1).outcomes(11).left_out == 1
