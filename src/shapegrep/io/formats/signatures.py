"""Tells a file's format by its first bytes."""

import re
from pathlib import Path

from . import recordings
from .unpack import DECOMPRESSORS, first_bytes

# This matches the start of JSON, but not a title in brackets like "[Data]".
_JSON_START = rb"""(?x)
    (?: \xef\xbb\xbf )? \s*       # A byte order mark may come first.
    (?: \{ \s* "                  # An object starts with a key.
      | \[ \s*                    # An array starts with an object, an array or a number.
        (?: [{[] | [-\d.eE+]+ \s* [],] | null | NaN )
    )
"""
# A file has the first format whose pattern matches its first bytes. Any other file is text.
_SIGNATURES = {
    "empty": rb"\Z",
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",  # Any other zip file has been unpacked.
    "parquet": rb"PAR1",
    "arrow": rb"ARROW1",
    "arrow stream": rb"\xff{4}",
    "npy": rb"\x93NUMPY",
    "sqlite": rb"SQLite format 3\0",
    "duckdb": rb"(?s).{8}DUCK",
    "json": _JSON_START,
    "packed": b"|".join(DECOMPRESSORS),
}


def format_of(file: Path) -> str:
    """Return the name of the file's format: a key of `_SIGNATURES`, a recording, or "text"."""
    start = first_bytes(file, 4096)
    if recording := recordings.format_of(file, start):
        return recording
    for name, signature in _SIGNATURES.items():
        if re.match(signature, start):
            return name
    return "text"
