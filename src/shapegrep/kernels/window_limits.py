"""Decides which pairs of samples make a window, and counts the windows that are left out.

A window counts if its length is within the `Limits`, it has enough samples, and it holds no gap
that is too long for that length.
"""

from typing import NamedTuple

from ..support.rounding import TOLERANCE
from .jit import helper, inlined, kernel
from .positions import (
    count_below,
    length_between,
    part_of,
    position_of,
    sample_at_or_after,
    sample_at_or_before,
)
from .records import Floats, Integers, Limits, Stretch

# A step is a gap if it takes over this share of a window, plus `GAP_FLOOR`. By default, exact mode
# skips every window that holds a gap.
GAP_SHARE = 0.2
# A step may take this many usual steps more than its `GAP_SHARE` before it is a gap.
GAP_FLOOR = 1.0

# This stands in for a window's first or last sample where no window counts.
NO_WINDOW = -1

# These are the reasons for which a window is left out, in the order of `count_skipped`'s counts.
SKIP_REASONS = ("gap", "too few samples", "flat")
_FOR_GAP = SKIP_REASONS.index("gap")
_FOR_FEW_SAMPLES = SKIP_REASONS.index("too few samples")
_FOR_FLATNESS = SKIP_REASONS.index("flat")

_longest_gap = inlined(Limits.longest_gap)


@inlined
def _step_after(stretch: Stretch, sample: int) -> float:
    return length_between(stretch, sample, sample + 1)


@inlined
def _may_fall_short(stretch: Stretch, limits: Limits, sample: int, length: float) -> bool:
    """Whether a window may be too short because its duration ends in the step after `sample`."""
    return limits.may_fall_short and _step_after(stretch, sample) <= GAP_SHARE * length + GAP_FLOOR


@inlined
def _is_filled(stretch: Stretch, limits: Limits, first: int, last: int) -> bool:
    """Whether a window has enough samples, and no long gap."""
    length = length_between(stretch, first, last)
    if last - first + 1 < limits.min_samples or length <= 0.0:
        return False
    for gap in range(count_below(stretch.gaps, first), count_below(stretch.gaps, last)):
        if _step_after(stretch, stretch.gaps[gap]) > _longest_gap(limits, length) + TOLERANCE:
            return False
    return True


@inlined
def window_end(stretch: Stretch, limits: Limits, first: int, wanted: int) -> int:
    """The sample nearest to `wanted` that can end a window from `first`, or NO_WINDOW."""
    start = position_of(stretch, first)
    last = wanted
    wanted_length = position_of(stretch, wanted) - start
    if wanted_length > limits.longest + TOLERANCE:
        last = sample_at_or_before(stretch, start + limits.longest + TOLERANCE)
    elif wanted_length < limits.shortest - TOLERANCE:
        last = sample_at_or_before(stretch, start + limits.shortest - TOLERANCE)
        if last + 1 == stretch.stop:
            return NO_WINDOW
        if position_of(stretch, last + 1) - start <= limits.longest + TOLERANCE:
            last += 1

    length = position_of(stretch, last) - start
    is_short = length < limits.shortest - TOLERANCE
    if is_short and not _may_fall_short(stretch, limits, last, length):
        return NO_WINDOW
    return last if _is_filled(stretch, limits, first, last) else NO_WINDOW


@inlined
def window_start(stretch: Stretch, limits: Limits, wanted: int, last: int) -> int:
    """The sample nearest to `wanted` that can start a window up to `last`, or NO_WINDOW.

    Nothing after `last` is looked at.
    """
    end = position_of(stretch, last)
    first = min(max(wanted, stretch.start), last)
    if end - position_of(stretch, first) < limits.shortest - TOLERANCE:
        first = sample_at_or_before(stretch, end - limits.shortest + TOLERANCE)
    if end - position_of(stretch, first) > limits.longest + TOLERANCE:
        first = sample_at_or_after(stretch, end - limits.longest - TOLERANCE)

    length = end - position_of(stretch, first)
    is_short = length < limits.shortest - TOLERANCE
    has_step_before = first > stretch.start
    if is_short and not (has_step_before and _may_fall_short(stretch, limits, first - 1, length)):
        return NO_WINDOW
    return first if _is_filled(stretch, limits, first, last) else NO_WINDOW


