"""A name or a sketch finds every occurrence that anyone can see, and nothing else."""

import numpy as np
import pytest
from cases import HEAD_AND_SHOULDERS, ROOT, SUNSPOTS, drawn, shared, spans

import shapegrep as sg
from shapegrep.cli import run

FIXTURES = ROOT / "tests" / "fixtures"
LEAK = "0@0,10@20,0@20.2"
EVENTS = {
    "peak": lambda width: np.hanning(width),
    "valley": lambda width: -drawn([0, 1, 0], width),
    "pulse": np.ones,
    "spike": lambda width: np.ones(1),
    "0,1,0": lambda width: np.hanning(width),
    "0,4,2,6,2,4,0": lambda width: drawn(HEAD_AND_SHOULDERS, width) / 6,
    LEAK: lambda width: np.linspace(0, 1, width),
}
GROUNDS = {
    "clean": lambda rng, size: np.zeros(size),
    "white": lambda rng, size: rng.normal(size=size),
    "smooth": lambda rng, size: np.convolve(rng.normal(size=size), np.ones(4) / 2, "same"),
    "sloped": lambda rng, size: rng.normal(size=size) + np.linspace(0, 12, size),
}


def laid_out(events, rest):
    """The events with so many rows of rest around each, and the row at the middle of each."""
    pieces = [np.zeros(rest)]
    middles = []
    for event in events:
        middles.append(sum(map(len, pieces)) + len(event) // 2)
        pieces += [event, np.zeros(rest)]
    return np.concatenate(pieces), middles


def noisy(values, seed=0):
    return values + np.random.default_rng(seed).normal(size=len(values))


def assert_finds_just(matches, middles):
    """Each match holds one of the middles, and each middle is in a match."""
    held = [[row for row in middles if first <= row <= last] for first, last in spans(matches)]
    assert sorted(held) == [[row] for row in middles]


@pytest.mark.parametrize("pattern", EVENTS)
@pytest.mark.parametrize("ground", GROUNDS)
@pytest.mark.parametrize("count", [0, 1, 12])
def test_plain_cases(pattern, ground, count):
    rng = np.random.default_rng([len(pattern), len(ground), count])
    events = [rng.uniform(25, 75) * EVENTS[pattern](rng.integers(40, 120)) for _ in range(count)]
    values, middles = laid_out(events, 400 if count else 4000)
    values += GROUNDS[ground](rng, len(values))
    assert_finds_just(sg.search(values, pattern, min_score="auto"), middles)


def test_every_way_to_ask_gives_the_same_occurrences(tmp_path, capsys):
    values, middles = laid_out([40 * np.hanning(width) for width in range(40, 100, 5)], 300)
    values = noisy(values)
    np.savetxt(tmp_path / "hills.txt", values)
    for pattern in ("peak", "0,1,0"):
        assert_finds_just(sg.search(values, pattern, min_score="auto"), middles)
        watcher = sg.Watcher(pattern, duration=(10, 150))
        assert_finds_just([*watcher.push(values), *watcher.close()], middles)
        backtest = sg.backtest(values, pattern, duration=(10, 150), delay=None, horizon=5)
        assert_finds_just(backtest.matches, middles)
        run(["search", pattern, str(tmp_path / "hills.txt"), "--count"])
        assert capsys.readouterr().out == "12\n"
    assert sg.search(values, "peak", top=None) == sg.search(values, "peak", min_score="auto")


def test_a_giant_glitch_hides_nothing_and_flickers_do_not_count():
    values, middles = laid_out([50 * np.hanning(60)] * 8, 300)
    flickers = values.copy()
    flickers[100:130] += 0.2 * np.hanning(30)
    assert_finds_just(sg.search(flickers, "peak", min_score="auto"), middles)
    glitch = noisy(values)
    glitch[150] = -1e7
    found = sg.search(glitch, "peak", min_score="auto", rules="min > -1000")
    assert_finds_just(found, middles)


@pytest.mark.parametrize("seed", range(3))
def test_white_noise_has_no_occurrence_of_any_name(seed):
    everything = sg.any_of(*sg.catalogue())
    assert not sg.search(noisy(np.zeros(3000), seed), everything, min_score="auto")


@pytest.mark.parametrize("seed", range(3))
def test_nor_has_white_noise_at_uneven_times(seed):
    times = np.random.default_rng(seed).exponential(size=5000).cumsum()
    for pattern in ("peak", "0,1,0", "step-up"):
        assert not sg.search(noisy(np.zeros(5000), seed), pattern, time=times, min_score="auto")


def test_a_quick_rhythm_is_not_noise():
    weeks = noisy(np.tile([60.0, 62, 61, 63, 60, 20, 10], 50))
    assert len(sg.search(weeks, "1,0,1", duration=(4, 6), min_score="auto")) == 49


def test_solar_cycles_lift_strokes_and_steady_counts():
    assert 22 <= len(sg.search(SUNSPOTS, "peak", min_score="auto")) <= 24
    assert len(sg.search(FIXTURES / "lift_height.csv", "peak", min_score="auto")) == 12
    steps = sg.any_of("step-up", "step-down")
    assert not sg.search(FIXTURES / "steady_counts.csv", steps, min_score="auto")


def test_pairs_of_narrow_knocks_outrank_noise():
    found = sg.search(FIXTURES / "knock_pairs.csv", "0,0,1,0,0,0,0,1,0,0", top=3)
    pairs = [(300, 320), (900, 960), (1700, 1830)]
    for (first, last), (knock, next_knock) in zip(sorted(spans(found)), pairs, strict=True):
        assert first <= knock < next_knock <= last


def test_the_rising_half_of_a_daily_cycle_is_no_leak():
    days = 30 - 30 * np.cos(2 * np.pi * np.arange(1440) / 144)
    leaks, middles = laid_out([np.linspace(0, 60, width) for width in (80, 150, 300)], 200)
    assert_finds_just(sg.search(noisy(np.r_[leaks, days]), LEAK, min_score="auto"), middles)


@pytest.mark.parametrize("pattern", ["pulse", "0@0,0@2,1@2.2,1@7.8,0@8,0@10"])
@pytest.mark.parametrize("duty", [10, 50, 70, 80, 90])
def test_a_train_of_pulses_is_found_whole(pattern, duty):
    values, middles = laid_out([np.full(duty, 50.0)] * 15, 100 - duty)
    assert_finds_just(sg.search(noisy(values), pattern, min_score="auto"), middles)


def test_a_spike_on_a_hill_is_no_pulse():
    values, _ = laid_out([350 * np.hanning(440)], 300)
    values[380:382] = 1500
    assert not sg.search(noisy(values), "pulse", duration=(300, 600))


def test_a_sketch_with_cliffs_finds_square_pulses():
    values, middles = laid_out([np.full(15, 9.0)] * 20, 60)
    cliffs = sg.sketch([0, 0, 1, 1, 0, 0], [30, 1, 30, 1, 30])
    assert_finds_just(sg.search(values, cliffs, duration=46, min_score="auto"), middles)


def test_a_flag_lasts_a_few_weeks():
    path = shared("data/markets/stocks20_long.parquet")
    flags = sg.search(path, "bull-flag", by="ticker", log=True, top=None)
    assert len(flags) > 20
    assert np.median([len(match.window) for match in flags]) <= 35
