"""Matches that have just ended, or are still forming."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from cases import EXACT, HEAD_AND_SHOULDERS, drawn, spans, walk

import shapegrep as sg
from shapegrep.engine import screening
from shapegrep.engine.scan import Scan
from shapegrep.scoring.overlay import overlay_of

SKETCH, ROWS = sg.sketch(HEAD_AND_SHOULDERS), (40, 120)
BOTTOM = [6, 0, 3.5, 0, 6]
METHODS = {"default": sg.DTW(), "exact": EXACT, "pip": sg.PIP()}


def ending_in(knots, share=1.0, size=80, after=0, seed=0):
    """A long decline, then so much of a shape, and then so many level samples."""
    shape = drawn(knots, size + 1)[: round(share * size) + 1]
    values = np.r_[np.linspace(knots[0] + 9, knots[0], 200)[:-1], shape, [shape[-1]] * after]
    return 50 + values + np.random.default_rng(seed).normal(0, 0.03, len(values))


def long_table(every):
    keys = np.repeat(list(every), [len(values) for values in every.values()])
    return pl.DataFrame({"key": keys, "value": np.concatenate(list(every.values()))})


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_ending_restricts_the_candidates_and_so_loses_no_hit(method):
    values = ending_in(HEAD_AND_SHOULDERS, size=50, after=4)
    options = {"duration": (40, 60), "method": method, "top": None, "min_score": 0.85}
    [best] = sg.search(values, SKETCH, **options)
    [found] = sg.search(values, SKETCH, ending=2, **options)
    assert best.end_row < len(values) - 3 <= found.end_row
    assert found.complete == 1


@pytest.mark.parametrize("seed", range(6))
def test_the_best_window_at_the_end_is_found(seed):
    values = ending_in(HEAD_AND_SHOULDERS, size=50 + 9 * seed, after=seed, seed=seed)
    [anywhere] = sg.search(values, SKETCH, duration=ROWS, top=1)
    [found] = sg.search(values, SKETCH, duration=ROWS, ending="8rows")
    assert found.score == pytest.approx(anywhere.score, abs=1e-4)
    assert spans([found])[0] == pytest.approx(spans([anywhere])[0], abs=1)


def test_each_series_has_its_own_end_in_rows_or_in_time():
    every = {"now": ending_in(BOTTOM, after=3), "old": ending_in(BOTTOM, after=40)}
    every["blank"] = np.r_[ending_in(BOTTOM, after=2), [np.nan] * 50]
    table = long_table(every).with_columns(
        day=pl.date(2020, 1, 1) + pl.duration(days=pl.int_range(pl.len()).over("key"))
    )
    for ending, duration in (("5rows", "60..100rows"), ("5d", "60..100rows"), ("5rows", None)):
        found = sg.search(table, "double-bottom", by="key", ending=ending, duration=duration)
        assert sorted(match.key for match in found) == ["blank", "now"]


@pytest.mark.parametrize("options", [{}, {"top": 3}, {"top_per_series": 1}, {"ending": 150}])
def test_a_screen_of_many_series_is_that_of_each_alone(monkeypatch, options):
    every = {f"s{seed:02}": walk(150 + 37 * seed, seed) for seed in range(14)}
    options = {"ending": 4, "forming": 0.7, "duration": (20, 90), "min_score": 0.6} | options
    pattern = sg.any_of("double-top", "bull-flag", own=SKETCH)
    alone = [
        (-m.score, key, len(m.window), m.pattern, m.complete)
        for key, values in every.items()
        for m in sg.search(values, pattern, **options)
    ]
    assert len(alone) > 5
    monkeypatch.setattr(screening, "ENDS_PER_CHUNK", 100)
    found = sg.search(long_table(every), pattern, by="key", **options)
    together = [(-m.score, m.key, len(m.window), m.pattern, m.complete) for m in found]
    assert together == sorted(alone)[: options.get("top")]


@pytest.mark.parametrize("options", [{}, {"top_per_series": 1}, {"duration": "20d..90d"}])
def test_only_the_tails_of_long_series_are_packed(monkeypatch, options):
    every = {f"s{seed:02}": walk(1500 + 301 * seed, seed) for seed in range(12)}
    days = {key: np.busday_offset("2001-01-01", range(len(own))) for key, own in every.items()}
    members = [(key, sg.Series(own, days[key])) for key, own in every.items()]
    options = {"ending": "4rows", "forming": 0.7, "duration": "20..90rows"} | options
    pattern, sizes, scan = sg.any_of("double-top", "rounded-bottom", "peak"), [], Scan.run
    alone = [
        replace(m, key=key) for key, own in members for m in sg.search(own, pattern, **options)
    ]
    monkeypatch.setattr(Scan, "run", lambda *a: sizes.append(a[0].source.axis.size) or scan(*a))
    assert set(sg.search(sg.Groups(members, ()), pattern, **options)) == set(alone)
    assert len(alone) > 3
    assert max(sizes) < 12 * 250


def test_a_screen_keeps_every_hit_by_default():
    table = long_table({f"s{seed}": ending_in(BOTTOM, seed=seed) for seed in range(15)})
    assert len(sg.search(table, "double-bottom", by="key", ending=5)) == 15


@pytest.mark.parametrize("share", [0.6, 0.7, 0.8, 0.9, 1.0])
@pytest.mark.parametrize("name", ["double-bottom", "inverse-head-and-shoulders", "triple-bottom"])
def test_a_forming_pattern_says_how_much_has_been_seen(name, share):
    values = ending_in(sg.catalogue()[name].values, share, size=100)
    [found] = sg.search(values, name, ending=5, forming=0.6)
    assert found.complete == pytest.approx(share, abs=0.05)
    assert (bool(found.complete), found.end_row) == (share == 1, len(values) - 1)
    assert found.start_row == pytest.approx(199, abs=6)


def test_less_than_the_share_is_not_forming():
    assert not sg.search(ending_in(BOTTOM, 0.4), "double-bottom", ending=5, forming=0.7)


@pytest.mark.parametrize(
    "pattern", [SKETCH, drawn(HEAD_AND_SHOULDERS, 81)], ids=["sketch", "example"]
)
@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_forming_adds_to_the_whole_matches(method, pattern):
    values = np.r_[ending_in(HEAD_AND_SHOULDERS), ending_in(HEAD_AND_SHOULDERS, 0.75, seed=1)]
    found = sg.search(values, pattern, duration="79..83rows", forming=0.5, method=method, top=2)
    whole, part = sorted(found, key=lambda match: match.start_row)
    assert (whole.start_row, whole.complete) == (pytest.approx(199, abs=3), 1)
    assert (part.complete, part.end_row) == (pytest.approx(0.75, abs=0.07), len(values) - 1)


@pytest.mark.parametrize(
    ("rule", "passes"),
    [
        ("p2 > p1 + 3", True),
        ("p2 > p1 + 4", False),
        ("p4 > 1000", True),  # It is yet to come.
        ("not last < 1000", True),
        ("p4 > 1000 and p2 > p1 + 4", False),
        ("p4 > 1000 or p2 > p1 + 4", True),
        ("max(p2, p4) < 52", False),  # The first is too high already.
        ("p3 > 52.5", False),  # It is falling to that, and has passed it.
        ("p3 < 40", True),
        ("t3 < 40", False),
        ("75 < duration < 85 and before.count > 75", True),  # Those of the whole pattern.
        (lambda window, corners: corners[4] > 0, True),
    ],
)
def test_a_forming_pattern_fails_only_the_rules_that_are_decided(rule, passes):
    values, options = ending_in(BOTTOM, 0.66), {"duration": ROWS, "min_score": 0.985}
    found = sg.search(values, sg.sketch(BOTTOM), ending=0, forming=0.6, rules=rule, **options)
    assert len(found) == passes


def test_a_bottom_that_has_broken_is_no_longer_forming():
    values = ending_in([6, 0, 3.5, -1.5, 6], 0.74)
    options = {"ending": 0, "forming": 0.7, "duration": ROWS}
    assert sg.search(values, sg.sketch(BOTTOM), min_score=0.85, **options)
    assert not sg.search(values, "double-bottom", **options)


def test_the_rest_is_drawn_dotted_where_it_would_lie():
    found = sg.search(ending_in(BOTTOM, 0.6), "double-bottom", ending=0, forming=0.6)
    rest = overlay_of(found[0]).rest
    assert rest.shares == pytest.approx([1, 0.75 / 0.6, 1 / 0.6])
    assert rest.values[1:, 0] == pytest.approx([50, 56], abs=0.4)
    assert "60%" in repr(found)
    assert found.to_polars()["complete"].to_list() == [0.6]
    figure = found.plot(panels=1)
    assert [line.get_linestyle() for line in figure.axes[-1].lines].count(":") == 1


def test_chance_repeats_the_screen():
    found = sg.search(ending_in(BOTTOM, 0.9), "double-bottom", ending=5, forming=0.6)
    assert found.chance(19)[0] <= 0.1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"forming": 60}, "`forming`"),
        ({"ending": "-1d"}, "`ending`"),
        ({"ending": "1d"}, "no time"),
    ],
)
def test_bad_screens(options, message):
    with pytest.raises(sg.ShapegrepError, match=message):
        sg.search(walk(100), "peak", **options)
