"""The formats that hold any arrays: MATLAB, HDF5 and NetCDF."""

import struct
import subprocess
import sys
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import h5py
import numpy as np
import pytest
from instrument_files import (
    WAVE,
    error_of,
    new_mat73,
    new_netcdf,
    put_variable,
    seconds_of,
    write_hdf5,
    write_mat,
    write_netcdf,
)

import shapegrep as sg

LEADS = np.array([WAVE, 2 * WAVE, 3 * WAVE])


def in_utc(*parts):
    return datetime(*parts, tzinfo=UTC)


# MATLAB


@pytest.mark.parametrize("matrix", [LEADS, LEADS.T], ids=["rows", "columns"])
@pytest.mark.parametrize("version", ["5", "7.3", "HDF5"])
def test_time_runs_along_the_longer_axis(matrix, version, tmp_path):
    file = tmp_path / "a.mat"
    if version == "5":
        write_mat(file, {"val": matrix})
    elif version == "7.3":
        with new_mat73(file) as root:
            put_variable(root, "val", matrix)
    else:
        with h5py.File(file, "w") as root:
            root["val"] = matrix
    assert np.array_equal(sg.read(file).values, LEADS.T)
    assert np.array_equal(sg.read(file, value="val").values, LEADS.T)
    assert np.array_equal(sg.read(file, value="val_2").values, LEADS[1])
    keys = [key for key, _ in sg.read_groups(file, each=True).members]
    assert keys == ["val_1", "val_2", "val_3"]


def test_across_takes_each_row(tmp_path):
    days = WAVE.reshape(100, 20)
    members = sg.read_groups(write_mat(tmp_path / "a.mat", {"days": days}), across=True).members
    assert np.array_equal([series.values for _, series in members], days)


def test_a_column_of_a_matrix_may_be_the_time(tmp_path):
    file = write_mat(tmp_path / "a.mat", {"log": np.column_stack([np.arange(2000) / 4, WAVE])})
    series = sg.read(file, time="log_1")
    assert (series.names, series.time_at(2)) == (("log_2",), 0.5)


def test_structs_have_their_own_rates_and_times(tmp_path):
    variables = {
        "eeg": {"srate": 250, "trial": {"data": WAVE}, "name": "left"},
        "force": {"t": np.arange(5) / 2, "newtons": np.arange(5)},
        "title": "a test",
    }
    file = write_mat(tmp_path / "a.mat", variables)
    assert "('eeg.trial.data', 'force.newtons')" in error_of(file)
    assert seconds_of(sg.read(file, value="data")) == np.arange(len(WAVE)) / 250
    assert sg.read(file, sheet="force").times.tolist() == [0, 0.5, 1, 1.5, 2]


def test_an_object_beside_the_arrays(tmp_path):
    def element(kind, content):
        return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)

    def flags(matlab_class):
        return element(6, struct.pack("<II", matlab_class, 0))

    handle = (
        flags(13) + element(5, struct.pack("<ii", 1, 1)) + element(1, b"") + element(6, bytes(4))
    )
    names = element(1, b"when") + element(1, b"MCOS") + element(1, b"datetime")
    file = write_mat(tmp_path / "a.mat")
    file.write_bytes(file.read_bytes() + element(14, flags(17) + names + element(14, handle)))
    assert np.array_equal(sg.read(file).values, WAVE)


@pytest.mark.parametrize(
    "variables", [{"x": WAVE}, {"trial": {"x": WAVE}}], ids=["array", "struct"]
)
@pytest.mark.parametrize("spoiled_type", [0, 14, 20_000])
def test_a_spoiled_tag_that_crashes_scipy_gets_one_line(variables, spoiled_type, tmp_path, capfd):
    file = write_mat(tmp_path / "a.mat", variables)
    whole = file.read_bytes()
    tag_of_doubles = struct.pack("<II", 9, WAVE.nbytes)
    file.write_bytes(whole.replace(tag_of_doubles, struct.pack("<II", spoiled_type, WAVE.nbytes)))
    assert "is damaged or cut short" in error_of(file)
    assert capfd.readouterr().err == ""
    file.write_bytes(whole)
    assert np.array_equal(sg.read(file).values, WAVE)


