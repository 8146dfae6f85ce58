"""Learned patterns, the automatic cut, and several patterns at once."""

import pickle
import re
from concurrent.futures import ProcessPoolExecutor
from datetime import date
from multiprocessing import get_context

import numpy as np
import polars as pl
import pytest
from cases import SUNSPOTS, drawn, shared, spans, use_chunks_of, walk

import shapegrep as sg
from shapegrep.cli import run

PEAK, RING, VALLEY = [0, 0, 6, 0, 0], [0, 4, -4, 3, -3, 0], [0, -4, -4, 0]


def recording(kinds, seed=0):
    """Each kind of event takes rows 100 to 159 of its own 300, in noise."""
    rng = np.random.default_rng(seed)
    values = rng.normal(0, 0.15, (len(kinds), 300))
    for row, kind in zip(values, kinds, strict=True):
        row[100:160] += kind(rng) if callable(kind) else drawn(kind, 60) * rng.uniform(0.9, 1.1)
    return values.ravel()


def slot(number):
    return f"{300 * number + 100}..{300 * number + 159}rows"


def slots(matches):
    return sorted((match.start_row + match.end_row) // 600 for match in matches)


def burst(period):
    return lambda rng: np.hanning(60) * np.sin(2 * np.pi * (np.arange(60) / period + rng.random()))


KINDS = [PEAK, RING, VALLEY] * 12


@pytest.mark.parametrize(
    ("wanted", "other"),
    [
        (burst(4), burst(15)),
        (PEAK, np.array(PEAK) / 3),
        (PEAK, lambda rng: drawn(PEAK, 60) + rng.normal(0, 0.8, 60)),
    ],
    ids=["texture", "size", "roughness"],
)
def test_it_learns_what_sets_the_examples_apart(wanted, other):
    values = recording([wanted, other] * 15)
    found = sg.search(values, sg.examples([slot(0), slot(10), slot(20)]), top=15)
    assert slots(found) == list(range(0, 30, 2))


def test_it_learns_which_channel_matters_and_what_comes_before():
    values, rng = recording([PEAK] * 30), np.random.default_rng(1)
    for number in range(0, 30, 2):
        values[300 * number + 75 : 300 * number + 95] -= 3
    both = np.column_stack([50 * rng.normal(size=len(values)).cumsum(), values])
    found = sg.search(both, sg.examples(map(slot, range(0, 30, 6))), top=15)
    assert len(set(slots(found)) & set(range(0, 30, 2))) >= 14


def test_more_features_than_windows():
    values = np.random.default_rng(1).normal(0, 0.15, (len(KINDS) * 300, 40))
    values[:, 17] = recording(KINDS)
    assert slots(sg.search(values, slot(0), top=12)) == list(range(0, 36, 3))


def test_level_counts_where_the_series_keeps_returning_to_it():
    values = recording([PEAK] * 120) + np.repeat([0, 20] * 60, 300)
    assert slots(sg.search(values, slot(1), top=60)) == list(range(1, 120, 2))


def test_level_and_size_do_not_count_in_prices_that_grow():
    prices = np.exp(0.02 * walk(30_000, seed=3) + np.linspace(0, 12, 30_000))
    rows = [match.start_row for match in sg.search(prices, "29800..29880rows", top=41)[1:]]
    assert 9000 < np.median(rows) < 21_000


def test_analogs_of_a_dear_share_come_at_any_price():
    stocks = shared("data/markets/stocks20_long.parquet")
    found = sg.search(stocks, "AAPL:2022-10-04..2022-12-28", by="ticker", top=21)
    assert np.median([match.mean for match in found[1:]]) < 45


def test_a_search_with_examples_is_one_with_what_they_teach(monkeypatch):
    values, like = recording(KINDS), [slot(0), slot(3)]
    expected = sg.search(values, sg.examples(like, [slot(1)]), top=30)
    pattern = sg.learn(values, like, unlike=[slot(1)])
    assert sg.search(values, pickle.loads(pickle.dumps(pattern)), top=30) == expected
    use_chunks_of(monkeypatch, 500)
    assert sg.search(values, sg.examples(like, [slot(1)]), top=30, workers=3) == expected


def test_a_learned_pattern_is_tied_to_no_data():
    values, other = recording(KINDS), recording(KINDS[::-1], seed=1)
    pattern, wanted = sg.learn(values, [slot(0), slot(3), slot(6)]), list(range(2, 36, 3))
    values[:] = 0
    found, watcher = sg.search(other, pattern, min_score="auto"), sg.Watcher(pattern)
    assert slots(found) == wanted
    assert not any(match.is_example for match in found)
    live = [match for block in np.array_split(other, 97) for match in watcher.push(block)]
    searched = sg.search(other, pattern, min_score=pattern.cut, top=None)
    assert {(m.start_row, m.score) for m in [*live, *watcher.close()]} == {
        (m.start_row, m.score) for m in searched
    }
    assert slots(searched) == wanted
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        assert sg.search(other, pattern, min_score="auto", executor=executor) == found


def test_a_watch_of_bare_examples_ignores_a_flicker_of_their_shape():
    values = recording([PEAK, np.array(PEAK) / 6, VALLEY] * 4)
    watcher = sg.Watcher(recording([PEAK], seed=1)[100:160], min_score=0.9)
    assert slots([*watcher.push(values), *watcher.close()]) == [0, 3, 6, 9]


def test_many_files_share_one_model(tmp_path):
    for seed in range(3):
        np.save(tmp_path / f"{seed}.npy", recording(KINDS, seed))
    (tmp_path / "bad.npy").write_text("no array")
    found = sg.search(str(tmp_path / "*.npy"), f"{tmp_path / '1.npy'}:{slot(0)}", min_score="auto")
    assert slots(found) == sorted([*range(0, 36, 3)] * 3)
    assert len(found.errors) == 1


def test_the_examples_themselves_are_marked():
    found = sg.search(recording(KINDS), sg.examples([slot(0), slot(3)]), top=4)
    assert found.to_polars()["is_example"].to_list() == [True, True, False, False]
    assert repr(found).count("yes") == 2


def test_spans_that_meet_other_data_point_to_learn():
    values, pattern = recording(KINDS), sg.examples([slot(0)])
    assert not sg.search(values, pattern).notes
    assert not sg.search(values[:5000].copy(), pattern).notes
    with pytest.warns(UserWarning, match=r"shapegrep\.learn"):
        assert "learn" in sg.search(recording(KINDS, seed=1), pattern).notes[0]


@pytest.mark.parametrize(
    "pattern", [slot(0), sg.examples([slot(0), slot(3), slot(9)]), "0,0,6,0,0"]
)
def test_the_automatic_cut_keeps_every_occurrence_and_no_more(pattern):
    values = recording([PEAK, burst(9), VALLEY] * 14)
    found = sg.search(values, pattern, min_score="auto", duration="45..80rows")
    assert slots(found) == list(range(0, 42, 3))
    assert found == sg.search(
        values, pattern, min_score=found.min_score, top=None, duration="45..80rows"
    )
    assert found[-1].score >= found.min_score > max([0, *(m.score for m in found.runners_up)])
    assert len(sg.search(values, pattern, min_score="auto", top=3, duration="45..80rows")) == 3


@pytest.mark.parametrize(
    ("is_walk", "count"), [(False, 0), (False, 1), (False, 5), (True, 1), (True, 5)]
)
def test_little_stands_apart_where_nothing_recurs(is_walk, count):
    """A sketch does occur in a random walk. Whether that is remarkable is for `chance` to say."""
    others = []
    for seed in range(20, 26):
        values = walk(12_000, seed) if is_walk else np.random.default_rng(seed).normal(size=12_000)
        pattern = sg.examples([slot(7 * i) for i in range(count)] or ["0,4,2,6,2,4,0"])
        found = sg.search(values, pattern, min_score="auto", duration="45..80rows")
        others.append(len(found) - count)
        assert others[-1] or re.search("stands apart|no window scores 0.85", found.notes[-1])
    assert np.median(others) == 0
    assert max(others) <= 5


@pytest.mark.parametrize("pattern", ["100..175rows", "0,1,0"])
def test_the_cycles_of_a_rhythm_are_occurrences(pattern):
    values = np.sin(np.arange(6000) / 12) + np.random.default_rng(0).normal(0, 0.2, 6000)
    assert 72 <= len(sg.search(values, pattern, min_score="auto")) <= 80


@pytest.mark.parametrize("size", [2, 59, 60, 70, 130])
@pytest.mark.parametrize("values", [np.zeros(200), np.full(200, np.nan), walk(200)])
def test_the_automatic_cut_of_next_to_no_data(values, size):
    for pattern in (drawn(PEAK, 60), "0,1,0"):
        found = sg.search(values[:size], pattern, min_score="auto")
        assert found.notes
        assert all(match.score >= found.min_score for match in found)


def test_the_plot_shows_both_sides_of_the_cut(tmp_path):
    found = sg.search(recording(KINDS), "0,0,6,0,0", duration=60, min_score="auto")
    titles = [axes.get_title("left") for axes in found.plot(tmp_path / "a.png", panels=4).axes]
    assert titles[1] == f"The cut is at {found.min_score:g}"
    assert [title.split("  ")[0] for title in titles[2:]] == ["#11", "#12", "Left out", "Left out"]


@pytest.mark.parametrize("is_learned", [False, True])
def test_alternatives_compete_and_each_match_names_its_own(is_learned):
    values = recording(KINDS)
    peak, ring = (sg.learn(values, [slot(i)]) if is_learned else slot(i) for i in (0, 1))
    patterns = sg.any_of("0,-4,-4,0", peak=peak, ring=ring)
    found = sg.search(values, patterns, min_score="auto", duration="45..80rows")
    for place, name in enumerate(("peak", "ring", "0,-4,-4,0")):
        assert slots(found[[m.pattern == name for m in found]]) == list(range(place, 36, 3))
    assert found.labels()[[50, 130, 430, 730]].tolist() == ["", "peak", "ring", "0,-4,-4,0"]
    assert len(found.labels()) == len(values)


def test_alternatives_are_the_same_in_any_chunks_and_in_a_watch(monkeypatch):
    values, names = walk(5000, seed=2), ("0,6,2,6,0", "6,0,6", "0,0,6,6")
    options = {"duration": "30..90rows", "method": sg.DTW(normalize="center"), "min_score": 0.6}
    expected = sg.search(values, sg.any_of(*names), top=None, **options)
    assert len({match.pattern for match in expected}) > 1
    alone = {name: sg.search(values, name, top=1, **options) for name in names}
    assert spans(expected[:1]) == spans(max(alone.values(), key=lambda m: m[0].score if m else 0))
    watcher = sg.Watcher(sg.any_of(*names), **options)
    live = [match for block in np.array_split(values, 60) for match in watcher.push(block)]
    assert sorted((m.start_row, m.pattern) for m in [*live, *watcher.close()]) == sorted(
        (m.start_row, m.pattern) for m in expected
    )
    use_chunks_of(monkeypatch, 300)
    assert sg.search(values, sg.any_of(*names), top=7, workers=3, **options) == expected[:7]


def test_chance_does_not_favour_the_data_that_taught_the_model():
    best = [
        np.nanmin(sg.search(walk(1500, seed), "700..749rows", top=2).chance(19))
        for seed in range(12)
    ]
    assert 0.25 < np.mean(best) < 0.75


@pytest.mark.parametrize("keys", [(7, 3), (date(2024, 1, 2), date(2023, 5, 6)), ("07", "3")])
@pytest.mark.parametrize("is_interleaved", [False, True])
def test_keys_keep_their_type_and_labels_fit_the_table(keys, is_interleaved):
    table = pl.DataFrame({"id": [k for k in keys for _ in range(900)], "v": recording([PEAK] * 6)})
    table = table[np.arange(1800).reshape(2, -1).T.ravel()] if is_interleaved else table
    found = sg.search(table, "0,0,6,0,0", by="id", duration=60, top=6)
    assert {match.key for match in found} == set(map(str, keys))
    for matches in (found, found[:0], pickle.loads(pickle.dumps(found))):
        assert matches.to_polars().schema["key"] == table.schema["id"]
    assert set(found.to_polars()["key"]) == set(keys)
    assert table.filter(found.labels() == "match").height == 6 * 60
    assert table.filter(found.labels() == "")["v"].max() < 1


def test_the_commands_learn_search_and_compete(tmp_path, capsys):
    first, second, saved = (str(tmp_path / name) for name in ("a.npy", "b.npy", "peak.shape"))
    np.save(first, recording(KINDS))
    np.save(second, recording(KINDS[::-1], seed=1))
    assert run(["learn", "--like", slot(0), "--like", slot(3), first, "-o", saved]) == 0
    words = ["-e", saved, "-e", f"dip={slot(0)}", "-e", f"dip={slot(3)}", second]
    assert run(["search", *words, "--min-score", "auto", "--format", "csv"]) == 0
    found = pl.read_csv(capsys.readouterr().out.encode())
    assert dict(found["pattern"].value_counts().rows()) == {"peak": 12, "dip": 12}
    assert run(["learn", slot(0), first, "-o", first]) == 2
    assert len(np.load(first)) == 10_800


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sg.any_of(), "from 1 to 100"),
        (lambda: sg.any_of("valley", valley="0,1"), "named 'valley'"),
        (lambda: sg.examples([sg.any_of("valley")]), "list of patterns"),
        (
            lambda: sg.search(walk(99), sg.any_of("valley", odd=[1, 1, 1])),
            "pattern 'odd'.*constant",
        ),
        (lambda: sg.search(walk(99), "0,1,0", min_score="best"), "or 'auto'"),
        (lambda: sg.Watcher(PEAK, min_score="auto"), "learn one"),
        (lambda: sg.search(walk((99, 2)), sg.learn(walk(99), ["9..30rows"])), "channel"),
        (lambda: sg.search(walk((99, 2)), "0,1,0", each=True).labels(), "share their rows"),
        (lambda: sg.search(SUNSPOTS, "0,1,0").labels(rows=5), "`rows`"),
    ],
)
def test_errors(call, message):
    with pytest.raises(sg.ShapegrepError, match=message):
        call()
