"""Reads HDF5 with h5py. The format has no rule for times or units, so common names give them."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ....model.series import Array
from ...options import Reading
from .arrays import (
    MAX_ARRAY_CHANNELS,
    TOO_WIDE,
    StoredArray,
    channels_of,
    is_rate_name,
    is_series,
    longest_axis,
    with_clocks,
)
from .channels import Channel, Recording
from .hdf5_contents import Contents, check_chunks, contents_of, number_attribute, text_attribute

# Only the NetCDF library writes these attributes.
_NETCDF_ATTRIBUTES = ("_NCProperties", "_nc3_strict", "_Netcdf4Dimid")


def is_netcdf(file: Path) -> bool:
    """Whether an HDF5 file was written as NetCDF-4."""
    with h5py.File(file, "r") as root:
        if _has_netcdf_attribute(root):
            return True
        return any(map(_has_netcdf_attribute, contents_of(root).datasets.values()))


def _has_netcdf_attribute(item: h5py.HLObject) -> bool:
    return any(name in item.attrs for name in _NETCDF_ATTRIBUTES)


def open_recording(file: Path, reading: Reading, cleanup: ExitStack) -> Recording:
    contents = contents_of(cleanup.enter_context(h5py.File(file, "r")))
    stored_bytes = file.stat().st_size
    channels: list[Channel] = []
    refused = dict(contents.refused)
    for path, dataset in contents.datasets.items():
        if not is_series(dataset.shape or ()):
            continue
        time_axis = dataset.ndim - 1 if reading.across else longest_axis(dataset.shape)
        unit = text_attribute(dataset, "units", "unit", "Units", "Unit", "Yunits")
        calendar = text_attribute(dataset, "calendar") or "standard"
        for array_path, field in _numeric_fields(path, dataset).items():
            group, name = _split(array_path)
            read = partial(_read, dataset, field, stored_bytes)
            array = StoredArray(name, dataset.shape, read, time_axis)
            if array.width > MAX_ARRAY_CHANNELS:
                refused[array_path] = TOO_WIDE
            else:
                channels += channels_of(array, group=group, unit=unit, calendar=calendar)
    return Recording(with_clocks(channels, _rates(contents), "/"), stored_bytes, refused)


def _numeric_fields(path: str, dataset: h5py.Dataset) -> dict[str, str | None]:
    """Return each numeric field of a table by its path. A plain array is its own field, None."""
    dtype = dataset.dtype
    if dtype.names is None:
        return {path: None} if dtype.kind in "biuf" else {}
    return {f"{path}/{name}": name for name in dtype.names if dtype[name].kind in "biuf"}


def _split(path: str) -> tuple[str, str]:
    """Split a path into its group, with any last slash, and its name."""
    group, slash, name = path.rpartition("/")
    return group + slash, name


def _read(dataset: h5py.Dataset, field: str | None, stored_bytes: int, index: Any) -> Array:
    """Read a part of a dataset, with its fill values and any scale that it gives as CF does."""
    check_chunks(dataset, stored_bytes)
    if field is not None:
        return np.asarray(dataset.fields(field)[index])
    values: Array = dataset[index]

    fills = [number_attribute(dataset, name) for name in ("_FillValue", "missing_value")]
    if dataset.fillvalue != 0:  # HDF5's default of 0 cannot be told from a sample.
        fills.append(dataset.fillvalue)
    fills = [fill for fill in fills if fill is not None]
    if fills:
        values = np.where(np.isin(values, np.array(fills).astype(values.dtype)), np.nan, values)

    scale = number_attribute(dataset, "scale_factor")
    if scale is not None:
        values = values * float(scale)
    offset = number_attribute(dataset, "add_offset")
    if offset is not None:
        values = values + float(offset)
    return values


def _rates(contents: Contents) -> dict[str, dict[str, float]]:
    """Return the attributes and lone numbers that are named as a rate, by what they describe."""
    rates: dict[str, dict[str, float]] = {}
    for path, item in (contents.groups | contents.datasets).items():
        # The fields of a table lie in a group of its name.
        is_table = isinstance(item, h5py.Dataset) and item.dtype.names is not None
        owner = f"{path}/" if is_table else path
        for name in filter(is_rate_name, map(str, item.attrs)):
            number = number_attribute(item, name)
            if number is not None:
                rates.setdefault(owner, {})[name] = float(number)
    for path, dataset in contents.datasets.items():
        group, name = _split(path)
        if is_rate_name(name) and dataset.size == 1 and dataset.dtype.kind in "iuf":
            check_chunks(dataset, 0)
            rates.setdefault(group, {})[name] = float(dataset[...].item())
    return rates
