"""The formats of sampled signals: WAV, EDF, WFDB and TDMS."""

import gzip
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from instrument_files import (
    START,
    WAVE,
    edf_signal,
    error_of,
    seconds_of,
    write_edf,
    write_record,
    write_sound,
    write_tdms,
)

import shapegrep as sg

SLOW = WAVE[::10]


def replace_in(file, old, new):
    content = file.read_bytes()
    assert old in content
    file.write_bytes(content.replace(old, new))


# WAV


def test_all_channels_of_a_sound_or_one(tmp_path):
    file = write_sound(tmp_path / "a.wav", np.column_stack([WAVE, -WAVE]), subtype="DOUBLE")
    assert sg.read(file).names == ("channel_1", "channel_2")
    assert np.array_equal(sg.read(file, value="channel_2").values, -WAVE)


def test_a_sound_that_was_written_to_a_pipe(tmp_path):
    file = write_sound(tmp_path / "a.wav")
    replace_in(file, b"data" + (2 * len(WAVE)).to_bytes(4, "little"), b"data\xff\xff\xff\xff")
    assert len(sg.read(file)) == len(WAVE)


# EDF


@pytest.fixture
def sleep(tmp_path):
    signals = [
        edf_signal(WAVE, 100, "EEG Fpz-Cz"),
        edf_signal(-WAVE, 100, "EEG Pz-Oz"),
        edf_signal(SLOW, 10, "Resp", unit="l/s"),
    ]
    return write_edf(tmp_path / "sleep.edf", signals, START)


def test_a_channel_is_named_by_its_start(sleep):
    best, *_ = sg.search(sleep, WAVE[100:200], value="EEG Fpz")
    assert best.window.names == ("EEG Fpz-Cz",)
    assert best.start == START + timedelta(seconds=best.start_row / 100)
    assert "'EEG Fpz-Cz', 'EEG Pz-Oz', 'Resp'" in error_of(sleep)


def test_each_channel_keeps_its_own_rate_and_unit(sleep):
    slow = sg.read(sleep, value="resp")
    assert seconds_of(slow) == np.arange(len(SLOW)) / 10
    assert slow.notes == ("the unit of 'Resp' is 'l/s'",)
    members = sg.read_groups(sleep, each=True).members
    sizes = {key: len(series) for key, series in members}
    assert sizes == {"EEG Fpz-Cz": 2000, "EEG Pz-Oz": 2000, "Resp": 200}


def test_only_channels_at_one_rate_go_together(sleep):
    series = sg.read(sleep, value="EEG Fpz", keep="eeg_pz_oz")
    assert series["EEG Pz-Oz"] == pytest.approx(-WAVE, abs=1e-4)
    for options in ({"value": ["EEG Fpz", "Resp"]}, {"value": "EEG Fpz", "keep": "Resp"}):
        assert "at 100 Hz) and 'Resp' (200 samples at 10 Hz)" in error_of(sleep, **options)


def test_a_learned_pattern_finds_its_channel(sleep):
    pattern = sg.learn(sleep, "100..200rows", value="EEG Pz")
    assert sg.search(sleep, pattern)[0].window.names == ("EEG Pz-Oz",)


def test_the_date_is_local_and_may_be_set_aside(sleep):
    in_berlin = sg.read(sleep, value="Resp", timezone="Europe/Berlin")
    assert in_berlin.time_at(0) == datetime(2024, 3, 7, 21, 30, tzinfo=UTC)
    assert sg.read(sleep, value="Resp", time="elapsed").time_at(10) == timedelta(seconds=1)


def test_an_anonymous_recording_has_no_date(tmp_path):
    assert not sg.read(write_edf(tmp_path / "a.edf")).is_dated


def test_a_recording_that_pauses(tmp_path):
    signals = [edf_signal(WAVE[:300], 100, "EEG")]
    file = write_edf(tmp_path / "a.edf", signals, START, [(0.5, None, "lights off")])
    replace_in(file, b"EDF+C", b"EDF+D")
    replace_in(file, b"+2\x14\x14", b"+9\x14\x14")
    series = sg.read(file)
    assert series.time_at(199) == START + timedelta(seconds=1.99)
    assert series.time_at(200) == START + timedelta(seconds=9)


def test_headers_that_bend_the_standard(tmp_path):
    file = write_edf(tmp_path / "a.edf", [edf_signal(WAVE, 100, "EEG")] * 2)
    replace_in(file, b"uV ", b"\xb5V ")
    replace_in(file, b"20      1       ", b"-1      1       ")  # The length is unknown.
    series = sg.read(file, value="EEG 2")
    assert len(series) == len(WAVE)
    assert series.notes == ("the unit of 'EEG 2' is 'µV'",)


# WFDB


@pytest.mark.parametrize("name", ["100", "100.hea", "100.dat"])
@pytest.mark.parametrize("storage", ["16", "212", "516"])
def test_a_record_goes_by_any_of_its_names(name, storage, tmp_path):
    values = np.where(np.arange(len(WAVE)) == 7, np.nan, WAVE)
    write_record(tmp_path / "100", {"MLII": WAVE, "V1": values}, storage=storage)
    series = sg.read(tmp_path / name, value="V1")
    assert series.values == pytest.approx(values, nan_ok=True)
    assert series.notes == ("the unit of 'V1' is 'mV'",)


