"""Examples, several of them, and counter-examples."""

import json

import naive
import numpy as np
import pytest
from cases import HEAD_AND_SHOULDERS, SUNSPOTS, drawn, planned, shared, spans, uneven_times, walk

import shapegrep as sg
from shapegrep.cli import run
from shapegrep.scoring.overlay import overlay_of

PEAK, LEANING, VALLEY = [0, 0, 6, 0, 0], [0, 0, 6, 3, 0], [3, 3, -3, -3, 3, 3]


def planted(shapes, seed=0, noise=0.05):
    """Each takes rows 60 to 119 of its own 200."""
    values = np.random.default_rng(seed).normal(0, noise, (len(shapes), 200))
    values[:, 60:120] += [drawn(shape, 60) for shape in shapes]
    return values.ravel()


def slots(matches):
    return [(match.start_row + match.end_row) // 400 for match in matches]


def random_question(seed, **method):
    rng = np.random.default_rng(seed)
    channels, duration = 1 + seed % 3, [None, (30, 70)][seed % 2]
    values = walk((1500, channels), seed) * [1, 50, 0.01][:channels]
    times = uneven_times(rng, 1500) if seed % 4 == 3 else None
    members = [values[at : at + rng.integers(40, 60)] * 1.2 for at in rng.integers(1400, size=5)]
    members = [member + walk(member.shape, seed) * member.std(axis=0) / 9 for member in members]
    like, unlike = members[: rng.integers(1, 4)], members[3 : 3 + seed % 3]
    options = {"time": times, "duration": duration, "method": sg.DTW(resolution=32, **method)}
    plan, source = planned(values, sg.examples(like, unlike), **options)
    matches = sg.search(values, sg.examples(like, unlike), **options)
    return values, source.axis.positions(slice(None)), plan, matches


def binned(examples):
    return [
        naive.averaged(np.arange(len(x), dtype=float), x.columns, 0, len(x) - 1, 32)
        for x in examples
    ]


@pytest.mark.parametrize("seed", range(12))
def test_scores_of_shapes_are_those_of_the_definition(seed):
    values, positions, plan, (best, *_) = random_question(seed, shape_only=True)
    rows, ample = slice(best.start_row, best.end_row + 1), plan.limits.ample_samples
    like, unlike = (
        np.array(
            [naive.reduced_cost(positions[rows], values[rows], x, 3, "z", ample) for x in side]
        )
        for side in map(binned, (plan.query.like, plan.query.unlike))
    )
    total = np.mean(like**-2) ** -0.5 / (64 * values.shape[1])
    if len(unlike):
        total *= 1 + 0.3 * np.mean((np.mean(like**-2) ** -0.5 / unlike) ** 2)
    assert best.score == pytest.approx(
        1 / (1 + total) if len(like) + len(unlike) > 1 else 1 - total
    )
    assert best.score == pytest.approx(1 - best.distance**2 / (64 * values.shape[1]))


@pytest.mark.parametrize("seed", range(12))
def test_learned_scores_are_those_of_the_definition(seed):
    values, positions, plan, matches = random_question(seed)
    own_lengths = [] if plan.query.lengths else plan.own_lengths.tolist()
    known = (plan.query.model, binned(plan.query.like), plan.limits.ample_samples, own_lengths)
    costs = [naive.learned_cost(positions, values, *span, *known) for span in spans(matches)]
    agree = np.isclose([1 / match.score - 1 for match in matches], costs, rtol=1e-3)
    assert agree.sum() >= 5  # The others are near-copies, or had their margins clipped.
    for match in matches:
        assert match.score == pytest.approx(1 - match.distance**2 / (64 * values.shape[1]))


@pytest.mark.parametrize("unit", [(1e-9, 5, 1), (1e150, 1e150, 1e150), (1e-150, 1, 1e3)])
def test_units_of_data_and_examples_together_change_nothing(unit):
    values = walk((3000, 3), seed=4)

    def found(data):
        return sg.search(data, sg.examples([data[100:180], data[900:1000]], [data[2000:2090]]))

    plain, other = found(values), found((values + np.array([1e4, -3, 0])) * unit)
    assert spans(other) == spans(plain)
    assert [m.score for m in other] == pytest.approx([m.score for m in plain], abs=1e-7)


@pytest.mark.parametrize(("gain", "offset"), [(1.8, 32), (1000, 0), (1e-3, 273), (1, 1e4)])
def test_an_example_in_other_units_is_found(gain, offset):
    values = walk(20_000, seed=5)
    best = sg.search(values, values[7000:7120] * gain + offset)[0]
    assert (best.start_row, best.end_row, best.score) == (7000, 7119, pytest.approx(1))
    recording = planted([VALLEY, PEAK, HEAD_AND_SHOULDERS] * 4)
    example = planted([PEAK], seed=1)[60:120] * gain + offset
    assert sorted(slots(sg.search(recording, example, top=4, min_score=0.95))) == [1, 4, 7, 10]


def test_the_example_s_own_height_comes_first_unless_only_shape_counts():
    values = planted([np.array(PEAK) * size for size in (5, 1, 0.2)], noise=0)
    example = drawn([0, 0, 6, 0.6, 0], 60)
    assert slots(sg.search(values, example, top=1)) == [1]
    scores = [m.score for m in sg.search(values, example, top=3, method=sg.DTW(shape_only=True))]
    assert np.ptp(scores) < 1e-9


def test_several_examples_find_each_kind_and_in_any_order():
    values = planted([PEAK, HEAD_AND_SHOULDERS, VALLEY] * 3)
    members = [drawn(PEAK, 60), drawn(VALLEY, 70) - 0.1]
    matches = sg.search(values, sg.examples(members), top=6)
    assert sorted(slots(matches)) == [0, 2, 3, 5, 6, 8]
    assert matches == sg.search(values, sg.examples(members[::-1]), top=6)
    for match in matches:
        shares, overlay, *_ = overlay_of(match)
        middle = np.interp(0.5, shares, overlay[:, 0])
        assert middle > 4 if slots([match])[0] % 3 == 0 else middle < -2


def test_counter_examples_push_their_like_down_and_never_come_back():
    values, between = planted([PEAK, LEANING] * 4, noise=0.1), drawn([0, 0, 6, 2, 0], 60)
    first = sg.search(values, between, top=4)
    assert sorted(slots(first)) == [1, 3, 5, 7]
    again = sg.search(values, sg.examples([between], unlike=first[:1]), top=8, min_score=0.8)
    assert sorted(slots(again)[:4]) == [0, 2, 4, 6]
    assert slots(first)[0] not in slots(again)


def test_occurrences_whose_margins_overlap_are_all_found():
    beat = drawn([0, 0, 0, 6, -3, 1, 0, 0, 0], 81)
    values = np.random.default_rng(0).normal(0, 0.02, 900)
    for start in (100, 168, 600):
        values[start : start + 81] += beat
    matches = sorted(sg.search(values, beat, min_score=0.98), key=lambda m: m.start_row)
    assert [m.start_row + np.argmax(m.window) for m in matches] == [130, 198, 630]


def test_names_spans_files_and_matches_mix(tmp_path):
    sunspots = sg.read(SUNSPOTS)
    np.savetxt(tmp_path / "cycle.txt", sunspots[423:587])
    match = sg.search(sunspots, "1976-03..1987-04")[0]
    mixed = sg.examples(
        ["1954-04..1964-10", tmp_path / "cycle.txt", match, "0,3,10,5,1,0"], "1804..1816"
    )
    assert {(423, 586), (2463, 2589), (2726, 2859)} <= set(spans(sg.search(sunspots, mixed)))


def test_a_watch_and_a_long_table_take_a_learned_pattern_too():
    values = walk(4000, seed=6)
    pattern = sg.learn(
        values, [values[100:160] + 0.3, values[900:950] * 1.1], [values[2000:2055] + 0.1]
    )
    expected = sg.search(values, pattern, top=None, min_score=0.6)
    watcher = sg.Watcher(pattern, min_score=0.6)
    live = [m for block in np.array_split(values, 170) for m in watcher.push(block)]
    assert len(expected) > 3
    assert sorted(spans([*live, *watcher.close()])) == sorted(spans(expected))
    table = {"key": ["a"] * 4000 + ["b"] * 4000, "value": np.concatenate([walk(4000), values])}
    grouped = sg.search(table, pattern, by="key", top=None, min_score=0.6)
    assert [m.score for m in grouped if m.key == "b"] == [m.score for m in expected]


def test_like_and_unlike_on_the_command_line(capsys):
    def rows(*words):
        assert run(["search", *words, "--format", "json"]) == 0
        return [json.loads(line)["start_row"] for line in capsys.readouterr().out.splitlines()]

    a, b, c = "1954-04..1964-10", "1784-04..1797-11", "1889-08..1901-06"
    expected = [m.start_row for m in sg.search(SUNSPOTS, sg.examples([a, b], [c]))]
    assert rows("--like", a, "--like", b, "--unlike", c, str(SUNSPOTS)) == expected
    assert rows(a, str(SUNSPOTS), "--like", b, "--unlike", c) == expected
    assert run(["search", "--unlike", c, str(SUNSPOTS)]) == 2
    assert "PATTERN" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sg.examples([]), "at least one"),
        (lambda: sg.examples(np.arange(5.0)), "list of patterns"),
        (lambda: sg.examples([PEAK], unlike=PEAK), "`unlike` must be a list of patterns"),
        (lambda: sg.examples([PEAK] * 101), "limited to 100"),
        (lambda: sg.search(walk(99), sg.examples([PEAK, [1, 1, 1]])), "constant"),
        (lambda: sg.search(walk(99), sg.examples([PEAK], [walk((9, 2))])), "channel"),
        (
            lambda: sg.search(walk(99), sg.examples([PEAK, VALLEY]), method=sg.PIP()),
            "default `method`",
        ),
        (lambda: sg.query(walk(99), sg.examples([PEAK, VALLEY])), "one pattern"),
        (lambda: sg.search(walk(99), "0@0,1@2,0@1"), "place after"),
        (lambda: sg.search(walk(99), "0@0,1,0@1"), "place after"),
    ],
)
def test_errors(call, message):
    with pytest.raises(sg.ShapegrepError, match=message):
        call()


