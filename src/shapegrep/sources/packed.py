"""Packs short series end to end, so that Python's share of the work is paid once for many."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..model.series import Array, Series, joined_others
from .axis import Axis, PackAxis
from .source import Excerpt, MemorySource, grouped

# A series with more samples than this is searched alone, rather than in a pack.
MAX_PACKED_ROWS = 1 << 18


class PackedSource(MemorySource):
    """Series that have the same usual step. No window crosses from one into the next."""

    def __init__(
        self, members: list[MemorySource], wholes: list[MemorySource] | None = None
    ) -> None:
        """Pack the `members`, which may be just the tails of the series `wholes`."""
        heads = [member.head for member in members]
        values = np.concatenate([head.values for head in heads])
        series = Series(values, names=heads[0].names, others=joined_others(heads))
        axis = _pack_axis([member.axis for member in members])
        super().__init__(series, axis)
        self._members = members
        self._wholes = wholes
        self._starts = axis.starts

    @property
    def bounds(self) -> Array:
        return self._starts

    @property
    def members(self) -> Sequence[Series]:
        return [member.head for member in self._members]

    def only(self, members: Array) -> "PackedSource":
        """A pack of just the series that have those numbers."""
        if len(members) == len(self._members):
            return self
        numbers = members.tolist()
        wholes = [self._wholes[number] for number in numbers] if self._wholes else None
        return PackedSource([self._members[number] for number in numbers], wholes)

    def take(self, samples: Array) -> Series:
        member = int(self.members_at(samples[:1])[0])
        return self._members[member].take(samples - self._starts[member])

    def ticks(self, first: int, stop: int) -> tuple[Array, float]:
        """The times of a range of whole series, in the finest tick that any of them has."""
        first_member, stop_member = self._starts.searchsorted([first, stop])
        members = self._members[first_member:stop_member]
        clocks = [member.ticks(0, member.axis.size) for member in members]
        finest = min(tick_size for _, tick_size in clocks)
        rescaled = [ticks * (tick_size / finest) for ticks, tick_size in clocks]
        return np.concatenate(rescaled), finest

    def spread_samples(self, segments: int, rows: int) -> list[Array]:
        """Sample each whole series, also where the pack holds only its tail."""
        wholes = self._wholes if self._wholes else self._members
        return [values for whole in wholes for values in whole.spread_samples(segments, rows)]

    def excerpts(self, table: Array) -> Iterable[Excerpt]:
        """One excerpt for each series that holds any of the table's windows."""
        members = self.members_at(table["first"])
        offsets = self._starts[members]
        firsts = table["first"] - offsets
        lasts = table["last"] - offsets
        for ranks in grouped(members, table["first"]):
            member = int(members[ranks[0]])
            yield Excerpt(self._members[member], ranks, firsts[ranks], lasts[ranks], member)


def _pack_axis(axes: list[Axis]) -> PackAxis:
    """The axes of some series, end to end."""
    positions = None
    if any(axis.uneven_times is not None or axis.first for axis in axes):
        # The series of one table often share an axis, whose positions are worked out once.
        distinct_axes = {id(axis): axis for axis in axes}
        positions_by_id = {key: axis.positions(slice(None)) for key, axis in distinct_axes.items()}
        positions = np.concatenate([positions_by_id[id(axis)] for axis in axes])
    starts = np.cumsum([0, *(axis.size for axis in axes)])
    return PackAxis(
        size=int(starts[-1]),
        is_clock=axes[0].is_clock,
        step=axes[0].step,
        uneven_times=positions,
        starts=starts,
        extents=np.array([axis.extent for axis in axes]),
    )