@helper
def next_change(values: Floats, sample: int) -> int:
    """The first later sample that differs from this one in some channel, or the number of samples.

    A window that starts at `sample` and ends before that one is flat.
    """
    for later in range(sample + 1, values.shape[1]):
        for channel in range(values.shape[0]):
            if values[channel, later] != values[channel, sample]:
                return later
    return int(values.shape[1])


class _WorstCase(NamedTuple):
    """The worst that any window of a part can meet. Most parts need no closer look.

    Attributes:
        widest_step: The longest step between two samples.
        sparsest_length: A length at which every window has enough samples.
        may_be_flat: Whether any window could be left out for being flat.
    """

    widest_step: float
    sparsest_length: float
    may_be_flat: bool


@inlined
def _worst_case(part: Stretch, min_samples: int, shortest: float, skip_flat: bool) -> _WorstCase:
    widest_step = 1.0
    sparsest_length = float(min_samples)
    # Evenly spaced samples have no positions, so this loop skips them.
    for sample in range(part.start, min(part.positions.size, part.stop) - 1):
        widest_step = max(widest_step, _step_after(part, sample))
        filled_at = part.positions[min(sample + min_samples, part.stop - 1)]
        sparsest_length = max(sparsest_length, filled_at - part.positions[sample])

    may_be_flat = False
    if skip_flat:
        # Even the shortest window covers a whole stride, so no flat one is missed.
        stride = max(int(shortest / widest_step) // 2, 1)
        for sample in range(part.start, part.stop, stride):
            if next_change(part.values, sample) > sample + stride:
                may_be_flat = True
                break
    return _WorstCase(widest_step, sparsest_length, may_be_flat)


@inlined
def _are_all_usable(
    part: Stretch, limits: Limits, worst: _WorstCase, length: float, latest_first: int
) -> bool:
    """Whether every window of a length that starts by the sample `latest_first` surely counts."""
    return bool(
        worst.widest_step <= _longest_gap(limits, length) + TOLERANCE
        and length >= worst.sparsest_length
        and not worst.may_be_flat
        and position_of(part, latest_first) + length <= position_of(part, part.stop - 1)
    )


@inlined
def _count_at_length(
    part: Stretch, limits: Limits, length: float, firsts: range, skip_flat: bool, counts: Integers
) -> None:
    """Add to `counts` the unusable windows of one length that start at the samples `firsts`."""
    longest_gap = _longest_gap(limits, length) + TOLERANCE
    # These three samples only ever move forwards, so the whole count takes linear time.
    last = firsts.start
    before_gap = firsts.start
    changes_at = firsts.start
    for first in firsts:
        end = position_of(part, first) + length
        while last + 1 < part.stop and position_of(part, last + 1) <= end + TOLERANCE:
            last += 1
        before_gap = max(before_gap, first)
        while before_gap + 1 < part.stop and _step_after(part, before_gap) <= longest_gap:
            before_gap += 1
        if changes_at <= first:
            changes_at = next_change(part.values, first)

        if position_of(part, before_gap) < end - TOLERANCE:
            counts[_FOR_GAP] += 1
        elif last - first + 1 < limits.min_samples:
            counts[_FOR_FEW_SAMPLES] += 1
        elif skip_flat and changes_at > last:
            counts[_FOR_FLATNESS] += 1


@kernel
def count_skipped(
    stretch: Stretch,
    limits: Limits,
    lengths: Floats,
    start: float,
    stop: float,
    extents: Floats,
    skip_flat: bool,
    counts: Integers,
) -> None:
    """Add the unusable windows of each of the ascending `lengths` to `counts`, by `SKIP_REASONS`.

    The windows start at the samples from the position `start` up to `stop`, and end within their
    part's extent. Flat windows are unusable only with `skip_flat`.
    """
    for index in range(extents.size):
        part = part_of(stretch, index)
        worst = _worst_case(part, limits.min_samples, lengths[0], skip_flat)
        low = sample_at_or_after(part, start)
        for length in lengths:
            high = sample_at_or_after(part, min(stop, extents[index] - length + TOLERANCE))
            if high > low and not _are_all_usable(part, limits, worst, length, high - 1):
                _count_at_length(part, limits, length, range(low, high), skip_flat, counts)
