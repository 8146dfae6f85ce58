"""How kernels are compiled."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from .cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime, passing an array costs no atomic reference count.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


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
    compiled._cache = KernelCache(f"{function.__module__}.{function.__qualname__}")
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