def test_a_script_beside_a_matlab_file_is_not_run(tmp_path):
    write_mat(tmp_path / "a.mat")
    (tmp_path / "scipy.py").write_text("raise SystemExit('it ran')")
    code = "import shapegrep; print(len(shapegrep.read('a.mat')))"
    finished = subprocess.run([sys.executable, "-P", "-c", code], cwd=tmp_path, capture_output=True)
    assert (finished.stdout, finished.stderr) == (b"2000\n", b"")


def test_version_7_3_offers_only_numbers(tmp_path):
    with new_mat73(tmp_path / "a.mat") as root:
        put_variable(root.create_group("trial"), "x", WAVE)
        put_variable(root, "title", np.array([104, 105], "u2"), "char")
        put_variable(root, "nothing", np.zeros(2, "u8")).attrs["MATLAB_empty"] = 1
        put_variable(root.create_group("#refs#"), "a", WAVE)
    assert np.array_equal(sg.read(tmp_path / "a.mat").values, WAVE)
    assert len(sg.read(tmp_path / "a.mat", value="trial.x")) == len(WAVE)


def test_complex_numbers_are_refused(tmp_path):
    assert "real numbers" in error_of(write_mat(tmp_path / "a.mat", {"z": WAVE * 1j}))


# HDF5


