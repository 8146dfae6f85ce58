"""Explains the pause while a kernel that is not in the cache is compiled."""

import gc
import logging
from contextlib import ExitStack
from typing import Any

from numba.core import event

from ..support.progress import on_a_terminal, task


class _Notice(event.Listener):  # type: ignore[misc]
    """Numba compiles one kernel at a time, with its helpers in the middle of it."""

    def __init__(self) -> None:
        self._depth, self._count, self._cleanup = 0, 0, ExitStack()

    def on_start(self, compiling: Any) -> None:
        function = compiling.data["dispatcher"].py_func
        self._depth += 1
        if self._depth > 1 or not (function.__module__ or "").startswith(__package__):
            return
        self._count += 1
        if self._count == 1:
            logging.getLogger("shapegrep").warning(
                "compiling for this processor, which takes some seconds; the result is kept"
            )
        if on_a_terminal():
            self._cleanup.enter_context(task(f"compiling part {self._count}", total=None))
        if gc.isenabled():  # Collecting would take a tenth of the time, and free little.
            gc.disable()
            self._cleanup.callback(gc.enable)

    def on_end(self, compiling: Any) -> None:
        self._depth -= 1
        if not self._depth:
            self._cleanup.close()


event.register("numba:compile", _Notice())
