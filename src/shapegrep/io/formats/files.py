"""Opens a file of any format. The first bytes tell the format, whatever the file's name."""

import base64
import binascii
import errno
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ...model.series import Array
from ...support.addresses import is_address
from ...support.errors import ShapegrepError, quoted
from ..options import Reading
from ..tables.table import Table
from . import recordings
from .fixed_offsets import allow_fixed_offsets
from .foreign import foreign_error
from .frames import as_table, from_arrow, with_periods_as_dates
from .json_tables import read_json
from .no_samples import NoSamples
from .signatures import format_of
from .unpack import UNPACKING_ERRORS, first_bytes, plain_file
from .versions import FileVersion

# Files of these formats take a query.
_DATABASE_FORMATS = ("sqlite", "duckdb")

# These errors mean that a file is damaged. Our own readers raise EOFError, which is among them.
_DAMAGE_ERRORS = (
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
    binascii.Error,
    *UNPACKING_ERRORS,
)
# The system gives these codes when a disk, a quota or a limit on file size is reached.
_DISK_FULL_CODES = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

# This is a zone like +05:30 in an Arrow schema, where a text follows its length in four bytes.
_FIXED_OFFSET = rb"\x06\0\0\0[-+]\d\d:\d\d"
# An Arrow file starts with its schema, which is sought in this many first bytes.
_SCHEMA_BYTES = 1 << 20


@contextmanager
def contents(data: Any, reading: Reading) -> Iterator[Table | Array]:
    """Open a file, a database's address or another library's table, as a table or an array.

    A table reads its columns on demand, so it is valid only within the block. For the same reason,
    errors that are raised within the block are reported as the file's.
    """
    if not isinstance(data, str | os.PathLike):
        if not isinstance(data, Table):  # Any query has been run on a table that we have opened.
            reading.refuse_sql()
        yield as_table(data)
        return
    with reported(data), ExitStack() as cleanup:
        if is_address(data):
            yield _read_database("postgres", data, reading)
            return
        file = plain_file(data, cleanup)
        version = FileVersion.of(file)
        file_format = format_of(file)
        if file_format in _DATABASE_FORMATS:
            # A query sees one state of the database, so others may write to the file meanwhile.
            yield _read_database(file_format, str(file), reading)
            return
        reading.refuse_sql()
        try:
            yield _open(file, file_format, reading, cleanup)
        finally:
            version.check(file, may_grow=True)


def is_database(path: str) -> bool:
    """Whether a path names a database file that is not packed, or is the address of a server."""
    if is_address(path):
        return True
    file = Path(os.path.expanduser(path))
    return os.path.isfile(file) and format_of(file) in _DATABASE_FORMATS


@contextmanager
def reported(path: str | os.PathLike[str]) -> Iterator[None]:
    """Turn whatever goes wrong with a file into a one-line error that names the file."""
    name = "standard input" if path == "-" else quoted(os.fspath(path))
    try:
        yield
    except NoSamples as error:
        raise NoSamples(f"{name}: {error}") from None
    except ShapegrepError as error:
        raise ShapegrepError(f"{name}: {error}") from None
    except (*_DAMAGE_ERRORS, OSError) as error:
        if getattr(error, "errno", None) in _DISK_FULL_CODES:
            raise ShapegrepError(
                f"the temporary folder has no room for a copy of {name}: set TMPDIR to another"
            ) from None
        if reason := getattr(error, "strerror", None):
            raise ShapegrepError(f"cannot read {name}: {reason}") from None
        first_line = str(error).partition("\n")[0]
        raise ShapegrepError(f"{name} is damaged or cut short ({quoted(first_line)})") from None


def _read_database(kind: str, location: str, reading: Reading) -> Table:
    from .databases.reader import read_database  # Only those who use a database load this.

    return read_database(kind, location, reading)


def _open(file: Path, file_format: str, reading: Reading, cleanup: ExitStack) -> Table | Array:
    match file_format:
        case "empty":
            raise NoSamples("it is empty")
        case "workbook":
            from .workbooks import read_workbook  # Importing it loads calamine.

            return read_workbook(file, reading.sheet)
        case "parquet":
            pandas_metadata = pl.read_parquet_metadata(file).get("pandas")
            return from_arrow(scan_columns(file), pandas_metadata)
        case "arrow":
            return from_arrow(scan_columns(file))
        case "arrow stream":
            _allow_offsets_in(file)
            return from_arrow(pl.read_ipc_stream(file))
        case "npy":
            return _read_npy(file, reading)
        case "json":
            return read_json(file.read_bytes())
        case "xml":
            from .xml_tables import read_xml  # Only those who read XML load its parser.

            return read_xml(file, reading)
        case "foreign":
            raise foreign_error(file)
        case name if name in recordings.READERS:
            return recordings.READERS[name](file, reading, cleanup)
        case _:
            from .text import read_text  # Importing it loads chardet.

            return read_text(file, reading, cleanup)


def scan_columns(file: Path) -> pl.LazyFrame:
    """Open a Parquet or Arrow file without reading its rows."""
    _allow_offsets_in(file)
    scan = pl.scan_parquet if format_of(file) == "parquet" else pl.scan_ipc
    frame: pl.LazyFrame = with_periods_as_dates(scan(file, glob=False))
    return frame


def _allow_offsets_in(file: Path) -> None:
    """Prepare Polars for a Parquet or Arrow file, if its schema names a zone like +05:30."""
    if format_of(file) == "parquet":
        metadata = pl.read_parquet_metadata(file)
        schema = base64.b64decode(metadata.get("ARROW:schema", ""))
    else:
        schema = first_bytes(file, _SCHEMA_BYTES)
    if re.search(_FIXED_OFFSET, schema):
        allow_fixed_offsets()


def _read_npy(file: Path, reading: Reading) -> Table | Array:
    """Read a NumPy file: as a table if it has named fields or the user names columns."""
    try:
        array = np.load(file, mmap_mode="r", allow_pickle=False)
    except (ValueError, OverflowError, SyntaxError) as error:
        if "Python objects" in str(error):
            raise ShapegrepError(
                "it holds pickled objects, which are never loaded: save an array of numbers"
            ) from None
        raise EOFError(error) from None
    if array.dtype.names:
        return as_table({name: np.array(array[name]) for name in array.dtype.names})
    if array.ndim == 2 and (reading.time or reading.value):
        numbered = enumerate(array.T, 1)
        return as_table({f"column_{number}": np.array(column) for number, column in numbered})
    return np.array(array)
