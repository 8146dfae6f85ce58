"""What followed the matches, as a result that prints and plots."""

import os
from typing import TYPE_CHECKING

from ..output.tables import aligned
from ..stats.outcomes import OutcomeStatistics

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Outcomes(OutcomeStatistics):
    """The changes after the matches, beside those after any moment. Prints as a table."""

    def __repr__(self) -> str:
        lines = (
            [aligned(self.table), self.verdict, *self.remarks] if self.counted else [self.verdict]
        )
        return "\n".join(lines)

    def plot(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """The matches' paths over the baseline's fan. Saved, if there is a `path`."""
        from ..plot.outcomes import plot_outcomes

        return plot_outcomes(self, path)
