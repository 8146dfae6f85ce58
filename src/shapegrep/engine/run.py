"""From a plan to its matches."""

from dataclasses import replace

import numpy as np

from ..durations import format_seconds
from ..kernels.windows import TOLERANCE
from ..matches import Match, Matches, Outline
from ..progress import Report
from ..series import Series
from .exact import ExactMatcher
from .plan import Plan
from .reduced import ReducedMatcher
from .scan import scan
from .selector import NO_CANDIDATES

_MAX_COPIED_SAMPLES = 100_000


def run(plan: Plan, report: Report) -> Matches:
    series, notes = plan.series, list(plan.notes)
    found, skipped = NO_CANDIDATES, dict[str, int]()
    if plan.limits.shortest > plan.axis.extent + TOLERANCE:
        notes.append(
            f"the series ({_describe(plan, plan.axis.extent)}) is shorter than the shortest "
            f"window ({_describe(plan, plan.limits.shortest)}): try a shorter `duration`"
        )
    else:
        resolution = plan.method.resolution
        if resolution is None:
            matcher = ExactMatcher(plan)
            found, skipped = scan(plan, matcher, report, matcher.guess(plan))
        else:
            points = plan.shape.resolution if resolution == "auto" else int(resolution)
            found, skipped = scan(plan, ReducedMatcher(plan, points), report)
        if not len(found):
            notes.append(_why_nothing(plan, skipped))

    matches = tuple(
        Match(
            start=series.time_at(first),
            end=series.time_at(last),
            start_row=series.row_at(first),
            end_row=series.row_at(last),
            score=score,
            distance=distance,
            window=_own_copy(series.between(first, last)),
        )
        for first, last, score, distance in found.tolist()
    )
    outline = Outline(
        plan.shape.positions / plan.shape.length,
        plan.shape.values.T,
        plan.method.normalize,
        plan.axis.is_clock,
    )
    return Matches(matches, series, outline, skipped, tuple(notes))


def _own_copy(window: Series) -> Series:
    """So that a match outlives changes to the caller's buffer. A huge one stays a view."""
    if len(window) > _MAX_COPIED_SAMPLES:
        return window
    times = None if window.times is None else window.times.copy()
    return replace(window, values=np.array(window.values, dtype=float), times=times)


def _describe(plan: Plan, length: float) -> str:
    if not plan.axis.is_clock:
        return f"{length + 1:,.0f} rows"
    length *= plan.axis.step
    return format_seconds(length) if plan.series.has_clock else f"{length:g}"


def _why_nothing(plan: Plan, skipped: dict[str, int]) -> str:
    if not np.isfinite(plan.series.columns).all(axis=1).any():
        return "every sample is missing"
    causes = {
        "gap": "hold a long gap (raise `max_gap`, or give `duration` in rows)",
        "too few samples": f"have under {plan.limits.min_samples} samples (raise `duration`)",
        "flat": "are flat",
    }
    reasons = [f"{count:,} windows {causes[reason]}" for reason, count in skipped.items()]
    if plan.min_score > -np.inf:
        reasons.insert(0, f"no window scores {plan.min_score:g} or more (lower `min_score`)")
    return "; ".join(reasons) or "no window of that `duration` has enough samples that vary"
