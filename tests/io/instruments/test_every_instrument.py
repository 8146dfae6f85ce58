"""What holds for all of the instruments' formats."""

import gzip
import subprocess
import sys

import numpy as np
import pytest
from cases import ROOT, shared
from instrument_files import WAVE, WRITERS, error_of, seconds_of, write_netcdf

import shapegrep as sg
from shapegrep.cli import run

every_format = pytest.mark.parametrize("name", WRITERS)
single_files = pytest.mark.parametrize("name", [name for name in WRITERS if name != "a.hea"])


@every_format
def test_values_and_times(name, tmp_path):
    series = sg.read(WRITERS[name](tmp_path / name))
    assert series.values == pytest.approx(WAVE, abs=1e-4)
    assert series.has_clock
    assert seconds_of(series) == np.arange(len(WAVE)) / 100


@single_files
def test_the_contents_tell_the_format_of_a_packed_copy(name, tmp_path):
    file = WRITERS[name](tmp_path / name)
    packed = tmp_path / "packed"
    packed.write_bytes(gzip.compress(file.read_bytes()))
    assert np.array_equal(sg.read(packed).values, sg.read(file).values)


@every_format
def test_a_rate_replaces_the_files_own(name, tmp_path):
    series = sg.read(WRITERS[name](tmp_path / name), rate=125)
    assert seconds_of(series) == np.arange(len(WAVE)) / 125


@every_format
@pytest.mark.parametrize("share", [0.02, 0.5, 0.98])
def test_a_file_that_was_cut_short_gets_one_line(name, share, tmp_path, capfd):
    file = WRITERS[name](tmp_path / name)
    stored = file.with_suffix(".dat") if name == "a.hea" else file
    whole = stored.read_bytes()
    stored.write_bytes(whole[: int(share * len(whole))])
    assert run(["search", "peak", str(file)]) == 2
    printed = capfd.readouterr()
    assert printed.out == ""
    assert printed.err.count("\n") == 1
    assert "damaged or cut short" in printed.err or (share == 0.02 and "binary" in printed.err)


@pytest.mark.parametrize(
    ("name", "library"),
    [
        ("a.wav", "soundfile"),
        ("a.edf", "edfio"),
        ("a.hea", "wfdb"),
        ("v5.mat", "scipy"),
        ("v73.mat", "h5py"),
        ("a.h5", "h5py"),
        ("v4.nc", "netCDF4"),
        ("a.tdms", "nptdms"),
    ],
)
def test_a_missing_library_is_named(name, library, tmp_path, monkeypatch):
    file = WRITERS[name](tmp_path / name)
    monkeypatch.setitem(sys.modules, library, None)
    assert f"pip install {library}," in error_of(file)


def test_other_files_load_none_of_the_libraries():
    code = (
        "import sys, shapegrep; shapegrep.read('examples/sunspots_monthly.csv');"
        "libraries = {'soundfile', 'edfio', 'wfdb', 'scipy.io', 'h5py', 'netCDF4', 'nptdms'};"
        "sys.exit(bool(libraries & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0


@pytest.mark.parametrize(
    "text",
    ["0       1       2       3\n" * 20, "CDF,x\n1,2\n3,4\n", "TDSm\n1\n2\n", "fLaC\n1\n2\n"],
)
def test_text_is_not_taken_for_a_recording(text, tmp_path):
    file = tmp_path / "a.dat"
    file.write_text(text)
    assert sg.read_groups(file, each=True).members


def test_several_files_are_read_in_threads(tmp_path):
    files = [write_netcdf(tmp_path / f"{number}.nc") for number in range(8)]
    matches = sg.search(files, WAVE[100:200], top=None, top_per_series=1, workers=4)
    assert sorted(match.key for match in matches) == list(map(str, files))


@pytest.mark.parametrize(
    ("name", "value", "shape", "rate"),
    [
        ("digit.wav", None, (2384,), 8000),
        ("test01_00s.hea", ["ECG 1", "ECG 2", "ECG 3", "ECG 4"], (4000, 4), 500),
        ("a103l.mat", None, (82_500, 3), None),
        ("ligo.hdf5", "strain/Strain", (131_072,), 4096),
        ("ru07.nc", "depth", (188,), None),
        ("raw1.tdms", "First Channel", (2000,), 50_000),
    ],
)
def test_public_samples(name, value, shape, rate):
    series = sg.read(shared(f"data/formats/{name}"), value=value)
    assert series.values.shape == shape
    if rate:
        assert seconds_of(series) == np.arange(len(series)) / rate
