"""`shapegrep search`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from typer import Argument, Option

from ..api import search as searching
from ..io.inputs import several_paths
from ..io.options import FileOptions
from ..model.methods import DTW, PIP
from ..support.errors import ShapegrepError, quoted
from . import options
from .meaning import Questions, questions
from .methods import chosen_method, number_or, score_or_auto
from .output import Format, tell

DEFAULT_TOP = 10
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
  shapegrep search -e double-top -e bull-flag oil.csv

Exits with 0 if there are matches, 1 if there are none, and 2 on an error."""


@options.reads_files
@options.gathering("method", chosen_method)
@options.gathering("asked", questions)
def search(
    pattern: Annotated[
        str,
        Argument(
            metavar="PATTERN",
            help="A name (see shapegrep patterns), a sketch (0,4,2,6,2,4,0), a span of the data "
            "(2008-01-01..2009-01-01 or 100..200rows), a saved pattern, or an example file.",
        ),
    ],
    files: options.Files = None,
    alternatives: options.Alternatives = None,
    like: options.Like = None,
    unlike: options.Unlike = None,
    time: options.Time = None,
    value: options.Values = None,
    by: options.By = None,
    each: options.Each = False,
    only: Annotated[
        list[str] | None,
        Option(metavar="KEY", help="Of those series, search just this. Repeatable."),
    ] = None,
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
    own_catalogue: options.Catalogue = None,
    form: options.Form = Format.TABLE,
    plot: options.Plot = None,
    workers: options.Workers = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Search on this Dask scheduler's workers.")
    ] = None,
    progress: options.Progress = None,
    *,
    method: DTW | PIP,
    asked: Questions,
    reading: FileOptions,
) -> None:
    """Find where a shape occurs: best first, and never overlapping."""
    limit: Any = (
        {} if top is None else {"top": None if top == "all" else number_or("top", top, "all")}
    )
    like, files = options.patterns_and_files(
        [pattern, *(files or [])], like or [], bool(alternatives)
    )
    paths = several_paths(files[0] if len(files) == 1 else files)
    options.check_plot(
        plot, *(paths or files), *like, *(unlike or []), *(alternatives or []), own_catalogue
    )
    with _cluster(scheduler) as executor:
        matches = searching.search(
            paths or files[0],
            options.pattern_of(
                like, unlike, alternatives, "-" if "-" in files else files[0], own_catalogue
            ),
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
            workers=workers,
            executor=executor,
            progress=progress,
            **limit,
            **reading,
        )
    cut_short = (
        min_score not in (None, "auto")
        and len(matches) == DEFAULT_TOP
        and not (top or top_per_series)
    )
    hints = [f"these are the best {DEFAULT_TOP}; --top all lists every match"] * cut_short
    asked.report(matches, form, plot, hints, progress)


@contextmanager
def _cluster(address: str | None) -> Iterator[Any]:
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
