"""The annotations of EDF+ and WFDB as labels."""

import gzip

import numpy as np
import polars as pl
import pytest
from cases import shared
from instrument_files import START, edf_signal, error_of, write_edf, write_marks, write_record

import shapegrep as sg
from shapegrep.cli import run

# Twenty beats lie 2 s apart at 100 Hz. Every fourth is a wide trough, and the others are spikes.
ROWS = np.arange(100, 4000, 200)
KINDS = ["N", "N", "N", "V"] * 5
EXAMPLE = "650..750rows"


def heartbeats():
    rows = np.arange(4000)
    values = np.random.default_rng(0).normal(0, 0.005, len(rows))
    for row, kind in zip(ROWS, KINDS, strict=True):
        width, height = (15, -0.8) if kind == "V" else (4, 0.9)
        values += height * np.exp(-(((rows - row) / width) ** 2))
    return values


def assert_all_found(evaluation):
    assert repr(evaluation).endswith("found 5 of 5 labels of 'V', with 0 false")


@pytest.fixture
def record(tmp_path):
    write_marks(tmp_path / "a.atr", [10, 20, *ROWS], ["+", "~", *KINDS], ["(N"] + [""] * 21)
    return write_record(tmp_path / "a", {"MLII": heartbeats()})


def test_the_command_counts_the_kind_of_the_example(record, capsys):
    labels = str(record.with_suffix(".atr"))
    assert run(["search", "--like", EXAMPLE, str(record), "--top", "5", "--labels", labels]) == 0
    assert "found 5 of 5 labels of 'V', with 0 false" in capsys.readouterr().err


def test_rhythm_and_noise_are_not_beats(record):
    pattern = sg.examples(record.with_suffix(".atr"))
    assert list(pattern.patterns) == ["N", "V"]
    assert sg.search(record, pattern, top=20).evaluate(record.with_suffix(".atr")).f1 == 1


def test_a_file_without_beats_gives_its_notes(record):
    rhythms = write_marks(record.with_suffix(".rhy"), [100, 700], ["+", "+"], ["(N", "(AFIB\0"])
    assert list(sg.examples(rhythms).patterns) == ["(AFIB", "(N"]


def test_a_packed_copy_and_a_table_beside_the_record(record):
    matches = sg.search(record, EXAMPLE, top=5)
    packed = record.with_suffix(".atr.gz")
    packed.write_bytes(gzip.compress(record.with_suffix(".atr").read_bytes()))
    assert_all_found(matches.evaluate(packed))
    pl.DataFrame({"sample": ROWS, "symbol": KINDS}).write_csv(record.with_suffix(".csv"))
    assert_all_found(matches.evaluate(record.with_suffix(".csv")))


@pytest.mark.parametrize("rate", [25, 1000], ids=["frames", "finer"])
def test_annotations_at_another_rate_than_the_signal(rate, tmp_path):
    signals = {"MLII": heartbeats(), "slow": np.zeros(1000)}
    dates = {"base_date": START.date(), "base_time": START.time()}
    record = write_record(tmp_path / "a", signals, rate=25, **dates)
    labels = write_marks(tmp_path / "a.atr", ROWS * rate // 100, KINDS, rate=rate)
    matches = sg.search(record, EXAMPLE, value="MLII", top=5)
    assert_all_found(matches.evaluate(labels))
    (tmp_path / "a.atr.gz").write_bytes(gzip.compress(labels.read_bytes()))
    assert_all_found(matches.evaluate(tmp_path / "a.atr.gz"))


def test_annotations_are_no_data_and_must_be_whole(record):
    labels = record.with_suffix(".atr")
    assert "give it as `labels`" in error_of(labels)
    labels.write_bytes(labels.read_bytes()[:-10])
    with pytest.raises(sg.ShapegrepError, match="damaged or cut short"):
        sg.examples(labels)


@pytest.mark.parametrize("start", [None, START], ids=["undated", "dated"])
@pytest.mark.parametrize("options", [{}, {"time": "elapsed"}, {"since": "300rows"}])
@pytest.mark.parametrize("duration", [None, 1.0])
def test_the_annotations_within_an_edf_file(start, options, duration, tmp_path):
    onsets = ROWS / 100 - (duration or 0) / 2
    annotations = [(onset, duration, kind) for onset, kind in zip(onsets, KINDS, strict=True)]
    file = write_edf(tmp_path / "a.edf", [edf_signal(heartbeats(), 100, "ECG")], start, annotations)
    assert_all_found(sg.search(file, EXAMPLE, top=5, **options).evaluate(file))
    pattern = sg.examples(file).patterns["V"]
    assert_all_found(sg.search(file, pattern, top=5, **options).evaluate(file))


def test_a_file_of_annotations_alone(tmp_path):
    annotations = [(row / 100, None, kind) for row, kind in zip(ROWS, KINDS, strict=True)]
    labels = write_edf(tmp_path / "hypnogram.edf", [], START, annotations)
    file = write_edf(tmp_path / "a.edf", [edf_signal(heartbeats(), 100, "ECG")], START)
    matches = sg.search(file, EXAMPLE, top=5)
    assert_all_found(matches.evaluate(labels))
    assert "give it as `labels`" in error_of(labels)
    with pytest.raises(sg.ShapegrepError, match="has no annotations"):
        matches.evaluate(file)


def test_record_106_agrees_with_its_tables(tmp_path):
    table = shared("data/ecg/mitdb_106.parquet")
    marks = pl.read_csv(shared("data/ecg/mitdb_106_annotations.csv"))
    leads = {name: pl.read_parquet(table)[name].to_numpy() for name in ("MLII", "V1")}
    record = write_record(tmp_path / "106", leads, rate=360, storage="212")
    labels = write_marks(tmp_path / "106.atr", marks["sample"], marks["symbol"].to_list())
    matches = sg.search(record, "32807..33007rows", value="MLII", min_score="auto")
    evaluation = matches.evaluate(labels)
    assert evaluation.kinds == ("V",)
    assert len(evaluation.true) + len(evaluation.missed) == 520
    assert repr(evaluation) == repr(matches.evaluate(marks))
