"""Memory that each thread uses again and again. Fresh memory costs a page fault every 4 kB."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Kept = TypeVar("Kept")

_LARGEST_KEPT = 1 << 19
_ALIGNMENT = 128  # In bytes: the widest vector of the kernels.


def aligned(size: int, dtype: Any) -> NDArray[Any]:
    """Zeros that start on a vector's boundary. A store across two cache lines is slow."""
    length = size * np.dtype(dtype).itemsize
    memory = np.zeros(length + _ALIGNMENT, np.uint8)
    skip = -memory.ctypes.data % _ALIGNMENT
    return np.asarray(memory[skip : skip + length].view(dtype))


class Scratch(threading.local):
    """Buffers by name, of which each thread has its own."""

    def __init__(self) -> None:
        self._things: dict[Hashable, Any] = {}

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Scratch, ()

    def kept(self, name: Hashable, make: Callable[[], Kept]) -> Kept:
        if name not in self._things:
            self._things[name] = make()
        return self._things[name]  # type: ignore[no-any-return]

    def array(self, name: str, size: int, dtype: Any = float) -> NDArray[Any]:
        if size > _LARGEST_KEPT:
            return np.empty(size, dtype)
        return self.kept(name, lambda: np.empty(_LARGEST_KEPT, dtype))[:size]
