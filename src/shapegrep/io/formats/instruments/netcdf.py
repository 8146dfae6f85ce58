"""Reads NetCDF with netCDF4, which applies each variable's scale, fill value and valid range."""

import itertools
import math
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import netCDF4

from ....model.series import Array
from ....support.errors import ShapegrepError, quoted
from ...options import Reading
from ...tables.names import time_rank
from ..unpack import first_bytes, memory_mapped
from .arrays import MAX_ARRAY_CHANNELS, TOO_WIDE, StoredArray, channels_of, is_series, longest_axis
from .channels import Channel, Recording, is_date_unit
from .guards import check_declared
from .hdf5_contents import check_chunks, contents_of

# The library's classes take any name for an attribute in the file, so they have no useful types.
_Variable = Any
_Dimension = Any

# The library reads a classic header in blocks of at most this many bytes.
_READ_AHEAD_BYTES = 8192


def open_recording(file: Path, reading: Reading, cleanup: ExitStack) -> Recording:
    is_classic = first_bytes(file, 3) == b"CDF"
    if not is_classic:
        _check_self_contained(file)
    # The library would take a relative path like "http://..." for an address.
    root = cleanup.enter_context(netCDF4.Dataset(file.absolute()))
    if is_classic:
        _check_whole(file, root)
    root.set_always_mask(False)

    variables = list(_variables_in(root))
    numeric = [variable for variable in variables if _holds_numbers(variable)]
    clocks = _clocks(numeric)
    labellers = _labellers(variables)
    bounds = {_text(variable, name) for variable in numeric for name in ("bounds", "climatology")}

    channels = list(clocks.values())
    clock_paths = {clock.path for clock in channels}
    refused = {}
    for variable in numeric:
        path = _group_of(variable) + variable.name
        dimensions = variable.get_dims()
        timed_axes = [axis for axis, dimension in enumerate(dimensions) if dimension in clocks]
        is_sampled = bool(timed_axes) if clocks else is_series(variable.shape)
        if path in clock_paths or variable.name in bounds or not is_sampled:
            continue
        array = _array(variable, timed_axes[0] if timed_axes else longest_axis(variable.shape))
        if array.width > MAX_ARRAY_CHANNELS:
            refused[path] = TOO_WIDE
            continue
        across = [dimension for axis, dimension in enumerate(dimensions) if axis != array.time_axis]
        clock = clocks.get(dimensions[array.time_axis])
        channels += _channels(variable, array, _labels(across, labellers), clock)
    return Recording(channels, file.stat().st_size, refused)


def _check_self_contained(file: Path) -> None:
    """Raise if the library would leave a NetCDF-4 file. It follows every link as it opens one."""
    with h5py.File(file, "r") as root:
        contents = contents_of(root)
        for path, reason in contents.refused.items():
            raise ShapegrepError(f"it is not read, since {quoted(path)} {reason}")
        if contents.has_aliases:
            raise EOFError("it has HDF5 links, which NetCDF never writes")
        for dataset in contents.datasets.values():
            check_chunks(dataset, file.stat().st_size)


def _check_whole(file: Path, root: Any) -> None:
    """Raise if a classic file was cut short, since the library reads zeros past its end."""
    sizes = {name: math.prod(variable.shape) for name, variable in root.variables.items()}
    data_bytes = sum(size * root[name].dtype.itemsize for name, size in sizes.items())
    if data_bytes > file.stat().st_size:
        raise EOFError(f"it has {file.stat().st_size:,} of over {data_bytes:,} bytes")
    # A shorter cut shows in memory, where the library refuses to read past the end. It also reads
    # ahead of the header there, so a file with hardly any data cannot be tested in this way.
    if data_bytes < _READ_AHEAD_BYTES:
        return
    try:
        with netCDF4.Dataset("memory", memory=memory_mapped(file)) as in_memory:
            for name, variable in in_memory.variables.items():
                if sizes[name]:
                    variable[(-1,) * variable.ndim]
    except (RuntimeError, PermissionError):
        raise EOFError("the end of its data is missing") from None


def _variables_in(group: Any) -> Iterator[_Variable]:
    yield from group.variables.values()
    for child in group.groups.values():
        yield from _variables_in(child)


def _group_of(variable: _Variable) -> str:
    return f"{variable.group().path}/".lstrip("/")


def _text(variable: _Variable, attribute: str) -> str:
    return str(variable.getncattr(attribute)) if attribute in variable.ncattrs() else ""


def _holds_numbers(variable: _Variable) -> bool:
    is_plain = getattr(variable.datatype, "kind", "O") in "iuf"
    return is_plain and variable.ndim > 0 and math.prod(variable.shape) > 0


def _is_coordinate(variable: _Variable) -> bool:
    return bool(variable.dimensions == (variable.name,))


def _clocks(variables: list[_Variable]) -> dict[_Dimension, Channel]:
    """Return the channel of times for each dimension that has one. A coordinate comes first."""
    vectors = [variable for variable in variables if variable.ndim == 1]
    times = [variable for variable in vectors if is_date_unit(_text(variable, "units"))]
    if not times:
        times = [variable for variable in vectors if time_rank(variable.name) is not None]
    # A single time only dates a summary, unless the file is one step of a longer series.
    times = [variable for variable in times if is_series(variable.shape)] or times
    clocks: dict[_Dimension, Channel] = {}
    for variable in sorted(times, key=_is_coordinate, reverse=True):
        (channel,) = _channels(variable, _array(variable, 0), [], None)
        clocks.setdefault(variable.get_dims()[0], channel)
    return clocks


def _array(variable: _Variable, time_axis: int) -> StoredArray:
    return StoredArray(variable.name, variable.shape, partial(_read, variable), time_axis)


def _read(variable: _Variable, index: Any) -> Array:
    values: Array = variable[index]
    return values


def _channels(
    variable: _Variable, array: StoredArray, labels: list[str], clock: Channel | None
) -> list[Channel]:
    return channels_of(
        array,
        labels,
        clock=clock,
        group=_group_of(variable),
        unit=_text(variable, "units"),
        calendar=_text(variable, "calendar") or "standard",
    )


def _labellers(variables: list[_Variable]) -> dict[_Dimension, _Variable]:
    """Return the variable that names the places along each dimension, such as its stations."""
    coordinates = [variable for variable in variables if _is_coordinate(variable)]
    names = [variable for variable in variables if variable.ndim and _text(variable, "cf_role")]
    return {variable.get_dims()[0]: variable for variable in coordinates + names}


def _labels(dimensions: list[_Dimension], labellers: dict[_Dimension, _Variable]) -> list[str]:
    """Return a label like "lat=10 lon=20" for each channel that some dimensions span."""
    labels_by_dimension = [
        [f"{dimension.name}={place}" for place in _places(dimension, labellers.get(dimension))]
        for dimension in dimensions
        if len(dimension) > 1
    ]
    return [" ".join(labels) for labels in itertools.product(*labels_by_dimension)]


def _places(dimension: _Dimension, labeller: _Variable | None) -> list[str]:
    if labeller is None:
        return [str(number) for number in range(1, len(dimension) + 1)]
    check_declared(math.prod(labeller.shape), 0)
    places = labeller[...]
    if places.ndim > 1:  # A classic file has a row of characters for each name.
        places = netCDF4.chartostring(places)
    return [str(place).removesuffix(".0").strip() for place in places]
