"""Turns a path or standard input into a plain file on disk, and gives access to its bytes.

The readers go over a file several times. So whatever is compressed, or comes through a pipe, is
first copied to the temporary folder.
"""

import bz2
import gzip
import lzma
import mmap
import os
import re
import signal
import sys
import zipfile
import zlib
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from typing import IO, Any

from ...support.errors import ShapegrepError, listed
from ...support.temporary import temporary_folder

# A line of text may have at most this many bytes, in a file or in a stream.
MAX_LINE_BYTES = 16_000_000

# A temporary copy may have at most this many bytes.
_MAX_COPY_BYTES = 4_000_000_000
# A file may unpack to at most this many times its size. Real tables shrink about tenfold.
_MAX_RATIO = 100
# A file may unpack to this many bytes, however small it is.
_ANY_RATIO_BYTES = 200_000_000
# A copy is made in blocks of this many bytes.
_BLOCK_BYTES = 1 << 20
# Each copy has this name, in a folder of its own.
_SCRATCH_NAME = "shapegrep-copy"

# Each key is a pattern of a file's first bytes, and its value is the module that decompresses it.
DECOMPRESSORS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip,
    rb"BZh\d1AY&SY": bz2,
    rb"\xfd7zXZ": lzma,
}
# The decompressors raise these errors for a damaged file.
UNPACKING_ERRORS = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, gzip.BadGzipFile)

# A zip file starts with these bytes.
_ZIP_SIGNATURE = b"PK\x03\x04"
# A zip file with one of these members is an Excel or OpenDocument workbook.
_WORKBOOK_MEMBERS = {"[Content_Types].xml", "mimetype"}
# A member of a zip file whose name starts like this is hidden, or only accompanies the data.
_SIDE_FILE = re.compile(r"\.|readme|licen[cs]e", re.IGNORECASE)


def plain_file(path: str | os.PathLike[str], cleanup: ExitStack) -> Path:
    """Return the file itself if it can be read in place, or else a copy that `cleanup` removes."""
    file = Path(path).expanduser()
    if path == "-":
        allow_interrupts()
        file = _copy_to_disk(sys.stdin.buffer, _MAX_COPY_BYTES, cleanup)
    elif not file.exists() and os.path.isfile(f"{file}.hea"):
        # A WFDB record goes by the name of its header, without the suffix.
        file = Path(f"{file}.hea")
    elif not file.is_file():
        # A named pipe can be read only once.
        allow_interrupts()
        pipe = cleanup.enter_context(file.open("rb"))
        file = _copy_to_disk(pipe, _MAX_COPY_BYTES, cleanup)
    return _unpacked(file, cleanup)


def _unpacked(file: Path, cleanup: ExitStack) -> Path:
    """Return an unpacked copy of a compressed file or a zip file, and any other file as it is."""
    start = first_bytes(file, 16)
    limit = min(_MAX_COPY_BYTES, max(_ANY_RATIO_BYTES, _MAX_RATIO * file.stat().st_size))
    for signature, decompressor in DECOMPRESSORS.items():
        if re.match(signature, start):
            stream = cleanup.enter_context(decompressor.open(file))
            return _copy_to_disk(stream, limit, cleanup)
    if not start.startswith(_ZIP_SIGNATURE):
        return file

    archive = cleanup.enter_context(zipfile.ZipFile(file))
    _check_size(sum(member.file_size for member in archive.infolist()), limit)
    names = archive.namelist()
    # A NumPy archive of one array is read as that array, and one of several is named in an error.
    has_several_arrays = len(names) > 1 and all(name.endswith(".npy") for name in names)
    if has_several_arrays or _WORKBOOK_MEMBERS.intersection(names):
        return file
    stream = cleanup.enter_context(_open_only_member(archive))
    return _copy_to_disk(stream, limit, cleanup)


def _open_only_member(archive: zipfile.ZipFile) -> IO[bytes]:
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not _SIDE_FILE.match(PurePosixPath(member.filename).name)
    ]
    if len(members) != 1:
        names = listed(member.filename for member in members)
        raise ShapegrepError(f"it holds {len(members)} files ({names}): unpack the one to search")
    try:
        return archive.open(members[0])
    except RuntimeError:  # This includes the NotImplementedError of an unknown compression.
        raise ShapegrepError("it has a password, or a rare compression: unpack it first") from None


def _copy_to_disk(stream: IO[bytes], limit: int, cleanup: ExitStack) -> Path:
    copy = scratch_file(cleanup)
    with copy.open("wb") as target:
        while block := stream.read(_BLOCK_BYTES):
            _check_size(target.tell() + len(block), limit)
            target.write(block)
    return copy


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise ShapegrepError(
            f"it comes to more than {limit / 1e6:,.0f} MB, the limit for what is packed or piped: "
            "save it as a plain file first"
        )


def allow_interrupts() -> None:
    """Let Ctrl-C end a wait on a pipe. Polars tells the system to resume the read instead."""
    if hasattr(signal, "siginterrupt"):
        signal.siginterrupt(signal.SIGINT, True)


def scratch_file(cleanup: ExitStack) -> Path:
    """Return the path for a new temporary file, which `cleanup` removes."""
    folder = cleanup.enter_context(temporary_folder())
    return folder / _SCRATCH_NAME


def is_scratch_file(file: Path) -> bool:
    """Tell whether a file is one of our temporary copies, and not the user's own."""
    return file.name == _SCRATCH_NAME


def first_bytes(file: Path, count: int) -> bytes:
    with file.open("rb") as stream:
        return stream.read(count)


def memory_mapped(file: Path) -> mmap.mmap:
    with file.open("rb") as stream:
        return mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
