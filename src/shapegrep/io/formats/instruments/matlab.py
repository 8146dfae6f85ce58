"""Reads MATLAB's files up to version 7 with SciPy. Version 7.3 is HDF5, and has its own adapter."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache, partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from ....model.series import Array
from ...forks import in_subprocess
from ...options import Reading
from .channels import Recording
from .guards import check_declared
from .matlab_calls import list_variables, load_variable
from .matlab_variables import NUMERIC_CLASSES, Variable, recording_of


def open_recording(file: Path, reading: Reading, cleanup: ExitStack) -> Recording:
    stored_bytes = file.stat().st_size

    @cache
    def load(name: str, shape: tuple[int, ...]) -> Array:
        check_declared(prod(shape), stored_bytes)  # The library reads whole variables.
        return in_subprocess(load_variable, file, name)

    variables: list[Variable] = []
    for name, shape, matlab_class in in_subprocess(list_variables, file):
        if matlab_class == "struct" and prod(shape) == 1:
            variables += _fields(f"{name}.", load(name, shape))
        elif matlab_class in NUMERIC_CLASSES and not name.startswith("__"):
            variables.append(Variable("", name, shape, partial(_part, partial(load, name, shape))))
    return recording_of(variables, reading, stored_bytes)


def _part(load: Callable[[], Array], index: Any) -> Array:
    return np.asarray(load()[index])


def _fields(group: str, struct: Array) -> Iterator[Variable]:
    """Yield the arrays of numbers in a single struct, and in the single structs within it."""
    for name in struct.dtype.names or ():
        field = struct[name].item()
        if type(field) is not np.ndarray:  # Objects and functions have classes of their own.
            continue
        if field.dtype.names and field.size == 1:
            yield from _fields(f"{group}{name}.", field)
        elif field.dtype.kind in "biuf":
            yield Variable(group, name, field.shape, field.__getitem__)
