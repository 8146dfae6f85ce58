"""Reads MATLAB's files up to version 7 with SciPy. Version 7.3 is HDF5, and has its own adapter."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache, partial
from math import prod
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import scipy.io
import scipy.sparse

from ....model.series import Array
from ...options import Reading
from .channels import Recording
from .guards import check_declared
from .matlab_variables import NUMERIC_CLASSES, Variable, recording_of


def open_recording(file: Path, reading: Reading, cleanup: ExitStack) -> Recording:
    stream = cleanup.enter_context(file.open("rb"))
    stored_bytes = file.stat().st_size

    @cache
    def load(name: str, shape: tuple[int, ...]) -> Array:
        check_declared(prod(shape), stored_bytes)  # The library reads whole variables.
        values = scipy.io.loadmat(stream, variable_names=[name])[name]
        # The library lists a sparse array of truth values as if it were a full one.
        return np.asarray(values.toarray() if scipy.sparse.issparse(values) else values)

    variables: list[Variable] = []
    for name, shape, matlab_class in _listing(stream):
        if matlab_class == "struct" and prod(shape) == 1:
            variables += _fields(f"{name}.", load(name, shape))
        elif matlab_class in NUMERIC_CLASSES and not name.startswith("__"):
            variables.append(Variable("", name, shape, partial(_part, partial(load, name, shape))))
    return recording_of(variables, reading, stored_bytes)


def _listing(stream: BinaryIO) -> list[tuple[str, tuple[int, ...], str]]:
    """Return the name, the shape and the class of each variable, other than MATLAB's objects."""
    try:
        return list(scipy.io.whosmat(stream))
    except TypeError:
        # The library fails on a string, a datetime or a table, which it knows by the name "None".
        parts = scipy.io.matlab.varmats_from_mat(stream)
        listable = [part for name, part in parts if name != "None"]
        return [variable for part in listable for variable in scipy.io.whosmat(part)]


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
