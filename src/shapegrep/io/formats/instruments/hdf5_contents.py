"""Lists what an HDF5 file holds, without following anything that leads out of the file.

NetCDF-4 and MATLAB 7.3 files are HDF5 too, so they are listed here before anything else opens them.
"""

import math
from typing import Any, NamedTuple

import h5py
import numpy as np
from h5py import h5d, h5z

from .guards import check_declared

# These filters are part of h5py. For any other, HDF5 would search for a plugin and run it.
_BUILT_IN_FILTERS = (
    h5z.FILTER_DEFLATE,
    h5z.FILTER_SHUFFLE,
    h5z.FILTER_FLETCHER32,
    h5z.FILTER_SZIP,
    h5z.FILTER_NBIT,
    h5z.FILTER_SCALEOFFSET,
    h5z.FILTER_LZF,
)
_LEADS_OUT = "refers to another file, so search that one"
_NEEDS_PLUGIN = "needs a plugin for its compression, so save it with gzip"


class Contents(NamedTuple):
    """The objects of a file, each by its path without the first slash.

    Attributes:
        datasets: The datasets that are safe to read.
        groups: The groups, whose paths end in a slash, and the root, whose path is empty.
        refused: Why each other dataset or link is not read.
        has_aliases: Whether any object has a second name, by which groups might form a loop.
    """

    datasets: dict[str, h5py.Dataset]
    groups: dict[str, h5py.Group]
    refused: dict[str, str]
    has_aliases: bool


def contents_of(root: h5py.File) -> Contents:
    links: dict[str, Any] = {}
    root.visititems_links(links.__setitem__)
    datasets = {}
    groups = {"": root["/"]}
    refused = {}
    for path, link in links.items():
        # The target of a soft link is listed under its own name, if it lies in the file.
        if isinstance(link, h5py.SoftLink):
            continue
        item = root[path] if isinstance(link, h5py.HardLink) else None
        if isinstance(item, h5py.Group):
            groups[f"{path}/"] = item
        elif reason := _why_refused(item):
            refused[path] = reason
        elif isinstance(item, h5py.Dataset):
            datasets[path] = item
    has_soft_links = any(isinstance(link, h5py.SoftLink) for link in links.values())
    has_aliases = has_soft_links or len(set(groups.values())) < len(groups)
    return Contents(datasets, groups, refused, has_aliases)


def _why_refused(item: h5py.Dataset | h5py.Datatype | None) -> str | None:
    """Judge a dataset by its settings alone, since even its shape may come from another file."""
    if item is None:
        return _LEADS_OUT
    if not isinstance(item, h5py.Dataset):
        return None
    settings = item.id.get_create_plist()
    if settings.get_layout() == h5d.VIRTUAL or settings.get_external_count():
        return _LEADS_OUT
    filters = [settings.get_filter(place)[0] for place in range(settings.get_nfilters())]
    return None if set(filters) <= set(_BUILT_IN_FILTERS) else _NEEDS_PLUGIN


def check_chunks(dataset: h5py.Dataset, stored_bytes: int) -> None:
    """Raise if a chunk is far too large. HDF5 unpacks a whole one to read any sample in it."""
    if dataset.chunks:
        check_declared(math.prod(dataset.chunks) * dataset.dtype.itemsize // 8, stored_bytes)


def text_attribute(item: h5py.HLObject, *names: str) -> str:
    """Return the first of the named attributes that holds a text, or else ""."""
    for name in names:
        text = _single(item.attrs.get(name))
        if isinstance(text, bytes):
            return text.decode(errors="replace")
        if isinstance(text, str):
            return text
    return ""


def number_attribute(item: h5py.HLObject, name: str) -> Any:
    """Return the attribute if it holds one number, or else None."""
    number = _single(item.attrs.get(name))
    return number if isinstance(number, np.integer | np.floating) else None


def _single(value: Any) -> Any:
    """Return the entry of an array that has just one, and any other value as it is."""
    return value.flat[0] if isinstance(value, np.ndarray) and value.size == 1 else value
