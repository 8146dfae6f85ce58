"""Prefilters, rules and their expressions."""

import math
import random

import naive
import numpy as np
import pytest
from cases import EXACT, TEXTURES, Q, T, textured, uneven_times, walk

import shapegrep as sg
from shapegrep.engine.quantities import WindowBatch
from shapegrep.engine.tracks import Tracks
from shapegrep.model.conditions import QUANTITIES, parse_prefilters, parse_rules
from shapegrep.model.expressions import Quantity
from shapegrep.model.operators import Interval
from shapegrep.sources.packed import PackedSource
from shapegrep.sources.source import MemorySource

PEAK = [0, 1, 0]


@pytest.mark.parametrize("texture", TEXTURES)
@pytest.mark.parametrize("sliding", [True, False])
def test_every_quantity(texture, sliding):
    rng = np.random.default_rng(TEXTURES.index(texture))
    values, times = textured(rng, texture, 300)[:, 0], uneven_times(rng, 300)
    firsts = np.arange(260) if sliding else np.sort(rng.integers(260, size=200))
    lasts = firsts + (17 if sliding else rng.choice([1, 2, 3, 39], 200))
    two = PackedSource([MemorySource.of(sg.Series(own)) for own in np.split(values, [100])])
    tracks = Tracks(two, 0, 300, lambda: times / 8, 8)
    lasts = np.where(firsts < 100, np.minimum(lasts, 99), lasts)
    firsts, lasts = firsts[firsts < lasts], lasts[firsts < lasts]
    windows = WindowBatch(tracks, None, None, firsts, lasts)

    def column(name, side=None):
        return windows.column(Quantity(name, side=side))

    expected = [
        naive.quantities(times[a : b + 1], values[a : b + 1])
        for a, b in zip(firsts, lasts, strict=True)
    ]
    for name in QUANTITIES:
        assert column(name) == pytest.approx([float(e[name]) for e in expected], rel=1e-7, abs=1e-9)

    for index, (first, last) in enumerate(zip(firsts, lasts, strict=True)):
        series = np.arange(100) if first < 100 else np.arange(100, 300)
        reach = times[last] - times[first] + 1e-9
        stretches = {
            "before": series[(series < first) & (times[first] - times[series] <= reach)],
            "after": series[(series > last) & (times[series] - times[last] <= reach)],
        }
        for side, stretch in stretches.items():
            assert column("count", side)[index] == len(stretch)
            if len(stretch) > 1:
                for name, value in naive.quantities(times[stretch], values[stretch]).items():
                    found = column(name, side)[index]
                    assert found == pytest.approx(float(value), rel=1e-7, abs=1e-9)
            elif not len(stretch):
                assert np.isnan(column("mean", side)[index])


def random_condition(rng, depth=3):
    def number(depth):
        if not depth or rng.random() < 0.3:
            return rng.choice(["var", "min", "max", "p1", "2", "0.5", "0"])
        a, b = number(depth - 1), number(depth - 1)
        forms = [f"({a} {rng.choice('+-*/')} {b})", f"(-{a})", f"abs({a})", f"({a} ** 2)"]
        return rng.choice([*forms, f"{rng.choice(['least', 'most'])}({a}, {b}, 1)"])

    if not depth or rng.random() < 0.4:
        chain = (
            f" {rng.choice(['<', '<=', '>', '>=', '==', '!='])} {number(2)}"
            for _ in range(rng.randint(1, 2))
        )
        return number(2) + "".join(chain)
    a, b = random_condition(rng, depth - 1), random_condition(rng, depth - 1)
    return rng.choice([f"({a} and {b})", f"({a} or {b})", f"(not {a})", f"(rising or {a})"])


def test_expressions_mean_what_python_does():
    rng, numbers = random.Random(0), np.random.default_rng(0)
    columns = {name: numbers.integers(-2, 3, 12) * 1.0 for name in ("var", "min", "max", "p1")}
    columns["rising"] = numbers.integers(2, size=12) * 1.0
    for _ in range(500):
        text = random_condition(rng)
        [expression] = parse_rules(
            text.replace("least", "min").replace("most", "max"), 3
        ).expressions
        for row, verdict in enumerate(
            np.broadcast_to(expression(lambda one: columns[one.name]), 12)
        ):
            names = {name: float(column[row]) for name, column in columns.items()}
            try:
                assert verdict == eval(text, {"least": min, "most": max}, names), text
            except ZeroDivisionError:
                assert math.isnan(verdict), text


