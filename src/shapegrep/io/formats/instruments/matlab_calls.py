"""The calls into SciPy's reader of MATLAB files, which `matlab` runs in a subprocess.

SciPy trusts the tags in a file, so a spoiled one can crash the process that reads it. This module
imports little, so that the subprocess starts quickly.
"""

from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse

from ....model.series import Array
from .guards import library_calls


@library_calls()
def list_variables(file: Path) -> list[tuple[str, tuple[int, ...], str]]:
    """Return the name, the shape and the class of each variable, other than MATLAB's objects."""
    with file.open("rb") as stream:
        try:
            return list(scipy.io.whosmat(stream))
        except TypeError:
            # The library fails on a string, a datetime or a table, which it calls "None".
            parts = scipy.io.matlab.varmats_from_mat(stream)
            listable = [part for name, part in parts if name != "None"]
            return [variable for part in listable for variable in scipy.io.whosmat(part)]


@library_calls()
def load_variable(file: Path, name: str) -> Array:
    """Read one whole variable."""
    with file.open("rb") as stream:
        values = scipy.io.loadmat(stream, variable_names=[name])[name]
    # The library lists a sparse array of truth values as if it were a full one.
    return np.asarray(values.toarray() if scipy.sparse.issparse(values) else values)
