"""Sequences, through `search`, `Watcher`, `backtest` and the command line."""

import itertools
import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from cases import use_chunks_of

import shapegrep as sg
from shapegrep.cli import run
from shapegrep.io import stored
from shapegrep.model.sequence_parser import is_sequence_text
from shapegrep.sequences import search as sequence_search

BATCH = "rise then flat for 50rows..2000rows then fall"
STUCK_ON = "step-up then no step-down within 300rows"


def noisy(*pieces, seed=0):
    signal = np.concatenate(pieces)
    return signal + np.random.default_rng(seed).normal(size=len(signal))


def rest(size, level=0.0):
    return np.full(size, level)


def batch(hold):
    return np.concatenate([np.linspace(0, 100, 40), rest(hold, 100.0), np.linspace(100, 0, 40)])


def spike(height=100.0):
    return np.array([0.5, 1, 0.5]) * height


def batches():
    """Holds of 100, 10 and 1,000 samples, which start at rows 540, 1220 and 1810."""
    return noisy(rest(500), batch(100), rest(500), batch(10), rest(500), batch(1000), rest(500))


def switchings():
    """On at rows 500 and 1100. It is off again after 100 and after 700 rows."""
    return noisy(rest(500), rest(100, 80.0), rest(500), rest(700, 80.0), rest(500))


def spans(matches):
    return sorted((match.start_row, match.end_row) for match in matches)


def assert_near(found, expected, tolerance=6):
    assert len(found) == len(expected), found
    assert np.abs(np.subtract(found, expected)).max() <= tolerance, found


def test_phases_have_lengths_of_their_own():
    matches = sg.search(batches(), BATCH, top=None)
    assert_near(spans(matches), [(500, 679), (1770, 2849)])
    holds = spans(match.parts[1] for match in matches)
    assert_near(holds, [(540, 640), (1810, 2810)])


def test_each_phase_begins_where_the_last_ends():
    for match in sg.search(batches(), BATCH):
        rise, hold, fall = match.parts
        assert (rise.end_row, hold.end_row) == (hold.start_row, fall.start_row)


def test_a_brief_bump_does_not_end_a_hold():
    values = noisy(rest(500), batch(600), rest(500))
    values[800:820] += 35
    assert_near(spans(sg.search(values, BATCH, top=None)), [(500, 1179)])


def test_a_second_level_is_no_part_of_a_hold():
    values = noisy(rest(500), rest(300, 100.0), rest(300, 155.0), rest(500))
    assert all(match.start_row > 700 for match in sg.search(values, BATCH, top=None))


def test_units_change_nothing():
    assert spans(sg.search(batches() * 1e-3 + 7, BATCH)) == spans(sg.search(batches(), BATCH))


def test_noise_has_no_phases():
    assert not sg.search(noisy(rest(20_000)), BATCH, top=None)


def test_the_second_event_must_come_in_time():
    soon = [spike(), rest(40), spike(-100)]
    late = [spike(), rest(400), spike(-100)]
    values = noisy(rest(500), *soon, rest(800), *late, rest(500))
    matches = sg.search(values, "spike then inverse-spike within 100rows", top=None)
    assert_near(spans(matches), [(500, 545)])


def test_an_absence_matches_the_first_event_alone():
    assert_near(spans(sg.search(switchings(), STUCK_ON, top=None)), [(1099, 1100)])


def test_an_absence_is_unknown_while_its_time_is_not_up():
    assert not sg.search(switchings()[:1300], STUCK_ON, top=None)


def test_repeats_are_one_match_with_a_part_for_each():
    values = noisy(
        rest(500), *[spike(), rest(30)] * 4, rest(800), *[spike(), rest(30)] * 2, rest(500)
    )
    [match] = sg.search(values, "spike 3.. times within 60rows", top=None)
    assert [part.at_row for part in match.parts] == [501, 534, 567, 600]


def runs_above(values, level, fewest_samples):
    """The naive twin of a condition."""
    runs = []
    for is_above, group in itertools.groupby(range(len(values)), lambda row: values[row] > level):
        rows = list(group)
        if is_above and len(rows) >= fewest_samples:
            runs.append((rows[0], rows[-1]))
    return runs


@pytest.mark.parametrize("seed", range(5))
def test_a_condition_has_exact_ends(seed):
    values = np.convolve(np.random.default_rng(seed).normal(size=3000), np.ones(8), "same")
    assert spans(sg.search(values, "(value > 1)", top=None)) == runs_above(values, 1, 1)
    long_runs = sg.search(values, "(value > 1) for 10rows..", top=None)
    assert spans(long_runs) == runs_above(values, 1, 10)


def test_flat_alone_is_a_stuck_sensor():
    values = noisy(rest(3000))
    values[1000:1200] = values[1000]
    assert_near(spans(sg.search(values, "flat for 50rows..", top=None)), [(1000, 1199)], 1)


