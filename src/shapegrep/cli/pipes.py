"""Writing to a stream whose reader may leave early, as `head` does."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from ..support.errors import ShapegrepError


@contextmanager
def until_the_reader_leaves(stream: TextIO) -> Iterator[None]:
    """Run a block that writes to a stream, and leave it quietly if the reader has seen enough."""
    try:
        yield
        stream.flush()
    except OSError as error:
        if _is_closed_pipe(error):
            discard_unwritten(stream)
        elif stream is not sys.stderr:  # A failure of standard error could be told nowhere.
            raise ShapegrepError(f"cannot write the results: {error.strerror}") from None


def _is_closed_pipe(error: OSError) -> bool:
    if isinstance(error, BrokenPipeError):
        return True
    # Windows reports a closed pipe as an invalid argument.
    return sys.platform == "win32" and error.errno == errno.EINVAL


def discard_unwritten(stream: TextIO) -> None:
    """Drop what a stream cannot write. Python would try again as it exits, and complain."""
    try:
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
