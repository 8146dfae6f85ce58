"""What a user expects to be found."""

import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from cases import (
    EXACT,
    HEAD_AND_SHOULDERS,
    SUNSPOTS,
    Q,
    T,
    both_modes,
    drawn,
    planned,
    shared,
    spans,
    walk,
)

import shapegrep as sg

SHOULDERS = sg.sketch(HEAD_AND_SHOULDERS)


@both_modes
@pytest.mark.parametrize("as_sketch", [False, True])
def test_a_match_never_collapses_to_a_point(method, as_sketch):
    pattern = sg.sketch([4, 5, 6, 5, 4]) if as_sketch else [4, 5, 6, 5, 4]
    matches = sg.search([0, 5, 0, 14, 15, 16, 15, 14, 0], pattern, method=method, duration=(4, 9))
    assert spans(matches)[0] == (3, 7)


@both_modes
def test_fewer_matches_than_asked_for_rather_than_overlapping_ones(method):
    assert spans(sg.search([2, 2, 2, 5, 8, 2], [2, 5, 8], top=3, method=method)) == [(2, 4)]


@both_modes
@pytest.mark.parametrize("size", [3, 5, 32, 33, 1000])
def test_the_whole_series_and_its_very_ends(method, size):
    pattern, other = walk(size, seed=size), np.full(77, 50.0)
    assert spans(sg.search(pattern, pattern, method=method))[0] == (0, size - 1)
    at_end = sg.search(np.concatenate([other, pattern]), pattern, method=method)
    assert spans(at_end)[0] == (77, 76 + size)
    at_start = sg.search(np.concatenate([pattern, other]), pattern, method=method)
    assert spans(at_start)[0] == (0, size - 1)


@both_modes
@pytest.mark.parametrize("size", [1, 3, 4])
def test_a_series_shorter_than_the_pattern_says_so(method, size):
    matches = sg.search(T[:size], Q, method=method)
    assert not matches
    assert "shorter than" in str(matches)


@pytest.mark.parametrize("seed", range(60))
def test_an_example_finds_its_own_rows_whatever_surrounds_them(seed):
    rng = np.random.default_rng(seed)
    noise, size = rng.normal(size=4000), int(np.exp(rng.uniform(np.log(8), np.log(1200))))
    beats = np.maximum(np.sin(np.arange(4000) / 45), 0) ** 200 + noise.cumsum() / 300
    values = (noise.cumsum(), noise, beats, np.sin(np.arange(4000) / 5) + noise / 5)[seed % 4]
    first = rng.integers(4000 - size)
    example = values[first : first + size].copy()
    if seed % 5 == 0:
        values[first : first + size] = example * 3 + 5000
    duration = (None, size, (size // 2, size * 2))[seed % 3]
    best = sg.search(values, example, duration=duration, top=1)[0]
    assert (best.start_row, best.end_row, best.score) == (first, first + size - 1, 1)


def test_a_plain_sketch_is_sought_at_every_length():
    values, planted = walk(60_000) / 10, [(300, 7), (2000, 61), (9000, 601), (20_000, 30_001)]
    for first, size in planted:
        values[first : first + size] = values[first] + drawn(HEAD_AND_SHOULDERS, size) * size**0.5
    found = sorted(spans(sg.search(values, SHOULDERS, top=4)))
    assert found == [(first, first + size - 1) for first, size in planted]


def test_chance_zigzags_of_a_few_samples_do_not_crowd_out_a_real_shape():
    values = walk(20_000, seed=3)
    noise = np.random.default_rng(4).normal(0, 1.5, 300)
    values[5000:5300] = values[5000] + 5 * drawn(HEAD_AND_SHOULDERS, 300) + noise
    assert spans(sg.search(values, SHOULDERS))[0] == pytest.approx((5000, 5299), abs=15)


def test_resolution_follows_detail_but_not_noise():
    cycles, noise = np.linspace(0, 40 * 2 * np.pi, 2000), np.random.default_rng(0).normal(size=2000)
    assert planned(T, np.sin(cycles))[0].shape.resolution >= 8 * 40
    assert planned(T, np.sin(cycles / 40) + noise / 2)[0].shape.resolution == 32
    values = np.concatenate([np.sin(cycles * 0.6), noise, np.sin(cycles) + noise / 10])
    assert spans(sg.search(values, np.sin(cycles)))[0] == pytest.approx((4000, 5999), abs=5)


def test_every_channel_has_to_match():
    up, down, filler = drawn([0, 5, 1], 40), drawn([5, 0, 4], 40), walk((60, 2))
    values = np.vstack([np.column_stack([up, up]), filler, np.column_stack([up, 1000 * down])])
    best = sg.search(values, sg.sketch([[0, 5], [5, 0], [1, 4]]), duration=(30, 50))[0]
    assert (best.start_row, best.end_row) == (100, 139)


def test_the_best_solar_cycles_run_from_minimum_to_minimum():
    minima = np.array([1755, 1766, 1775, 1784, 1798, 1810, 1823, 1833, 1843, 1855, 1867, 1878])
    minima = np.append(
        minima, [1890, 1902, 1913, 1923, 1933, 1944, 1954, 1964, 1976, 1986, 1996, 2008]
    )
    matches = sg.search(SUNSPOTS, "0,3,10,8,5,3,1,0", duration="9y..14y")
    assert len(matches) == 10
    for match in matches:
        cycle = np.abs(minima - match.start.year).argmin()
        assert (match.start.year, match.end.year) == pytest.approx(minima[cycle : cycle + 2], abs=2)


def test_one_premature_heartbeat_finds_others():
    notes = pl.read_csv(shared("data/ecg/mitdb_119_annotations.csv"), infer_schema_length=None)
    beats = notes.filter(pl.col("symbol") == "V")["sample"].to_numpy()
    span = f"{beats[9] - 72}..{beats[9] + 143}rows"
    matches = sg.search(shared("data/ecg/mitdb_119.parquet"), span, value="MLII", top=50)
    assert spans(matches)[0] == (beats[9] - 72, beats[9] + 143)
    assert all(((beats > first) & (beats < last)).any() for first, last in spans(matches))


def test_progress_rises_to_one():
    seen = []
    sg.search(walk(100_000), SHOULDERS, duration=(40, 160), progress=seen.append)
    assert len(seen) > 2
    assert seen == sorted(seen)
    assert seen[-1] == pytest.approx(1)


def test_searches_from_several_threads_do_not_meet():
    def search(seed):
        return sg.search(walk(5000, seed), SHOULDERS, duration=(40, 160))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(search, range(8))) == [search(seed) for seed in range(8)]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_stops_the_workers_too(request):
    # A shell's background job starts with Ctrl-C ignored.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    sg.search(T, Q, method=EXACT)
    values, pattern = np.random.default_rng(0).normal(size=(2, 100_000))
    main = threading.main_thread().ident
    threading.Timer(0.5, signal.pthread_kill, [main, signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):  # Left alone, this would take hours.
        sg.search(values, pattern[:30_000], method=sg.DTW(1.0, None), top=None)
    deadline = time.monotonic() + 30
    while any(thread.name.startswith("shapegrep") for thread in threading.enumerate()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
