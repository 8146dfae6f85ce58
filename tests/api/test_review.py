"""Correcting a search by example: reviews, labels, and a cut that holds."""

import io
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from cases import drawn

import shapegrep as sg
from shapegrep.cli import run
from shapegrep.fit.bisection import Observation, count_of_events
from shapegrep.fit.threshold import Ranked

PEAK, RING, VALLEY = [0, 0, 6, 0, 0], [0, 4, -4, 3, -3, 0], [0, -4, -4, 0]
KINDS = [PEAK, RING, VALLEY] * 12
PEAKS = list(range(0, 36, 3))


def recording(kinds=KINDS, seed=0):
    """Each event takes rows 100 to 159 of its own 300, in noise."""
    rng = np.random.default_rng(seed)
    values = rng.normal(0, 0.15, (len(kinds), 300))
    for row, kind in zip(values, kinds, strict=True):
        row[100:160] += drawn(kind, 60) * rng.uniform(0.9, 1.1)
    return values.ravel()


def slot(number):
    return f"{300 * number + 100}..{300 * number + 159}rows"


def slots(matches):
    return sorted((match.start_row + match.end_row) // 600 for match in matches)


def labels_of(numbers):
    starts = 300 * np.array(numbers) + 100
    kinds = [("peak", "ring", "valley")[number % 3] for number in numbers]
    return pl.DataFrame({"start_row": starts, "end_row": starts + 59, "label": kinds})


@pytest.mark.parametrize("events", [3, 40, 700])
def test_bisection_finds_where_the_events_end(events):
    ranked = Ranked(np.linspace(0.99, 0.3, 1000), 0.3, 1)
    observations = []
    for _ in range(20):
        rank = count_of_events(ranked, observations) + 2
        observations.append(Observation(rank, rank <= events))
    assert count_of_events(ranked, observations) + 1 == pytest.approx(events, rel=0.05)


def test_a_review_starts_as_the_automatic_cut_and_its_pattern_finds_its_matches(tmp_path):
    values = recording([PEAK, [0, 0, 6, 3, 0], VALLEY] * 12)
    review = sg.Review(values, [slot(0)])
    assert review.matches == sg.search(values, slot(0), min_score="auto")
    asked = []
    for _ in range(12):
        match = review.question()
        asked.append(match.start_row)
        review.answer(match, slots([match])[0] % 3 == 0 and 80 < match.start_row % 300 < 120)
    assert len(set(asked)) == 12
    assert slots(review.matches) == PEAKS
    review.pattern.save(tmp_path / "a.shape")
    assert sg.search(values, tmp_path / "a.shape", top=None) == review.matches


def test_answers_are_facts_and_the_latest_one_counts():
    review = sg.Review(recording(), [slot(0), slot(3)])
    review.answer(slot(6), False)
    assert slots(review.matches) == [number for number in PEAKS if number != 6]
    review.answer(slot(6), None)
    assert slots(review.matches) == PEAKS
    review.answer(slot(1), True)
    review.answer(slot(3), False)
    assert {0, 1} <= set(slots(review.matches))
    assert 3 not in slots(review.matches)


def test_an_answer_may_name_the_right_pattern(tmp_path):
    values = recording()
    review = sg.Review(values, sg.any_of(peak=slot(0), ring=slot(1)))
    review.answer(slot(2), "ring")
    assert [match.pattern for match in review.matches if slots([match]) == [2]] == ["ring"]
    review.pattern.save(tmp_path / "both.shape")
    assert sg.search(values, tmp_path / "both.shape", top=None) == review.matches


@pytest.mark.parametrize(
    ("window", "verdict", "message"),
    [(slot(0), False, "only example"), (slot(3), "yes", "True, False"), (7, True, "a span")],
)
def test_a_refused_answer_changes_nothing(window, verdict, message):
    review = sg.Review(recording(), [slot(0)])
    with pytest.raises(sg.ShapegrepError, match=message):
        review.answer(window, verdict)
    assert slots(review.matches) == PEAKS


def test_the_best_matches_as_further_examples_lose_nothing():
    values = recording([PEAK, RING] * 60)
    first = sg.search(values, slot(0), min_score="auto")
    assert slots(first) == list(range(0, 120, 2))
    for count in (2, 5):
        assert slots(sg.search(values, sg.examples(first[:count]), min_score="auto")) == slots(
            first
        )


def test_a_saved_pattern_finds_nothing_where_its_event_is_absent(tmp_path):
    sg.learn(recording(), [slot(0), slot(3), slot(6)]).save(tmp_path / "a.shape")
    absent = recording([RING, VALLEY] * 18, seed=1)
    assert not sg.search(absent, tmp_path / "a.shape", min_score="auto")


def test_an_example_of_the_background_is_left_out_with_a_note():
    like = [slot(0), slot(3), "200..259rows", slot(6), slot(9)]
    found = sg.search(recording([PEAK, [0, 0], [0, 0]] * 12), sg.examples(like), min_score="auto")
    assert slots(found[[match.height > 3 for match in found]]) == PEAKS
    assert len(found) == 13
    assert any("example 3" in note for note in found.notes)


def test_a_flat_window_may_be_a_counter_example():
    values = np.tile(np.r_[np.zeros(100), drawn(PEAK, 60), np.zeros(140)], 12)
    found = sg.search(values, sg.examples([slot(0)], ["200..259rows"]), min_score="auto")
    assert slots(found) == list(range(12))


def test_a_flicker_of_the_last_digit_is_no_copy_of_a_spike():
    values = np.round(np.random.default_rng(0).normal(0, 0.4, 3000))
    values[[500, 1500, 2500]] = 60
    assert [m.at_row // 1000 for m in sg.search(values, "494..506rows", min_score="auto")] in (
        [0, 1, 2],
        [0, 2, 1],
    )


def test_whole_days_find_whole_days():
    hours = np.arange(24 * 60)
    values = np.sin(2 * np.pi * hours / 24) + np.random.default_rng(0).normal(0, 0.05, len(hours))
    for holiday in (10, 40):
        values[24 * holiday : 24 * holiday + 24] *= 0.3
    times = np.datetime64("2024-01-01T00") + hours
    found = sg.search(values, "2024-01-11..2024-01-11", time=times, top=5)
    assert {len(match.window) for match in found} == {24}
    assert abs(found[1].start_row - 24 * 40) <= 3


def test_the_kinds_of_labels_become_patterns_and_are_evaluated_apart():
    found = sg.search(recording(), sg.examples(labels_of(range(6))), min_score="auto")
    assert found.evaluate(labels_of(range(36))).f1 == 1
    result = found[[slots([match]) != [9] for match in found]].evaluate(labels_of(range(30)))
    assert (result.precision, result.recall) == (29 / 35, 29 / 30)
    assert [(label.start, label.kind) for label in result.missed] == [(2800, "peak")]
    assert slots(result.false) == list(range(30, 36))


@pytest.mark.parametrize("as_times", [False, True])
@pytest.mark.parametrize("as_moments", [False, True])
def test_labels_are_spans_or_moments_as_rows_or_times(tmp_path, as_times, as_moments):
    values = recording()
    times = np.array([datetime(2024, 1, 1) + timedelta(minutes=row) for row in range(len(values))])
    starts = 300 * np.array(PEAKS) + 100
    rows = {"at": starts + 30} if as_moments else {"start": starts, "end": starts + 59}
    table = pl.DataFrame({k: list(times[v]) if as_times else v for k, v in rows.items()})
    table.head(3).write_csv(tmp_path / "few.csv")
    data = pl.DataFrame({"time": list(times), "value": values})
    found = sg.search(data, sg.examples(tmp_path / "few.csv"), min_score="auto")
    assert slots(found) == PEAKS
    assert found.evaluate(table).f1 == 1


def test_labels_name_their_series_and_count_only_where_it_was_searched():
    data = pl.DataFrame({"pump": ["a"] * 5400 + ["b"] * 5400, "value": recording()})
    labels = labels_of(PEAKS).drop("label").with_columns(pump=pl.Series(["a"] * 6 + ["b"] * 6))
    found = sg.search(data, sg.examples(labels[[0, 7]]), by="pump", only="b", min_score="auto")
    assert (len(found), found.evaluate(labels).f1) == (6, 1)
    with pytest.raises(sg.ShapegrepError, match="must name its own"):
        sg.search(data, sg.examples(labels.drop("pump")), by="pump")


def test_a_recording_with_a_column_of_labels_is_still_one_example():
    example = pl.DataFrame({"time": np.arange(60), "value": drawn(PEAK, 60), "label": "peak"})
    assert sg.examples(example).like[0] is example


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({"start": [5], "end": [2]}, "ends before it starts"),
        ({"start": [5, 9], "end": [70, None]}, "row 1 lacks its end"),
        ({"start": [0, 9], "end": [None, 70]}, "row 0 lacks its end"),
        ({"height": [5]}, "columns like start and end"),
    ],
)
def test_bad_labels(labels, message):
    with pytest.raises(sg.ShapegrepError, match=message):
        sg.search(recording(), slot(0)).evaluate(labels)


def test_the_commands_take_labels_and_answers(tmp_path, capsys, monkeypatch):
    data, labels, saved = (str(tmp_path / name) for name in ("a.npy", "labels.csv", "a.shape"))
    np.save(data, recording())
    labels_of(range(36)).write_csv(labels)
    assert run(["search", "--like", slot(0), data, "--labels", labels, "--count"]) == 0
    assert "F1 1.000: found 12 of 12 labels of 'peak'" in capsys.readouterr().err
    assert run(["learn", "--like", labels, data, "-o", saved]) == 0
    assert list(sg.load_pattern(saved).patterns) == ["peak", "ring", "valley"]
    monkeypatch.setattr("sys.stdin", io.StringIO("what\nn\ns\nq\n"))
    assert run(["review", "--like", slot(0), data, "-o", saved]) == 0
    assert capsys.readouterr().err.count("Is it one?") == 4
    assert slots(sg.search(data, saved, top=None)) == PEAKS


def test_two_encodings_of_one_kind_are_one_pattern():
    labels = labels_of([0, 3]).with_columns(label=pl.Series(["crête", "cre\u0302te"]))
    assert len(sg.examples(labels).like) == 2
