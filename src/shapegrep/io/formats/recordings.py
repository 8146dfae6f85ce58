"""Recognises an instrument's file, and reads it with the adapter for its format."""

import os
import re
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from ...support.errors import ShapegrepError
from ...support.extras import require
from ..label_annotations import is_reference
from ..options import Reading
from ..tables.table import Table
from .unpack import first_bytes


class _Format(NamedTuple):
    """A format that instruments write.

    Attributes:
        title: Its name for the user.
        adapter: The module in `instruments` that reads it.
        libraries: The modules that the adapter needs.
        signature: A pattern that matches a file's first bytes.
    """

    title: str
    adapter: str
    libraries: tuple[str, ...]
    signature: bytes


# EDF starts with this version, which a text file might do too.
_EDF_VERSION = b"0       "
# The version is followed by two fields of text, and a date and a time like "24.04.8916.13.00".
_EDF_START = rb"0\ {7} [^\n]{160} (?: [\ \d]{2} [^\s\d] [\ \d]{2} [^\s\d] [\ \d]{2} ){2}"
# HDF5's signature may follow a block of the user's own.
_HDF5_START = rb"(?: .{512} | .{1024} | .{2048} )? \x89HDF\r\n\x1a\n"
# Version 4 of MATLAB's format has no signature. It starts with the first array's type, rows and
# columns, whether it is complex, and its name after that name's length, in either byte order.
_MATLAB_4_START = rb"""
    (?: [\0-\x34]\0\0\0  .{8}  [\0\1]\0\0\0  [\2-\x40]\0\0\0
      | \0\0[\3\4].      .{8}  \0\0\0[\0\1]  \0\0\0[\2-\x40]
    ) [A-Za-z]\w*\0
"""
# A WFDB header has a line for the record, and then one for each signal, which starts with its file.
_WFDB_START = rb"""
    (?: \#[^\n]*\n )*  [-\w]+ \ +\d+ [^\n]*\n
    (?: \#[^\n]*\n )*  [-\w]+ \.(?:dat|mat) \ +\d
"""
# A file has the first of these formats whose signature it has.
_FORMATS = {
    "wav": _Format("WAV", "audio", ("soundfile",), rb"(?:RIFF|RIFX|RF64) .{4} WAVE | riff\.\x91"),
    "flac": _Format("FLAC", "audio", ("soundfile",), rb"fLaC[\0\x80]"),
    "edf": _Format("EDF", "edf", ("edfio",), _EDF_START),
    "bdf": _Format("BDF", "edf", ("edfio",), rb"\xffBIOSEMI"),
    "wfdb": _Format("WFDB", "wfdb_records", ("wfdb",), _WFDB_START),
    "matlab 7.3": _Format("MATLAB 7.3", "matlab_hdf5", ("h5py",), rb"MATLAB\ 7\.3\ MAT-file"),
    "matlab": _Format("MATLAB", "matlab", ("scipy",), rb"MATLAB\ 5\.0\ MAT-file"),
    "matlab 4": _Format("MATLAB", "matlab", ("scipy",), _MATLAB_4_START),
    "netcdf": _Format("NetCDF", "netcdf", ("netCDF4", "h5py"), rb"CDF[\1\2\5]"),
    "hdf5": _Format("HDF5 or NetCDF-4", "hdf5", ("h5py",), _HDF5_START),
    "tdms": _Format("TDMS", "tdms", ("nptdms",), rb"TDSm.\0\0\0"),
}

# The signal files of WFDB records have these suffixes.
SIGNAL_SUFFIXES = (".dat", ".mat")
# A header is searched for the name of its signal file in this many first bytes.
_HEADER_BYTES = 1 << 16


def format_of(file: Path, start: bytes) -> str | None:
    """Return the key in `READERS` for a file with these first bytes, or None if it has none."""
    if _is_part_of_record(file) or is_reference(file):
        return "wfdb"
    if file.suffix.lower() == ".edf" and start.startswith(_EDF_VERSION):
        return "edf"  # Its date may be spoiled, or cut off.
    for name, known in _FORMATS.items():
        if re.match(known.signature, start, re.DOTALL | re.VERBOSE):
            return name
    return None


def _is_part_of_record(file: Path) -> bool:
    """Whether a file is a WFDB header, or a signal file that the header beside it names."""
    if file.suffix not in SIGNAL_SUFFIXES:
        return file.suffix == ".hea"
    header = file.with_suffix(".hea")
    return header.is_file() and os.fsencode(file.name) in first_bytes(header, _HEADER_BYTES)


def adapter_for(name: str) -> ModuleType:
    """Import the adapter of a format. Raises if its library is not installed."""
    known = _FORMATS[name]
    require(f"reading {known.title}", "formats", *known.libraries)
    return import_module(f".instruments.{known.adapter}", __package__)


def files_of_record(header: Path) -> list[Path]:
    """Return the other files that a WFDB header names."""
    from .instruments.guards import library_calls

    adapter = adapter_for("wfdb")
    with library_calls():
        return list(adapter.named_files(header))


def _read(name: str, file: Path, reading: Reading, cleanup: ExitStack) -> Table:
    """Read the channels that the options ask for. The file is closed again at once."""
    from .instruments.guards import library_calls
    from .instruments.tabulating import table_of

    if is_reference(file):
        raise ShapegrepError("it holds annotations: give it as `labels`, and search the .hea file")
    if name == "wfdb" and not _is_part_of_record(file):
        raise ShapegrepError(
            "it is a WFDB header, which needs its other files: unpack them, and give the .hea file"
        )
    adapter = adapter_for(name)
    with library_calls():
        is_netcdf = name == "hdf5" and adapter.is_netcdf(file)
    if is_netcdf:
        adapter = adapter_for("netcdf")
    with library_calls(), ExitStack() as handles:
        return table_of(adapter.open_recording(file, reading, handles), reading)


# This maps the name of a format to the function that reads it.
READERS: dict[str, Callable[[Path, Reading, ExitStack], Table]] = {
    name: partial(_read, name) for name in _FORMATS
}
