"""Keeps the page's work on disk, so that it can be carried on after a restart.

The work on some data lies in a folder that is named by a digest of that data, so it is never
offered for data that has changed. Each piece of work is one JSON file there, beside the files that
it had opened. Only the user can read any of it, and the token is never written.
"""

import hashlib
import json
import re
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from platformdirs import user_state_dir

from ..support.errors import ShapegrepError
from ..support.temporary import write_atomically
from .dataset import Dataset
from .fields import Fields

# Work is written in this version of the format. That of any other version is left alone.
FORMAT_VERSION = 1
# This many pieces of work are kept for the same data.
MOST_PIECES = 5
# The names of work and of files come from the page, so they must be no more than these digits.
_NAME = re.compile(r"[0-9a-f]{8,64}")


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


class KeptWork:
    """The work that is kept for one dataset."""

    def __init__(self, data: Dataset) -> None:
        self._data = data
        self._lock = threading.Lock()

    @cached_property
    def folder(self) -> Path:
        return Path(user_state_dir("shapegrep"), "explorer", self._data.digest)

    def pieces(self) -> list[Fields]:
        """Each piece of work that can be read, latest first."""
        pieces = filter(None, map(_read, self.folder.glob("*.json")))
        return sorted(pieces, key=lambda piece: -piece["time"])

    def keep(self, name: str, state: Fields, files: Mapping[str, bytes]) -> None:
        """Write the state of a page, with those of the `files` that it names by their digests."""
        piece = {"version": FORMAT_VERSION, "name": name, "time": time.time(), "state": state}
        text = json.dumps(piece)
        path = self._path(name, ".json")
        try:
            with self._lock:
                self.folder.parent.mkdir(0o700, parents=True, exist_ok=True)
                self.folder.mkdir(0o700, exist_ok=True)
                for digest, content in files.items():
                    if digest in text and not self._path(digest, ".file").exists():
                        write_atomically(self._path(digest, ".file"), content, 0o600)
                write_atomically(path, text.encode(), 0o600)
                self._make_room(name)
                self._remove_unused_files()
        except OSError as error:
            raise ShapegrepError(
                f"your work will not survive a restart, as {self.folder} cannot be written "
                f"({error.strerror}): save the pattern before you stop"
            ) from None

    def forget(self, name: str) -> None:
        path = self._path(name, ".json")
        try:
            with self._lock:
                path.unlink(missing_ok=True)
                self._remove_unused_files()
        except OSError as error:
            raise ShapegrepError(f"cannot remove {path}: {error.strerror}") from None

    def file(self, digest: str) -> bytes | None:
        """The content of a file that some work had opened, if it is still there."""
        with suppress(OSError):
            return self._path(digest, ".file").read_bytes()
        return None

    def _path(self, name: str, suffix: str) -> Path:
        if not _NAME.fullmatch(name):
            raise ShapegrepError("nothing is kept under such a name")
        return self.folder / f"{name}{suffix}"

    def _make_room(self, newest_name: str) -> None:
        """Remove the oldest work. Answers take the most effort, so work without any goes first."""
        others = [piece for piece in self.pieces() if piece["name"] != newest_name]
        others.sort(key=lambda piece: not piece["state"].get("answers"))
        for piece in others[MOST_PIECES - 1 :]:
            self._path(piece["name"], ".json").unlink(missing_ok=True)

    def _remove_unused_files(self) -> None:
        all_work = b"".join(path.read_bytes() for path in self.folder.glob("*.json"))
        for path in self.folder.glob("*.file"):
            if path.stem.encode() not in all_work:
                path.unlink(missing_ok=True)


def _read(path: Path) -> Fields | None:
    """A piece of work, or None if it is damaged or of another version."""
    try:
        piece = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
    is_sound = (
        isinstance(piece, dict)
        and piece.get("version") == FORMAT_VERSION
        and piece.get("name") == path.stem
        and _NAME.fullmatch(path.stem)
        and isinstance(piece.get("time"), float)
        and isinstance(piece.get("state"), dict)
    )
    return piece if is_sound else None
