"""What followed the matches, as a result that prints and plots."""

import os
from typing import TYPE_CHECKING

from ..output.tables import text_table
from ..stats.outcomes import OutcomeStatistics

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Outcomes(OutcomeStatistics):
    """The changes after some matches, beside those after any moment. It prints as a table.

    Make one with `Matches.outcomes`. Changes are in the series' units, or in percent.

    Attributes:
        changes: The change after each match, from its last sample or from when an alert was known.
            It is NaN for a match that is too near the end of the data.
        counted, left_out: How many matches have a change, and how many have NaN.
        matched: The `mean`, `median` and `share_up` of the changes after the matches.
        baseline: The same summary of the changes after all moments of the same series.
        edge: How far the mean change lies above the usual one, if each horizon starts only after
            the `wait`. The search chose a match's end by what came next, so that is no evidence.
        interval: A 95% interval for the edge. If it holds 0, the data shows no edge.
        verdict: The edge and its interval, in words.
        steps: Places along the horizon, from 0 to 1.
        paths: Each match's change at the `steps`, as (matches, steps).
        matched_fan, baseline_fan: The 10, 25, 50, 75 and 90% quantiles at the `steps`.

    Example:
        >>> import shapegrep as sg
        >>> cycles = sg.search("examples/sunspots_monthly.csv", "peak", top=3)
        >>> outcomes = cycles.outcomes("48rows")
        >>> outcomes.counted, outcomes.matched.share_up
        (3, 1.0)
    """

    def __repr__(self) -> str:
        if not self.counted:
            return self.verdict
        return text_table(self.table, [self.verdict, *self.remarks])

    def plot(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """Draw what followed the matches, over the fan of what follows any moment.

        Args:
            path: Where to save the picture. Without one, the result is a pyplot figure to show.

        Returns:
            The Matplotlib figure.

        Example:
            >>> import shapegrep as sg
            >>> cycles = sg.search("examples/sunspots_monthly.csv", "peak", top=3)
            >>> figure = cycles.outcomes("48rows").plot("outcomes.png")
        """
        from ..plot.fan import plot_outcomes  # Loads Matplotlib.

        return plot_outcomes(self, path)