def test_any_text_is_either_refused_clearly_or_evaluates():
    rng, accepted = random.Random(1), 0
    pieces = [
        *"()[]{}.,:;=<>+-*/%&|^~@#'\"\\ \n\0é",
        "**",
        "==",
        "lambda",
        "if",
        "else",
        "for",
        "in",
    ]
    pieces += [
        "not",
        "and",
        "or",
        "is",
        "None",
        "True",
        "1e999",
        "9" * 400,
        "1j",
        "abs",
        "open",
        "__class__",
    ]
    pieces += ["20min", "1e3rows", "0s", "5M", "Volume.", ".max", "before.", "'a b'.", "t1", "µs"]
    pieces += ["(1.0, b's')", "(1e999, b's')", "(1.0, b'\\xff')", "b", "''.", "1_0d", "0x1d", "٣h"]
    for _ in range(12_000):
        text = random_condition(rng, 1).replace("least", "min").replace("most", "max")
        for _ in range(rng.randint(1, 3)):
            at = rng.randint(0, len(text))
            text = text[:at] + rng.choice(pieces) + text[at + rng.randint(0, 3) :]
        try:
            [expression] = parse_rules(text, 3).expressions
        except sg.ShapegrepError as error:
            assert str(error).isprintable()  # noqa: PT017
        else:
            accepted += 1
            verdicts = expression(lambda name: np.array([0.0, 1.0]))
            assert np.isin(verdicts[~np.isnan(verdicts)], [0, 1]).all()
    assert 20 < accepted < 6000


def test_a_condition_on_what_is_not_known_yet_fails_only_if_it_must():
    rng, numbers, refused = random.Random(2), np.random.default_rng(2), 0
    known = {name: numbers.integers(-2, 3, 30) + 0.25 for name in ("var", "min", "max", "p1")}
    known["rising"] = numbers.integers(2, size=30) * 1.0
    for _ in range(300):
        text = random_condition(rng, 2).replace("least", "min").replace("most", "max")
        [expression] = parse_rules(text, 3).expressions
        least = known["p1"] - numbers.integers(3, size=30)
        may = expression(
            lambda q, least=least: Interval(least) if q.name == "p1" else known[q.name]
        )
        does = expression(lambda quantity: known[quantity.name])
        assert not ((does == 1) & (may == 0)).any(), text
        refused += "p1" in text and (may == 0).any()
    assert refused > 30


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("varr > 1", "did you mean 'var'"),
        ("p3 > 1", "p0 to p2"),
        ("var", "where a comparison belongs"),
        ("(var > 1) + 1 > 1", "where a number belongs"),
        ("var > 1 & var < 2", "and, or, not"),
        ("var.real > 1", "unknown name 'real'"),
        ("before.p1 > 1", "unknown name 'before.p1'"),
        ("before.slop > 1", "did you mean 'before.slope'"),
        ("Volume.mean.real > 1", "may hold only"),
        ("(1).max > 1", "may hold only"),
        ("''.max > 1", "may hold only"),
        ("Volume > 1", "Volume.mean"),
        ("t1 < 5min + 3rows", "clock time with rows"),
        ("t1 < 5M", "minutes or months"),
        ("20min", "number '20min' where a comparison belongs"),
        ("t1 < 1e999s", "may hold only"),
        ("before.rising > 1", "where a number belongs"),
        ("var == 'a'", "may hold only"),
        ("[1][0] > 1", "may hold only"),
        ("print(1) > 1", "may call only"),
        ("max(var) > 1", "may call only"),
        ("var ** 99 > 1", "power"),
        ("9 ** 9 ** 9 > 1", "power"),
        ("-" * 100 + "1 > 1", "nested"),
        ("(" * 900 + "1" + ")" * 900, "not an expression"),
        ("1 + " * 5000 + "1 > 1", "longer than"),
        ("var >", "not an expression"),
        ("", "not an expression"),
    ],
    ids=lambda text: text[:20],
)
def test_what_is_outside_the_grammar(text, message):
    with pytest.raises(sg.ShapegrepError, match=message):
        parse_rules(text, 3)


