"""How kernels are compiled, and where the machine code is kept between runs."""

import contextlib
import hashlib
import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from platformdirs import user_cache_dir

Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime, passing an array costs no atomic reference count.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def _cache_folder() -> str:
    # Numba notices edits only to a kernel's own file, so the folder is named after all of them.
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    root = numba.config.CACHE_DIR or user_cache_dir("shapegrep")
    return os.path.join(root, hashlib.sha256(sources).hexdigest()[:16])


_CACHE_FOLDER = _cache_folder()


def _dispatcher(function: Callable[..., Any], **options: bool) -> Any:
    compiled = numba.njit(**_OPTIONS, **options)(function)
    # Numba would compile a callee again for every constant that it is passed.
    template_for = compiled.get_call_template
    compiled.get_call_template = lambda args, keywords: template_for(
        tuple(map(numba.types.unliteral, args)), keywords
    )
    return compiled


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    compiled = _dispatcher(function)
    shared_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _CACHE_FOLDER
    with contextlib.suppress(RuntimeError):  # Nowhere to write: compile in every process.
        compiled.enable_caching()
    numba.config.CACHE_DIR = shared_folder
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, _dispatcher(function, no_cpython_wrapper=True))


def inlined(function: Function) -> Function:
    """Compile a helper so small that a call would cost more than its body."""
    return cast(Function, _dispatcher(function, no_cpython_wrapper=True, forceinline=True))


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the pause, once, when a kernel is not in the cache."""

    said = False

    def on_start(self, compiling: Any) -> None:
        module = compiling.data["dispatcher"].py_func.__module__ or ""
        if not self.said and module.startswith(__package__):
            self.said = True
            logging.getLogger("shapegrep").warning(
                "compiling for this processor, which takes some seconds; the result is kept"
            )

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
