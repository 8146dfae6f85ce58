"""A folder of instruments' files gives the channels that each of its files gives."""

from datetime import timedelta

import numpy as np
import pytest
from instrument_files import (
    START,
    WAVE,
    WRITERS,
    edf_signal,
    error_of,
    seconds_of,
    write_edf,
    write_marks,
    write_mat,
    write_record,
    write_sound,
)

import shapegrep as sg

STEREO = np.column_stack([WAVE, -WAVE])
LATER = START + timedelta(seconds=20)


@pytest.mark.parametrize("name", WRITERS)
def test_a_folder_of_one_file_is_that_file(name, tmp_path):
    expected = sg.read(WRITERS[name](tmp_path / name))
    series = sg.read(tmp_path)
    assert np.array_equal(series.values, expected.values)
    assert np.array_equal(series.times, expected.times)


@pytest.mark.parametrize("seconds", [20, 60], ids=["any length", "as long as a clock's turn"])
def test_sounds_are_joined_only_at_a_given_rate(seconds, tmp_path):
    sound = np.resize(WAVE, 100 * seconds)
    write_sound(tmp_path / "take-2.wav", sound)
    write_sound(tmp_path / "take-10.wav", -sound)
    assert "give `rate` 100 to join them end to end, or a glob" in error_of(tmp_path)
    series = sg.read(tmp_path, rate=100)
    assert series.values == pytest.approx(np.append(sound, -sound), abs=1e-4)
    assert seconds_of(series) == np.arange(2 * len(sound)) / 100


@pytest.mark.parametrize(
    ("suffix", "write", "value"),
    [
        (".wav", lambda path: write_sound(path, STEREO), None),
        (".wav", lambda path: write_sound(path, STEREO), "channel"),
        (".mat", lambda path: write_mat(path, {"val": STEREO}), "val"),
        (".npy", lambda path: np.save(path, STEREO), None),
    ],
)
def test_a_matrix_gives_all_of_its_channels(suffix, write, value, tmp_path):
    write(tmp_path / f"1{suffix}")
    write(tmp_path / f"2{suffix}")
    series = sg.read(tmp_path, value=value, rate=100)
    assert series.values == pytest.approx(np.vstack([STEREO, STEREO]), abs=1e-4)


def test_dated_recordings_are_joined_in_time_without_their_hypnogram(tmp_path):
    write_edf(tmp_path / "b.edf", [edf_signal(WAVE, 100, "EEG")], START)
    write_edf(tmp_path / "a.edf", [edf_signal(-WAVE, 100, "EEG")], LATER)
    write_edf(tmp_path / "hypnogram.edf", [], START, [(0, 30, "Sleep stage W")])
    series = sg.read(tmp_path)
    assert series.values == pytest.approx(np.append(WAVE, -WAVE), abs=1e-4)
    assert series.time_at(len(WAVE)) == LATER
    assert "left out files that hold no samples: 'hypnogram.edf'" in series.notes


def test_elapsed_time(tmp_path):
    write_edf(tmp_path / "a.edf", start=START)
    assert sg.read(tmp_path, time="elapsed").time_at(100) == timedelta(seconds=1)


def test_channels_at_another_rate_are_not_lost(tmp_path):
    signals = [edf_signal(WAVE, 100, "EEG"), edf_signal(WAVE[::10], 10, "Resp")]
    write_edf(tmp_path / "a.edf", signals, START)
    with pytest.raises(sg.ShapegrepError, match="not all sampled together"):
        sg.read_groups(tmp_path, each=True)
    assert sg.read(tmp_path, value="Resp").values == pytest.approx(WAVE[::10], abs=1e-4)


def test_different_units_are_not_joined(tmp_path):
    write_edf(tmp_path / "a.edf", [edf_signal(WAVE, 100, "EEG", unit="uV")], START)
    write_edf(tmp_path / "b.edf", [edf_signal(WAVE, 100, "EEG", unit="mV")], LATER)
    assert "'EEG' is in 'uV' in 'a.edf' and in 'mV' in 'b.edf'" in error_of(tmp_path)
    assert len(sg.read(tmp_path, merge=True)) == 2 * len(WAVE)


def test_a_record_as_physionet_gives_it(tmp_path):
    write_record(tmp_path / "106")
    write_marks(tmp_path / "106.atr", [10, 20], ["N", "V"])
    (tmp_path / "RECORDS").write_text("100\n106\n")
    assert sg.read(tmp_path).values == pytest.approx(WAVE, abs=1e-4)


@pytest.mark.parametrize("rate", [None, 100])
def test_the_segments_of_a_record_are_read_once(rate, tmp_path):
    write_record(tmp_path / "first", {"MLII": WAVE})
    write_record(tmp_path / "second", {"MLII": -WAVE})
    (tmp_path / "whole.hea").write_text("whole/2 1 100 4000\nfirst 2000\nsecond 2000\n")
    assert sg.read(tmp_path, rate=rate).values == pytest.approx(np.append(WAVE, -WAVE), abs=1e-4)


def test_a_signal_file_with_another_name_than_its_record(tmp_path):
    header = write_record(tmp_path / "a")
    (tmp_path / "a.dat").rename(tmp_path / "lead.dat")
    header.write_text(header.read_text().replace("a.dat", "lead.dat"))
    assert sg.read(tmp_path).values == pytest.approx(WAVE, abs=1e-4)
