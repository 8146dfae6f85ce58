"""Turns selected windows into matches, and says why there are none."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from ..matchers.matcher import Matcher
from ..model.conditions import Tally
from ..model.durations import format_seconds
from ..model.match import Context, Match, Share, context_rows
from ..model.methods import PIP
from ..model.moments import time_writer
from ..model.outline import Outline
from ..model.series import Array, Series
from ..scoring.plan import Plan
from ..sources.source import Excerpt, Source
from ..support.errors import count, quoted
from ..support.frozen import changed
from ..support.rounding import TOLERANCE
from .places import are_copies

_MAX_COPIED_SAMPLES = 100_000
_MOST_PLACES = 3
_NOTHING = Context(Series(np.empty(0)), 0, 0)


def make_matches(
    series: Series,
    outline: Outline,
    firsts: Array,
    lasts: Array,
    least_margin: int = 0,
    /,
    **fields: Iterable[Any],
) -> Iterator[Match]:
    """The matches at some windows of a series, given a column for each of their other fields.

    Unless it is huge, a match's window is a copy, and so outlives the caller's buffer. Its context
    has at least `least_margin` samples on each side, where the series has them.
    """
    series = series.as_given()
    margins = np.maximum(context_rows(firsts, lasts), least_margin)
    leads, sizes = np.minimum(margins, firsts), lasts - firsts + 1
    spans = np.array([firsts - leads, lasts + margins, leads, sizes]).T.tolist()
    rows = np.array([firsts, lasts])
    start_rows, end_rows = (rows if series.rows is None else series.rows[rows]).tolist()
    columns = {
        "start": series.times_at(firsts),
        "end": series.times_at(lasts),
        "start_row": start_rows,
        "end_row": end_rows,
        "context": [
            Context(series.between(low, high, copy=size <= _MAX_COPIED_SAMPLES), lead, size)
            for low, high, lead, size in spans
        ],
        **fields,
    }
    blank = Match(
        start=None, end=None, start_row=0, end_row=0, score=0, context=_NOTHING, outline=outline
    )
    for values in zip(*columns.values(), strict=False):
        yield changed(blank, zip(columns, values, strict=False))


def pip_rows(series: Series, pips: Array) -> Iterable[tuple[int, ...]]:
    return map(tuple, (pips if series.rows is None else series.rows[pips]).tolist())


def matches_in(
    source: Source, table: Array, matchers: Sequence[Matcher], keys: Sequence[str | None] = (None,)
) -> list[tuple[int, Match]]:
    """The match for each window of a table, after the number of the member that it lies in."""
    found: dict[int, tuple[int, Match]] = {}
    for pattern, matcher in enumerate(matchers):
        ranks, plan = np.flatnonzero(table["pattern"] == pattern), matcher.plan
        for excerpt in source.excerpts(table.take(ranks)):
            own, member = ranks[excerpt.ranks], excerpt.member
            series, firsts, lasts = excerpt.source.head, excerpt.firsts, excerpt.lasts
            fields: dict[str, Iterable[Any]] = {
                "score": table["score"][own].tolist(),
                "distance": table["distance"][own].tolist(),
                "key": repeat(keys[member]),
                "pattern": repeat(plan.query.name),
                "complete": repeat(Share(plan.query.share)),
                "is_example": are_copies(plan.query.like, series, firsts, lasts).tolist(),
            }
            if fit := matcher.pip_fit(excerpt):
                fields |= {"rho": fit.rhos.tolist(), "pip_rows": pip_rows(series, fit.pips)}
            matches = make_matches(series, plan.outline, firsts, lasts, **fields)
            found.update(zip(own.tolist(), zip(repeat(member), matches), strict=True))
    return [found[rank] for rank in range(len(table))]


def left_out_in(source: Source, table: Array) -> Iterator[tuple[int, str]]:
    """A note on the stretches that no window can reach, after the number of their member."""
    members = source.members_at(table["first"])
    for member in np.unique(members).tolist():
        own = table[members == member]
        rows = own["last"] - own["first"] + 1
        places = [_place(*source.excerpts(own[[rank]])) for rank in _longest(rows)]
        more = f", and {len(own) - len(places):,} more" * (len(own) > len(places))
        note = (
            f"left out {count(int(rows.sum()), 'row')} that long gaps cut too short for any window "
            f"(raise `max_gap`, or shorten `duration`): {', '.join(places)}{more}"
        )
        yield member, note


def _longest(rows: Array) -> Array:
    return np.sort(np.argsort(-rows, kind="stable")[:_MOST_PLACES])


def _place(excerpt: Excerpt) -> str:
    ends = excerpt.source.head.take(np.append(excerpt.firsts, excerpt.lasts))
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

    where = " at the end" * (query.ending is not None)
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
        if tally.nearest[1]:
            named += f": the nearest fails {quoted(tally.nearest[1])}"
        reasons.insert(0, f"no window{where}{reached} passes {named}")
    elif min_score > -np.inf:
        reasons.insert(0, f"no window{where} scores {min_score:g} or more (lower `min_score`)")
    elif query.lone_sketch and not reasons:
        reasons.append(f"no window{where} of that `duration` has every rise and fall of the sketch")
    return "; ".join(reasons) or "no window of that `duration` has enough samples that vary"
