"""Reads all the series of a question that has no pattern, since each is compared with all."""

from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any, NamedTuple

from ..model.durations import Length
from ..model.series import Series
from ..support.errors import ShapegrepError, count
from .data import Access, open_as_data
from .origin import Origin


class Collection(NamedTuple):
    """Some series in memory, all with the same number of channels."""

    named: list[tuple[str | None, Series]]  # Each series as it is searched, after its key.
    notes: tuple[str, ...]
    errors: tuple[str, ...]  # Why each file that was left out cannot be searched.
    origin: Origin


def collect(data: Any, access: Access, lengths: Mapping[str, Length]) -> Collection:
    """Read the data. Each series must have the times that the `lengths` need, by argument."""
    first_channels: int | None = None

    def check(head: Series) -> None:
        nonlocal first_channels
        for name, length in lengths.items():
            length.is_time(name, head)
        channels = head.columns.shape[1]
        if first_channels is None:
            first_channels = channels
        if channels != first_channels:
            raise ShapegrepError(
                f"it has {count(channels, 'channel')}, and the first file has "
                f"{first_channels}: choose them with `value`"
            )

    with ExitStack() as cleanup:
        opened = open_as_data(data, access, cleanup, in_memory=True)
        usable = opened.usable(check)
    named = [(key, source.head) for key, source in usable.members]
    if len({series.columns.shape[1] for _, series in named}) > 1:
        raise ShapegrepError("the series differ in their number of channels: give all the same")
    return Collection(
        named=named,
        notes=(*opened.notes, *usable.notes),
        errors=tuple(usable.errors.values()),
        origin=opened.origin(None, usable.errors),
    )
