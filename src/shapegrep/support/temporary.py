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

# By default, these signals end the process without running its `finally` blocks.
_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]

# This set holds the temporary files and folders that any thread is using.
_paths_in_use: set[Path] = set()

if hasattr(os, "register_at_fork"):
    # A forked child must leave its parent's files alone.
    os.register_at_fork(after_in_child=_paths_in_use.clear)


@contextmanager
def temporary_folder() -> Iterator[Path]:
    """Provide a new folder, which is removed when the block ends."""
    folder = Path(tempfile.mkdtemp(prefix="shapegrep-"))
    with _removed_afterwards(folder):
        yield folder


def write_atomically(path: Path, content: bytes, mode: int = 0o666) -> None:
    """Write a file whole or not at all, so that an older one survives a failure.

    The file has the permissions of `mode`, less the umask, before anything is written to it.
    """
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    with _removed_afterwards(draft):
        draft.touch(mode)
        draft.write_bytes(content)
        draft.replace(path)


def remove_temporary_files() -> None:
    """Remove the temporary files of all threads, just before the process ends without unwinding."""
    for path in list(_paths_in_use):
        _remove(path)


@contextmanager
def tidy_on_termination() -> Iterator[None]:
    """Within the block, make a signal that would end the process first remove the temporary files.

    Only the main thread can arrange that. A handler that the program has set is left in place.
    """
    unhandled = []
    if threading.current_thread() is threading.main_thread():
        unhandled = [
            number for number in _ENDING_SIGNALS if signal.getsignal(number) is signal.SIG_DFL
        ]
    for number in unhandled:
        signal.signal(number, _tidy_and_exit)
    try:
        yield
    finally:
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)


def _tidy_and_exit(signal_number: int, _frame: object) -> None:
    remove_temporary_files()
    signal.signal(signal_number, signal.SIG_DFL)
    signal.raise_signal(signal_number)
    # A container's first process is immune to the default action, and so is still running here.
    os._exit(128 + signal_number)


@contextmanager
def _removed_afterwards(path: Path) -> Iterator[None]:
    _paths_in_use.add(path)
    with tidy_on_termination():
        try:
            yield
        finally:
            _remove(path)
            _paths_in_use.discard(path)


def _remove(path: Path) -> None:
    """Remove a folder or a file, if it exists."""
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()