def test_a_prefilter_cannot_see_pips():
    with pytest.raises(sg.ShapegrepError, match="PIPs and scores are for `rules`"):
        parse_prefilters("p1 > 0")


@pytest.mark.parametrize("method", [sg.DTW(), EXACT, sg.PIP()])
def test_a_rule_on_height_passes_over_a_tiny_perfect_match(method):
    values = [20, 20.001, 20, 19.999, 20, 20, 25.2, 20, 15.1]
    assert sg.search(values, [0, 5, 0, -5], method=method)[0].start_row == 0
    assert sg.search(values, [0, 5, 0, -5], method=method, rules="height > 1")[0].start_row == 5


def test_rules_measure_time_as_the_lengths_do():
    hours = np.datetime64("2024-01-01T00") + np.arange(len(T))
    for duration, step in (("4h", 3600), ("5rows", 1)):
        rule = [
            f"duration == {4 * step} and t3 == {3 * step}",
            "p3 == 6 and score == 1 > rho - 0.01 > 0.98",
        ]
        assert sg.search(T, Q, time=hours, duration=duration, rules=rule)[0].start_row == 3
        assert sg.query(T, Q, time=hours, window=duration, rules=rule)[0].start_row == 3


def test_the_published_order_of_tests():
    seen = []

    def prefilter(window):
        seen.append(("prefilter", window.row_at(0)))
        return window[0] != 1

    def rule(window, pips):
        seen.append(("rule", *pips.rows))
        return True

    matches = sg.query([1, 5, 0, 9, 0, 3], PEAK, window=2, prefilter=prefilter, rules=rule)
    assert seen == [*(("prefilter", row) for row in (0, 1, 2)), ("rule", 2, 3, 4), ("prefilter", 5)]
    assert matches.skipped == {"prefilter": 1, "too few samples": 1}


@pytest.mark.parametrize(
    ("prefilter", "why"),
    [
        (lambda w: 1 / float(w[0]) > 0, "ZeroDivisionError"),
        (lambda w: None if w[0] == 0 else True, "None or NaN"),
        (lambda w: np.float32("nan") if w[0] == 0 else 1.0, "None or NaN"),
        ("1 / first > 0", "is undefined"),
    ],
)
def test_a_failing_prefilter_means_no_match_and_one_warning(prefilter, why):
    with pytest.warns(UserWarning, match=f"failed on 2 windows.*{why}.*rows 0 to 2") as warned:
        matches = sg.query([0, 9, 0, 1, 9, 1], PEAK, window=2, prefilter=prefilter)
    assert len(warned) == 1
    assert warned[0].filename == __file__
    assert ([match.start_row for match in matches], matches.skipped["prefilter failed"]) == ([3], 2)


@pytest.mark.parametrize("find", [sg.query, sg.search])
@pytest.mark.parametrize("prefilter", [lambda window: window.no_such_thing, "sqrt(-count) > 0"])
def test_a_prefilter_that_always_fails_is_an_error(find, prefilter):
    with pytest.raises(sg.ShapegrepError, match="failed on every window"):
        find(walk(50), PEAK, prefilter=prefilter)


@pytest.mark.parametrize("find", [sg.query, sg.search])
def test_an_error_in_a_rule_propagates_with_its_place(find):
    with pytest.raises(IndexError, match=r"on the window at rows 0 to 2"):
        find([0, 9, 0], PEAK, rules=lambda window, pips: pips[7] > 0)


def test_a_function_can_treat_the_window_as_an_array():
    def within_range(window):
        return all(window > -5) and all(abs(window) < 8)

    assert [m.start_row for m in sg.query([0, 9, 0, 7, 0], PEAK, prefilter=within_range)] == [2]
