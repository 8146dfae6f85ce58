"""Motifs, through `sg.motifs`."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import polars as pl
import pytest
from discovering import SHAPES, are_found, planted, spans, wave

import shapegrep as sg


@pytest.mark.parametrize("duration", [None, (50, 200)])
@pytest.mark.parametrize("seed", range(2))
def test_each_shape_is_one_motif_with_all_its_occurrences(seed, duration):
    values, truth = planted(seed, kinds=2)
    found = sg.motifs(values, duration)
    assert len(found) == 2
    for occurrences in truth:
        assert any(are_found(motif.matches, occurrences) for motif in found)


def test_a_rare_shape_is_found_in_a_long_walk():
    values, [truth] = planted(3, each=3, apart=50_000)
    assert are_found(sg.motifs(values, (80, 120), top=1)[0].matches, truth)


def test_its_pattern_finds_the_same_and_serves_other_data(tmp_path):
    values, _ = planted(0)
    other, [truth] = planted(1)
    [motif] = sg.motifs(values, top=1)
    motif.pattern.save(tmp_path / "motif.shape")
    assert sg.search(values, tmp_path / "motif.shape", top=None) == motif.matches
    assert are_found(sg.search(other, motif.pattern, top=None), truth)
    watcher = sg.Watcher(motif.pattern)
    assert are_found([*watcher.push(other), *watcher.close()], truth)


def test_a_rhythm_is_one_motif_of_whole_cycles():
    [motif] = sg.motifs(sum(wave(3000)))
    assert len(motif.matches) >= 55
    assert 40 <= np.median([len(match.window) for match in motif.matches]) <= 50


def test_days_that_differ_are_still_taken_one_at_a_time():
    hours = np.arange(24 * 140)
    day = np.sin(np.pi * hours / 12) + 0.5 * np.sin(np.pi * hours / 6) * (hours // 24 % 7 < 5)
    first = sg.motifs(day + wave(len(day))[1])[0]
    assert len(first.matches) >= 80
    assert max(len(match.window) for match in first.matches) < 30


def test_a_steady_rhythm_has_a_period_and_a_week_is_a_second_motif():
    hours = np.arange(24 * 140)
    values = (
        np.sin(np.pi * hours / 12) * np.where(hours // 24 % 7 < 5, 1, 0.4) + wave(len(hours))[1]
    )
    day, week = sg.motifs(values, top=2, time=hours.astype("M8[h]"))
    assert (day.period.amount, week.period.amount) == pytest.approx((86_400, 7 * 86_400))
    assert {len(match.window) for match in day.matches} <= {22, 23, 24}
    assert len(week.matches) >= 18
    assert sg.motifs(sum(wave(3000, period=37.4)))[0].period.amount == pytest.approx(37.4, abs=0.05)


@pytest.mark.parametrize("count", [4, 60])
@pytest.mark.parametrize("ground", ["clean", "rounded", "slope"])
def test_every_copy_between_rests_is_an_occurrence(ground, count):
    rng = np.random.default_rng(count)
    parts = [np.zeros(200)]
    truth = []
    for size in rng.integers(50, 65, count):
        first = sum(map(len, parts))
        truth.append((first, first + size - 1))
        parts.append(rng.uniform(25, 35) * np.sin(np.linspace(0, np.pi, size)) ** 2)
        parts.append(np.zeros(rng.integers(100, 400)))
    values = np.concatenate(parts)
    noise = rng.normal(size=len(values))
    slope = noise + np.linspace(0, 12, len(values))
    values += {"clean": 0, "rounded": np.round(0.4 * noise), "slope": slope}[ground]
    assert are_found(sg.motifs(values, top=1)[0].matches, truth)


def test_events_in_a_fixed_order_are_told_apart():
    rng = np.random.default_rng(0)
    parts = []
    truth = [[], [], []]
    for kind in [0, 1, 2] * 12:
        parts.append(np.zeros(rng.integers(15, 40) if kind else rng.integers(100, 200)))
        first = sum(map(len, parts))
        size = 40 + 20 * kind
        corners = ([0, 5, 3, 3, 0], [0, 3, 3, 6, 0], [0, -4, -6, -3, 0])[kind]
        parts.append(np.interp(np.linspace(0, 4, size), np.arange(5), corners))
        truth[kind].append((first, first + size - 1))
    values = np.concatenate([*parts, np.zeros(50)])
    found = sg.motifs(values + 0.1 * rng.normal(size=len(values)))
    for occurrences in truth:
        assert any(are_found(motif.matches, occurrences) for motif in found)


@pytest.mark.parametrize("kind", ["walk", "white", "trend", "steps", "rounded", "counts"])
def test_what_is_no_motif(kind):
    rng = np.random.default_rng(11)
    noise = rng.normal(size=3000)
    steps = rng.normal(size=3).repeat(1000)
    kinds = {
        "walk": noise.cumsum(),
        "white": noise,
        "trend": np.arange(3000.0),
        "steps": steps,
        "rounded": np.round(0.4 * noise),
        "counts": rng.poisson(0.2, 3000),
    }
    found = sg.motifs(kinds[kind])
    assert not found
    assert "by chance" in repr(found)


def test_constant_data_has_no_motifs_and_says_why():
    found = sg.motifs(np.ones(500))
    assert not found
    assert "the data is constant" in found.notes[-1]


@pytest.mark.parametrize("seed", range(100, 108))
def test_the_excursions_of_a_walk_are_no_events(seed):
    assert not sg.motifs(np.random.default_rng(seed).normal(size=1000).cumsum(), top=1)


def test_a_duration_binds_the_occurrences_on_any_axis():
    values, [truth] = planted(0)
    minutes = np.arange(len(values)).astype("M8[m]")
    for time, duration in [
        (minutes, "90..110min"),
        (minutes, "90..110rows"),
        (minutes.astype(int) / 2, (45, 55)),
    ]:
        [motif] = sg.motifs(values, duration, top=1, time=time)
        assert are_found(motif.matches, truth)
        assert all(90 <= len(match.window) <= 111 for match in motif.matches)


def test_a_series_too_short_to_learn_a_background_from():
    line = np.interp(np.linspace(0, 6, 20), np.arange(7), SHAPES[0])
    assert spans(sg.motifs(np.tile(line, 2), 20)[0].matches) == [(0, 19), (20, 39)]


def test_gaps_ranges_and_logarithms():
    values, [truth] = planted(0)
    values[truth[2][0] + 10 : truth[2][1] - 10] = np.nan
    [motif] = sg.motifs(np.exp(values / 50), top=1, log=True, since=truth[1][0] - 50)
    assert are_found(motif.matches, [truth[1], *truth[3:]])
    assert min(match.min for match in motif.matches) > 0


def test_a_shape_that_each_series_has_once(tmp_path):
    rng = np.random.default_rng(2)
    line = np.interp(np.linspace(0, 6, 80), np.arange(7), SHAPES[0])
    walks = rng.normal(size=(6, 500, 2)).cumsum(axis=1)
    for number, walk in enumerate(walks):
        walk[50 * number + 40 :][:80] += 20 * np.column_stack([line, line[::-1]])
    table = pl.DataFrame(walks.reshape(-1, 2), ["x", "y"]).with_columns(
        key=np.arange(6).repeat(500)
    )
    found = sg.motifs(table, by="key", value=["x", "y"], top=1)
    assert sorted(match.key for match in found[0].matches) == list("012345")
    assert all(abs(m.start_row - 550 * int(m.key) - 40) < 20 for m in found[0].matches)
    titles = [axes.get_title("left") for axes in found.plot(tmp_path / "motifs.png").axes]
    assert titles[-1].startswith("#1  6 times")


def test_workers_and_executors_give_one_answer():
    values, _ = planted(0)
    seen = []
    alone = sg.motifs(values, (80, 120), 1, workers=1, progress=seen.append)
    assert seen == sorted(seen)
    assert seen[-1] == 1
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        for options in ({"workers": 3}, {"executor": executor}):
            assert spans(sg.motifs(values, (80, 120), 1, **options)[0].matches) == spans(
                alone[0].matches
            )


@pytest.mark.parametrize("job", [sg.motifs, sg.anomalies])
def test_an_interruption_ends_it(job):
    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        job(planted(0)[0], progress=interrupt)


@pytest.mark.parametrize("job", [sg.motifs, sg.anomalies])
@pytest.mark.parametrize("seed", range(12))
def test_awkward_data_gets_an_answer_or_a_reason(job, seed):
    rng = np.random.default_rng(seed)
    size = int(rng.choice([33, 70, 300, 900]))
    values = [
        rng.poisson(0.05, size),
        np.arange(size) // 9 % 2,
        rng.normal(size=size).cumsum().round(),
    ]
    values = np.where(rng.random(size) < rng.choice([0, 0.02, 0.3]), np.nan, values[seed % 3])
    time = rng.exponential(size=size).cumsum() if seed % 2 else None
    try:
        found = job(values, time=time)
    except sg.ShapegrepError as error:
        found = str(error)
    if isinstance(found, str):
        assert "too short" in found or "the data is constant" in found
    else:
        rankings = [motif.matches for motif in found] if job is sg.motifs else [found]
        for matches in rankings:
            assert all(0 <= match.score <= 1 for match in matches)
        assert repr(found)


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (np.arange(20.0), {}, "too short: it must hold 2 windows of 16 rows, and holds 1"),
        (wave(500)[1], {"duration": 300}, "shorten `duration`"),
        (wave(500)[1], {"duration": (50, 20)}, "runs backwards"),
        (wave(500)[1], {"top": 0}, "`top`"),
    ],
)
def test_what_cannot_be_answered_says_why(values, options, message):
    with pytest.raises(sg.ShapegrepError, match=message):
        sg.motifs(values, **options)
