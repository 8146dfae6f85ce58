"""`shapegrep backtest`."""

from typing import Annotated

from typer import Option

from ..api import backtest as testing
from ..api.watch import ANOMALY
from ..io.options import FileOptions
from ..model.methods import DTW, PIP
from . import options
from .methods import chosen_method, score_or_auto
from .output import ALERT_FIELDS, Column, Format, report

EXAMPLES = """\b
Examples:
  shapegrep backtest double-bottom stocks.csv --by ticker --duration 30..120rows --log --percent
  shapegrep backtest beat.shape ecg.csv --rate 360 --delay 0.2s --horizon 1s
  shapegrep backtest anomaly metrics.csv --plot alerts.png

Exits with 0 if there are alerts, 1 if there are none, and 2 on an error."""


@options.reads_files
@options.gathering("method", chosen_method)
def backtest(
    pattern: options.Pattern,
    files: options.Files = None,
    alternatives: options.Alternatives = None,
    like: options.Like = None,
    unlike: options.Unlike = None,
    time: options.Time = None,
    value: options.Values = None,
    by: options.By = None,
    each: options.Each = False,
    only: options.Only = None,
    duration: options.Duration = None,
    min_score: options.LowestScore = None,
    delay: Annotated[
        str,
        Option(metavar="LENGTH|auto", help="The longest wait after a match. auto is watch's own."),
    ] = "0",
    horizon: Annotated[
        str, Option("--horizon", "--next", metavar="LENGTH", help="How far past an alert to look.")
    ] = "20rows",
    percent: options.Percent = False,
    prefilter: options.Prefilter = None,
    rule: options.Rule = None,
    max_gap: options.MaxGap = None,
    since: options.Since = None,
    until: options.Until = None,
    log: options.Log = False,
    own_catalogue: options.Catalogue = None,
    form: options.Form = Format.TABLE,
    plot: options.Plot = None,
    workers: options.Workers = None,
    progress: options.Progress = None,
    *,
    method: DTW | PIP,
    reading: FileOptions,
) -> None:
    """Replay a watch over history, and show what followed its alerts."""
    words = [pattern, *(files or [])]
    data, given = options.data_and_pattern(words, like, unlike, alternatives, own_catalogue, plot)
    found = testing.backtest(
        data,
        ANOMALY if options.asks_for_anomalies(given) else given,
        time=time,
        value=value or None,
        by=by or None,
        each=each,
        only=only or None,
        duration=duration,
        min_score=score_or_auto(min_score),
        delay=None if delay == "auto" else delay,
        horizon=horizon,
        percent=percent,
        method=method,
        prefilter=prefilter,
        rules=rule,
        max_gap=max_gap,
        since=since,
        until=until,
        log=log,
        workers=workers,
        progress=progress,
        **reading,
    )
    changes = Column("next", found.outcomes.changes, found.outcomes.written)
    report(found.matches, form, plot, (), [changes], found.outcomes, ALERT_FIELDS)
