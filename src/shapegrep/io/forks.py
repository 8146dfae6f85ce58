"""Polars hangs in a process that was forked after it had run. There, a fresh one reads for it."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from ..support.errors import ShapegrepError
from .formats.offsets import one_reading

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Linux marks a process that was forked, and has not run another program since, with this flag.
_FORKED_FLAG = 0x40


class _Reader:
    """A helper process that starts on demand, and ends when its parent closes the pipe."""

    def __init__(self, is_needed: bool) -> None:
        self.is_needed = is_needed
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def call(self, function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        request = pickle.dumps((os.getcwd(), function, _portable(arguments), options))
        with self._lock:
            # The helper is put back only once it has answered. If a timeout or Ctrl-C came in
            # between, its answer would be taken for that of the next request.
            process = self._process or _start_helper()
            self._process = None
            try:
                result, error = _ask(process, request)
            except BaseException:
                _stop(process)
                raise
            self._process = process
        if error:
            raise error
        return result


def _start_helper() -> "subprocess.Popen[bytes]":
    command = [sys.executable, "-c", f"from {__name__} import serve; serve()"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)


def _ask(process: "subprocess.Popen[bytes]", request: bytes) -> Any:
    assert process.stdin
    assert process.stdout
    try:
        process.stdin.write(request)
        process.stdin.flush()
        return pickle.load(process.stdout)
    except (EOFError, BrokenPipeError):
        raise ShapegrepError("the process that reads tables for this one has died") from None


def _stop(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    with suppress(OSError), process:  # Leaving the block closes its pipes, and waits for it.
        pass


def _was_forked() -> bool:
    """Whether this process began as a copy of another. It is asked when shapegrep is imported."""
    try:
        fields = Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:  # Other systems do not tell, but multiprocessing knows its own children.
        multiprocessing = sys.modules.get("multiprocessing")
        return bool(hasattr(os, "fork") and multiprocessing and multiprocessing.parent_process())
    return bool(int(fields[6]) & _FORKED_FLAG)


_reader = _Reader(is_needed="polars" in sys.modules and _was_forked())


def _after_fork() -> None:
    global _reader
    _reader = _Reader(is_needed="polars" in sys.modules)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def uses_polars(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    @wraps(function)
    def anywhere(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        if _reader.is_needed:
            return _reader.call(anywhere, *arguments, **options)  # type: ignore[no-any-return]
        with one_reading():
            return function(*arguments, **options)

    return anywhere


def _portable(given: Any) -> Any:
    """An argument without Polars' own objects, since even pickling one would hang."""
    if type(given) is tuple:
        return tuple(map(_portable, given))
    polars = sys.modules["polars"]
    if isinstance(given, polars.DataFrame):
        return {column.name: _portable(column) for column in given.get_columns()}
    if isinstance(given, polars.Series):
        return _Column(given)
    return given


class _Column:
    def __init__(self, cells: Any) -> None:
        self._parts = cells.name, cells.to_list(), cells.dtype

    def __reduce__(self) -> tuple[Any, ...]:
        return sys.modules["polars"].Series, self._parts


def serve() -> None:
    requests: Any = sys.stdin.buffer
    while requests.peek(1):
        try:
            folder, function, arguments, options = pickle.load(requests)
            os.chdir(folder)
            answer = function(*arguments, **options), None
        except Exception as error:
            answer = None, error  # type: ignore[assignment]
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.flush()
