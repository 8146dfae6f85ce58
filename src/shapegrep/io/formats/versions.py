"""Notices a file that is replaced while it is read in several passes or pieces."""

import os
import platform
from pathlib import Path
from typing import NamedTuple

from ...support.errors import ShapegrepError


class FileVersion(NamedTuple):
    host: str
    inode: int
    size: int
    modified: int

    @classmethod
    def of(cls, path: Path | str) -> "FileVersion":
        status = os.stat(path)
        return cls(platform.node(), status.st_ino, status.st_size, status.st_mtime_ns)

    def check(self, path: Path | str, may_grow: bool = False) -> None:
        """Raise unless it is still this version. A log that `may_grow` may have more at its end."""
        now = FileVersion.of(path)
        if now.host != self.host:  # Another machine may have a copy of its own.
            is_same = now.size == self.size
        else:
            is_same = now == self or (may_grow and now.inode == self.inode and now.size > self.size)
        if not is_same:
            raise ShapegrepError("it changed while it was being read: search it again")
