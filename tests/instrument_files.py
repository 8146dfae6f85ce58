"""Writes small files in the instruments' formats, each through its own library."""

from contextlib import contextmanager
from datetime import datetime

import edfio
import h5py
import netCDF4
import nptdms
import numpy as np
import pytest
import scipy.io
import soundfile
import wfdb

import shapegrep as sg

START = datetime(2024, 3, 7, 22, 30)
# These samples are whole hundredths, which every format stores to within a tolerance of 1e-4.
WAVE = (np.sin(np.arange(2000) / 20) * 0.9).round(2)


def seconds_of(series):
    """The time from the first sample to each."""
    return pytest.approx(series.elapsed, abs=1e-6)


def error_of(path, **options):
    with pytest.raises(sg.ShapegrepError) as raised:
        sg.read(path, **options)
    assert "\n" not in str(raised.value)
    return str(raised.value)


def edf_signal(values, rate, label, unit="uV", kind=edfio.EdfSignal):
    return kind(values, rate, label=label, physical_dimension=unit, physical_range=(-1, 1))


def write_edf(path, signals=None, start=None, annotations=None):
    edf = edfio.Edf(
        [edf_signal(WAVE, 100, "EEG")] if signals is None else signals,
        recording=edfio.Recording(startdate=start.date()) if start else None,
        starttime=start.time() if start else None,
        annotations=annotations and [edfio.EdfAnnotation(*given) for given in annotations],
    )
    edf.write(path)
    return path


def write_bdf(path):
    edfio.Bdf([edf_signal(WAVE, 100, "EEG", kind=edfio.BdfSignal)]).write(path)
    return path


def write_record(path, signals=None, rate=100, storage="16", **options):
    """Write a WFDB record from each signal's samples by its name, and return its header's path."""
    signals = signals or {"MLII": WAVE}
    frames = min(map(len, signals.values()))
    wfdb.write_signals(
        path.with_suffix(""),
        list(signals.values()),
        fs=rate,
        kind="physical",
        formats=[storage] * len(signals),
        channel_names=list(signals),
        units=["mV"] * len(signals),
        samples_per_frame=[len(values) // frames for values in signals.values()],
        adc_gain=[200] * len(signals),
        baseline=[100] * len(signals),
        **options,
    )
    return path.with_suffix(".hea")


def write_marks(path, samples, symbols, notes=None, rate=None):
    marks = wfdb.Annotation(
        path.stem, path.suffix[1:], np.array(samples), symbols, aux_note=notes, fs=rate
    )
    wfdb.write_annotations(path, marks)
    return path


def write_sound(path, values=WAVE, **options):
    soundfile.write(path, values, 100, **options)
    return path


def write_mat(path, variables=None, **options):
    scipy.io.savemat(path, variables or {"x": WAVE, "Fs": 100.0}, **options)
    return path


@contextmanager
def new_mat73(path):
    with h5py.File(path, "w", userblock_size=512) as root:
        yield root
    with path.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def put_variable(group, name, values, matlab_class="double"):
    """Store an array in a file of version 7.3, as MATLAB does."""
    dataset = group.create_dataset(name, data=np.atleast_2d(values).T)
    dataset.attrs["MATLAB_class"] = np.bytes_(matlab_class)
    return dataset


def write_mat73(path):
    with new_mat73(path) as root:
        put_variable(root, "x", WAVE)
        put_variable(root, "Fs", 100.0)
    return path


def write_hdf5(path):
    with h5py.File(path, "w") as root:
        root.create_dataset("x", data=WAVE).attrs["sampling_rate"] = 100
    return path


@contextmanager
def new_netcdf(path, times, units="days since 2000-01-01", calendar=None, format="NETCDF4"):
    """Start a file that has the dimension and the coordinate "time"."""
    times = np.asarray(times)
    with netCDF4.Dataset(path, "w", format=format) as root:
        root.createDimension("time", len(times))
        time = root.createVariable("time", times.dtype, ["time"])
        time[:] = times
        time.units = units
        if calendar:
            time.calendar = calendar
        yield root


def write_netcdf(path, format="NETCDF4"):
    times = np.arange(len(WAVE)) / 100
    with new_netcdf(path, times, "seconds since 2024-03-07", format=format) as root:
        root.createVariable("x", "f8", ["time"])[:] = WAVE
    return path


def write_tdms(path, channels=None):
    """Write a file from the group, the name, the samples and the properties of each channel."""
    channels = channels or [("rig", "x", WAVE, {"wf_increment": 0.01})]
    with nptdms.TdmsWriter(str(path)) as writer:
        writer.write_segment([nptdms.ChannelObject(*channel) for channel in channels])
    return path


# Each of these writes `WAVE` at 100 Hz as the only channel of a file of that name.
WRITERS = {
    "a.wav": write_sound,
    "a.rf64": write_sound,
    "a.w64": write_sound,
    "a.flac": write_sound,
    "a.edf": write_edf,
    "a.bdf": write_bdf,
    "a.hea": write_record,
    "v4.mat": lambda path: write_mat(path, format="4"),
    "v5.mat": write_mat,
    "v7.mat": lambda path: write_mat(path, do_compression=True),
    "v73.mat": write_mat73,
    "a.h5": write_hdf5,
    "v3.nc": lambda path: write_netcdf(path, "NETCDF3_CLASSIC"),
    "v5.nc": lambda path: write_netcdf(path, "NETCDF3_64BIT_DATA"),
    "v4.nc": write_netcdf,
    "a.tdms": write_tdms,
}
