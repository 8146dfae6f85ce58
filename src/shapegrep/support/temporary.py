"""Temporary files that are removed however the process ends, short of SIGKILL."""

import os
import shutil
import signal
import tempfile
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_live: set[Path] = set()

if hasattr(os, "register_at_fork"):  # A child must leave its parent's files alone.
    os.register_at_fork(after_in_child=_live.clear)


@contextmanager
def temporary_folder() -> Iterator[Path]:
    """A new folder, which is removed when the block ends."""
    with _removed_afterwards(Path(tempfile.mkdtemp(prefix="shapegrep-"))) as folder:
        yield folder


def write_atomically(path: Path, content: bytes) -> None:
    """Write a file whole or not at all, so that an older one survives a failure."""
    with _removed_afterwards(path.with_name(f".{uuid.uuid4().hex}.part")) as partial:
        partial.write_bytes(content)
        partial.replace(path)


def remove_temporary_files() -> None:
    """Remove those of every thread, just before the process ends without unwinding."""
    for path in list(_live):
        _remove(path)


@contextmanager
def tidy_on_termination() -> Iterator[None]:
    """Within the block, a signal that would end the process first removes the temporary files.

    Only the main thread can arrange that. A handler that the program has set is left in place.
    """
    is_main = threading.current_thread() is threading.main_thread()
    taken = [n for n in _ENDING_SIGNALS if is_main and signal.getsignal(n) is signal.SIG_DFL]
    for number in taken:
        signal.signal(number, _tidy_and_end)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


def _tidy_and_end(number: int, _: object) -> None:
    remove_temporary_files()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # A container's first process is immune to the default action.


@contextmanager
def _removed_afterwards(path: Path) -> Iterator[Path]:
    _live.add(path)
    with tidy_on_termination():
        try:
            yield path
        finally:
            _remove(path)
            _live.discard(path)


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()
