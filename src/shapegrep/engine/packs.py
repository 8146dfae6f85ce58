"""Lays short series end to end, so that Python's share of the work is paid once for many."""

from dataclasses import replace

import numpy as np

from ..matches import Match
from ..methods import PIP
from ..progress import Report
from ..series import Series
from .axis import Axis, PackAxis
from .chunks import BLOCK_ROWS
from .plan import Plan
from .results import make_match
from .run import Found, first_bar
from .scan import scan
from .shape import BASE_RESOLUTION
from .tasks import Matcher

LONGEST_MEMBER = 1 << 18


def can_be_packed(plan: Plan) -> bool:
    """Not if users' functions need its times, nor if its windows are summed in blocks."""
    if isinstance(plan.method, PIP) or plan.prefilters.functions or plan.rules.functions:
        return False
    points = plan.method.resolution if isinstance(plan.method.resolution, int) else BASE_RESOLUTION
    return min(plan.limits.longest, plan.axis.extent) <= 4 * BLOCK_ROWS * points


def find_in_pack(
    plan: Plan, matcher: Matcher, members: list[Series], axes: list[Axis], report: Report
) -> tuple[Found, list[int]]:
    """And which member each match is in. `plan` is for any one of them."""
    starts = np.cumsum([0, *map(len, members)])
    positions = None
    if any(axis.uneven_times is not None for axis in axes):
        distinct = {id(axis): axis for axis in axes}
        own = {key: axis.positions(slice(None)) for key, axis in distinct.items()}
        positions = np.concatenate([own[id(axis)] for axis in axes])
    extents = np.array([axis.extent for axis in axes])
    axis = PackAxis(
        int(starts[-1]),
        plan.axis.is_clock,
        plan.axis.step,
        positions,
        starts=starts,
        extents=extents,
    )
    pack = replace(
        plan, series=Series(np.concatenate([member.values for member in members])), axis=axis
    )
    table, skipped = scan(pack, matcher, report, first_bar(pack, matcher))
    places = (starts.searchsorted(table["first"], "right") - 1).tolist()
    matches: list[Match] = []
    for place, (first, last, score, distance) in zip(places, table.tolist(), strict=True):
        before = int(starts[place])
        matches.append(
            make_match(members[place], first - before, last - before, score, distance=distance)
        )
    return Found(matches, skipped), places
