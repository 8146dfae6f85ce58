"""Starts and stops fresh Python processes that run one of shapegrep's functions."""

import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

Process: TypeAlias = subprocess.Popen[bytes]


def start_python(function: Callable[[], object], **streams: Any) -> Process:
    """Call a module-level function in a new process. `streams` are those of `subprocess.Popen`."""
    program = f"from {function.__module__} import {function.__name__}; {function.__name__}()"
    # With -P, no module is imported from the working folder, which may hold a stranger's files.
    command = [sys.executable, "-P", "-c", program]
    package_parent = str(Path(__file__).parents[2])
    import_path = os.pathsep.join(folder for folder in [*sys.path, package_parent] if folder)
    environment = os.environ | {"PYTHONPATH": import_path}
    return subprocess.Popen(command, env=environment, **streams)


def stop_process(process: Process) -> None:
    process.kill()
    # Leaving the block closes the process's pipes, and waits for it to end.
    with suppress(OSError), process:
        pass
