"""Summarises what followed the matches, beside what follows any moment of the same series."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..model.durations import Duration, Length, parse_length
from ..model.match import MatchList
from ..model.series import Array, Series
from .edge import SHIFTS, EdgeTest
from .horizon import ChangeMeasure, ForwardChanges

# A fan chart shows these quantiles of the paths.
QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9)

# A path divides the horizon into this many steps.
_STEPS = 60

# The baseline is taken from about this many evenly spaced moments of all the series together.
_BASELINE_MOMENTS = 20_000


class Summary(NamedTuple):
    """The mean and the median of some changes over a whole horizon, and the share that rise."""

    mean: float
    median: float
    share_up: float

    @classmethod
    def of(cls, changes: Array) -> "Summary":
        if not len(changes):
            return cls(np.nan, np.nan, np.nan)
        return cls(float(changes.mean()), float(np.median(changes)), float((changes > 0).mean()))


class _BaselineMoments(NamedTuple):
    """The moments that one series gives to the baseline, from which their paths can be drawn."""

    series: Series
    measure: ChangeMeasure
    starts: Array

    def paths(self, steps: Array) -> Array:
        return ForwardChanges(self.series, self.measure).paths(self.starts, steps)


@dataclass(frozen=True, eq=False, repr=False)
class OutcomeStatistics:
    """The changes after some matches and after any moment, in the series' units or in percent.

    Attributes:
        horizon: How far ahead each change is measured.
        wait: How long after a match the test for an edge starts, as a share of its length.
        look_ahead: How far past a match the search looked, as a share of its length.
        percent: Whether the changes are in percent.
        changes: The change after each match, in order. It is measured from the match's last
            sample, or from when an alert was known. It is NaN too near the end of the data.
        matched: The mean, the median and the share that rise, of those changes.
        baseline: The same summary for all moments of the same series.
        edge: How far the mean change lies above the usual one, if each horizon starts only after
            the `wait`. The search chose a match's end by what came next, so that is no evidence.
        interval: A 95% interval for the edge. If it holds 0, the data shows no edge. It allows
            that any change within the search's look ahead is of the search's own making.
        steps: Places along the horizon, from 0 to 1.
        paths: Each match's change at each of the `steps`, as (matches, steps).
        is_from_alerts: Whether the matches are alerts, each with the moment when it was known.
    """

    horizon: Length
    wait: float
    look_ahead: float
    percent: bool
    changes: Array
    matched: Summary
    baseline: Summary
    edge: float
    interval: tuple[float, float]
    steps: Array
    paths: Array
    is_from_alerts: bool
    _baseline_moments: tuple[_BaselineMoments, ...]

    @cached_property
    def matched_fan(self) -> Array:
        """The 10, 25, 50, 75 and 90% quantiles of the matches' paths, as (quantiles, steps)."""
        return _fan(self.paths[np.isfinite(self.changes)])

    @cached_property
    def baseline_fan(self) -> Array:
        """The 10, 25, 50, 75 and 90% quantiles of the paths from any moment.

        They are computed on demand, since they take longer than all the rest and only pictures
        need them.
        """
        no_paths = np.empty((0, len(self.steps)))
        paths = [moments.paths(self.steps) for moments in self._baseline_moments]
        return _fan(np.vstack([no_paths, *paths]))

    @property
    def counted(self) -> int:
        """How many matches have a change."""
        return int(np.isfinite(self.changes).sum())

    @property
    def left_out(self) -> int:
        """How many matches are followed by too little data to have a change."""
        return len(self.changes) - self.counted

    @property
    def span(self) -> str:
        """The horizon as text."""
        return str(self.horizon)

    @property
    def verdict(self) -> str:
        """One line that says whether the data shows an edge."""
        if not self.counted:
            return f"no match is followed by {self.span} of data"
        if np.isnan(self.edge):
            return "too little data follows the matches to test for an edge"
        low, high = self.interval
        finding = "no clear edge" if low <= 0 <= high else "an edge"
        interval = f"95%: {self.written(low)} to {self.written(high)}"
        return f"{finding}: {self.written(self.edge)} ({interval})"

    def written(self, change: float) -> str:
        """Format a change as the table does.

        Args:
            change: A change in the series' units, or in percent if the outcomes are.

        Returns:
            The change with its sign and three significant digits.

        Example:
            >>> import shapegrep as sg
            >>> matches = sg.query([0, 2, 0, 1, 1, 3, 1], [0, 1, 0], window="3rows")
            >>> matches.outcomes("2rows").written(1.2345)
            '+1.23'
        """
        text = np.format_float_positional(change, 3, fractional=False, trim="-", sign=True)
        if len(text) >= 12:
            text = f"{change:+.3g}"
        return f"{text}%" if self.percent else text

    @property
    def table(self) -> list[list[str]]:
        """A header and the two summaries, as rows of text. It is empty if no match counts."""
        if not self.counted:
            return []
        noun = "match" if self.counted == 1 else "matches"
        return [
            [f"next {self.span}", "mean", "median", "up"],
            self._table_row(f"{self.counted:,} {noun}", self.matched),
            self._table_row("any moment", self.baseline),
        ]

    def _table_row(self, name: str, summary: Summary) -> list[str]:
        mean, median, share_up = summary
        return [name, self.written(mean), self.written(median), f"{share_up:.0%}"]

    @property
    def remarks(self) -> list[str]:
        """The caveats that belong under the table."""
        remarks = []
        if self.is_from_alerts:
            remarks.append("counted from the moment at which each match was known")
        if self.wait < self.look_ahead:
            remarks.append(
                f"the search chose each match knowing the next {self.look_ahead:.0%} of its "
                "length, so a change within that is no evidence of an edge"
            )
        elif self.wait:
            reason = ", since the search saw that far" if self.wait == self.look_ahead else ""
            remarks.append(
                f"the test for an edge first waits for {self.wait:.0%} of a match's length{reason}"
            )
        if self.left_out:
            remarks.append(f"left out: {self.left_out:,} with too little data after")
        return remarks