def test_parts_in_different_columns():
    pressure = noisy(rest(500, 100.0), np.linspace(100, 0, 40), rest(960))
    temperature = noisy(rest(560), np.linspace(0, 100, 40), rest(900, 100.0), seed=1)
    plant = pl.DataFrame({"pressure": pressure, "temperature": temperature})
    matches = sg.search(plant, "fall in pressure then rise in temperature within 50rows")
    assert_near(spans(matches), [(500, 599)])
    assert not sg.search(plant, "rise in temperature then fall in pressure within 50rows")


def test_lengths_follow_uneven_times():
    minutes = np.array([0, 1, 2, 3, 4, 5, 6, 8, 10, 12, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23])
    values = [0, 9, 9, 9, 9, 0, 9, 9, 9, 9, 9] + [0] * 9
    times = np.datetime64("2024-01-01T00:00", "ms") + minutes * 60_000
    table = pl.DataFrame({"time": times, "heat": values})
    assert spans(sg.search(table, "(heat > 5) for 7min..", top=None)) == [(6, 10)]


def test_a_rule_compares_parts():
    matches = sg.search(batches(), BATCH, rules="part2.duration > 5 * part1.duration")
    assert_near(spans(matches), [(1770, 2849)])


def test_a_measure_gives_the_length_of_each_hold():
    holds = sg.search(batches(), BATCH).measure("part2.duration")
    assert_near(sorted(holds), [100, 1000])


def test_a_frame_has_columns_for_the_parts():
    frame = sg.search(batches(), BATCH).to_polars().sort("start_row")
    assert_near(frame["part2_start_row"].to_list(), [540, 1810])
    assert_near(frame["part3_height"].to_list(), [100, 100])


def test_exports_have_the_times_of_the_parts():
    times = np.datetime64("2024-01-01", "ms") + np.arange(len(batches())).astype("m8[m]")
    matches = sg.search(batches(), BATCH, time=times, timezone="Europe/Berlin")
    holds = [match.parts[1] for match in matches]
    assert matches.to_polars()["part2_end"].to_list() == [hold.end for hold in holds]
    assert matches.to_pandas()["part2_start"].to_list() == [hold.start for hold in holds]


def test_a_cliff_does_not_hide_a_gentle_move_after_it():
    slow_batch = np.interp(np.arange(900), [0, 400, 500, 900], [0, 200, 200, 0])
    values = noisy(rest(500), rest(50, 1500.0), rest(100), slow_batch, rest(500))
    matches = sg.search(values, "rise then flat for 70..300rows then fall", rules="height < 300")
    assert_near(spans(matches), [(650, 1550)], tolerance=15)


def test_a_lower_score_admits_moves_that_larger_events_would_hide():
    small_batch = 0.5 * batch(300)
    day = [rest(300), rest(50, 4000.0), rest(300), small_batch, rest(300)]
    values = noisy(*day * 12)
    text = "rise then flat for 200..400rows then fall"
    options = {"rules": "part2.mean > part1.first and height < 100", "top": None}
    assert not sg.search(values, text, **options)
    assert len(sg.search(values, text, min_score=0.3, **options)) == 12


def test_outside_a_sequence_a_column_may_be_named_like_a_part():
    table = pl.DataFrame({"heat": batches(), "part2": rest(len(batches()), 3.0)})
    assert sg.search(table, "peak", value="heat", rules="part2.mean == 3")
    assert not sg.search(table, "peak", value="heat", rules="part2.mean == 4")


def test_only_a_sequence_has_parts_for_a_rule():
    with pytest.raises(sg.ShapegrepError, match="part2"):
        sg.search(batches(), "peak", rules="part2.height > 5")
    with pytest.raises(sg.ShapegrepError, match="part2"):
        sg.search(batches(), "peak").measure("part2.height")


def test_many_series_and_an_executor():
    data = {"busy": batches(), "idle": noisy(rest(len(batches())))}
    matches = sg.search(data, BATCH, each=True, top=None)
    assert [match.key for match in matches] == ["busy", "busy"]
    with ThreadPoolExecutor(2) as executor:
        assert spans(sg.search(data, BATCH, each=True, top=None, executor=executor)) == spans(
            matches
        )


def test_among_other_patterns():
    values = noisy(rest(500), batch(100), rest(500), spike(), rest(500))
    matches = sg.search(values, sg.any_of(batch=BATCH, spike="spike"), min_score="auto")
    assert sorted(match.pattern for match in matches) == ["batch", "spike"]


