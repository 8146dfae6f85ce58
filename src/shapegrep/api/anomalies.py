"""Finds the stretches that are least like the rest, with no pattern given."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, NoReturn, Unpack

import numpy as np

from ..discovery.anomalies import CLEAR_SCORE
from ..io.times.spans import as_end
from ..io.view import View, as_shown
from ..model.durations import Duration, parse_durations, parse_length
from ..model.match import Match
from ..model.schema import ColumnGroup
from ..model.series import Array
from ..support.errors import ShapegrepError, count, number_within, whole_number
from ..support.options import Option, Section, check_names, takes_options
from ..support.progress import reporting
from .collection import Collection, collect
from .data import Access
from .matches import Matches
from .needs import Needs
from .options import AnyDuration, ClusterOptions, SeriesOptions, Until

if TYPE_CHECKING:
    from ..discovery.anomalies.offline import Finding
    from ..discovery.concatenation import Concatenation

# At most this many anomalies are listed, since more than that are hardly anomalous.
MOST_ANOMALIES = 1000

_Since = Annotated[
    Any, Option("Look only from here on, and take earlier data as normal.", Section.DATA, "WHEN")
]
_Every = Annotated[
    Duration | None,
    Option("Compare whole periods, like 1d, 1w or 48rows.", Section.NARROWING, "LENGTH"),
]
_Top = Annotated[
    int | None,
    Option(
        "How many to list. By default, all that stand out.", Section.NARROWING, "N", typed_as=int
    ),
]


class AnomalyOptions(SeriesOptions, ClusterOptions, total=False):
    """The options of `anomalies`, besides its positional ones."""

    until: Until
    min_score: Annotated[
        float | None,
        Option(
            f"The lowest score to list, from 0 to 1. Noise seldom reaches {CLEAR_SCORE}.",
            Section.NARROWING,
            "SCORE",
            typed_as=float,
        ),
    ]


@dataclass(frozen=True, eq=False, repr=False)
class Anomalies(Matches):
    """Matches that each have an `oddity`, a `description` and a `normal` stretch."""

    column_groups = ColumnGroup.COMMON | ColumnGroup.ANOMALY
    nouns = ("anomaly", "anomalies")

    def chance(self, *_: Any, **__: Any) -> NoReturn:
        """Anomalies have no p-values, so this raises a `ShapegrepError`."""
        raise ShapegrepError(
            f"anomalies have no pattern to try on noise, where a score of {CLEAR_SCORE} is rare"
        )

    suggest_min_score = chance


@takes_options
def anomalies(
    data: Any,
    duration: AnyDuration = None,
    since: _Since = None,
    every: _Every = None,
    top: _Top = None,
    **options: Unpack[AnomalyOptions],
) -> Anomalies:
    """Find the stretches of `data` that lie furthest from what is normal for it, oddest first.

    Args:
        data: The recording, in any form that `search` takes. It is held in memory.
        **options: Those of `AnomalyOptions`, and the arguments before them.

    Returns:
        With neither `top` nor `min_score`, all the stretches that stand out. If none does, the
        oddest stretch, and a note.

    Example:
        >>> import numpy as np
        >>> import shapegrep as sg
        >>> values = np.random.default_rng(0).normal(size=2000)
        >>> values[700:760] += 6
        >>> [(odd.start_row, odd.end_row, odd.oddity) for odd in sg.anomalies(values)]
        [(700, 759, 'level')]
    """
    from ..discovery.anomalies.offline import MIN_COMPARED_WINDOWS, find_anomalies  # Loads Numba.
    from ..discovery.anomalies.periods import whole_periods
    from ..discovery.concatenation import Concatenation

    check_names(options, anomalies)
    if duration is not None and every is not None:
        raise ShapegrepError("`every` sets the length itself: leave out `duration`")
    wanted = _Wanted.of(top, options.get("min_score"))
    lengths = None if duration is None else parse_durations(duration)
    period = None if every is None else parse_length("every", every)
    given_lengths = {}
    if lengths:
        given_lengths["duration"] = lengths[0]
    if period:
        given_lengths["every"] = period
    # All that comes before `since` is read too, as it shows what is normal.
    access = Access.of(options, Needs())
    since = as_end("since", since)

    with reporting(options.get("progress"), "seeking anomalies") as report:
        collection = collect(data, access, given_lengths)
        notes = list(collection.notes)
        concatenation = Concatenation.of(collection.named, lengths, options.get("max_gap"))
        periods = None
        if period:
            firsts, lasts, incomplete = whole_periods(concatenation, period, MIN_COMPARED_WINDOWS)
            periods = (firsts, lasts)
            if incomplete:
                notes.append(f"left out {count(incomplete, 'incomplete period')}")
        may_be_odd = _samples_from(since, concatenation)
        findings = find_anomalies(
            concatenation, may_be_odd, periods, wanted.most, wanted.least_score, access.pool, report
        )

    listed, notes_on_list = wanted.among(findings)
    result = _empty_result(collection, (*notes, *notes_on_list), wanted.min_score)
    return result.with_only(
        tuple(_as_match(concatenation, finding, access.view.log) for finding in listed)
    )


class _Wanted(NamedTuple):
    """Which anomalies the user asked for."""

    top: int | None
    min_score: float | None

    @classmethod
    def of(cls, top: object, min_score: object) -> "_Wanted":
        checked_top = None if top is None else whole_number("top", top, 1)
        if checked_top is not None and checked_top > MOST_ANOMALIES:
            raise ShapegrepError(f"`top` is limited to {MOST_ANOMALIES:,} anomalies")
        checked_score = None if min_score is None else number_within("min_score", min_score, 0, 1)
        return cls(checked_top, checked_score)

    @property
    def most(self) -> int:
        return MOST_ANOMALIES if self.top is None else self.top

    @property
    def least_score(self) -> float:
        if self.min_score is not None:
            return self.min_score
        return CLEAR_SCORE if self.top is None else 0.0

    def among(self, findings: "list[Finding]") -> "tuple[list[Finding], list[str]]":
        """The findings to list, with a note if they are not simply all that stand out."""
        listed = [finding for finding in findings if finding.score >= self.least_score]
        if self.min_score and not listed:
            return [], [f"no stretch scores {self.min_score:g} or more (lower `min_score`)"]
        if not findings or findings[0].score < CLEAR_SCORE:
            note = f"nothing stands out: scores under {CLEAR_SCORE} are what noise gets"
            return listed or findings[:1], [note]
        if self.top is None and len(listed) == self.most:
            return listed, [f"these are the oddest {self.most:,}, and there may be more"]
        return listed, []


def _empty_result(
    collection: Collection, notes: tuple[str, ...], min_score: float | None
) -> Anomalies:
    """A result that has everything but its anomalies."""
    in_memory = {key: as_shown(series) for key, series in collection.named}
    _, first = collection.named[0]
    return Anomalies(
        (),
        series=in_memory.get(None, first.between(0, -1)),
        skipped={},
        notes=notes,
        errors=collection.errors,
        min_score=min_score,
        origin=replace(collection.origin, in_memory=in_memory, files={}, view=View(), wait=0.0),
    )


def _samples_from(since: str, concatenation: "Concatenation") -> Array:
    """Which samples of the concatenated series lie at or after `since`."""
    if not since:
        return np.ones(len(concatenation.block), bool)
    is_later = []
    for member in concatenation.members:
        bounds = View(since).bounds(member.head)
        has_any = bounds.first < bounds.stop
        is_later.append(has_any & (np.arange(len(member.head)) >= bounds.first))
    present_rows = concatenation.block.rows(np.arange(len(concatenation.block)))
    return np.asarray(np.concatenate(is_later)[present_rows])


def _as_match(concatenation: "Concatenation", finding: "Finding", log: bool) -> Match:
    from ..discovery.anomalies.reports import Excerpt, anomaly_match  # Loads Numba.

    firsts, lasts = np.array([finding.odd, finding.normal]).T
    odd, normal = [
        Excerpt(concatenation.members[member].head, first, last, concatenation.keys[member])
        for member, first, last in concatenation.located(firsts, lasts)
    ]
    return anomaly_match(
        odd,
        normal,
        finding.channel,
        finding.view,
        finding.score,
        by_time=concatenation.by_time,
        log=log,
    )
