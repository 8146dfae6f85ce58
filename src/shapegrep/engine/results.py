"""Turns selected windows into matches, and says why there are none."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ..constants import TOLERANCE
from ..matchers.matcher import Matcher
from ..model.conditions import Tally
from ..model.durations import format_seconds
from ..model.match import Context, Match, context_rows
from ..model.methods import PIP
from ..model.moments import time_writer
from ..model.outline import Outline
from ..model.series import Array, Series
from ..scoring.plan import Plan
from ..sources.source import Excerpt, Source
from ..support.errors import count, quoted

_MAX_COPIED_SAMPLES = 100_000
_MOST_PLACES = 3
_NEARLY_PERFECT = 0.5  # Only then is a match compared with the examples.


def make_match(
    series: Series,
    outline: Outline,
    first: int,
    last: int,
    score: float,
    rho: float | None = None,
    pips: Sequence[int] | None = None,
    distance: float | None = None,
    key: str | None = None,
    pattern: str | None = None,
    is_example: bool = False,
) -> Match:
    """A match. Unless it is huge, its window is a copy, and so outlives the caller's buffer."""
    margin = context_rows(first, last)
    lead = min(margin, first)
    wider = series.between(first - lead, last + margin, copy=last - first < _MAX_COPIED_SAMPLES)
    return Match(
        start=series.time_at(first),
        end=series.time_at(last),
        start_row=series.row_at(first),
        end_row=series.row_at(last),
        score=score,
        distance=distance,
        rho=rho,
        pip_rows=None
        if pips is None
        else tuple(pips if series.rows is None else series.rows[np.array(pips)].tolist()),
        key=key,
        pattern=pattern,
        is_example=is_example,
        context=Context(wider, lead, last - first + 1),
        outline=outline,
    )


def matches_in(
    source: Source, table: Array, matchers: Sequence[Matcher], keys: Sequence[str | None] = (None,)
) -> Iterator[tuple[int, Match]]:
    """The match for each window of a table, after the number of the member that it lies in."""
    for excerpt, row in zip(source.excerpts(table), table.tolist(), strict=True):
        (own, first, last, member), (*_, score, distance, pattern) = excerpt, row
        plan, (rho, pips) = matchers[pattern].plan, matchers[pattern].rho_and_pips(excerpt)
        is_example = score > _NEARLY_PERFECT and any(
            isinstance(one, Series)
            and np.array_equal(one.columns, own.head.columns[first : last + 1], equal_nan=True)
            for one in plan.query.like
        )
        place, name = (own.head, plan.outline, first, last), plan.query.name
        yield member, make_match(*place, score, rho, pips, distance, keys[member], name, is_example)


def left_out_in(source: Source, table: Array) -> Iterator[tuple[int, str]]:
    """A note on the stretches that no window can reach, after the number of their member."""
    members = source.bounds.searchsorted(table["first"], "right") - 1
    for member in np.unique(members).tolist():
        own = table[members == member]
        rows = own["last"] - own["first"] + 1
        places = [_place(excerpt) for excerpt in source.excerpts(own[_longest(rows)])]
        more = f", and {len(own) - len(places):,} more" * (len(own) > len(places))
        note = (
            f"left out {count(int(rows.sum()), 'row')} that long gaps cut too short for any window "
            f"(raise `max_gap`, or shorten `duration`): {', '.join(places)}{more}"
        )
        yield member, note


def _longest(rows: Array) -> Array:
    return np.sort(np.argsort(-rows, kind="stable")[:_MOST_PLACES])


def _place(excerpt: Excerpt) -> str:
    ends = excerpt.source.head.take(np.array([excerpt.first, excerpt.last]))
    if ends.times is None:
        return f"rows {ends.row_at(0)} to {ends.row_at(1)}"
    return " to ".join(map(time_writer([ends]), (ends.time_at(0), ends.time_at(1))))


def why_nothing(
    plan: Plan, source: Source, min_score: float, skipped: Mapping[str, int], tally: Tally
) -> str:
    """The note of a search that found no match."""
    limits, query = plan.limits, plan.query

    def described(length: float) -> str:
        if not source.axis.is_clock:
            return f"{length + 1:,.0f} rows"
        length *= plan.step
        return format_seconds(length) if source.head.has_clock else f"{length:g}"

    if plan.is_too_short:
        return (
            f"the series ({described(plan.extent)}) is shorter than the shortest window "
            f"({described(limits.shortest)}): try a shorter `duration`"
        )
    if source.whole is not None and not source.whole.is_present.any():
        return "every sample is missing"
    if limits.longest + TOLERANCE < limits.min_samples - 1:
        return (
            f"a window of {described(limits.longest)} usually has under "
            f"{limits.min_samples} samples, too few to show the shape: raise `duration`"
        )
    causes = {
        "gap": "hold a long gap (raise `max_gap`, give `duration` in rows, "
        "or give `hold` if only changes were logged)",
        "too few samples": f"have under {limits.min_samples} samples (raise `duration`)",
        "flat": "are flat",
        "prefilter failed": "made the prefilter fail",
    }
    skipped = {**skipped, "prefilter failed": tally.failed}
    reasons = [f"{number:,} windows {causes[why]}" for why, number in skipped.items() if number]
    tests = {
        "`prefilter`": query.prefilters,
        "`rho`": isinstance(plan.method, PIP),
        "the rules": query.rules,
    }
    if named := " and ".join(name for name, test in tests.items() if test):
        reached = f" with a score of {min_score:g} or more" if min_score > -np.inf else ""
        texts = [rule for rule in query.rules if isinstance(rule, str)]
        if len(query.rules) > 1 and 0 <= tally.rules_passed < len(texts):
            named += f": the nearest fails {quoted(texts[tally.rules_passed])}"
        reasons.insert(0, f"no window{reached} passes {named}")
    elif min_score > -np.inf:
        reasons.insert(0, f"no window scores {min_score:g} or more (lower `min_score`)")
    return "; ".join(reasons) or "no window of that `duration` has enough samples that vary"