@pytest.mark.parametrize("text", [BATCH, STUCK_ON, "(value > 50) for 20rows.."])
def test_chunks_of_a_file_change_nothing(text, tmp_path, monkeypatch):
    values = np.tile(np.concatenate([batches(), switchings()]), 3)
    pl.DataFrame({"value": values}).write_parquet(tmp_path / "values.parquet")
    in_memory = spans(sg.search(values, text, top=None))
    assert in_memory
    use_chunks_of(monkeypatch, 1000)
    monkeypatch.setattr(stored, "LARGE_ROWS", 100)
    monkeypatch.setattr(sequence_search, "PIECE_ROWS", 900)
    monkeypatch.setattr(sequence_search, "ROWS_AT_ONCE", 70)
    assert spans(sg.search(tmp_path / "values.parquet", text, top=None)) == in_memory


@pytest.mark.parametrize("size", [7, 500, 10_000])
def test_a_watch_finds_the_same_in_blocks_of_any_size(size):
    values = batches()
    watcher = sg.Watcher(BATCH)
    alerts = []
    for first in range(0, len(values), size):
        alerts += watcher.push(values[first : first + size])
    alerts += watcher.close()
    assert_near(spans(alerts), [(500, 679), (1770, 2849)])


def test_an_absence_alerts_when_its_time_is_up():
    [alert] = sg.backtest(switchings(), STUCK_ON, delay=10).matches
    assert 1400 <= alert.known_at <= 1420


@pytest.mark.parametrize("delay", [None, 0, 10])
@pytest.mark.parametrize("text", [STUCK_ON, "rise then no fall within 300rows"])
def test_an_event_just_before_the_deadline_raises_no_alert(text, delay):
    values = noisy(rest(500), rest(270, 80.0), np.linspace(80, 0, 4), rest(900))
    assert len(sg.backtest(values, text, delay=delay).matches) == 0


def test_a_slow_fall_that_is_under_way_at_the_deadline_raises_no_alert():
    values = noisy(rest(500), rest(150, 80.0), np.linspace(80, 0, 400), rest(500))
    assert len(sg.backtest(values, "rise then no fall within 300rows", delay=0).matches) == 0


def test_a_condition_alerts_while_it_still_holds():
    [alert] = sg.backtest(switchings(), "(value > 50) for 200rows..", delay=0).matches
    assert (alert.start_row, alert.known_at) == (1100, 1299)


@pytest.mark.parametrize("text", [BATCH, STUCK_ON, "(value > 50) for 20rows.."])
def test_results_can_be_shown_and_kept(text, tmp_path):
    matches = sg.search(np.concatenate([batches(), switchings()]), text)
    assert len(matches.to_polars()) == len(matches) > 0
    assert "score" in str(matches)
    assert spans(pickle.loads(pickle.dumps(matches))) == spans(matches)
    assert len(matches.measure("height")) == len(matches)
    matches.plot(tmp_path / "matches.png")
    assert (tmp_path / "matches.png").read_bytes().startswith(b"\x89PNG")


def test_the_command_line(tmp_path, capsys):
    pl.DataFrame({"heat": batches()}).write_csv(tmp_path / "heat.csv")
    run(["search", BATCH, str(tmp_path / "heat.csv"), "--format", "json"])
    found = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert_near(sorted(match["start_row"] for match in found), [500, 1770])
    assert_near(sorted(match["part2_duration"] for match in found), [100, 1000])


@pytest.mark.parametrize("key", ["peak load", "made in Peru", "no 5", "(A)"])
def test_a_span_whose_key_looks_like_a_sequence_is_still_that_span(key):
    data = {key: batches(), "other": batches()}
    matches = sg.search(data, f"{key}:480..700rows", each=True, top=2)
    assert spans(matches) == [(480, 700)] * 2


def test_a_name_in_the_users_catalogue_is_no_sequence():
    assert is_sequence_text("flat", ["peak"])
    assert not is_sequence_text("flat", ["peak", "flat"])


def test_a_file_whose_name_looks_like_a_sequence_is_still_that_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pl.DataFrame({"heat": batches()[480:700]}).write_csv("rise then fall")
    assert spans(sg.search(batches(), "rise then fall", top=1)) == [(480, 699)]


def test_an_error_points_at_the_word():
    with pytest.raises(sg.ShapegrepError, match=r"(?s)spkie.*spike"):
        sg.search(batches(), "spkie then valley within 10rows")


def test_any_text_gives_a_sequence_or_a_clear_error():
    words = ["rise", "flat", "spike", "then", "no", "in", "for", "times", "within", "3..", "2"]
    words += ["1h", "5rows..9rows", "(value > 1)", "(", ")", "'", '"', "0,1,0", "..", "-1", "é"]
    random = np.random.default_rng(0)
    outcomes = set()
    for _ in range(3000):
        text = " ".join(random.choice(words, random.integers(0, 8)))
        try:
            outcomes.add(type(sg.sequence(text)))
        except sg.ShapegrepError:
            outcomes.add(sg.ShapegrepError)
    assert outcomes == {sg.SequencePattern, sg.ShapegrepError}
