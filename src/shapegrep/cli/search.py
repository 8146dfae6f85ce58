"""`shapegrep search`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from typer import Option

from ..api import search as searching
from ..api.needs import has_min_score
from ..io.labels import read_labels
from ..io.options import FileOptions
from ..model.methods import DTW, PIP
from ..output.tables import how_to_list_more
from ..stats.counts import parse_grouping
from ..support.errors import ShapegrepError, quoted
from . import options
from .meaning import Questions, questions
from .methods import chosen_method, number_or, score_or_auto
from .output import Format, report_counts, tell

_CONNECT_SECONDS = 10
EXAMPLES = """\b
Examples:
  shapegrep search head-and-shoulders oil.csv
  shapegrep search 0,4,2,6,2,4,0 oil.csv --duration 30d..180d --plot found.png
  shapegrep search 2008-01-01..2009-01-01 oil.csv --top 5
  shapegrep search double-top stocks.parquet --by ticker --top-per-series 1
  shapegrep search --like 900..1100rows --like 5200..5400rows --unlike 0..200rows ecg.csv
  shapegrep search double-bottom oil.csv --duration 60d..1y --chance --next 30d
  shapegrep search beat.shape ecg.parquet --value MLII --min-score auto
  shapegrep search --like train_labels.csv train.csv --labels all_labels.csv
  shapegrep search -e double-bottom -e bull-flag stocks.csv --by ticker --ending 5rows --forming 0.6
  shapegrep search 'AAPL:last 60rows' stocks.csv --by ticker --log --next 20rows --percent
  shapegrep search step-up office.csv --value CO2 --rule 'Occupancy.max == 1' --count-by day

Exits with 0 if there are matches, 1 if there are none, and 2 on an error."""


@options.reads_files
@options.gathering("method", chosen_method)
@options.gathering("asked", questions)
def search(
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
    top: Annotated[
        str | None, Option(metavar="N|all", help="How many matches; 10 by default.")
    ] = None,
    top_per_series: Annotated[
        int | None, Option(metavar="N", help="How many of each series.")
    ] = None,
    min_score: Annotated[
        str | None,
        Option(
            metavar="SCORE|auto",
            help="The lowest score to keep; 1 is perfect. auto keeps every occurrence and no more.",
        ),
    ] = None,
    prefilter: options.Prefilter = None,
    rule: options.Rule = None,
    max_gap: options.MaxGap = None,
    since: options.Since = None,
    until: options.Until = None,
    ending: Annotated[
        str | None, Option(metavar="LENGTH", help="Only what ends this near the end, like 5rows.")
    ] = None,
    forming: Annotated[
        float | None,
        Option(metavar="SHARE", help="Also what is still forming, with this much seen, like 0.6."),
    ] = None,
    log: options.Log = False,
    count: Annotated[bool, Option("--count", "-c", help="Count every occurrence.")] = False,
    count_by: Annotated[
        list[str] | None,
        Option(metavar="day|week|key|...", help="Count by period, key or pattern. Repeatable."),
    ] = None,
    labels: Annotated[
        str | None,
        Option(metavar="FILE", help="Compare every occurrence with these labels."),
    ] = None,
    kind: Annotated[
        str | None, Option(metavar="NAME", help="The kind of those labels to count.")
    ] = None,
    own_catalogue: options.Catalogue = None,
    form: options.Form = Format.TABLE,
    plot: options.Plot = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    progress: options.Progress = None,
    *,
    method: DTW | PIP,
    asked: Questions,
    reading: FileOptions,
) -> None:
    """Find where a shape occurs: best first, and never overlapping."""
    data, shape = options.data_and_pattern(
        [pattern, *(files or [])], like, unlike, alternatives, own_catalogue, plot
    )
    groupings = count_by or ([] if count else None)
    for grouping in groupings or ():
        parse_grouping(grouping)
    if kind is not None and labels is None:
        raise ShapegrepError("`kind` goes with `labels`: add a file of them")
    options.check_plot(plot, labels)
    if labels is not None:
        read_labels(labels)  # A search may be long, so a bad file is refused first.
    # Every stretch resembles a pattern a little, so a count or a comparison needs a cut.
    if groupings is not None or labels is not None:
        is_cut = min_score is not None or top or top_per_series or has_min_score(shape)
        top, min_score = top or "all", min_score if is_cut else "auto"
    limit: Any = (
        {} if top is None else {"top": None if top == "all" else number_or("top", top, "all")}
    )
    with cluster(scheduler) as executor:
        matches = searching.search(
            data,
            shape,
            time=time,
            value=value or None,
            by=by or None,
            each=each,
            only=only or None,
            duration=duration,
            method=method,
            top_per_series=top_per_series,
            min_score=score_or_auto(min_score),
            prefilter=prefilter,
            rules=rule,
            max_gap=max_gap,
            since=since,
            until=until,
            ending=ending,
            forming=forming,
            log=log,
            workers=workers,
            executor=executor,
            progress=progress,
            **limit,
            **reading,
        )
    hints = [] if labels is None else [repr(matches.evaluate(labels, kind))]
    if groupings is not None:
        report_counts(matches, groupings, form, plot, hints)
    # A program that reads the rows is told only if matches that reach its score were left out.
    is_told = matches.is_cut_short and (form is Format.TABLE or matches.min_score is not None)
    if is_told:
        hints.append(how_to_list_more(matches, "--min-score auto", "--top all"))
    asked.report(matches, form, plot, hints, progress)


@contextmanager
def cluster(address: str | None) -> Iterator[Any]:
    """A client of the Dask scheduler at that address, if there is one."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise ShapegrepError("`scheduler` needs Dask: install shapegrep[cluster]") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ShapegrepError(f"cannot reach `scheduler` {quoted(address)}: {error}") from None
    with client:
        if not client.nthreads():
            tell("the cluster has no workers yet: waiting for one")
        yield client