def test_signals_with_several_samples_in_a_frame(tmp_path):
    dates = {"base_date": START.date(), "base_time": START.time()}
    file = write_record(tmp_path / "a", {"ECG": WAVE, "ABP": SLOW}, rate=10, **dates)
    fast = sg.read(file, value="ECG")
    assert fast.values == pytest.approx(WAVE)
    assert fast.time_at(100) == sg.read(file, value="ABP").time_at(10)
    assert fast.time_at(100) == START + timedelta(seconds=1)


def test_segments_with_a_gap_and_changing_signals(tmp_path):
    write_record(tmp_path / "a_1", {"II": WAVE})
    write_record(tmp_path / "a_2", {"ABP": -WAVE, "II": WAVE})
    layout = "a_layout 2 100 0\n~ 0 200/mV 16 0 0 0 0 II\n~ 0 200/mV 16 0 0 0 0 ABP\n"
    (tmp_path / "a_layout.hea").write_text(layout)
    (tmp_path / "a.hea").write_text("a/4 2 100 4500\na_layout 0\na_1 2000\n~ 500\na_2 2000\n")
    lead = np.concatenate([WAVE, np.full(500, np.nan), WAVE])
    pressure = np.concatenate([np.full(2500, np.nan), -WAVE])
    series = sg.read(tmp_path / "a.hea", value=["II", "ABP"])
    assert series.values == pytest.approx(np.column_stack([lead, pressure]), nan_ok=True)


def test_a_header_without_a_length_or_names(tmp_path):
    file = write_record(tmp_path / "a")
    file.write_text("a 1 100\na.dat 16\n")
    series = sg.read(file)
    assert (len(series), series.names) == (len(WAVE), ("signal_1",))
    assert "uncalibrated" in series.notes[0]


def test_a_record_needs_its_files(tmp_path):
    file = write_record(tmp_path / "a")
    packed = tmp_path / "a.hea.gz"
    packed.write_bytes(gzip.compress(file.read_bytes()))
    assert "unpack them" in error_of(packed)
    (tmp_path / "a.dat").unlink()
    assert "needs the file 'a.dat'" in error_of(file)


@pytest.mark.parametrize("name", ["../other.dat", "{folder}/other.dat", "notes.txt", "..", "link"])
def test_a_header_names_only_its_own_files(name, tmp_path):
    (tmp_path / "records").mkdir()
    for other in ("other.dat", "records/notes.txt", "records/link"):
        (tmp_path / other).write_bytes(bytes(200))
    file = tmp_path / "records" / "a.hea"
    file.write_text(f"a 1 100 100\n{name.format(folder=tmp_path)} 16 200 16 0 0 0 0 II\n")
    message = error_of(file)
    assert "is not read" in message or "invalid syntax" in message


@pytest.mark.parametrize(
    "header",
    [
        "b 1 100 900000000\na.dat 16\n",
        "b 1 100 2000\na.dat 16:900000000\n",
        "b/2 1 100 900002000\na 2000\n~ 900000000\n",
    ],
)
def test_a_small_record_that_declares_a_huge_signal(header, tmp_path):
    write_record(tmp_path / "a")
    (tmp_path / "b.hea").write_text(header)
    assert "it declares 900," in error_of(tmp_path / "b.hea")


# TDMS


def test_a_waveform_is_scaled_and_dated_in_utc(tmp_path):
    properties = {
        "wf_increment": 0.5,
        "wf_start_time": np.datetime64(START),
        "wf_start_offset": 2.0,
        "unit_string": "bar",
        "NI_Number_Of_Scales": 1,
        "NI_Scale[0]_Scale_Type": "Linear",
        "NI_Scale[0]_Linear_Slope": 2.0,
        "NI_Scale[0]_Linear_Y_Intercept": 10.0,
    }
    file = write_tdms(tmp_path / "a.tdms", [("rig", "p", np.arange(3, dtype="i2"), properties)])
    series = sg.read(file)
    assert series.values.tolist() == [10, 12, 14]
    assert series.time_at(1) == START.replace(tzinfo=UTC) + timedelta(seconds=2.5)
    assert series.notes == ("the unit of 'p' is 'bar'",)


def test_a_scale_that_the_library_lacks_is_not_ignored(tmp_path):
    properties = {"NI_Number_Of_Scales": 1, "NI_Scale[0]_Scale_Type": "Novel"}
    assert "Novel" in error_of(write_tdms(tmp_path / "a.tdms", [("rig", "p", WAVE, properties)]))


def test_groups_with_their_own_stamps(tmp_path):
    stamps = np.datetime64(START) + np.array([0, 1, 5], "m8[s]")
    channels = [
        ("run 1", "logged", stamps, {}),
        ("run 1", "flow", np.array([1.0, 2, 3]), {}),
        ("run 1", "remark", ["a", "b", "c"], {}),
        ("run 2", "flow", WAVE, {}),
    ]
    file = write_tdms(tmp_path / "a.tdms", channels)
    (tmp_path / "a.tdms_index").write_bytes(b"This file is never opened, whatever it may hold.")
    assert "('run 1/flow', 'run 2/flow')" in error_of(file)
    assert "choose from 'run 1/flow', 'run 2/flow'" in error_of(file, value="flow")
    assert "'run 1', 'run 2'" in error_of(file, sheet="run 3")
    assert np.array_equal(sg.read(file, value="run 1/flow").times, stamps)
    assert sg.read(file, sheet="Run 2").times is None
    assert len(sg.read(file, sheet=2, value="flow")) == len(WAVE)
