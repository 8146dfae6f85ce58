"""From a plan to its matches."""

import numpy as np

from ..durations import format_seconds
from ..kernels.windows import TOLERANCE
from ..matches import Matches
from ..methods import PIP
from ..progress import Report
from ..series import Array
from .exact import ExactMatcher
from .pip_matcher import PipMatcher
from .pips import as_line, judge
from .plan import Plan
from .reduced import ReducedMatcher, auto_resolution
from .results import make_match, outline_of
from .scan import scan
from .selector import NO_CANDIDATES


def run(plan: Plan, report: Report) -> Matches:
    series, notes = plan.series, list(plan.notes)
    found, skipped = NO_CANDIDATES, dict[str, int]()
    if plan.limits.shortest > plan.axis.extent + TOLERANCE:
        notes.append(
            f"the series ({_describe(plan, plan.axis.extent)}) is shorter than the shortest "
            f"window ({_describe(plan, plan.limits.shortest)}): try a shorter `duration`"
        )
    else:
        found, skipped = _scan(plan, report)
        skipped |= plan.tally.conclude(stacklevel=3)
        skipped.pop("prefilter", None)  # How many it saw depends on the pruning.
        if not len(found):
            notes.append(_why_nothing(plan, skipped))

    matches = tuple(
        make_match(series, first, last, score, *_rho_and_pips(plan, first, last), distance)
        for first, last, score, distance in found.tolist()
    )
    outline = outline_of(plan.shape, plan.method.normalize, plan.axis.is_clock)
    return Matches(matches, series, outline, skipped, tuple(notes))


def _scan(plan: Plan, report: Report) -> tuple[Array, dict[str, int]]:
    if isinstance(plan.method, PIP):
        return scan(plan, PipMatcher(plan), report)
    resolution = plan.method.resolution
    if resolution is None:
        matcher = ExactMatcher(plan)
        return scan(plan, matcher, report, matcher.guess(plan))
    points = auto_resolution(plan) if resolution == "auto" else int(resolution)
    reduced = ReducedMatcher(plan, points)
    return scan(plan, reduced, report, reduced.guess(plan))


def _rho_and_pips(plan: Plan, first: int, last: int) -> tuple[float | None, list[int] | None]:
    if not isinstance(plan.method, PIP) or plan.template is None:
        return None, None
    samples = first + np.flatnonzero(np.isfinite(plan.series.values[first : last + 1]))
    line = as_line(plan.axis.positions(samples), plan.series.values[samples], plan.axis.step)
    judged = judge(line, np.array([0]), np.array([len(samples) - 1]), plan.template)
    return float(judged.rhos[0]), samples[judged.pips[0]].tolist()


def _describe(plan: Plan, length: float) -> str:
    if not plan.axis.is_clock:
        return f"{length + 1:,.0f} rows"
    length *= plan.axis.step
    return format_seconds(length) if plan.series.has_clock else f"{length:g}"


def _why_nothing(plan: Plan, skipped: dict[str, int]) -> str:
    if not np.isfinite(plan.series.columns).all(axis=1).any():
        return "every sample is missing"
    if plan.limits.longest + TOLERANCE < plan.limits.min_samples - 1:
        return (
            f"a window of {_describe(plan, plan.limits.longest)} usually has under "
            f"{plan.limits.min_samples} samples, too few to show the shape: raise `duration`"
        )
    causes = {
        "gap": "hold a long gap (raise `max_gap`, or give `duration` in rows)",
        "too few samples": f"have under {plan.limits.min_samples} samples (raise `duration`)",
        "flat": "are flat",
        "prefilter failed": "made the prefilter fail",
    }
    reasons = [f"{count:,} windows {causes[reason]}" for reason, count in skipped.items()]
    if plan.prefilters or plan.rules or isinstance(plan.method, PIP):
        tests = {
            "`prefilter`": plan.prefilters,
            "`rho`": isinstance(plan.method, PIP),
            "the rules": plan.rules,
        }
        named = " and ".join(name for name, test in tests.items() if test)
        reached = f" with a score of {plan.min_score:g} or more" if plan.min_score > -np.inf else ""
        reasons.insert(0, f"no window{reached} passes {named}")
    elif plan.min_score > -np.inf:
        reasons.insert(0, f"no window scores {plan.min_score:g} or more (lower `min_score`)")
    return "; ".join(reasons) or "no window of that `duration` has enough samples that vary"