def test_fills_scale_and_byte_order(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as root:
        dataset = root.create_dataset("level", (5,), ">i2", fillvalue=-7, chunks=(2,))
        dataset[:4] = [0, 10, 55, 30]
        dataset.attrs.update(scale_factor=0.1, add_offset=100, _FillValue=55, units=b"cm")
        root["half"] = np.array([1, 2], ">f2")
    series = sg.read(tmp_path / "a.h5", value="/level")
    assert series.values == pytest.approx([100, 101, np.nan, 103, np.nan], nan_ok=True)
    assert series.notes == ("the unit of 'level' is 'cm'",)
    assert sg.read(tmp_path / "a.h5", value="half").values.tolist() == [1, 2]


def test_times_come_from_the_nearest_group(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as root:
        root["timestamp"] = 1_700_000_000 + np.arange(3)
        root["sensors/a"] = root["day 2/a"] = [4.0, 5, 6]
        root["day 2/time"] = [0, 10, 30]
        root["day 2/time"].attrs["units"] = "ms"
    assert sg.read(tmp_path / "a.h5", value="sensors/a").time_at(0).year == 2023
    series = sg.read(tmp_path / "a.h5", value="day 2/a", time="time")
    assert (series.times.tolist(), series.time_unit) == ([0, 10, 30], 1e-3)


def test_the_fields_of_a_table_are_channels(tmp_path):
    fields = [("time", "f8"), ("pump", "i4"), ("flow", "f4"), ("remark", "S4")]
    with h5py.File(tmp_path / "a.h5", "w") as root:
        root["log"] = np.array([(0, 1, 5, ""), (0, 2, 6, ""), (1, 1, 7, ""), (1, 2, 8, "")], fields)
    members = sg.read_groups(tmp_path / "a.h5", by="pump").members
    assert [(key, series.values.tolist()) for key, series in members] == [
        ("1", [5, 7]),
        ("2", [6, 8]),
    ]


# NetCDF


def times_in(folder, counts, units, calendar=None):
    with new_netcdf(folder / "a.nc", counts, units, calendar) as root:
        root.createVariable("x", "f4", ["time"])[:] = np.arange(len(counts))
    series = sg.read(folder / "a.nc")
    return series.times_at(range(len(series)))


@pytest.mark.parametrize("format", ["NETCDF3_CLASSIC", "NETCDF4"])
def test_packed_values(format, tmp_path):
    with new_netcdf(tmp_path / "a.nc", np.arange(4.0), format=format) as root:
        root.createDimension("ends", 2)
        root.createVariable("time_bounds", "f8", ["time", "ends"])
        root["time"].bounds = "time_bounds"
        packed = root.createVariable("air", "i2", ["time"], fill_value=-1)
        packed[:] = [0, -1, 30, 999]
        packed.setncatts({"scale_factor": 0.5, "add_offset": 270.0, "valid_max": np.int16(100)})
    series = sg.read(tmp_path / "a.nc")
    assert series.values == pytest.approx([270, np.nan, 285, np.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("count", "units", "calendar", "expected"),
    [
        (1.5, "days since 2000-01-01", None, in_utc(2000, 1, 2, 12)),
        (0, "hours since 2000-01-01 00:00:00 -06:00", None, in_utc(2000, 1, 1, 6)),
        (17_067_072.0, "hours since 1-1-1 00:00:0.0", "standard", in_utc(1948, 1, 1)),
        (0, "days since 1500-03-01", "standard", in_utc(1500, 3, 1)),
        (365 * 50, "days since 2000-01-01", "noleap", in_utc(2050, 1, 1)),
        (360 + 45, "days since 2000-01-01", "360_day", in_utc(2001, 2, 16)),
        (10**9, "nanoseconds since 2000-01-01", "proleptic_gregorian", in_utc(2000, 1, 1, 0, 0, 1)),
        (59, "days since 2000-01-01", "360_day", timedelta(days=59)),  # This is 30 February.
        (3, "months since 2000-01-01", None, 3),
    ],
)
def test_calendars_and_zones(count, units, calendar, expected, tmp_path):
    assert times_in(tmp_path, [count, count + 1], units, calendar)[0] == expected


def test_a_missing_time_leaves_its_row_out(tmp_path):
    times = times_in(tmp_path, [0, np.nan, 2], "days since 2000-01-01")
    assert times == [in_utc(2000, 1, 1), in_utc(2000, 1, 3)]


@pytest.mark.parametrize("format", ["NETCDF3_CLASSIC", "NETCDF4"])
def test_stations_are_named_channels(format, tmp_path):
    with new_netcdf(tmp_path / "a.nc", np.arange(2.0), format=format) as root:
        root.createDimension("station", 3)
        root.createDimension("letters", 4)
        names = root.createVariable("name", "S1", ["station", "letters"])
        names[:] = np.array(["Oslo", "Rome", "Ulm"], "S4").view("S1").reshape(3, 4)
        names.cf_role = "timeseries_id"
        root.createVariable("lat", "f4", ["station"])[:] = [60, 42, 48]
        root.createVariable("air", "f4", ["station", "time"])[:] = [[1, 2], [3, 4], [5, 6]]
    assert sg.read(tmp_path / "a.nc").values.shape == (2, 3)
    assert sg.read(tmp_path / "a.nc", value="air station=Ulm").values.tolist() == [5, 6]


def test_a_single_step_is_not_read_along_its_places(tmp_path):
    with new_netcdf(tmp_path / "a.nc", [5]) as root:
        root.createDimension("lon", 3)
        root.createVariable("sst", "f4", ["time", "lon"])[:] = [[7, 8, 9]]
    assert sg.read(tmp_path / "a.nc").values.tolist() == [[7, 8, 9]]
    assert "`time` 'elapsed' is not a column" in error_of(tmp_path / "a.nc", time="elapsed")


def test_a_grid(tmp_path):
    with new_netcdf(tmp_path / "a.nc", np.arange(2.0)) as root:
        for name, places in {"lat": [10, 10.1], "lon": [1, 2, 3], "cell": range(6000)}.items():
            root.createDimension(name, len(places))
            root.createVariable(name, "f4", [name])[:] = places
        root.createVariable("sst", "f4", ["time", "lat", "lon"])[:] = np.arange(12).reshape(2, 2, 3)
        root.createVariable("wind", "f4", ["time", "cell"])
    assert sg.read(tmp_path / "a.nc", value="sst lat=10.1 lon=2").values.tolist() == [4, 10]
    assert "over 5,000 channels" in error_of(tmp_path / "a.nc", value="wind")


# What leads out of an HDF5 file


def link_to(other, root):
    root["y"] = h5py.ExternalLink(str(other), "/x")


def store_in(other, root):
    root.create_dataset("y", (100,), "u1", external=[(str(other), 0, 100)])


def map_onto(other, root):
    layout = h5py.VirtualLayout((len(WAVE),), "f8")
    layout[:] = h5py.VirtualSource(str(other), "x", (len(WAVE),))
    root.create_virtual_dataset("y", layout)


def need_plugin(other, root):
    root.create_dataset("y", (100,), "f8", compression=32015, allow_unknown_filter=True)


@contextmanager
def container(kind, path):
    """Open a file that has the channel "x", so as to add to it."""
    if kind == "matlab":
        with new_mat73(path) as root:
            put_variable(root, "x", WAVE)
            yield root
        return
    (write_netcdf if kind == "netcdf" else write_hdf5)(path)
    with h5py.File(path, "r+") as root:
        yield root


every_container = pytest.mark.parametrize("kind", ["hdf5", "matlab", "netcdf"])


@every_container
@pytest.mark.parametrize("add", [link_to, store_in, map_onto, need_plugin])
def test_no_other_file_or_plugin_is_opened(kind, add, tmp_path):
    other = write_hdf5(tmp_path / "other.h5")
    with container(kind, tmp_path / "a") as root:
        add(other, root)
        root["alias"] = h5py.SoftLink("/y")
    reason = "needs a plugin" if add is need_plugin else "refers to another file"
    assert reason in error_of(tmp_path / "a", value="y")
    assert error_of(tmp_path / "a", value="alias")
    if kind != "netcdf":
        groups = sg.read_groups(tmp_path / "a", each=True)
        assert [key for key, _ in groups.members] == ["x"]
        assert reason in groups.notes[-1]


@every_container
@pytest.mark.parametrize("is_soft", [False, True])
def test_groups_in_a_loop(kind, is_soft, tmp_path):
    with container(kind, tmp_path / "a") as root:
        root.create_group("inner")["outer"] = h5py.SoftLink("/") if is_soft else root["/"]
    if kind == "netcdf":
        assert "links" in error_of(tmp_path / "a")
    else:
        assert len(sg.read(tmp_path / "a")) == len(WAVE)


@pytest.mark.parametrize("kind", ["hdf5", "matlab"])
@pytest.mark.parametrize(
    "layout",
    [
        {"shape": (10**9,), "chunks": (1000,)},
        {"shape": (10,), "chunks": (4 * 10**8,), "maxshape": (None,)},
    ],
)
def test_a_small_file_that_declares_a_huge_array(kind, layout, tmp_path):
    with container(kind, tmp_path / "a") as root:
        root.create_dataset("y", dtype="f8", **layout)
    assert "it declares" in error_of(tmp_path / "a", value="y")


def test_a_small_netcdf_or_mat_file_that_declares_a_huge_array(tmp_path):
    with new_netcdf(tmp_path / "a.nc", [0, 1]) as root:
        root.createDimension("long", 10**9)
        root.createVariable("stamp", "f8", ["long"], chunksizes=[1000]).units = "s since 2000-1-1"
        root.createVariable("y", "f8", ["long"], chunksizes=[1000])
    assert "it declares" in error_of(tmp_path / "a.nc")
    file = write_mat(tmp_path / "a.mat")
    file.write_bytes(file.read_bytes().replace(struct.pack("<i", 2000), struct.pack("<i", 10**9)))
    assert "it declares" in error_of(file)
