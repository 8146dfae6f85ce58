"""Scores the windows of exact mode, which are resampled to the template's points and not averaged.

Usable windows are packed into the lanes of a vector as they are met, and each full vector goes
through one pruned DTW.
"""

from ...support.rounding import TOLERANCE
from ..jit import kernel
from ..lanes import DOUBLE_LANES
from ..line import sample_line
from ..positions import part_around, position_of, sample_at_or_before
from ..records import Floats, Integers, Limits, Scaling, Stretch, Template, Workspace
from ..window_limits import NO_WINDOW, window_end
from .score import score_lanes_within


@kernel
def score_starts(
    stretch: Stretch,
    limits: Limits,
    template: Template,
    scaling: Scaling,
    work: Workspace,
    max_cost: float,
    firsts: Integers,
    lasts: Integers,
    costs: Floats,
) -> int:
    """Score the window of length `limits.longest` at each of `firsts`, and count the usable ones.

    Where `lasts` holds NO_WINDOW, the window's end is found and checked here. Any other window is
    known to be usable. The usable windows move to the front of `firsts`, `lasts` and `costs`. One
    that costs over `max_cost` gets infinity.
    """
    points, channels = template.points.shape
    stride = channels * DOUBLE_LANES
    scored = 0
    packed = 0
    for index in range(firsts.size):
        if work.cancelled[0]:
            return 0
        first = firsts[index]
        last = lasts[index]
        part = part_around(stretch, first)
        if last == NO_WINDOW:
            end = position_of(part, first) + limits.longest + TOLERANCE
            last = window_end(part, limits, first, sample_at_or_before(part, end))
        if last != NO_WINDOW:
            for channel in range(channels):
                target = work.windows[channel * DOUBLE_LANES + packed :]
                sample_line(part, channel, first, last, points, target, stride)
            firsts[scored + packed] = first
            lasts[scored + packed] = last
            packed += 1

        is_final = index == firsts.size - 1
        if packed == DOUBLE_LANES or (packed > 0 and is_final):
            score_lanes_within(template, scaling, work, packed, max_cost)
            for lane in range(packed):
                costs[scored + lane] = work.row[lane]
            scored += packed
            packed = 0
    return scored
