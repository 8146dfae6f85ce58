"""Reads all the series of a question that has no pattern, since each is compared with all."""

from contextlib import ExitStack
from typing import Any, NamedTuple

from ..io.options import Columns, Reading
from ..io.view import View
from ..model.durations import Length
from ..model.series import Series
from ..support.errors import ShapegrepError, count
from ..support.pool import Pool
from .fitting import Data
from .origin import Origin


class Collection(NamedTuple):
    named: list[tuple[str | None, Series]]  # As they are searched.
    notes: tuple[str, ...]
    errors: tuple[str, ...]  # Why each file that was left out cannot be searched.
    origin: Origin


def collect(
    data: Any,
    time: Any,
    reading: Reading,
    view: View,
    only: Columns,
    pool: Pool,
    lengths: dict[str, Length],
) -> Collection:
    """The series in memory. Each must have the times that the `lengths` need, by argument."""
    channels: list[int] = []

    def check(head: Series) -> None:
        for name, length in lengths.items():
            length.is_time(name, head)
        channels[:] = channels or [head.columns.shape[1]]
        if head.columns.shape[1] != channels[0]:
            raise ShapegrepError(
                f"it has {count(head.columns.shape[1], 'channel')}, and the first file has "
                f"{channels[0]}: choose them with `value`"
            )

    with ExitStack() as cleanup:
        source = Data(data, time, reading, view, only, pool, cleanup, in_memory=True)
        members, errors = source.every_member(check)
    named = [(key, one.head) for key, one in members]
    if len({one.columns.shape[1] for _, one in named}) > 1:
        raise ShapegrepError("the series differ in their number of channels: give all the same")
    notes = (*source.notes, *dict.fromkeys(note for _, one in named for note in one.notes))
    return Collection(named, notes, tuple(errors.values()), source.origin(None, errors))
