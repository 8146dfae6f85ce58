"""Lays all series end to end in one block, so that windows of different series can be compared."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..fit.sampler import FITTING_STEP_RATIO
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
from .units import dithered, standardised

# By default, a window holds no gap over this share of its length, since a bridged gap looks odd.
GAP_SHARE = 1 / 32
# Steps between samples are ordinary up to this quantile. By default, any window may hold those.
ORDINARY_STEP_QUANTILE = 0.99

# Only this many samples of a series are read to tell whether gaps take most of its time.
_SAMPLES_TO_JUDGE_GAPS = 1 << 16


@dataclass(frozen=True)
class Concatenation:
    """The concatenation of some series, along one axis and in standard units.

    The *samples* of the block leave out the series' missing rows. Lengths are in usual steps, and
    a window of n evenly spaced samples has a length of n.

    Attributes:
        keys: The key of each series.
        members: Each series, along an axis with the common step.
        source: The only member, or a pack of all members.
        block: All samples. Each channel of each series has a median of 0 and a mean absolute
            deviation of 1.
        limits: The lengths and gaps that a window may have. They are measured from its first
            sample to its last, which is one step less than its length.
    """

    keys: list[str | None]
    members: list[MemorySource]
    source: MemorySource
    block: Block
    limits: Limits

    @classmethod
    def of(
        cls,
        named: Sequence[tuple[str | None, Series]],
        duration: tuple[Length, Length] | None,
        max_gap: object,
        default_gap: tuple[float, float] | None = None,
    ) -> "Concatenation":
        """Concatenate some series.

        Args:
            named: Each series, after its key.
            duration: The shortest and the longest window, if the user gave them.
            max_gap: The longest gap within a window, if the user gave it.
            default_gap: The longest gap otherwise, as a share of the window plus a number of
                steps. If this is None too, a window bridges little more than an ordinary step.
        """
        keys = [key for key, _ in named]
        all_series = [series for _, series in named]
        members = _on_common_axis(all_series, duration)
        source = PackedSource(members) if len(members) > 1 else members[0]
        axis = source.axis
        check_extent(axis)

        limits = _length_limits(duration, all_series[0], axis)
        everything = Chunk(LengthGroup(np.ones(1), 1.0), 0, axis.extent + 1, 0, (0, axis.size))
        block = source.block(everything, limits)
        if len(block) < 2:
            raise ShapegrepError("the data has under 2 samples that are not missing")

        if default_gap is None:
            default_gap = (GAP_SHARE, longest_ordinary_step(block.stretch.positions))
        gap_share, gap_floor = allowed_gap(max_gap, all_series[0], axis, (), default_gap)
        limits = limits._replace(gap_share=gap_share, gap_floor=gap_floor)
        return cls(keys, members, source, standardised(block), limits)

    def dithered(self) -> "Concatenation":
        """A copy with a little noise in each channel whose values are counts or are rounded."""
        return replace(self, block=dithered(self.block))

    @property
    def by_time(self) -> bool:
        """Whether lengths are measured in time, and not in rows."""
        return self.source.axis.is_clock

    @property
    def has_duration(self) -> bool:
        """Whether the user has set the shortest length of a window."""
        return self.limits.shortest > 0

    def pieces(self, length: float) -> tuple[Array, Array]:
        """The first and last samples of the *pieces*, which a window of a length may not leave.

        A piece ends with its series, or at a gap that is too long for such a window to bridge.
        """
        _, firsts, lasts = self.block.unbroken_pieces(self.limits, np.array([length]))
        return firsts, lasts

    def varies_within(self, firsts: Array, lasts: Array) -> Array:
        """Which windows have two samples that differ, in any channel."""
        changes_before = self._changes_so_far.take(firsts, mode="clip")
        changes_by_end = self._changes_so_far.take(lasts, mode="clip")
        return np.asarray(changes_before < changes_by_end)

    @cached_property
    def _changes_so_far(self) -> Array:
        """For each sample, the number of samples up to it that differ from the one before."""
        has_changed = np.diff(self.block.stretch.values).any(axis=0)
        return np.append(0, has_changed.cumsum())

    def located(self, firsts: Array, lasts: Array) -> Iterator[tuple[int, int, int]]:
        """For each window of the block, the number of its member and its first and last row."""
        first_rows = self.block.rows(firsts)
        last_rows = self.block.rows(lasts)
        members = self.source.members_at(first_rows)
        member_starts = self.source.bounds[members]
        return zip(
            members.tolist(),
            (first_rows - member_starts).tolist(),
            (last_rows - member_starts).tolist(),
            strict=True,
        )

    def samples_of(self, matches: Sequence[Match]) -> tuple[Array, Array]:
        """The first and last samples in the block of some matches that lie in its series."""
        member_of_key = {key: member for member, key in enumerate(self.keys)}
        member_starts = self.source.bounds
        first_rows = np.zeros(len(matches), np.int64)
        for index, match in enumerate(matches):
            member = member_of_key[match.key]
            row_in_member = self.members[member].head.start_of(match.window, match.start_row)
            first_rows[index] = member_starts[member] + row_in_member
        sizes = np.array([match.context.size for match in matches], np.int64)
        return self.block.samples(first_rows), self.block.samples(first_rows + sizes - 1)


def longest_ordinary_step(positions: Array) -> float:
    """The longest step that is so common, like a weekend, that it makes no window odd."""
    steps = np.diff(positions)
    if not len(steps):
        return 1.0
    return max(float(np.quantile(steps, ORDINARY_STEP_QUANTILE)), 1.0) + 0.5


def _length_limits(duration: tuple[Length, Length] | None, series: Series, axis: Axis) -> Limits:
    """Limits that allow the `duration`, or any length. The caller sets the gaps."""
    shortest = 0.0
    longest = math.inf
    if duration:
        in_time_units = [length.in_units_of(series.time_unit) for length in duration]
        shortest, longest = in_steps(in_time_units[0], in_time_units[1], axis=axis)
    return Limits(
        shortest,
        longest,
        may_fall_short=axis.is_clock,
        gap_share=0.0,
        gap_floor=1.0,
        min_samples=0,
        ample_samples=0,
    )


def _on_common_axis(
    all_series: list[Series], duration: tuple[Length, Length] | None
) -> list[MemorySource]:
    """Each series along an axis with the same step: in time, unless rows serve better."""
    in_rows = [MemorySource.of(series) for series in all_series]
    if duration:
        is_timed = all(duration[0].is_time("duration", series) for series in all_series)
    else:
        is_timed = all(series.times is not None for series in all_series)
    if not is_timed:
        return in_rows

    in_time: list[MemorySource] = []
    for member in in_rows:
        previous = in_time[-1] if in_time else None
        in_time.append(MemorySource(member.head, member.along(True, previous).axis))

    known_steps = [member.axis.step for member in in_time if member.axis.size > 1]
    steps = np.array(known_steps if known_steps else [1.0])
    steps_differ = steps.max() > FITTING_STEP_RATIO * steps.min()
    if not duration and (steps_differ or _is_mostly_gaps(in_time)):
        return in_rows
    common_step = float(np.quantile(steps, 0.5, method="lower"))
    return [MemorySource(member.head, _with_step(member.axis, common_step)) for member in in_time]


def _with_step(axis: Axis, step: float) -> Axis:
    """The same times, counted in another usual step."""
    if axis.step == step:
        return axis
    positions = axis.positions(slice(None)) * (axis.step / step)
    return Axis(axis.size, True, step, positions)


def _is_mostly_gaps(members: list[MemorySource]) -> bool:
    """Whether ordinary gaps take most of the time, as the nights of a market's hourly bars do."""
    axis = max(members, key=lambda member: member.axis.size).axis
    if axis.uneven_times is None:
        return False
    steps = np.diff(axis.positions(slice(_SAMPLES_TO_JUDGE_GAPS)))
    ordinary_steps = np.minimum(steps, np.quantile(steps, ORDINARY_STEP_QUANTILE))
    return bool(ordinary_steps.mean() > 2)
