"""`shapegrep backtest`."""

from typing import Any

from ..api import backtest as testing
from ..api.watch_queries import ANOMALY
from ..model.schema import ColumnGroup
from ..support.options import options_of
from .groups import gathering, with_options
from .options import Form, Plot
from .output import ExtraColumn, Format, MatchReport
from .words import Files, Pattern, Sought, asks_for_anomalies


@with_options("options", options_of(testing.backtest))
@gathering("sought", Sought.of)
def backtest(
    pattern: Pattern,
    files: Files = None,
    form: Form = Format.TABLE,
    plot: Plot = None,
    *,
    sought: Sought,
    options: dict[str, Any],
) -> None:
    """Replay a watch over history, and show what followed its alerts."""
    data, shape = sought.data_and_pattern(pattern, files, plot)
    found = testing.backtest(data, ANOMALY if asks_for_anomalies(shape) else shape, **options)
    changes = ExtraColumn("next", found.outcomes.changes, found.outcomes.written)
    report = MatchReport(
        found.matches, columns=[changes], outcomes=found.outcomes, more_groups=ColumnGroup.ALERT
    )
    report.write(form, plot)
