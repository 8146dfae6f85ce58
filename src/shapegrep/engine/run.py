"""From a plan to its matches."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from ..conditions import Tally
from ..durations import format_seconds
from ..kernels.windows import TOLERANCE
from ..matches import Match, Matches
from ..methods import PIP
from ..progress import Report
from ..series import Array
from .exact import ExactMatcher
from .pip_matcher import PipMatcher
from .pips import as_line, judge
from .plan import Plan
from .reduced import ReducedMatcher, auto_resolution
from .results import make_match
from .scan import scan
from .tasks import Matcher, read_piece, shifted

_NEAR_ROWS = 1 << 20


@dataclass
class Found:
    """What a search of one series, or of a pack, comes to."""

    matches: list[Match] = field(default_factory=list)
    skipped: dict[str, int] = field(default_factory=dict)
    why_nothing: str | None = None


def run(plan: Plan, report: Report) -> Matches:
    found = find(plan, report)
    skipped = conclude(plan.tally, found.skipped)
    notes = (
        plan.notes
        if found.matches
        else (*plan.notes, found.why_nothing or why_nothing(plan, skipped))
    )
    series = plan.series.between(0, -1) if plan.stored else plan.series
    return Matches(tuple(found.matches), series, plan.outline, skipped, notes)


def conclude(tally: Tally, skipped: dict[str, int]) -> dict[str, int]:
    skipped = skipped | tally.conclude(stacklevel=4)
    skipped.pop("prefilter", None)  # How many it saw depends on the pruning.
    return skipped


def is_too_short(plan: Plan) -> bool:
    return plan.limits.shortest > plan.axis.extent + TOLERANCE


def find(plan: Plan, report: Report, matcher: Matcher | None = None) -> Found:
    if is_too_short(plan):
        return Found(
            why_nothing=f"the series ({_describe(plan, plan.axis.extent)}) is shorter than the "
            f"shortest window ({_describe(plan, plan.limits.shortest)}): try a shorter `duration`"
        )
    matcher = matcher or matcher_for(plan)
    table, skipped = scan(plan, matcher, report, first_bar(plan, matcher))
    if plan.stored:
        return Found(_stored_matches(plan, table), skipped)
    return Found([match_in(plan, *window) for window in table.tolist()], skipped)


def first_bar(plan: Plan, matcher: Matcher) -> float:
    return -math.inf if plan.stored or plan.pool.is_remote else matcher.guess(plan)


def matcher_for(plan: Plan) -> Matcher:
    if isinstance(plan.method, PIP):
        return PipMatcher(plan)
    resolution = plan.method.resolution
    if resolution is None:
        return ExactMatcher(plan)
    return ReducedMatcher(plan, auto_resolution(plan) if resolution == "auto" else int(resolution))


def match_in(plan: Plan, first: int, last: int, score: float, distance: float) -> Match:
    return make_match(plan.series, first, last, score, *_rho_and_pips(plan, first, last), distance)


def _stored_matches(plan: Plan, table: Array) -> list[Match]:
    """Those that lie near each other are read together."""
    matches, order = {}, np.argsort(table["first"])
    neighbourhoods = table["first"][order] // _NEAR_ROWS
    for ranks in filter(len, np.split(order, 1 + np.flatnonzero(np.diff(neighbourhoods)))):
        first, last = int(table["first"][ranks[0]]), int(table["last"][ranks[-1]])
        piece = read_piece(replace(plan, axis=plan.axis.piece(first, last + 1)), in_full=True)
        for rank, window in zip(ranks, shifted(table[ranks], -first).tolist(), strict=True):
            matches[rank] = match_in(piece, *window)
    return [matches[rank] for rank in range(len(table))]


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


def why_nothing(plan: Plan, skipped: dict[str, int]) -> str:
    if not plan.stored and not np.isfinite(plan.series.columns).all(axis=1).any():
        return "every sample is missing"
    if plan.limits.longest + TOLERANCE < plan.limits.min_samples - 1:
        return (
            f"a window of {_describe(plan, plan.limits.longest)} usually has under "
            f"{plan.limits.min_samples} samples, too few to show the shape: raise `duration`"
        )
    causes = {
        "gap": "hold a long gap (raise `max_gap`, give `duration` in rows, "
        "or give `hold` if only changes were logged)",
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
