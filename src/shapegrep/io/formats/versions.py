"""Notices a file that is replaced while it is read in several passes or pieces."""

import os
import platform
from pathlib import Path
from typing import NamedTuple

from ...support.errors import ShapegrepError


class FileVersion(NamedTuple):
    """What one machine's file system said of a file at one moment."""

    host: str
    inode: int
    size: int
    modified_ns: int

    @classmethod
    def of(cls, path: Path | str) -> "FileVersion":
        status = os.stat(path)
        return cls(platform.node(), status.st_ino, status.st_size, status.st_mtime_ns)

    def check(self, path: Path | str, may_grow: bool = False) -> None:
        """Raise unless the file is still this version. With `may_grow`, it may be a growing log."""
        current = FileVersion.of(path)
        if current.host != self.host:
            # Another machine may have its own copy of the file, so only the size can be compared.
            is_same = current.size == self.size
        else:
            has_grown = current.inode == self.inode and current.size > self.size
            is_same = current == self or (may_grow and has_grown)
        if not is_same:
            raise ShapegrepError("it changed while it was being read: search it again")
