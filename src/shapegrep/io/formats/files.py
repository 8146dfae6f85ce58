"""Opens a file of any format, which its first bytes tell."""

import base64
import binascii
import errno
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, cast

import numpy as np
import polars as pl

from ...model.series import Array
from ...support.errors import ShapegrepError, quoted
from ..options import Reading
from ..tables.table import Table
from .documents import read_json
from .frames import as_table, from_arrow, with_periods_as_dates
from .offsets import allow_fixed_offsets
from .unpack import MAX_LINE_BYTES, STREAMS, UNPACKING_ERRORS, first_bytes, mapped, plain_file
from .versions import FileVersion

_FORMATS = {
    "empty": rb"\Z",
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",  # Any other zip file has been unpacked.
    "parquet": rb"PAR1",
    "arrow": rb"ARROW1",
    "arrow stream": rb"\xff{4}",
    "npy": rb"\x93NUMPY",
    "json": rb'(?:\xef\xbb\xbf)?\s*(?:\{\s*"|\[\s*(?:[{[]|[-\d.eE+]+\s*[],]|null|NaN))',
    "packed": b"|".join(STREAMS),
}
_FIXED_OFFSET = rb"\x06\0\0\0[-+]\d\d:\d\d"  # Arrow writes a text after its length.
_SCHEMA_BYTES = 1 << 20  # An Arrow file starts with its schema.
_LIBRARY_ERRORS = (
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
    binascii.Error,
    *UNPACKING_ERRORS,
)


def format_of(file: Path) -> str:
    start = first_bytes(file, 4096)
    return next((name for name, magic in _FORMATS.items() if re.match(magic, start)), "text")


@contextmanager
def contents(data: Any, reading: Reading) -> Iterator[Table | Array]:
    """Open a file, or another library's table, as a table or an array."""
    if not isinstance(data, str | os.PathLike):
        yield as_table(data)
        return
    # Columns are read on demand, so errors within the block are the file's too.
    with reported(data), ExitStack() as cleanup:
        file = plain_file(data, cleanup)
        version = FileVersion.of(file)
        try:
            yield _open(file, reading, cleanup)
        finally:
            version.check(file, may_grow=True)


@contextmanager
def reported(path: str | os.PathLike[str]) -> Iterator[None]:
    """Turns whatever goes wrong with a file into one line that names it."""
    name = "standard input" if path == "-" else quoted(os.fspath(path))
    try:
        yield
    except ShapegrepError as error:
        raise ShapegrepError(f"{name}: {error}") from None
    except (*_LIBRARY_ERRORS, OSError) as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise ShapegrepError(
                f"the temporary folder has no room for a copy of {name}: set TMPDIR to another"
            ) from None
        if reason := getattr(error, "strerror", None):
            raise ShapegrepError(f"cannot read {name}: {reason}") from None
        cause = str(error).partition("\n")[0]
        raise ShapegrepError(f"{name} is damaged or cut short ({quoted(cause)})") from None


def scan_columns(file: Path) -> pl.LazyFrame:
    _allow_offsets_in(file)
    scan = pl.scan_parquet if format_of(file) == "parquet" else pl.scan_ipc
    return cast(pl.LazyFrame, with_periods_as_dates(scan(file, glob=False)))


def _allow_offsets_in(file: Path) -> None:
    """Prepare Polars for a Parquet or Arrow file, if its schema names a zone like +05:30."""
    if format_of(file) == "parquet":
        schema = base64.b64decode(pl.read_parquet_metadata(file).get("ARROW:schema", ""))
    else:
        schema = first_bytes(file, _SCHEMA_BYTES)
    if re.search(_FIXED_OFFSET, schema):
        allow_fixed_offsets()


def _open(file: Path, reading: Reading, cleanup: ExitStack) -> Table | Array:
    match kind := format_of(file):
        case "empty":
            raise ShapegrepError("it is empty")
        case "workbook":
            from .workbooks import read_workbook  # Loads calamine.

            return read_workbook(file, reading.sheet)
        case "parquet" | "arrow":
            metadata = pl.read_parquet_metadata(file) if kind == "parquet" else {}
            return from_arrow(scan_columns(file), metadata.get("pandas"))
        case "arrow stream":
            _allow_offsets_in(file)
            return from_arrow(pl.read_ipc_stream(file))
        case "npy":
            return _array(file, reading)
    if kind == "json":
        return read_json(file.read_bytes())
    from .text import read_text  # Loads chardet.

    _check_lines(file)
    return read_text(file, reading, cleanup)


def _array(file: Path, reading: Reading) -> Table | Array:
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
        return as_table({f"column_{i}": np.array(column) for i, column in enumerate(array.T, 1)})
    return np.array(array)


def _check_lines(file: Path) -> None:
    """Touches a page or so in every few megabytes."""
    with mapped(file) as text:
        start = 0
        while start + MAX_LINE_BYTES < len(text):
            stop = start + MAX_LINE_BYTES + 1
            end = text.rfind(b"\n", start, stop)
            start = (end if end >= 0 else text.rfind(b"\r", start, stop)) + 1
            if not start:
                raise ShapegrepError(
                    f"it has a line of more than {MAX_LINE_BYTES / 1e6:.0f} MB, the limit: "
                    "put each sample on its own line"
                )
