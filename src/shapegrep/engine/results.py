"""Turns the windows that a search selected into matches, and writes the notes on what it missed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from ..matchers.matcher import Matcher
from ..model.conditions import Tally
from ..model.durations import format_seconds
from ..model.match import Context, FloatTrueOnlyAtOne, Match, context_margin
from ..model.methods import PIP
from ..model.moments import time_writer
from ..model.notes import Note, NoteKind
from ..model.outline import Outline
from ..model.series import Array, Series
from ..scoring.plan import Plan
from ..sources.source import Excerpt, Source
from ..support.errors import count, quoted
from ..support.frozen import changed
from ..support.rounding import TOLERANCE
from .places import are_copies

# A window of up to this many samples is copied into its match, and a longer one stays a view.
_MAX_COPIED_SAMPLES = 100_000

# This context stands in until a match is given its real one.
_EMPTY_CONTEXT = Context(Series(np.empty(0)), 0, 0)


def make_matches(
    series: Series,
    outline: Outline,
    firsts: Array,
    lasts: Array,
    least_margin: int = 0,
    /,
    **fields: Iterable[Any],
) -> Iterator[Match]:
    """Yield a match for each of some windows of a series.

    Args:
        series: The series as it was searched.
        outline: The patterns, which all of the matches share.
        firsts: The first sample of each window.
        lasts: The last sample of each window.
        least_margin: The fewest samples of context on each side, where the series has them.
        fields: Further fields of `Match`, each with a value for each window. One may be endless.
    """
    series = series.as_given()
    end_samples = np.array([firsts, lasts])
    end_rows = end_samples if series.rows is None else series.rows[end_samples]
    columns = {
        "start": series.times_at(firsts),
        "end": series.times_at(lasts),
        "start_row": end_rows[0].tolist(),
        "end_row": end_rows[1].tolist(),
        "context": _contexts(series, firsts, lasts, least_margin),
        **fields,
    }

    # Matches are made by the thousand, and copying a blank one is quicker than the constructor.
    blank = Match(
        start=None,
        end=None,
        start_row=0,
        end_row=0,
        score=0,
        context=_EMPTY_CONTEXT,
        outline=outline,
    )
    for values in zip(*columns.values(), strict=False):
        yield changed(blank, zip(columns, values, strict=False))


def _contexts(series: Series, firsts: Array, lasts: Array, least_margin: int) -> list[Context]:
    """Return each window with its margins.

    Unless a window is huge its samples are copied, so that they outlive the caller's buffer.
    """
    margins = np.maximum(context_margin(firsts, lasts), least_margin)
    leads = np.minimum(margins, firsts)
    sizes = lasts - firsts + 1
    spans = np.array([firsts - leads, lasts + margins, leads, sizes]).T.tolist()
    return [
        Context(series.between(first, last, copy=size <= _MAX_COPIED_SAMPLES), lead, size)
        for first, last, lead, size in spans
    ]


def pip_rows(series: Series, pips: Array) -> Iterable[tuple[int, ...]]:
    """Return the rows in the input of each window's PIPs, given as (windows, PIPs) samples."""
    rows = pips if series.rows is None else series.rows[pips]
    return map(tuple, rows.tolist())


def matches_in(
    source: Source, table: Array, matchers: Sequence[Matcher], keys: Sequence[str | None] = (None,)
) -> list[tuple[int, Match]]:
    """Return a pair (member, match) for each window of a table, in the table's order.

    A source may pack several series, its members. `keys` has the key of each member, and
    `matchers` has the matcher of each pattern.
    """
    by_rank: dict[int, tuple[int, Match]] = {}
    for pattern, matcher in enumerate(matchers):
        pattern_ranks = np.flatnonzero(table["pattern"] == pattern)
        for excerpt in source.excerpts(table.take(pattern_ranks)):
            ranks = pattern_ranks[excerpt.ranks]
            matches = _matches_in_excerpt(excerpt, table, ranks, matcher, keys[excerpt.member])
            pairs = zip(repeat(excerpt.member), matches)
            by_rank.update(zip(ranks.tolist(), pairs, strict=True))
    return [by_rank[rank] for rank in range(len(table))]


def _matches_in_excerpt(
    excerpt: Excerpt, table: Array, ranks: Array, matcher: Matcher, key: str | None
) -> Iterator[Match]:
    """Yield the matches of one pattern in one excerpt, whose windows are at `ranks` in `table`."""
    series = excerpt.source.head
    query = matcher.plan.query
    fields: dict[str, Iterable[Any]] = {
        "score": table["score"][ranks].tolist(),
        "distance": table["distance"][ranks].tolist(),
        "key": repeat(key),
        "pattern": repeat(query.name),
        "complete": repeat(FloatTrueOnlyAtOne(query.share)),
        "is_example": are_copies(query.like, series, excerpt.firsts, excerpt.lasts).tolist(),
    }
    pip_fit = matcher.pip_fit(excerpt)
    if pip_fit is not None:
        fields["rho"] = pip_fit.rhos.tolist()
        fields["pip_rows"] = pip_rows(series, pip_fit.pips)
    return make_matches(series, matcher.plan.outline, excerpt.firsts, excerpt.lasts, **fields)


