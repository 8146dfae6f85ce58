"""A real explorer on loopback, for the tests of its server and of its page."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def explorer(*words, cwd=None):
    """Gives its address."""
    command = [sys.executable, "-m", "shapegrep", "explore", *map(str, words), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=cwd) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.send_signal(signal.SIGINT if os.name == "posix" else signal.SIGTERM)
            process.wait(30)
