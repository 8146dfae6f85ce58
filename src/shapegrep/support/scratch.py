"""Working memory for the kernels: aligned arrays, and buffers that each thread reuses.

Buffers are reused because fresh memory costs a page fault for every 4 kB.
"""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Buffer = TypeVar("Buffer")

# Aligned arrays start at a multiple of this many bytes, the size of the kernels' widest vector.
_ALIGNMENT = 128
# A reusable array has this many elements. A longer one is allocated anew for each use.
_LARGEST_KEPT = 1 << 19


def aligned(size: int, dtype: Any) -> NDArray[Any]:
    """Return zeros that start on a vector's boundary, since a store across cache lines is slow."""
    byte_count = size * np.dtype(dtype).itemsize
    memory = np.zeros(byte_count + _ALIGNMENT, np.uint8)
    padding = -memory.ctypes.data % _ALIGNMENT
    return np.asarray(memory[padding : padding + byte_count].view(dtype))


class Scratch(threading.local):
    """A store of named buffers, of which each thread sees its own set."""

    def __init__(self) -> None:
        self._buffers: dict[Hashable, Any] = {}

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """Unpickle as an empty store, since the buffers hold nothing worth sending."""
        return Scratch, ()

    def kept(self, name: Hashable, make: Callable[[], Buffer]) -> Buffer:
        """Return this thread's buffer of that name. `make` creates it on first use."""
        if name not in self._buffers:
            self._buffers[name] = make()
        buffer: Buffer = self._buffers[name]
        return buffer

    def array(self, name: str, size: int, dtype: Any = float) -> NDArray[Any]:
        """Return an uninitialised array, which the next call with that name may overwrite."""
        if size > _LARGEST_KEPT:
            return np.empty(size, dtype)
        return self.kept(name, lambda: np.empty(_LARGEST_KEPT, dtype))[:size]
