"""Short series laid end to end, so that Python's share of the work is paid once for many."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..model.series import Array, Series, joined_others
from .axis import PackAxis
from .source import Excerpt, MemorySource, grouped

LONGEST_MEMBER = 1 << 18


class PackedSource(MemorySource):
    """Series that have the same usual step. No window crosses from one into the next."""

    def __init__(
        self, members: list[MemorySource], wholes: list[MemorySource] | None = None
    ) -> None:
        """The members may be just the tails of some `wholes`."""
        axes, positions = [member.axis for member in members], None
        if any(axis.uneven_times is not None or axis.first for axis in axes):
            distinct = {id(axis): axis for axis in axes}
            own = {key: axis.positions(slice(None)) for key, axis in distinct.items()}
            positions = np.concatenate([own[id(axis)] for axis in axes])
        starts = np.cumsum([0, *(axis.size for axis in axes)])
        extents, usual = np.array([axis.extent for axis in axes]), axes[0]
        axis = PackAxis(
            int(starts[-1]), usual.is_clock, usual.step, positions, starts=starts, extents=extents
        )
        heads = [member.head for member in members]
        values, others = np.concatenate([head.values for head in heads]), joined_others(heads)
        super().__init__(Series(values, names=heads[0].names, others=others), axis)
        self._members, self._starts, self._wholes = members, starts, wholes

    @property
    def bounds(self) -> Array:
        return self._starts

    @property
    def members(self) -> Sequence[Series]:
        return [member.head for member in self._members]

    def take(self, samples: Array) -> Series:
        member = int(self.members_at(samples[:1])[0])
        return self._members[member].take(samples - self._starts[member])

    def ticks(self, first: int, stop: int) -> tuple[Array, float]:
        low, high = self._starts.searchsorted([first, stop])  # They are whole series.
        ticks, sizes = zip(*(m.ticks(0, m.axis.size) for m in self._members[low:high]), strict=True)
        scaled = [own * (size / min(sizes)) for own, size in zip(ticks, sizes, strict=True)]
        return np.concatenate(scaled), min(sizes)

    def only(self, members: Array) -> "PackedSource":
        """A pack of some of its series."""
        if len(members) == len(self._members):
            return self
        some = members.tolist()
        wholes = self._wholes and [self._wholes[i] for i in some]
        return PackedSource([self._members[i] for i in some], wholes)

    def spread_samples(self, segments: int, rows: int) -> list[Array]:
        """Those of the whole series, also where it holds only their tails."""
        wholes = self._wholes or self._members
        return [sample for whole in wholes for sample in whole.spread_samples(segments, rows)]

    def excerpts(self, table: Array) -> Iterable[Excerpt]:
        places = self.members_at(table["first"])
        firsts, lasts = (table[end] - self._starts[places] for end in ("first", "last"))
        for ranks in grouped(places, table["first"]):
            place = int(places[ranks[0]])
            yield Excerpt(self._members[place], ranks, firsts[ranks], lasts[ranks], place)
