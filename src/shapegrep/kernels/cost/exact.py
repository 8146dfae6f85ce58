"""Windows at full resolution."""

from ...support.rounding import TOLERANCE
from ..jit import kernel
from ..lanes import DOUBLE_LANES
from ..line import part_around, position_of, sample_at_or_before, sample_line
from ..records import Floats, Integers, Limits, Scaling, Stretch, Template, Workspace
from ..windows import NO_WINDOW, window_end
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
    """Score the window of length `limits.longest` at each of `firsts`, on the line through it.

    A window whose `lasts` is not NO_WINDOW ends there, and is known to be usable.
    The usable ones move to the front of `firsts`, with their `lasts` and `costs`.
    Returns how many they are.
    """
    count, channels = template.points.shape
    stride = channels * DOUBLE_LANES
    done = used = 0
    for index in range(firsts.size):
        if work.cancelled[0]:
            return 0
        first = firsts[index]
        stretch = part_around(stretch, first)
        end = position_of(stretch, first) + limits.longest + TOLERANCE
        last = lasts[index]
        if last == NO_WINDOW:
            last = window_end(stretch, limits, first, sample_at_or_before(stretch, end))
        if last != NO_WINDOW:
            for channel in range(channels):
                lane = work.windows[channel * DOUBLE_LANES + used :]
                sample_line(stretch, channel, first, last, count, lane, stride)
            firsts[done + used], lasts[done + used] = first, last
            used += 1
        if used == DOUBLE_LANES or (used and index == firsts.size - 1):
            score_lanes_within(template, scaling, work, used, max_cost)
            for scored in range(used):
                costs[done + scored] = work.row[scored]
            done += used
            used = 0
    return done
