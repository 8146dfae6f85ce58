"""What a search returns."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..model.conditions import as_list
from ..model.durations import Duration
from ..model.match import MatchList
from ..model.series import Array, Series
from ..output.tables import as_html, as_text
from ..stats.chance import p_values, score_for_rate
from ..stats.counts import counts_of
from ..stats.measures import measured
from ..stats.outcomes import outcomes_of
from ..support.errors import ShapegrepError, number_within, whole_number
from ..support.memory import check_fits
from ..support.progress import Report, reporting
from .evaluation import Evaluation, evaluation_of
from .origin import Origin
from .outcomes import Outcomes

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Matches(MatchList):
    """Matches, best first. Prints as a table, and can be plotted, exported and tested."""

    origin: Origin | None = None

    @classmethod
    def of(cls, found: MatchList, origin: Origin | None) -> "Matches":
        return cls(**vars(found), origin=origin)

    def _in_memory(self, key: str) -> Series | None:
        if self.origin and key in self.origin.in_memory:
            return self.origin.searched(key)
        return self.best_series.get(key)

    def __repr__(self) -> str:
        return as_text(self)

    def _repr_html_(self) -> str:
        return as_html(self)

    def to_polars(self, *, corners: bool = False) -> "pl.DataFrame":
        """A Polars table with a row for each match, and every plain field of `Match`.

        `corners` adds each corner's value, time and row, as p0, p0_at, p0_row, p1 and so on.
        """
        from ..output.dataframes import polars_frame  # Loads Polars.

        keys = self.origin.in_memory if self.origin else {}
        return polars_frame(self, corners, any_key=next(iter(keys), None))

    def to_pandas(self, *, corners: bool = False) -> Any:
        """The same table as `to_polars`. Needs pandas."""
        try:
            import pandas  # noqa: F401 (only to see that it is installed)
        except ImportError:
            raise ShapegrepError("to_pandas needs pandas: install it, or use to_polars") from None
        from ..output.dataframes import pandas_frame  # Loads Polars.

        return pandas_frame(self, corners)

    def to_numpy(self, length: int | None = None) -> Array:
        """The matches' values, stretched to one `length`: by default, their median one.

        The shape is (matches, length), as scikit-learn takes it, or (matches, length, channels).
        """
        if length is None:
            length = int(np.median([len(match.window) for match in self] or [2]))
        channels = (self[0].window if self else self.series).values.shape[1:]
        shape = (len(self), whole_number("length", length, 2), *channels)
        check_fits("an array of the matches", 8 * max(math.prod(shape), length), "lower `length`")
        table, places = np.empty(shape), np.linspace(0, 1, length)
        for row, match in zip(table, self, strict=True):
            row[:] = match.outline.resampled(match.window, places).reshape(row.shape)
        return table

    def measure(self, expression: str) -> Array:
        """A number for each match, from an expression like "t3 - t2" or "p3 - p2".

        As in rules, p0, p1, ... are the corners' values, and t0, t1, ... are their times since the
        match's start: in seconds, in the units of numeric times, or in rows if there are no times.
        It may also use height, min, max, mean, duration and score.
        """
        return measured(self, expression).numbers

    def labels(self, rows: int | None = None) -> Array:
        """A label for each row of the input: its match's pattern or oddity, "match", or "".

        `rows` is how many the input has. It is needed only if the data was not held in memory, or
        if its last rows could not be read.
        """
        held = self.origin.in_memory if self.origin else {}
        every = list(held.values() or self.best_series.values()) or [self.series]
        known = [np.arange(len(one)) if one.rows is None else one.rows for one in every]
        if len({match.key for match in self}) > 1 and _share_rows(self, known):
            raise ShapegrepError(
                "these series share their rows: choose the matches of one key first"
            )
        if rows is None and not (self.origin and self.origin.in_memory) and not len(self.series):
            raise ShapegrepError("the data is not in memory: give its number of `rows`")
        last = max((int(own.max(initial=-1)) for own in known), default=-1)
        needed = max((int(match.rows.max()) + 1 for match in self), default=0)
        size = last + 1 if rows is None else whole_number("rows", rows, needed)
        own = [match.pattern or match.oddity or "match" for match in self]
        names = ["", *dict.fromkeys(own)]
        numbers = np.zeros(max(size, needed), np.uint8)
        for match, name in zip(self, own, strict=True):
            numbers[match.rows] = names.index(name)
        return np.asarray(np.array(names)[numbers])

    def evaluate(self, labels: Any, kind: str | None = None) -> Evaluation:
        """How well the matches agree with labels, and what was missed or is false.

        A match finds a label if they share half of what they cover together, or if it holds the
        label's single moment. Each label is found once. Only those that were searched count.

        Args:
            labels: A table or file of starts and ends, or of single moments, as rows or times. It
                may also be a list of such pairs or moments.
            kind: The kind of label to count. By default, each pattern is compared with the kind of
                its own name, or else with the kind that its examples are.
        """
        return evaluation_of(self, labels, kind)

    def counts(self, by: Any) -> dict[Any, int]:
        """How many matches have their `at` in each period, or belong to each series or pattern.

        `by` is "minute", "hour", "day", "week", "month", "year", "key" or "pattern"; or a length,
        for data without dates; or a list of those, which gives tuples for labels.
        """
        origin, names = self.origin, {"key": list[Any](), "pattern": list[Any]()}
        if origin:
            names["key"] = [*origin.in_memory, *([] if origin.reading.is_grouped else origin.files)]
            names["pattern"] = [one.name for one in getattr(origin.query, "every", ())]
        searched = map(origin.searched, origin.in_memory) if origin else ()
        return counts_of(self, by, searched, names)

    def chance(
        self, trials: int = 200, seed: int = 0, *, progress: bool | Report | None = None
    ) -> Array:
        """The p-value of each match: how often the same search finds one as good by chance.

        Chance is `trials` random series with the data's own spectrum, jumps, times and gaps.
        A match that is one of the pattern's own examples has NaN.
        """
        with reporting(progress) as report:
            return p_values(self._origin().experiment(), self, trials, seed, report)

    def suggest_min_score(
        self,
        false_alarms: float,
        per: Duration | None = None,
        *,
        seed: int = 0,
        progress: bool | Report | None = None,
    ) -> float:
        """The `min_score` that chance reaches so many times `per` length, or in all of the data."""
        with reporting(progress) as report:
            return score_for_rate(self._origin().experiment(), false_alarms, per, seed, report)

    def outcomes(
        self,
        horizon: Duration,
        *,
        percent: bool = False,
        channel: int | str = 0,
        wait: float | None = None,
    ) -> Outcomes:
        """How the series changed after each match, beside how it changes after any moment.

        Args:
            horizon: How far ahead to look, like "30d" or "20rows".
            percent: Measure changes in percent. The values must be above 0.
            channel: Which of several to follow, by name or from 0.
            wait: How long after a match the test for an edge starts, as a share of its length. By
                default, once the search's own look ahead is over. With less, the interval is
                wider. The changes themselves always start at a match's end.
        """
        origin = self._origin()
        wait = origin.wait if wait is None else number_within("wait", wait, 0, 100)
        found = outcomes_of(self, origin.series(), horizon, wait, origin.wait, channel, percent)
        return Outcomes(**vars(found))

    def _origin(self) -> Origin:
        if self.origin is None:
            raise ShapegrepError(
                "a watch keeps no data to compare with: `search` a recording of it"
            )
        return self.origin

    def plot(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        panels: int = 12,
        outcomes: Outcomes | None = None,
        measure: str | Sequence[str] = (),
    ) -> "Figure":
        """The series with the matches marked, and a panel for each of the first `panels`.

        With a `path` the picture is saved there; without, it is a pyplot figure to show.
        After an automatic cut it shows the scores too, and the panels are those on both sides of
        the cut. Given `outcomes`, their fan is added below. Each `measure`, which is an
        expression as in `Matches.measure`, is drawn over time under the series.
        """
        from ..plot.matches import plot_matches

        measures = [measured(self, text) for text in as_list(measure)]
        return plot_matches(self, path, panels, outcomes, measures)


def _share_rows(matches: Matches, rows: list[Array]) -> bool:
    """Whether the series are columns or files, rather than parts of one long table."""
    if not (matches.origin and matches.origin.in_memory):
        return True
    return bool(np.bincount(np.concatenate(rows)).max() > 1)
