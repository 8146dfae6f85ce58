"""`shapegrep learn`."""

from typing import Annotated

from typer import Argument, Option

from ..api import learn as learning
from ..io.options import FileOptions
from ..model.methods import DTW, PIP
from ..model.pattern import AnyOf
from ..model.saving import check_destination
from ..support.errors import count, listed
from . import options
from .methods import chosen_method, score_or_auto
from .output import tell

EXAMPLES = """\b
Examples:
  shapegrep learn --like 900..1100rows --like 5200..5400rows ecg.csv -o beat.shape
  shapegrep search beat.shape other.csv --min-score auto
  tail -n +1 -f live.csv | shapegrep watch beat.shape"""


@options.reads_files
@options.gathering("method", chosen_method)
def learn(
    pattern: Annotated[
        str, Argument(metavar="PATTERN", help="An example, or anything else that search takes.")
    ],
    output: Annotated[
        str, Option("--output", "-o", metavar="FILE", help="Where to save it, like beat.shape.")
    ],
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
    min_score: Annotated[
        str | None,
        Option(metavar="SCORE|auto", help="What a search keeps unless it gives its own."),
    ] = None,
    prefilter: options.Prefilter = None,
    rule: options.Rule = None,
    max_gap: options.MaxGap = None,
    since: options.Since = None,
    until: options.Until = None,
    log: options.Log = False,
    own_catalogue: options.Catalogue = None,
    workers: options.Workers = None,
    *,
    method: DTW | PIP,
    reading: FileOptions,
) -> None:
    """Learn a pattern from examples in one recording, and save it to use on others."""
    check_destination(output)
    words = [pattern, *(files or [])]
    learned = learning.learn(
        *options.data_and_pattern(words, like, unlike, alternatives, own_catalogue, None),
        time=time,
        value=value or None,
        by=by or None,
        each=each,
        only=only or None,
        duration=duration,
        method=method,
        min_score=score_or_auto(min_score),
        prefilter=prefilter,
        rules=rule,
        max_gap=max_gap,
        since=since,
        until=until,
        log=log,
        workers=workers,
        **reading,
    )
    learned.save(output)
    if isinstance(learned, AnyOf):
        tell(f"saved the patterns {listed(learned.patterns)} as {output}")
    else:
        examples = count(len(learned.like), "example")
        tell(f"saved {examples} as {output}; their cut is {learned.cut:g}")
