"""The decorators that compile kernels, with as little work as gives the same machine code.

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
from . import compile_notice  # noqa: F401 (importing it registers its listener)
from .cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba's runtime (NRT) is switched off, so that passing an array costs no atomic reference count.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
# These compiler passes serve closures and expressions of whole arrays, which no kernel has.
_SKIPPED_PASSES = ("inline_closure_likes", "nopython_rewrites")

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
    """Code that is only ever linked into kernels, and so is neither optimised nor loaded."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, _: str) -> int:
        self._ensure_finalized()
        # Numba goes on to set the function's environment, but there is no machine code to hold it.
        self._codegen = SimpleNamespace(set_env=lambda *_: None)
        return 0


class _Compiler(Compiler):  # type: ignore[misc]
    """Numba's usual pipeline, without the work that kernels do not need."""

    def define_pipelines(self) -> list[Any]:
        state = self.state
        is_helper = state.flags.no_cpython_wrapper
        if is_helper:
            state.library = _HelperLibrary(state.targetctx.codegen(), "helper")
        pipeline = DefaultPassBuilder.define_nopython_pipeline(state)
        pipeline.passes = [
            (compiler_pass, description)
            for compiler_pass, description in pipeline.passes
            if compiler_pass.name() not in _SKIPPED_PASSES
        ]
        pipeline.finalize()
        return [pipeline]


def _dispatcher(function: Callable[..., Any], **options: bool) -> Any:
    """Wrap a function so that it is compiled when it is first called."""
    dispatcher = numba.njit(**_OPTIONS, **options, pipeline_class=_Compiler)(function)
    get_call_template = dispatcher.get_call_template

    # Numba would compile a callee again for every constant that it is passed.
    def template_without_literals(argument_types: Any, keyword_types: Any) -> Any:
        plain_types = tuple(map(numba.types.unliteral, argument_types))
        return get_call_template(plain_types, keyword_types)

    dispatcher.get_call_template = template_without_literals
    return dispatcher


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    dispatcher = _dispatcher(function)
    dispatcher._cache = KernelCache(f"{function.__module__}.{function.__qualname__}")
    return cast(Function, dispatcher)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, _dispatcher(function, no_cpython_wrapper=True))


def inlined(function: Function) -> Function:
    """Compile a helper whose body is copied into each caller, so that calling it costs nothing."""
    return cast(Function, _dispatcher(function, no_cpython_wrapper=True, forceinline=True))
