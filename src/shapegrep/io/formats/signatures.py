"""Tells a file's format by its first bytes."""

import re
from pathlib import Path

from . import recordings
from .foreign import NPZ_SIGNATURE, is_foreign
from .unpack import DECOMPRESSORS, first_bytes

# This matches the start of JSON, but not a title in brackets like "[Data]".
_JSON_START = rb"""(?x)
    (?: \xef\xbb\xbf )? \s*       # A byte order mark may come first.
    (?: \{ \s* "                  # An object starts with a key.
      | \[ \s*                    # An array starts with an object, an array or a number.
        (?: [{[] | [-\d.eE+]+ \s* [],] | null | NaN )
    )
"""
# This matches the start of markup, once any byte order mark and the zeros of UTF-16 are gone.
_XML_START = rb"""(?sx) \s*
    (?! (?i: <!doctype\ html | <html\b | <pre\b ))  # A page that is not foreign is column text.
    (?: <\?xml | <!DOCTYPE          # XML declares itself,
      | < [!\w] .*? (?: </ | /> )   # or closes a tag, as a header like <DATE>,<CLOSE> does not.
    )
"""
# A file has the first format whose pattern matches its first bytes.
_SIGNATURES = {
    "empty": rb"\Z",
    "foreign": NPZ_SIGNATURE,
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
    """Name the file's format: a key of `_SIGNATURES`, a recording, "xml", or else "text".

    A "foreign" file has a format that `foreign_error` can name, but that nothing here reads.
    """
    start = first_bytes(file, 4096)
    if recording := recordings.format_of(file, start):
        return recording
    for name, signature in _SIGNATURES.items():
        if re.match(signature, start):
            return name
    if is_foreign(start):
        return "foreign"
    return "xml" if _is_xml(start) else "text"


def _is_xml(start: bytes) -> bool:
    text = start.lstrip(b"\xef\xbb\xbf\xfe\xff").replace(b"\0", b"")
    # Some loggers write a few tags above their rows of plain text.
    after_last_tag = text.rpartition(b"<")[2].partition(b">")[2]
    has_rows_of_text = len(after_last_tag.strip().splitlines()) > 1
    is_declared = text.startswith(b"<?xml")
    return bool(re.match(_XML_START, text)) and (is_declared or not has_rows_of_text)
