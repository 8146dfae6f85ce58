"""Sequences that are learned, saved and loaded."""

import json

import numpy as np
import polars as pl
import pytest

import shapegrep as sg

PHASES = "rise then flat for 50rows.. then fall"


def spans(matches):
    return sorted((match.start_row, match.end_row) for match in matches)


def batches():
    """Holds of 100 and 400 samples."""
    levels = np.interp(
        np.arange(2000), [300, 340, 440, 480, 900, 940, 1340, 1380], [0, 99, 99, 0] * 2
    )
    return levels + np.random.default_rng(0).normal(size=2000)


def plant(starts, stops, seed):
    """A pump's `current` rings when it starts, and its `valve` dips when it stops."""
    current, valve = np.random.default_rng(seed).normal(size=(2, 6000))
    for start in starts:
        current[start : start + 60] += 40 * np.sin(np.arange(60) / 3) * np.linspace(1, 0, 60)
    for stop in stops:
        valve[stop : stop + 40] -= 40 * np.hanning(40)
    return pl.DataFrame({"current": current, "valve": valve})


def test_names_sketches_and_files_are_saved_with_the_sequence(tmp_path):
    sg.sketch([1, 1, 0, 0]).save(tmp_path / "my drop.shape")
    sequence = sg.sequence(f"up then '{tmp_path}/my drop.shape' within 200rows", up="ramp-up")
    expected = sg.search(batches(), sequence)
    assert len(expected) == 1
    sequence.save(tmp_path / "short.shape")
    (tmp_path / "my drop.shape").unlink()
    assert sg.search(batches(), tmp_path / "short.shape") == expected


def test_a_learned_sequence_keeps_its_options(tmp_path):
    path = tmp_path / "long.shape"
    sg.learn(batches(), PHASES, rules="part2.duration > 200", duration="1..1000rows").save(path)
    [match] = sg.search(batches(), path)
    assert abs(match.start_row - 900) < 6
    assert not sg.search(batches(), path, duration="1..300rows")
    [alert] = sg.backtest(batches(), path).matches
    assert abs(alert.start_row - 900) < 6


def test_spans_are_learned_from_their_own_columns_and_found_elsewhere(tmp_path):
    path = tmp_path / "no-stop.shape"
    training = plant([500, 2000, 3500, 5000], [900, 2400, 3900], seed=0)
    text = "500..560rows in current then no 900..940rows in valve within 600rows"
    sg.learn(training, text).save(path)
    elsewhere = plant([300, 1500, 3000, 4500], [700, 3300, 4800], seed=1)
    [match] = sg.search(elsewhere, path)
    assert abs(match.start_row - 1500) < 10


def test_a_part_of_another_column_does_not_choose_the_values():
    frame = plant([500, 2000], [900], seed=0)
    dip = sg.learn(frame, "900..940rows", value="valve")
    sequence = sg.sequence("spike then dip in valve within 600rows", dip=dip)
    with pytest.raises(sg.ShapegrepError, match="choose with `value`"):
        sg.search(frame, sequence)


def test_sequences_and_shapes_share_a_file(tmp_path):
    either = sg.any_of(batch="rise then flat for 300rows.. then fall", edge="ramp-up")
    sg.learn(batches(), either).save(tmp_path / "both.shape")
    expected = sg.search(batches(), either, top=None)
    assert sg.search(batches(), tmp_path / "both.shape", top=None) == expected
    assert list(sg.load_pattern(tmp_path / "both.shape").patterns) == ["batch", "edge"]


def test_a_span_must_be_learned_before_it_is_saved(tmp_path):
    with pytest.raises(sg.ShapegrepError, match="`learn` the sequence"):
        sg.sequence("10..50rows then fall").save(tmp_path / "span.shape")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fall then 0,1,0", "an entry for each of the sequence's shapes, in order: '0,1,0'"),
        ("spike then {other}", "an entry for each of the sequence's shapes"),
        ("spike thne fall", "'thne' at character 7"),
    ],
)
def test_an_edited_file_is_checked_and_names_no_other(text, message, tmp_path):
    path = tmp_path / "edited.shape"
    sg.sketch([0, 1]).save(tmp_path / "other.shape")
    sg.sequence("spike then fall").save(path)
    document = json.loads(path.read_text())
    path.write_text(
        json.dumps({**document, "sequence": text.format(other=tmp_path / "other.shape")})
    )
    with pytest.raises(sg.ShapegrepError, match=message):
        sg.load_pattern(path)


def test_a_saved_sequence_is_no_part_of_another(tmp_path):
    sg.sequence(PHASES).save(tmp_path / "batch.shape")
    with pytest.raises(sg.ShapegrepError, match="must be one shape"):
        sg.sequence(f"spike then {tmp_path}/batch.shape")
