"""Compiles kernels in a second process, since Numba compiles only one at a time in each.

A first search spends about half of its wait on a few kernels that it needs last. So the first miss
in the cache starts a process that compiles those meanwhile. It writes them to the cache, and this
process loads them from there. If it fails, this process compiles whatever it does not find.
"""

import atexit
import functools
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from ..support.pool import thread_count
from ..support.subprocesses import Process, start_python, stop_process
from .signatures import LAST_IN_A_SEARCH

_POLL_SECONDS = 0.02

_is_the_second_process = False


def start_in_background(compile_kernels: Callable[[], object]) -> Process | None:
    """Call a module-level function in a silent process, if there is a core to spare for it."""
    # In a program that embeds or bundles Python, `sys.executable` would start that program again.
    is_python = Path(sys.executable or "").name.lower().startswith("python")
    if thread_count(None) == 1 or not is_python:
        return None
    nowhere = subprocess.DEVNULL
    try:
        process = start_python(compile_kernels, stdin=nowhere, stdout=nowhere, stderr=nowhere)
    except OSError:
        return None
    atexit.register(stop_process, process)
    return process


def become_the_second_process() -> None:
    """Keep this process from starting another."""
    global _is_the_second_process
    _is_the_second_process = True


def wait_for(missing_entry: Path) -> None:
    """Start the second process, and wait for an entry of the cache if it is to write that one."""
    process = _second_process()
    if process is None or missing_entry not in _entries_of_the_second_process():
        return
    while not missing_entry.exists() and process.poll() is None:
        time.sleep(_POLL_SECONDS)


@functools.cache
def _second_process() -> Process | None:
    are_all_cached = all(entry.exists() for entry in _entries_of_the_second_process())
    if are_all_cached or _is_the_second_process:
        return None
    return start_in_background(_compile_last_kernels)


def _entries_of_the_second_process() -> list[Path]:
    return [
        kernel._cache.entry(signature, kernel.targetctx.codegen())
        for kernel, signature in LAST_IN_A_SEARCH.items()
    ]


def _compile_last_kernels() -> None:
    become_the_second_process()
    for kernel, signature in LAST_IN_A_SEARCH.items():
        kernel.compile(signature)
