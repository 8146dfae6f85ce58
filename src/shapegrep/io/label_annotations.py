"""Reads the annotations of EDF+, BDF+ and WFDB as labels.

The modules that load Polars are imported only when a file is read.
"""

import os
import shutil
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from ..model.label import Label

# WFDB's reference annotations have this suffix. Other annotators each have their own.
REFERENCE_SUFFIX = ".atr"
# A WFDB annotation file has no signature, but it ends with these bytes.
_END_MARK = b"\0\0"


@dataclass(frozen=True)
class Annotation(Label):
    """A label from an instrument's file, which counts from the start of its recording.

    Attributes:
        recording_start: The date of that start, which places the label in data that has dates.
    """

    recording_start: datetime | None = field(default=None, repr=False)


def is_reference(given: Any) -> bool:
    """Whether it is the path of a file that is named as WFDB's reference annotations."""
    return isinstance(given, str | os.PathLike) and Path(given).suffix == REFERENCE_SUFFIX


def annotations_in(given: Any) -> list[Label] | None:
    """Return the annotations of a file, or None for anything but a format that has them."""
    from .formats.files import reported
    from .formats.instruments.guards import library_calls
    from .formats.recordings import adapter_for
    from .formats.signatures import format_of
    from .formats.unpack import plain_file, scratch_file

    if not isinstance(given, str | os.PathLike) or not os.path.isfile(os.path.expanduser(given)):
        return None
    with reported(given), ExitStack() as cleanup:
        file = plain_file(given, cleanup)
        file_format = format_of(file)
        if file_format in ("edf", "bdf"):
            read = partial(adapter_for(file_format).read_annotations, file)
        else:
            path = Path(given).expanduser()
            is_packed = not file.samefile(path)
            if is_packed:
                path = path.parent / path.stem
            if not _is_wfdb_annotation(path, file, file_format):
                return None
            if is_packed:  # The library needs a suffix, which the unpacked copy lacks.
                file = shutil.copyfile(file, scratch_file(cleanup).with_suffix(REFERENCE_SUFFIX))
            read = partial(adapter_for("wfdb").read_annotations, file, path.with_suffix(".hea"))
        with library_calls():
            return list(read())


def _is_wfdb_annotation(path: Path, file: Path, file_format: str) -> bool:
    """Judge a file by its `path`, without the suffix of any packing, and by its plain `file`."""
    with file.open("rb") as stream:
        stream.seek(max(file.stat().st_size - len(_END_MARK), 0))
        has_end_mark = stream.read() == _END_MARK
    if is_reference(path):
        if not has_end_mark:
            raise EOFError("the end of its annotations is missing")
        return True
    return has_end_mark and file_format == "text" and path.with_suffix(".hea").is_file()