def outcomes_of(
    matches: MatchList,
    members: Mapping[str | None, Series],
    horizon: Duration,
    wait: float,
    look_ahead: float,
    channel: int | str,
    percent: bool,
) -> OutcomeStatistics:
    """Measure what followed the matches. `members` holds the series that were searched, by key.

    `OutcomeStatistics` describes the other arguments.
    """
    measure = ChangeMeasure(parse_length("horizon", horizon), channel, percent)
    by_time = bool(matches) and matches[0].outline.by_time
    steps = np.linspace(0, 1, _STEPS + 1)
    paths = np.full((len(matches), len(steps)), np.nan)
    baseline = _Baseline(measure, len(matches))
    edge_test = EdgeTest(wait, look_ahead, by_time)

    indices_by_key = _indices_by_key(matches)
    for key, series in members.items():
        if key not in indices_by_key:
            continue
        indices = np.array(indices_by_key[key])
        matches_in_series = [matches[index] for index in indices_by_key[key]]
        forward = ForwardChanges(series, measure)
        starts = forward.starts_after(matches_in_series, 0, by_time)
        is_usable = starts < forward.usable_starts
        if not is_usable.any():
            continue
        paths[indices[is_usable]] = forward.paths(starts[is_usable], steps)
        usual_change = baseline.add(series, forward, indices[is_usable])
        edge_test.add(forward, matches_in_series, usual_change)

    changes = paths[:, -1].copy()
    is_counted = np.isfinite(changes)
    edge = edge_test.result()
    return OutcomeStatistics(
        horizon=measure.horizon,
        wait=wait,
        look_ahead=look_ahead,
        percent=percent,
        changes=changes,
        matched=Summary.of(changes[is_counted]),
        baseline=baseline.summary(is_counted),
        edge=edge.size,
        interval=edge.interval,
        steps=steps,
        paths=paths,
        is_from_alerts=bool(matches) and matches[0].known_at is not None,
        _baseline_moments=tuple(baseline.moments),
    )


class _Baseline:
    """Collects the changes after any moment. Each series weighs as it does among the matches."""

    def __init__(self, measure: ChangeMeasure, match_count: int) -> None:
        self._measure = measure
        self._match_count = match_count
        self._changes: list[Array] = []
        self._usual_change_by_match = np.full(match_count, np.nan)
        self.moments: list[_BaselineMoments] = []

    def add(self, series: Series, forward: ForwardChanges, match_indices: Array) -> float:
        """Add the series that holds those matches, and return its mean change."""
        size = max(_BASELINE_MOMENTS * len(match_indices) // self._match_count, SHIFTS)
        starts = np.arange(size) * forward.usable_starts // size
        changes = forward.changes(starts)
        has_change = np.isfinite(changes)
        self._changes.append(changes[has_change])
        self.moments.append(_BaselineMoments(series, self._measure, starts[has_change]))

        usual_change = float(changes[has_change].mean()) if has_change.any() else 0.0
        self._usual_change_by_match[match_indices] = usual_change
        return usual_change

    def summary(self, is_counted: Array) -> Summary:
        """The summary of all moments. Its mean weighs each series by its matches that count."""
        pooled = Summary.of(np.concatenate([np.empty(0), *self._changes]))
        weighted = Summary.of(self._usual_change_by_match[is_counted])
        return pooled._replace(mean=weighted.mean)


def _indices_by_key(matches: MatchList) -> dict[str | None, list[int]]:
    indices: dict[str | None, list[int]] = {}
    for index, match in enumerate(matches):
        indices.setdefault(match.key, []).append(index)
    return indices


def _fan(paths: Array) -> Array:
    """The `QUANTILES` of the paths at each step."""
    if not len(paths):
        return np.full((len(QUANTILES), _STEPS + 1), np.nan)
    sorted_by_step = np.sort(paths.T.copy())  # Quantiles of sorted rows are far quicker to find.
    return np.quantile(sorted_by_step, QUANTILES, axis=1)
