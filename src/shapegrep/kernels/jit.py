"""How kernels are compiled, with as little work as gives the same machine code.

Numba would optimise each helper and make machine code of it, and then do so again inside every
caller. Here a helper stops at LLVM's intermediate code, and only whole kernels go further.
"""

import os
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, DefaultPassBuilder
from numba.core.compiler_lock import global_compiler_lock

from ..support.errors import ShapegrepError
from . import notice  # noqa: F401 (it listens from now on)
from .cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime, passing an array costs no atomic reference count.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
# These are for closures and for expressions of whole arrays, which no kernel has.
_IDLE_PASSES = ("inline_closure_likes", "nopython_rewrites")

if numba.config.DISABLE_JIT:
    raise ShapegrepError(
        "NUMBA_DISABLE_JIT is set, but shapegrep's kernels run only when compiled: unset it"
    )

# A child that was forked while another thread compiled would wait for this lock for ever.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


class _HelperLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Code that is only ever linked into kernels."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, _: str) -> int:
        self._ensure_finalized()
        self._codegen = SimpleNamespace(set_env=lambda *_: None)  # There is none to set.
        return 0


class _Compiler(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        state = self.state
        if state.flags.no_cpython_wrapper:
            state.library = _HelperLibrary(state.targetctx.codegen(), "helper")
        pipeline = DefaultPassBuilder.define_nopython_pipeline(state)
        pipeline.passes = [one for one in pipeline.passes if one[0].name() not in _IDLE_PASSES]
        pipeline.finalize()
        return [pipeline]


def _dispatcher(function: Callable[..., Any], **options: bool) -> Any:
    compiled = numba.njit(**_OPTIONS, **options, pipeline_class=_Compiler)(function)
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
