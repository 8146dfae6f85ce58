"""Keeps tables readable in a forked process, and keeps a library's crash out of this one.

Polars hangs in a process that was forked after Polars had run. In such a process, each function
that is marked `@uses_polars` runs in a fresh Python subprocess instead. The call travels to the
subprocess pickled on its standard input, and the outcome returns on its standard output.

`in_subprocess` sends any call the same way, whether or not this process was forked.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, ParamSpec, TypeVar

from ..support.errors import ShapegrepError
from ..support.subprocesses import Process, start_python, stop_process
from .formats.fixed_offsets import fixed_offset_scope

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Linux sets this flag on a process that was forked, and has not run another program since.
_FORKED_FLAG = 0x40


def uses_polars(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Mark a function through which Polars is entered, so that it works after a fork too.

    The function must be defined at the top of a module, and its arguments and result must pickle.
    """

    @wraps(function)
    def fork_safe(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        if _reader.is_needed:
            result: Result = _reader.call(fork_safe, arguments, keywords)
            return result
        with fixed_offset_scope():
            return function(*arguments, **keywords)

    return fork_safe


def in_subprocess(function: Callable[..., Result], *arguments: Any) -> Result:
    """Call a library that a damaged file may crash. Raises EOFError, for damage, if it does."""
    try:
        result: Result = _reader.call(function, arguments, {})
    except _ReaderDied:
        raise EOFError("the library that reads it crashed") from None
    return result


class _ReaderDied(ShapegrepError):
    """The subprocess ended before it replied."""


class _Request(NamedTuple):
    working_folder: str
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]


class _Reply(NamedTuple):
    result: Any = None
    error: Exception | None = None


class _ReaderProcess:
    """A subprocess that starts on demand, and ends when its parent closes the pipe."""

    def __init__(self, is_needed: bool) -> None:
        self.is_needed = is_needed
        self._lock = threading.Lock()
        self._idle_process: Process | None = None

    def call(
        self, function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> Any:
        """Run a function in the subprocess, and return its result or raise its error."""
        request = _Request(os.getcwd(), function, _without_polars_objects(arguments), keywords)
        pickled = pickle.dumps(request)
        with self._lock:
            # The process counts as idle again only once it has replied. If a timeout or Ctrl-C came
            # in between, its late reply would be taken for the reply to the next request.
            process = self._take_process()
            try:
                reply = _exchange(process, pickled)
            except BaseException:
                stop_process(process)
                raise
            self._idle_process = process
        if reply.error:
            raise reply.error
        return reply.result

    def _take_process(self) -> Process:
        """The idle process if it is still alive, or else a new one."""
        process = self._idle_process
        self._idle_process = None
        if process is None:
            return _start_process()
        if process.poll() is None:
            return process
        stop_process(process)
        return _start_process()


def serve() -> None:
    """Reply to requests until standard input is closed. This is the subprocess's main function."""
    # Ctrl-C reaches the parent too, which then stops this process if it is busy.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests: Any = sys.stdin.buffer
    while requests.peek(1):
        # The newest protocol sends an array without first copying it.
        pickle.dump(_reply_to_next(requests), sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
        sys.stdout.flush()


def _reply_to_next(requests: BinaryIO) -> _Reply:
    try:
        request: _Request = pickle.load(requests)
        os.chdir(request.working_folder)
        return _Reply(result=request.function(*request.arguments, **request.keywords))
    except Exception as error:
        return _Reply(error=error)


def _start_process() -> Process:
    return start_python(serve, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def _exchange(process: Process, pickled_request: bytes) -> _Reply:
    assert process.stdin
    assert process.stdout
    try:
        process.stdin.write(pickled_request)
        process.stdin.flush()
        reply: _Reply = pickle.load(process.stdout)
    except (EOFError, BrokenPipeError, pickle.UnpicklingError):
        raise _ReaderDied("the process that reads tables for this one has died") from None
    return reply


def _without_polars_objects(argument: Any) -> Any:
    """Replace Polars' frames and series in an argument, since even pickling one would hang."""
    if type(argument) is tuple:
        return tuple(map(_without_polars_objects, argument))
    polars = sys.modules["polars"]
    if isinstance(argument, polars.DataFrame):
        return {column.name: _PicklableColumn(column) for column in argument.get_columns()}
    if isinstance(argument, polars.Series):
        return _PicklableColumn(argument)
    return argument


class _PicklableColumn:
    """A Polars series that pickles as a plain list, and unpickles as a Polars series again."""

    def __init__(self, column: Any) -> None:
        self._constructor_arguments = (column.name, column.to_list(), column.dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return sys.modules["polars"].Series, self._constructor_arguments


def _was_forked() -> bool:
    """Tell whether this process began as a copy of another."""
    try:
        status = Path("/proc/self/stat").read_bytes()
    except OSError:
        # Systems other than Linux do not tell, but multiprocessing knows its own children.
        multiprocessing = sys.modules.get("multiprocessing")
        if multiprocessing is None or not hasattr(os, "fork"):
            return False
        return multiprocessing.parent_process() is not None
    # The flags are the seventh field after the program's name, which stands in brackets.
    fields = status.rpartition(b")")[2].split()
    return bool(int(fields[6]) & _FORKED_FLAG)


def _after_fork() -> None:
    global _reader
    _reader = _ReaderProcess(is_needed="polars" in sys.modules)


# The fork may have come before this module was imported, or it may come later.
_reader = _ReaderProcess(is_needed="polars" in sys.modules and _was_forked())
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