# A note on the stretches that were left out says where this many of the longest lie.
_MAX_NAMED_STRETCHES = 3


def left_out_in(source: Source, table: Array) -> Iterator[tuple[int, str]]:
    """Yield a pair (member, note) for each series with stretches that no window can reach.

    `table` has the first and the last sample of each such stretch.
    """
    members = source.members_at(table["first"])
    for member in np.unique(members).tolist():
        yield member, _left_out_note(source, table[members == member])


def _left_out_note(source: Source, stretches: Array) -> str:
    sizes = stretches["last"] - stretches["first"] + 1
    longest = np.argsort(-sizes, kind="stable")[:_MAX_NAMED_STRETCHES]
    places = []
    for index in np.sort(longest):
        [excerpt] = source.excerpts(stretches[[index]])
        places.append(_describe_place(excerpt))
    if len(stretches) > len(longest):
        places.append(f"and {len(stretches) - len(longest):,} more")
    return (
        f"left out {count(int(sizes.sum()), 'row')} that long gaps cut too short for any window "
        f"(raise `max_gap`, or shorten `duration`): {', '.join(places)}"
    )


def _describe_place(excerpt: Excerpt) -> str:
    """Say where an excerpt's only stretch starts and ends."""
    ends = excerpt.source.head.take(np.append(excerpt.firsts, excerpt.lasts))
    if ends.times is None:
        return f"rows {ends.row_at(0)} to {ends.row_at(1)}"
    write_time = time_writer([ends])
    return f"{write_time(ends.time_at(0))} to {write_time(ends.time_at(1))}"


def why_nothing(
    plan: Plan, source: Source, min_score: float, skipped: Mapping[str, int], tally: Tally
) -> Note:
    """Return the note of a search that found no match.

    `skipped` counts the windows that were never scored, by reason, and `tally` tells how the rest
    fared with the prefilters and the rules.
    """
    text = _why_no_window_fits(plan, source)
    if text is None:
        text = _why_no_window_passes(plan, min_score, skipped, tally)
    return Note(text, NoteKind.NOTHING_FOUND)


def _why_no_window_fits(plan: Plan, source: Source) -> str | None:
    """Say why the series cannot hold any window, or return None if it can."""
    limits = plan.limits
    if plan.is_too_short:
        extent = _describe_length(plan.extent, plan, source)
        shortest = _describe_length(limits.shortest, plan, source)
        return (
            f"the series ({extent}) is shorter than the shortest window ({shortest}): "
            "try a shorter `duration`"
        )
    if source.whole is not None and not source.whole.is_present.any():
        return "every sample is missing"
    if limits.longest + TOLERANCE < limits.min_samples - 1:
        return (
            f"a window of {_describe_length(limits.longest, plan, source)} usually has under "
            f"{limits.min_samples} samples, too few to show the shape: raise `duration`"
        )
    return None


def _describe_length(steps: float, plan: Plan, source: Source) -> str:
    """Write a length that is given in steps between samples as the user would give it."""
    if not source.axis.is_clock:
        return f"{steps + 1:,.0f} rows"
    length = steps * plan.step
    return format_seconds(length) if source.head.has_clock else f"{length:g}"


def _why_no_window_passes(
    plan: Plan, min_score: float, skipped: Mapping[str, int], tally: Tally
) -> str:
    """Say what the windows failed, and then how many were skipped for each reason."""
    query = plan.query
    no_window = "no window" if query.ending is None else "no window at the end"
    has_min_score = min_score > -np.inf
    tests = _names_of_tests(plan)
    reasons = _reasons_for_skipping(plan, {**skipped, "prefilter failed": tally.failed})

    if tests:
        with_score = f" with a score of {min_score:g} or more" if has_min_score else ""
        failure = f"{no_window}{with_score} passes {' and '.join(tests)}"
        nearest_failed_rule = tally.nearest[1]
        if nearest_failed_rule:
            failure += f": the nearest fails {quoted(nearest_failed_rule)}"
        return "; ".join([failure, *reasons])
    if has_min_score:
        failure = f"{no_window} scores {min_score:g} or more (lower `min_score`)"
        return "; ".join([failure, *reasons])
    if reasons:
        return "; ".join(reasons)
    if query.lone_sketch:
        return f"{no_window} of that `duration` has every rise and fall of the sketch"
    return "no window of that `duration` has enough samples that vary"


def _names_of_tests(plan: Plan) -> list[str]:
    """Name what a window has to pass, besides the lowest score."""
    names = []
    if plan.query.prefilters:
        names.append("`prefilter`")
    if isinstance(plan.method, PIP):
        names.append("`rho`")
    if plan.query.rules:
        names.append("the rules")
    return names


def _reasons_for_skipping(plan: Plan, skipped: Mapping[str, int]) -> list[str]:
    explanations = {
        "gap": (
            "hold a long gap (raise `max_gap`, give `duration` in rows, "
            "or give `hold` if only changes were logged)"
        ),
        "too few samples": f"have under {plan.limits.min_samples} samples (raise `duration`)",
        "flat": "are flat",
        "prefilter failed": "made the prefilter fail",
    }
    return [
        f"{windows:,} windows {explanations[reason]}"
        for reason, windows in skipped.items()
        if windows
    ]
