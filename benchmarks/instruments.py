"""`sg.read` on instruments' files of ten million samples, beside each format's own library.

Both sides read one channel of two, in its physical unit. A series also has the time of each sample,
so the library's side makes those in the quickest way that NumPy has. The time of the library's
call alone is printed too. The number of samples may be given as an argument.
"""

import sys
import tempfile
from pathlib import Path

import edfio
import h5py
import netCDF4
import nptdms
import numpy as np
import scipy.io
import soundfile
import wfdb
from common import best_times, finish, judge, random_walk

import shapegrep as sg

SAMPLES = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000_000
RATE = 1000


def race(name, file, value, library, has_rate=True):
    def library_with_times():
        values = library()
        return values, np.arange(0, 1000 * len(values), 1000).view("m8[us]")

    def ours():
        return sg.read(file, value=value)

    if not np.array_equal(ours().values, library()):
        raise SystemExit(f"{name}: the values differ")
    runs = {"ours": ours, "call": library, "library": library_with_times if has_rate else library}
    seconds = best_times(runs, rounds=7)
    print(
        f"{name}: {seconds['ours']:.3f} s, its library {seconds['library']:.3f} s "
        f"({seconds['call']:.3f} s for the values alone)"
    )
    judge(f"{name}, time over its library's", seconds["ours"] / seconds["library"], at_most=1.3)


def sound(file):
    soundfile.write(file, np.column_stack([first, second]), RATE)
    race(file.suffix[1:].upper(), file, "channel_1", lambda: soundfile.read(file)[0][:, 0])


def edf(file, recording_type, signal_type, read):
    signals = [signal_type(first, RATE, label="a"), signal_type(second, RATE, label="b")]
    recording_type(signals).write(file)
    race(file.suffix[1:].upper(), file, "a", lambda: read(file).signals[0].data)


def record(file):
    wfdb.write_signals(
        file.with_suffix(""),
        np.column_stack([first, second]),
        fs=RATE,
        kind="physical",
        formats=["212", "212"],
        channel_names=["a", "b"],
        units=["mV", "mV"],
    )

    def library():
        return wfdb.read_record(file, layout="expanded", channels=[0]).signals.values[0]

    race("WFDB", file, "a", library)


def matlab(file):
    def library():
        return scipy.io.loadmat(file, variable_names=["a"])["a"][0]

    scipy.io.savemat(file, {"a": first, "b": second, "Fs": RATE}, do_compression=True)
    race("MATLAB", file, "a", library)


def hdf5(file, compression):
    def library():
        with h5py.File(file) as root:
            return root["a"][:]

    with h5py.File(file, "w") as root:
        root.attrs["sampling_rate"] = RATE
        root.create_dataset("a", data=first, compression=compression)
        root.create_dataset("b", data=second, compression=compression)
    race(f"HDF5, {compression or 'plain'}", file, "a", library)


def netcdf(file):
    """The library's side reads the times too, and turns them into dates by arithmetic."""

    def library():
        with netCDF4.Dataset(file) as root:
            np.rint(root["time"][:].data * 1e6).astype("M8[us]")
            return root["a"][:]

    with netCDF4.Dataset(file, "w") as root:
        root.createDimension("time", SAMPLES)
        for name, values in {"time": np.arange(SAMPLES) / RATE, "a": first, "b": second}.items():
            root.createVariable(name, "f8", ["time"])[:] = values
        root["time"].units = "seconds since 1970-01-01"
    race("NetCDF", file, "a", library, has_rate=False)


def tdms(file):
    def library():
        with nptdms.TdmsFile.open(file) as opened:
            return opened["rig"]["a"][:]

    properties = {"wf_increment": 1 / RATE}
    with nptdms.TdmsWriter(str(file)) as writer:
        for name, values in {"a": first, "b": second}.items():
            writer.write_segment([nptdms.ChannelObject("rig", name, values, properties)])
    race("TDMS", file, "a", library)


first = np.sin(random_walk(SAMPLES, seed=0) / 20).round(3)
second = np.sin(random_walk(SAMPLES, seed=1) / 20).round(3)
with tempfile.TemporaryDirectory() as folder:
    sound(Path(folder, "data.wav"))
    sound(Path(folder, "data.flac"))
    edf(Path(folder, "data.edf"), edfio.Edf, edfio.EdfSignal, edfio.read_edf)
    edf(Path(folder, "data.bdf"), edfio.Bdf, edfio.BdfSignal, edfio.read_bdf)
    record(Path(folder, "record.hea"))
    matlab(Path(folder, "data.mat"))
    hdf5(Path(folder, "data.h5"), None)
    hdf5(Path(folder, "data.h5"), "gzip")
    netcdf(Path(folder, "data.nc"))
    tdms(Path(folder, "data.tdms"))
finish()
