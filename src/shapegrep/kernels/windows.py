"""Which pairs of samples make a window, and how many windows are left out."""

from ..support.rounding import TOLERANCE
from .jit import inlined, kernel
from .line import count_below, part_of, position_of, sample_at_or_before
from .records import Floats, Integers, Limits, Stretch
from .screen.cascade import next_change

# A step is a gap if it takes over this share of a window,
GAP_SHARE = 0.2
# plus this many usual steps. Exact mode skips every such window by default.
GAP_FLOOR = 1.0

NO_WINDOW = -1
SKIP_REASONS = ("gap", "too few samples", "flat")


_longest_gap = inlined(Limits.longest_gap)


@inlined
def _gap_after(stretch: Stretch, sample: int) -> float:
    return position_of(stretch, sample + 1) - position_of(stretch, sample)


@inlined
def window_end(stretch: Stretch, limits: Limits, first: int, wanted: int) -> int:
    """The sample nearest to `wanted` that can end a window from `first`, or NO_WINDOW."""
    start = position_of(stretch, first)
    last = wanted
    if position_of(stretch, last) - start > limits.longest + TOLERANCE:
        last = sample_at_or_before(stretch, start + limits.longest + TOLERANCE)
    elif position_of(stretch, last) - start < limits.shortest - TOLERANCE:
        last = sample_at_or_before(stretch, start + limits.shortest - TOLERANCE)
        if last + 1 == stretch.stop:
            return NO_WINDOW
        if position_of(stretch, last + 1) - start <= limits.longest + TOLERANCE:
            last += 1
    length = position_of(stretch, last) - start
    if length < limits.shortest - TOLERANCE and not (
        limits.may_fall_short and _gap_after(stretch, last) <= GAP_SHARE * length + GAP_FLOOR
    ):
        return NO_WINDOW
    return last if _is_filled(stretch, limits, first, last) else NO_WINDOW


@inlined
def _is_filled(stretch: Stretch, limits: Limits, first: int, last: int) -> bool:
    """Whether a window has enough samples, and no long gap."""
    length = position_of(stretch, last) - position_of(stretch, first)
    if last - first + 1 < limits.min_samples or length <= 0.0:
        return False
    for gap in range(count_below(stretch.gaps, first), count_below(stretch.gaps, last)):
        if _gap_after(stretch, stretch.gaps[gap]) > _longest_gap(limits, length) + TOLERANCE:
            return False
    return True


@inlined
def window_start(stretch: Stretch, limits: Limits, wanted: int, last: int) -> int:
    """The sample nearest to `wanted` that can start a window up to `last`, or NO_WINDOW.

    It looks at nothing after `last`.
    """
    end, first = position_of(stretch, last), min(max(wanted, stretch.start), last)
    if end - position_of(stretch, first) < limits.shortest - TOLERANCE:
        first = sample_at_or_before(stretch, end - limits.shortest + TOLERANCE)
    if end - position_of(stretch, first) > limits.longest + TOLERANCE:
        first = _samples_before(stretch, end - limits.longest - TOLERANCE)
    length = end - position_of(stretch, first)
    if length < limits.shortest - TOLERANCE and not (
        limits.may_fall_short
        and first > stretch.start
        and _gap_after(stretch, first - 1) <= GAP_SHARE * length + GAP_FLOOR
    ):
        return NO_WINDOW
    return first if _is_filled(stretch, limits, first, last) else NO_WINDOW


@inlined
def _samples_before(stretch: Stretch, position: float) -> int:
    sample = sample_at_or_before(stretch, position)
    return sample + (position_of(stretch, sample) < position)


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
    """Add to `counts`, by reason, the unusable windows of each length.

    They start at the samples between those positions, and end within their part's extent.
    """
    for index in range(extents.size):
        part = part_of(stretch, index)
        _count_in_part(part, limits, lengths, start, stop, extents[index], skip_flat, counts)


@inlined
def _count_in_part(
    stretch: Stretch,
    limits: Limits,
    lengths: Floats,
    start: float,
    stop: float,
    extent: float,
    skip_flat: bool,
    counts: Integers,
) -> None:
    values, samples, firsts = stretch.values, stretch.stop, _samples_before(stretch, start)
    widest, sparsest, may_be_flat = 1.0, float(limits.min_samples), False
    for sample in range(stretch.start, min(stretch.positions.size, samples) - 1):
        widest = max(widest, _gap_after(stretch, sample))
        further = stretch.positions[min(sample + limits.min_samples, samples - 1)]
        sparsest = max(sparsest, further - stretch.positions[sample])
    stride = max(int(lengths[0] / widest) // 2, 1)  # A flat window covers a whole stride.
    for sample in range(stretch.start, samples * skip_flat, stride):
        if next_change(values, sample) > sample + stride:
            may_be_flat = True
            break

    for scale in range(lengths.size):
        length = lengths[scale]
        allowed = _longest_gap(limits, length) + TOLERANCE
        stops = _samples_before(stretch, min(stop, extent - length + TOLERANCE))
        if stops <= firsts or (
            widest <= allowed
            and length >= sparsest
            and not may_be_flat
            and position_of(stretch, stops - 1) + length <= position_of(stretch, samples - 1)
        ):
            continue
        last = gap_after = changes_at = firsts
        for first in range(firsts, stops):
            end = position_of(stretch, first) + length
            while last + 1 < samples and position_of(stretch, last + 1) <= end + TOLERANCE:
                last += 1
            gap_after = max(gap_after, first)
            while gap_after + 1 < samples and _gap_after(stretch, gap_after) <= allowed:
                gap_after += 1
            if changes_at <= first:
                changes_at = next_change(values, first)
            if position_of(stretch, gap_after) < end - TOLERANCE:
                counts[0] += 1
            elif last - first + 1 < limits.min_samples:
                counts[1] += 1
            elif skip_flat and changes_at > last:
                counts[2] += 1
