"""Reads MATLAB's files of version 7.3 with h5py. A struct is a group, and arrays are transposed."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import h5py

from ....model.series import Array
from ...options import Reading
from .channels import Recording
from .hdf5_contents import check_chunks, contents_of, text_attribute
from .matlab_variables import NUMERIC_CLASSES, Variable, recording_of


def open_recording(file: Path, reading: Reading, cleanup: ExitStack) -> Recording:
    contents = contents_of(cleanup.enter_context(h5py.File(file, "r")))
    stored_bytes = file.stat().st_size
    variables = []
    for path, dataset in contents.datasets.items():
        # The groups "#refs#" and "#subsystem#" hold the parts of cells and objects.
        if not path.startswith("#") and _holds_numbers(dataset):
            group, point, name = path.replace("/", ".").rpartition(".")
            read = partial(_read, dataset, stored_bytes)
            variables.append(Variable(group + point, name, dataset.shape[::-1], read))
    refused = {path.replace("/", "."): reason for path, reason in contents.refused.items()}
    return recording_of(variables, reading, stored_bytes, refused)


def _holds_numbers(dataset: h5py.Dataset) -> bool:
    # An empty array is stored as its size, and a sparse one as a group of three lists.
    if "MATLAB_empty" in dataset.attrs or "MATLAB_sparse" in dataset.parent.attrs:
        return False
    matlab_class = text_attribute(dataset, "MATLAB_class") or "double"
    return matlab_class in NUMERIC_CLASSES and dataset.dtype.kind in "biuf" and bool(dataset.shape)


def _read(dataset: h5py.Dataset, stored_bytes: int, index: Any) -> Array:
    check_chunks(dataset, stored_bytes)
    values: Array = dataset[index if index is ... else index[::-1]]
    return values.T
