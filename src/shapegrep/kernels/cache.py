"""Keeps compiled kernels on disk between runs.

Numba's own cache numbers its files through an index that it writes without a lock, so two processes
can swap each other's entries, and it trusts whatever it reads back. Here each entry is one file,
named after everything that its machine code depends on and checked before it is loaded.
"""

import contextlib
import functools
import hashlib
import pickle
import sys
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from platformdirs import user_cache_dir

from ..support import rounding
from ..support.temporary import write_atomically

_CHECKSUM_BYTES = hashlib.sha256().digest_size


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@functools.cache
def _folder(processor: tuple[str, ...]) -> Path:
    """The folder that holds the kernels of this source code, for one kind of processor."""
    # A kernel's machine code includes its helpers and its constants, so every source counts.
    paths = sorted(Path(__file__).parent.rglob("*.py"))
    paths.append(Path(rounding.__file__))
    sources = [path.read_bytes() for path in paths]
    versions = (sys.implementation.cache_tag, numba.__version__, llvmlite.__version__)
    root = numba.config.CACHE_DIR
    if not root:
        root = user_cache_dir("shapegrep")
    return Path(root, _digest(sources, versions), _digest(processor))


class KernelCache(NullCache):  # type: ignore[misc]
    """The cache of one kernel, with an entry for each set of argument types.

    An entry is a checksum followed by the pickled code. If it is damaged, or could not be written,
    the kernel is compiled anew.
    """

    def __init__(self, name: str) -> None:
        self._name = name

    def load_overload(self, signature: Any, context: Any) -> Any:
        path = self.entry(signature, context.codegen())
        try:
            if not path.exists():
                from . import background  # That module imports kernels, which import this one.

                background.wait_for(path)
            entry = path.read_bytes()
        except OSError:
            return None
        checksum = entry[:_CHECKSUM_BYTES]
        code = entry[_CHECKSUM_BYTES:]
        if hashlib.sha256(code).digest() != checksum:
            return None
        return CompileResult._rebuild(context, *pickle.loads(code))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # The addresses of dynamic globals are valid in this process alone.
        if compiled.library.has_dynamic_globals:
            return
        path = self.entry(signature, compiled.codegen)
        code = dumps(compiled._reduce())
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, hashlib.sha256(code).digest() + code)

    def entry(self, signature: Any, codegen: Any) -> Path:
        """The file for some argument types, whether or not it exists."""
        return _folder(codegen.magic_tuple()) / f"{self._name}-{_digest(signature)}.nbc"
