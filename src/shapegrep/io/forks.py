"""Polars hangs in a process that was forked after it had run. There, a fresh one reads for it."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class _Reader:
    """A helper process that starts on demand, and ends when its parent closes the pipe."""

    is_needed = False

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.process: subprocess.Popen[bytes] | None = None

    def call(self, function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        request = pickle.dumps((os.getcwd(), function, _portable(arguments), options))
        with self.lock:
            if self.process is None:
                command = [sys.executable, "-c", f"from {__name__} import serve; serve()"]
                paths = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
                pipe = subprocess.PIPE
                self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=paths)
            assert self.process.stdin
            assert self.process.stdout
            self.process.stdin.write(request)
            self.process.stdin.flush()
            result, error = pickle.load(self.process.stdout)
        if error:
            raise error
        return result


_reader = _Reader()


def _after_fork() -> None:
    global _reader
    _reader = _Reader()
    _reader.is_needed = "polars" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def uses_polars(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    @wraps(function)
    def anywhere(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        if _reader.is_needed:
            return _reader.call(anywhere, *arguments, **options)  # type: ignore[no-any-return]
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
