"""The saved patterns and the labels that the user has opened in the page.

The page sends a file's content, and from then on names it by its digest. It never gives a path.
"""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from ..api.patterns import by_name
from ..io.label_tables import LabelTable, read_labels
from ..model.learned_pattern import Learned
from ..model.saving import load_pattern
from ..model.sequence import SequencePattern
from ..support.errors import ShapegrepError, quoted
from ..support.temporary import temporary_folder
from .kept_work import KeptWork, digest_of

# The page may open a file of this many bytes.
MOST_FILE_BYTES = 32_000_000
# Labels are read from these formats only, as some others can point at further files.
_LABEL_FORMATS = ("text", "json", "parquet", "empty")
# This many files of each kind stay parsed.
_PARSED_FILES = 8

Parsed = TypeVar("Parsed")


class OpenedFiles:
    """The files of this run, and those that came with the work of earlier runs."""

    def __init__(self, kept_work: KeptWork) -> None:
        self._kept_work = kept_work
        self.contents: dict[str, bytes] = {}

    def add(self, content: bytes) -> str:
        """Hold a file, and return the digest that names it."""
        digest = digest_of(content)
        self.contents[digest] = content
        return digest

    def patterns(self, digest: str) -> dict[str, Learned | SequencePattern]:
        """The patterns of a file by name. A lone one has an empty name."""
        return _patterns_in(self._content(digest))

    def labels(self, digest: str) -> LabelTable:
        return _labels_in(self._content(digest))

    def _content(self, digest: str) -> bytes:
        content = self.contents.get(digest) or self._kept_work.file(digest)
        if content is None:
            raise ShapegrepError("the file that was opened is no longer kept: open it again")
        self.contents[digest] = content
        return content


@lru_cache(_PARSED_FILES)
def _patterns_in(content: bytes) -> dict[str, Learned | SequencePattern]:
    patterns = by_name(_parsed(content, load_pattern))
    return {name or "": pattern for name, pattern in patterns.items()}


@lru_cache(_PARSED_FILES)
def _labels_in(content: bytes) -> LabelTable:
    from ..io.formats.signatures import format_of  # Loads Polars.

    def read(file: Path) -> LabelTable:
        if format_of(file) not in _LABEL_FORMATS:
            raise ShapegrepError("the explorer takes labels as CSV, JSON or Parquet")
        return read_labels(file)

    return _parsed(content, read)


def _parsed(content: bytes, read: Callable[[Path], Parsed]) -> Parsed:
    """What a reader of files makes of some content. Its errors do not name the temporary copy."""
    with temporary_folder() as folder:
        file = folder / "opened"
        file.write_bytes(content)
        try:
            return read(file)
        except ShapegrepError as error:
            raise ShapegrepError(str(error).replace(quoted(str(file)), "in that file")) from None
