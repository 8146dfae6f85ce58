"""Makes a recording of MATLAB's variables, whichever version of the format they came from."""

from collections.abc import Callable, Iterable, Mapping
from math import prod
from typing import Any, NamedTuple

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

# Arrays of these classes hold numbers. Others hold text, cells, functions or objects.
NUMERIC_CLASSES = {
    "double",
    "single",
    "logical",
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
}


class Variable(NamedTuple):
    """An array of numbers, as MATLAB sees it.

    Attributes:
        group: The path of the struct that holds it, like "trial.", or "".
        name: Its name there.
        shape: Its size, with the rows first.
        read: Reads a part of it, given a NumPy index.
    """

    group: str
    name: str
    shape: tuple[int, ...]
    read: Callable[[Any], Array]


def recording_of(
    variables: Iterable[Variable],
    reading: Reading,
    stored_bytes: int,
    already_refused: Mapping[str, str] | None = None,
) -> Recording:
    channels: list[Channel] = []
    rates: dict[str, dict[str, float]] = {}
    refused = dict(already_refused or {})
    for group, name, shape, read in variables:
        if prod(shape) == 1 and is_rate_name(name):
            rates.setdefault(group, {})[name] = float(read(...).real.item())
        if not is_series(shape):
            continue
        has_rows = reading.across and shape[1] > 1
        array = StoredArray(name, shape, read, 1 if has_rows else longest_axis(shape))
        if array.width > MAX_ARRAY_CHANNELS:
            refused[group + name] = TOO_WIDE
        else:
            channels += channels_of(array, group=group)
    return Recording(with_clocks(channels, rates, "."), stored_bytes, refused)
