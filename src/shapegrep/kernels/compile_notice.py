"""Explains the pause while a kernel that is not in the cache is compiled."""

import gc
import logging
from contextlib import ExitStack
from typing import Any

from numba.core import event

from ..support.progress import on_a_terminal, task


class _CompileListener(event.Listener):  # type: ignore[misc]
    """Announces each kernel that is compiled, and pauses garbage collection meanwhile.

    Numba compiles one kernel at a time. The events of its helpers are nested within its own.
    """

    def __init__(self) -> None:
        self._depth = 0
        self._kernel_count = 0
        self._cleanup = ExitStack()

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__
        is_shapegrep = module is not None and module.startswith(__package__)
        self._depth += 1
        if self._depth > 1 or not is_shapegrep:
            return
        self._kernel_count += 1
        if self._kernel_count == 1:
            logging.getLogger("shapegrep").warning(
                "compiling for this processor, which takes some seconds; the result is kept"
            )
        if on_a_terminal():
            self._cleanup.enter_context(task(f"compiling part {self._kernel_count}", total=None))
        # Collecting garbage would take a tenth of the time, and free little.
        if gc.isenabled():
            gc.disable()
            self._cleanup.callback(gc.enable)

    def on_end(self, compilation: Any) -> None:
        self._depth -= 1
        if self._depth == 0:
            self._cleanup.close()


event.register("numba:compile", _CompileListener())
