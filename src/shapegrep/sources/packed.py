"""Short series laid end to end, so that Python's share of the work is paid once for many."""

from collections.abc import Iterable

import numpy as np

from ..model.series import Array, Series
from .axis import PackAxis
from .source import Excerpt, MemorySource

LONGEST_MEMBER = 1 << 18


class PackedSource(MemorySource):
    """Series that have the same usual step. No window crosses from one into the next."""

    def __init__(self, members: list[MemorySource]) -> None:
        axes, positions = [member.axis for member in members], None
        if any(axis.uneven_times is not None for axis in axes):
            distinct = {id(axis): axis for axis in axes}
            own = {key: axis.positions(slice(None)) for key, axis in distinct.items()}
            positions = np.concatenate([own[id(axis)] for axis in axes])
        starts = np.cumsum([0, *(axis.size for axis in axes)])
        extents, usual = np.array([axis.extent for axis in axes]), axes[0]
        axis = PackAxis(
            int(starts[-1]), usual.is_clock, usual.step, positions, starts=starts, extents=extents
        )
        super().__init__(Series(np.concatenate([member.head.values for member in members])), axis)
        self._members, self._starts = members, starts

    @property
    def bounds(self) -> Array:
        return self._starts

    def excerpts(self, table: Array) -> Iterable[Excerpt]:
        places = (self._starts.searchsorted(table["first"], "right") - 1).tolist()
        for place, (first, last, *_) in zip(places, table.tolist(), strict=True):
            before = int(self._starts[place])
            yield Excerpt(self._members[place], first - before, last - before, place)