def test_a_sketch_s_places_are_proportions():
    values = np.concatenate([walk(300), np.interp(np.arange(81), [0, 16, 80], [0, 30, 0])])
    best = sg.search(values, "0@10,1@11,0@15", duration=(50, 100))[0]
    assert best.score > 0.998
    assert best.end_row - 316 == 4 * (316 - best.start_row)


@pytest.mark.parametrize("seed", range(4))
def test_a_rejected_place_never_returns(seed):
    rng = np.random.default_rng(seed)
    values = np.tile(drawn([0, 0, 5, -2, 1, 0, 0], 80), 30) + rng.normal(0, 0.2, 2400)
    first = sg.search(values, "80..159", top=4)
    for data, options in ((values, {}), ({"a": values, "b": walk(2400)}, {"each": True})):
        again = sg.search(data, sg.examples([first[0]], unlike=first[1:]), top=None, **options)
        kept = [match for match in again if match.key != "b"]
        assert spans(kept)[0] == (80, 159)
        assert not any(
            match.start_row <= other.end_row and other.start_row <= match.end_row
            for match in kept
            for other in first[1:]
        )


def test_a_rejected_heartbeat_does_not_return_shifted():
    pattern = sg.examples(["325461..325589rows"], unlike=["329002..329123rows"])
    matches = sg.search(shared("data/ecg/mitdb_208.parquet"), pattern, value="MLII")
    assert not any(m.start_row <= 329_123 and m.end_row >= 329_002 for m in matches)


@pytest.mark.parametrize("method", [sg.DTW(), sg.DTW(resolution=None)])
@pytest.mark.parametrize("dated", [False, True])
def test_a_span_with_missing_samples_finds_itself(method, dated):
    values = walk(1000)
    values[310:330] = np.nan
    times = np.datetime64("2024-01-01") + 7 * np.arange(1000) if dated else None
    best = sg.search(values, "296..346rows", time=times, method=method)[0]
    assert (best.start_row, best.end_row, best.score) == (296, 346, 1)
