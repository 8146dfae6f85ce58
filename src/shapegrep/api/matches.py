"""`Matches`, the result of a search. Each of its methods hands the work to a lower layer."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..model.conditions import as_list
from ..model.durations import Duration
from ..model.match import MatchList
from ..model.series import Array, Series
from ..output.ndarrays import row_labels, stretched_values
from ..output.tables import as_html, as_text
from ..stats.chance import p_values, score_for_rate
from ..stats.counts import counts_of
from ..stats.measures import measured
from ..stats.outcomes import outcomes_of
from ..support.errors import ShapegrepError, number_within
from ..support.progress import Report, reporting
from .evaluation import Evaluation, evaluation_of
from .origin import Origin
from .outcomes import Outcomes

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

# A picture shows this many matches up close, unless it is told otherwise.
DEFAULT_PANELS = 12


@dataclass(frozen=True, eq=False, repr=False)
class Matches(MatchList):
    """A sequence of `Match`, best first. It prints as a table, in notebooks too.

    A position gives one match. A slice, a list of positions or a mask gives `Matches` again.

    Attributes:
        series: The series that was searched, or the best match's if there were several. It is
            empty if it was never in memory.
        min_score: The lowest score that was wanted, or the cut that was chosen.
        runners_up: The best few windows that fell short of an automatic cut.
        notes: What was assumed, and why nothing was found if nothing was.
        skipped: How many windows were left out, by reason.
        errors: Why each file that was left out could not be searched.
        origin: The query and the data, for further questions. The result of a watch has none.

    Example:
        >>> import shapegrep as sg
        >>> cycles = sg.search("examples/sunspots_monthly.csv", "peak", top=3)
        >>> [match.at.year for match in cycles]
        [1957, 1860, 1893]
        >>> len(cycles[[match.height > 200 for match in cycles]])
        1
    """

    origin: Origin | None = None

    @classmethod
    def of(cls, found: MatchList, origin: Origin | None) -> "Matches":
        """Make the public result from what the engine found. This is for use inside the package."""
        return cls(**vars(found), origin=origin)

    def __repr__(self) -> str:
        return as_text(self)

    def _repr_html_(self) -> str:
        return as_html(self)

    def to_polars(self, *, corners: bool = False) -> "pl.DataFrame":
        """Export the matches to Polars.

        Args:
            corners: Add each corner's value, time and row, as p0, p0_at, p0_row, p1 and so on.

        Returns:
            A data frame with a row for each match, and a column for each plain field of `Match`.

        Example:
            >>> import shapegrep as sg
            >>> cycles = sg.search("examples/sunspots_monthly.csv", "peak", top=3)
            >>> cycles.to_polars()["start_row"].to_list()
            [2466, 1281, 1686]
            >>> cycles.to_polars(corners=True).columns[-3:]
            ['p2', 'p2_at', 'p2_row']
        """
        from ..output.dataframes import polars_frame  # Loads Polars.

        keys = self.origin.in_memory if self.origin else {}
        return polars_frame(self, corners, any_key=next(iter(keys), None))

    def to_pandas(self, *, corners: bool = False) -> Any:
        """Export the matches to pandas, which must be installed.

        Args:
            corners: Add each corner's value, time and row, as p0, p0_at, p0_row, p1 and so on.

        Returns:
            A data frame with the rows and columns of `to_polars`.

        Example:
            >>> import shapegrep as sg
            >>> cycles = sg.search("examples/sunspots_monthly.csv", "peak", top=3)
            >>> cycles.to_pandas()["at"].dt.year.tolist()
            [1957, 1860, 1893]
        """
        try:
            import pandas  # noqa: F401 (It is imported only to see that it is installed.)
        except ImportError:
            raise ShapegrepError("to_pandas needs pandas: install it, or use to_polars") from None
        from ..output.dataframes import pandas_frame  # Loads Polars.

        return pandas_frame(self, corners)

    def to_numpy(self, length: int | None = None) -> Array:
        """Stretch the matches' values to one length.

        Args:
            length: How many values each match is given. By default, their median number of samples.

        Returns:
            An array of (matches, length), as scikit-learn takes it. With several channels, it is
            (matches, length, channels).

        Example:
            >>> import shapegrep as sg
            >>> sg.search("examples/sunspots_monthly.csv", "peak", top=3).to_numpy(50).shape
            (3, 50)
        """
        return stretched_values(self, length)

    def labels(self, rows: int | None = None) -> Array:
        """Label each row of the input by the match that it lies in.

        Args:
            rows: How many rows the input has. It is needed only if the data was not held in
                memory, or if its last rows could not be read.

        Returns:
            An array of text. A row in a match has the match's pattern or oddity, or else "match".
            Any other row has "".

        Example:
            >>> import shapegrep as sg
            >>> sg.search([5, 5, 6, 8, 6, 5, 5], [0, 1, 3, 1, 0], duration=5).labels().tolist()
            ['', 'match', 'match', 'match', 'match', 'match', '']
        """
        in_memory = self.origin.in_memory if self.origin else {}
        return row_labels(self, in_memory.values(), rows)

    def measure(self, expression: str) -> Array:
        """Work out a number for each match, from its corners and its measures.

        Args:
            expression: Arithmetic like "t3 - t2" or "p3 - p2". As in rules, p0, p1, ... are the
                corners' values, and t0, t1, ... are their times since the match's start: in
                seconds, in the units of numeric times, or in rows if there are no times. It may
                also use height, min, max, mean, duration and score.

        Returns:
            A number for each match. It is NaN for a match that lacks a corner that was named.

        Example:
            >>> import shapegrep as sg
            >>> cycles = sg.search("examples/sunspots_monthly.csv", "peak", top=3)
            >>> years_to_rise = cycles.measure("t1 - t0") / (365.25 * 86_400)
            >>> years_to_rise.round(1).tolist()
            [3.3, 4.8, 4.1]
        """
        return measured(self, expression).numbers

    def counts(self, by: Any) -> dict[Any, int]:
        """Count the matches in each period, of each series or of each pattern.

        Args:
            by: "minute", "hour", "day", "week", "month", "year", "key" or "pattern"; or a length,
                for data without dates; or a list of those. A match belongs to the period that
                holds its `at`.

        Returns:
            The number of matches for each label. If `by` is a list, the labels are tuples.

        Example:
            >>> import shapegrep as sg
            >>> cycles = sg.search("examples/sunspots_monthly.csv", "peak", top=3)
            >>> list(cycles.counts("1000rows").values())
            [0, 2, 1, 0]
        """
        origin = self.origin
        if origin is None:
            return counts_of(self, by, (), {"key": [], "pattern": []})

        # A series or a pattern that has no match is listed too, with a count of 0.
        keys = list(origin.in_memory)
        if not origin.reading.is_grouped:
            keys += origin.files
        searched = map(origin.searched, origin.in_memory)
        return counts_of(self, by, searched, {"key": keys, "pattern": origin.pattern_names})

    def evaluate(self, labels: Any, kind: str | None = None) -> Evaluation:
        """Compare the matches with labels, to see what was missed and what is false.

        A match finds a label if they share half of what they cover together, or if it holds the
        label's single moment. Each label is found once. Only labels in the searched range count.

        Args:
            labels: A table or file of starts and ends, or of single moments, as rows or times. It
                may also be a list of such pairs or moments.
            kind: The kind of label to count. By default, each pattern is compared with the kind of
                its own name, or else with the kind that its examples are.

        Returns:
            The precision, recall and F1, with the true and false matches and the missed labels.

        Example:
            >>> import shapegrep as sg
            >>> cycles = sg.search("examples/sunspots_monthly.csv", "peak", top=3)
            >>> cycles.evaluate([("1954-04-01", "1964-10-01"), ("1798-04-01", "1810-07-01")])
            precision 0.333, recall 0.500, F1 0.400: found 1 of 2 labels, with 2 false
        """
        return evaluation_of(self, labels, kind)

    def chance(
        self, trials: int | None = None, seed: int = 0, *, progress: bool | Report | None = None
    ) -> Array:
        """Estimate how often the same search finds a match as good by chance.

        Args:
            trials: How many random series to search. Each has the data's own spectrum, jumps,
                times and gaps. By default it is 200, or as few as 50 if the data is long or the
                p-values are clearly large.
            seed: The seed of those random series.
            progress: Whether a long run shows a bar (by default, on a terminal), or a function to
                call with the share that is done.

        Returns:
            The p-value of each match. It is NaN for one of the pattern's own examples.

        Example:
            >>> import shapegrep as sg
            >>> cycles = sg.search("examples/sunspots_monthly.csv", "peak", top=3)
            >>> p_values = cycles.chance(trials=9)
            >>> p_values.shape
            (3,)
            >>> unlikely_by_chance = cycles[p_values <= 0.1]
        """
        with reporting(progress) as report:
            return p_values(self._required_origin().experiment(), self, trials, seed, report)

    def suggest_min_score(
        self,
        false_alarms: float,
        per: Duration | None = None,
        *,
        seed: int = 0,
        progress: bool | Report | None = None,
    ) -> float:
        """Find the `min_score` at which the same search gives a chosen rate of false alarms.

        Args:
            false_alarms: How many matches random data may give in each length `per`.
            per: A length like "30d" or "1000rows". By default, that of all of the data.
            seed: The seed of the random data.
            progress: Whether a long run shows a bar (by default, on a terminal), or a function to
                call with the share that is done.

        Returns:
            The score that chance reaches so often.

        Example:
            >>> import shapegrep as sg
            >>> cycles = sg.search("examples/sunspots_monthly.csv", "peak", duration="9y..12y")
            >>> 0.5 < cycles.suggest_min_score(1, per="50y") < 1
            True
        """
        with reporting(progress) as report:
            experiment = self._required_origin().experiment()
            return score_for_rate(experiment, false_alarms, per, seed, report)

    def outcomes(
        self,
        horizon: Duration,
        *,
        percent: bool = False,
        channel: int | str = 0,
        wait: float | None = None,
    ) -> Outcomes:
        """Measure how the series changed after each match, and how it changes after any moment.

        Args:
            horizon: How far ahead to look, like "30d" or "20rows".
            percent: Measure changes in percent. The values must be above 0.
            channel: Which of several channels to follow, by name or from 0.
            wait: How long after a match the test for an edge starts, as a share of its length. By
                default, once the search's own look ahead is over. With less, the interval is
                wider. The changes themselves always start at a match's end.

        Returns:
            The change after each match, their summary, and whether they differ from the usual.

        Example:
            >>> import shapegrep as sg
            >>> cycles = sg.search("examples/sunspots_monthly.csv", "peak", top=3)
            >>> cycles.outcomes("48rows").changes.round(1).tolist()
            [40.2, 157.3, 10.9]
        """
        origin = self._required_origin()
        wait = origin.wait if wait is None else number_within("wait", wait, 0, 100)
        found = outcomes_of(self, origin.series(), horizon, wait, origin.wait, channel, percent)
        return Outcomes(**vars(found))

    def plot(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        panels: int = DEFAULT_PANELS,
        outcomes: Outcomes | None = None,
        measure: str | Sequence[str] = (),
    ) -> "Figure":
        """Draw the series with the matches marked, and the first few matches up close.

        After an automatic cut the picture shows the scores too, and the panels are those on both
        sides of the cut.

        Args:
            path: Where to save the picture. Without one, the result is a pyplot figure to show.
            panels: How many matches to draw up close.
            outcomes: A result of `Matches.outcomes`, whose fan is added at the bottom.
            measure: One or more expressions as in `Matches.measure`. Each is drawn over time,
                under the series.

        Returns:
            The Matplotlib figure.

        Example:
            >>> import shapegrep as sg
            >>> cycles = sg.search("examples/sunspots_monthly.csv", "peak", top=3)
            >>> figure = cycles.plot("cycles.png", panels=3, measure="height")
        """
        from ..plot.search_figure import plot_matches  # Loads Matplotlib.

        measures = [measured(self, expression) for expression in as_list(measure)]
        return plot_matches(self, path, panels, outcomes, measures)

    def _required_origin(self) -> Origin:
        if self.origin is None:
            raise ShapegrepError(
                "a watch keeps no data to compare with: `search` a recording of it"
            )
        return self.origin

    def _series_in_memory(self, key: str) -> Series | None:
        if self.origin and key in self.origin.in_memory:
            return self.origin.searched(key)
        return super()._series_in_memory(key)
