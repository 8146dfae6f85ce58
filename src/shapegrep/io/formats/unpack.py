"""From a path or standard input to a plain file on disk, whatever it was packed in."""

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

MAX_UNPACKED_BYTES = 4_000_000_000
MAX_RATIO, ANY_RATIO_BYTES = 100, 200_000_000  # Real tables shrink some tenfold.
MAX_LINE_BYTES = 16_000_000

STREAMS: dict[bytes, Any] = {rb"\x1f\x8b": gzip, rb"BZh\d1AY&SY": bz2, rb"\xfd7zXZ": lzma}
_ZIP = b"PK\x03\x04"
_BLOCK = 1 << 20
UNPACKING_ERRORS = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, gzip.BadGzipFile)


def plain_file(path: str | os.PathLike[str], cleanup: ExitStack) -> Path:
    """The file itself if it can be read as it lies, or else a copy that `cleanup` removes."""
    file = Path(path).expanduser()
    if path == "-":
        allow_interrupts()
        file = _copy(sys.stdin.buffer, MAX_UNPACKED_BYTES, cleanup)
    elif not file.is_file():  # A pipe can be read only once.
        allow_interrupts()
        file = _copy(cleanup.enter_context(file.open("rb")), MAX_UNPACKED_BYTES, cleanup)
    start, most = first_bytes(file, 16), most_unpacked(file)
    for magic, module in STREAMS.items():
        if re.match(magic, start):
            return _copy(cleanup.enter_context(module.open(file)), most, cleanup)
    if start.startswith(_ZIP):
        archive = cleanup.enter_context(zipfile.ZipFile(file))
        check_unpacked(sum(member.file_size for member in archive.infolist()), most)
        if not {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):  # Not a workbook.
            return _copy(cleanup.enter_context(_only_member(archive)), most, cleanup)
    return file


def allow_interrupts() -> None:
    """Polars has the system resume a read after Ctrl-C, so a wait on a pipe would never end."""
    if hasattr(signal, "siginterrupt"):
        signal.siginterrupt(signal.SIGINT, True)


def first_bytes(file: Path, count: int) -> bytes:
    with file.open("rb") as stream:
        return stream.read(count)


def mapped(file: Path) -> mmap.mmap:
    with file.open("rb") as stream:
        return mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)


def scratch_file(cleanup: ExitStack) -> Path:
    return cleanup.enter_context(temporary_folder()) / "data"


def most_unpacked(file: Path) -> int:
    return min(MAX_UNPACKED_BYTES, max(ANY_RATIO_BYTES, MAX_RATIO * file.stat().st_size))


def check_unpacked(size: int, most: int) -> None:
    if size > most:
        raise ShapegrepError(
            f"it comes to more than {most / 1e6:,.0f} MB, the limit for what is packed or piped: "
            "save it as a plain file first"
        )


def _copy(stream: IO[bytes], most: int, cleanup: ExitStack) -> Path:
    copy = scratch_file(cleanup)
    with copy.open("wb") as target:
        while block := stream.read(_BLOCK):
            check_unpacked(target.tell() + len(block), most)
            target.write(block)
    return copy


def _only_member(archive: zipfile.ZipFile) -> IO[bytes]:
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir()
        and not re.match(r"(?i)\.|readme|licen[cs]e", PurePosixPath(member.filename).name)
    ]
    if len(members) != 1:
        names = listed(member.filename for member in members)
        raise ShapegrepError(f"it holds {len(members)} files ({names}): unpack the one to search")
    try:
        return archive.open(members[0])
    except RuntimeError:  # Also NotImplementedError.
        raise ShapegrepError("it has a password, or a rare compression: unpack it first") from None
