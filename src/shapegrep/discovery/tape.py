"""All the series of a question end to end, on one axis and in like units."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..engine.preparing import FITTING_STEP_RATIO
from ..kernels.records import Limits
from ..model.durations import Length
from ..model.match import Match
from ..model.series import Array, Series
from ..scoring.lengths import allowed_gap, check_extent, in_steps
from ..sources.axis import Axis
from ..sources.blocks import Block
from ..sources.chunks import Chunk, LengthGroup
from ..sources.packed import PackedSource
from ..sources.source import MemorySource
from ..support.errors import ShapegrepError
from .units import dithered, in_like_units

Named = tuple[str | None, Series]

# A bridged gap looks odd, so by default a window holds none over this share of its length.
GAP_SHARE = 1 / 32
# Steps up to this quantile are ordinary, and are allowed besides.
ORDINARY_STEPS = 0.99

_STEPS_TO_SEE = 1 << 16


@dataclass(frozen=True)
class Tape:
    """Some series in one block. Lengths are in usual steps, and a window of n rows is n long."""

    keys: list[str | None]
    members: list[MemorySource]
    source: MemorySource  # The one member, or a pack of them.
    block: Block  # Each channel of each series has a median of 0 and a mean deviation of 1.
    limits: Limits

    @classmethod
    def of(
        cls,
        named: Sequence[Named],
        lengths: tuple[Length, Length] | None,
        max_gap: object,
        usual_gap: tuple[float, float] | None = None,
    ) -> "Tape":
        """Lay out the series. With no `usual_gap`, a window bridges little but ordinary steps."""
        head, members = named[0][1], _laid_out([series for _, series in named], lengths)
        source = PackedSource(members) if members[1:] else members[0]
        check_extent(axis := source.axis)
        shortest, longest = 0.0, math.inf
        if lengths:
            shortest, longest = in_steps(
                *(one.in_units_of(head.time_unit) for one in lengths), axis=axis
            )
        limits = Limits(shortest, longest, axis.is_clock, 0.0, 1.0, 0, 0)
        whole = Chunk(LengthGroup(np.ones(1), 1.0), 0, axis.extent + 1, 0, (0, axis.size))
        if len(block := source.block(whole, limits)) < 2:
            raise ShapegrepError("the data has under 2 samples that are not missing")
        usual_gap = usual_gap or (GAP_SHARE, ordinary_step(block.stretch.positions))
        share, floor = allowed_gap(max_gap, head, axis, (), usual_gap)
        limits = limits._replace(gap_share=share, gap_floor=floor)
        return cls([key for key, _ in named], members, source, in_like_units(block), limits)

    def dithered(self) -> "Tape":
        """The tape with a little noise in each channel whose values are counts or are rounded."""
        return replace(self, block=dithered(self.block))

    @property
    def by_time(self) -> bool:
        return self.source.axis.is_clock

    @cached_property
    def changes(self) -> Array:
        """How often the values have changed, up to each sample."""
        return np.append(0, np.diff(self.block.stretch.values).any(axis=0).cumsum())

    def pieces(self, length: float) -> tuple[Array, Array]:
        """The first and last samples of the runs that no gap breaks for a window of that length."""
        return self.block.unbroken_pieces(self.limits, np.array([length]))[1:]

    def located(self, firsts: Array, lasts: Array) -> Iterator[tuple[int, int, int]]:
        """The member of each of the block's windows, and its first and last sample in that."""
        firsts, lasts = self.block.rows(firsts), self.block.rows(lasts)
        members = self.source.members_at(firsts)
        starts = self.source.bounds[members]
        return zip(
            members.tolist(), (firsts - starts).tolist(), (lasts - starts).tolist(), strict=True
        )

    def samples_of(self, matches: Sequence[Match]) -> tuple[Array, Array]:
        """The first and last samples in the block of some matches of its series."""
        places, starts = {key: place for place, key in enumerate(self.keys)}, self.source.bounds
        firsts = np.zeros(len(matches), np.int64)
        for index, match in enumerate(matches):
            series = self.members[place := places[match.key]].head
            firsts[index] = starts[place] + series.start_of(match.window, match.start_row)
        sizes = np.array([match.context.size for match in matches], np.int64)
        return self.block.samples(firsts), self.block.samples(firsts + sizes - 1)


def _laid_out(every: list[Series], lengths: tuple[Length, Length] | None) -> list[MemorySource]:
    """Each series along an axis with the same step: in time, unless rows serve better."""
    in_rows = [MemorySource.of(series) for series in every]
    is_timed = (
        lengths[0].is_time("duration", s) if lengths else s.times is not None for s in every
    )
    if not all(is_timed):
        return in_rows
    timed: list[MemorySource] = []
    for one in in_rows:
        own = one.along(True, timed[-1] if timed else None)
        timed.append(MemorySource(one.head, own.axis))
    steps = np.array([one.axis.step for one in timed if one.axis.size > 1] or [1.0])
    step = float(np.quantile(steps, 0.5, method="lower"))
    if not lengths and (steps.max() > FITTING_STEP_RATIO * steps.min() or _is_mostly_shut(timed)):
        return in_rows

    def on_step(axis: Axis) -> Axis:
        if axis.step == step:
            return axis
        return Axis(axis.size, True, step, axis.positions(slice(None)) * (axis.step / step))

    return [MemorySource(one.head, on_step(one.axis)) for one in timed]


def _is_mostly_shut(members: list[MemorySource]) -> bool:
    """Whether ordinary gaps take most of the time, as the nights of a market's hourly bars do."""
    axis = max((one.axis for one in members), key=lambda one: one.size)
    if axis.uneven_times is None:
        return False
    steps = np.diff(axis.positions(slice(_STEPS_TO_SEE)))
    return bool(np.minimum(steps, np.quantile(steps, ORDINARY_STEPS)).mean() > 2)


def ordinary_step(positions: Array) -> float:
    """The longest step that is so common, like a weekend, that other windows have it too."""
    steps = np.diff(positions)
    return max(float(np.quantile(steps, ORDINARY_STEPS)), 1.0) + 0.5 if len(steps) else 1.0
