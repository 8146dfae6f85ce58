"""`shapegrep review`."""

import sys
from typing import Annotated

from typer import Option

from ..api.patterns import is_span
from ..api.review import Review
from ..io.options import FileOptions
from ..model.match import Match, MatchList
from ..model.methods import DTW, PIP
from ..model.saving import check_destination
from ..output.tables import aligned, cells_of, printable
from ..support.errors import ShapegrepError, count, listed, whole_number
from . import options
from .methods import chosen_method, score_or_auto
from .output import Format, report, tell

EXAMPLES = """\b
Examples:
  shapegrep review --like 1331..1499rows ecg.csv --value MLII -o beat.shape
  shapegrep review -e up=900..1100rows -e down=5200..5400rows lift.csv -o trips.shape

Answer y for an event, n for none, s to skip, or q to stop. With several patterns,
a name says which one is right. To add a missed event, type its span."""

_VERDICTS = {"y": True, "yes": True, "n": False, "no": False, "s": None, "skip": None}


@options.reads_files
@options.gathering("method", chosen_method)
def review(
    pattern: options.Pattern,
    files: options.Files = None,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="FILE", help="Save the pattern, like beat.shape."),
    ] = None,
    questions: Annotated[int, Option(metavar="N", help="How many to ask at most.")] = 20,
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
        str | None, Option(metavar="SCORE|auto", help="The cut until the first answer.")
    ] = None,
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
    *,
    method: DTW | PIP,
    reading: FileOptions,
) -> None:
    """Correct a search by example, by answering a few questions about its matches."""
    words = [pattern, *(files or [])]
    if "-" in [*words, *(like or []), *(unlike or [])]:
        raise ShapegrepError(
            "a review reads its answers from standard input: put the data in a file"
        )
    if output is not None:
        check_destination(output)
    most_questions = whole_number("questions", questions, 0)
    ongoing = Review(
        *options.data_and_pattern(words, like, unlike, alternatives, own_catalogue, plot),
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
    for _ in range(most_questions):
        match = ongoing.question()
        if match is None or not _ask(ongoing, match):
            break
    if output is not None:
        ongoing.pattern.save(output)
        tell(f"saved the pattern of {count(len(ongoing.matches), 'occurrence')} as {output}")
    report(ongoing.matches, form, plot)


def _ask(ongoing: Review, match: Match) -> bool:
    """Show a window and take one answer. Returns whether to go on."""
    # The first column holds the rank, which a question does not have.
    rows = [row[1:] for row in cells_of(MatchList((match,), match.window, {}, ()))]
    names = f", or {listed(ongoing.names)}" if ongoing.names else ""
    print(f"\n{aligned(rows)}", file=sys.stderr)
    while True:
        print(
            printable(f"Is it one? [y]es, [n]o, [s]kip, [q]uit{names}: "),
            end="",
            file=sys.stderr,
            flush=True,
        )
        try:
            line = sys.stdin.readline()
        except KeyboardInterrupt:  # The answers so far are too dear to lose.
            line = ""
        word = line.strip()
        if not line or (word.lower() in ("q", "quit") and word not in ongoing.names):
            print(file=sys.stderr)
            return False
        try:
            if word in ongoing.names:
                ongoing.answer(match, word)
            elif word.lower() in _VERDICTS:
                ongoing.answer(match, _VERDICTS[word.lower()])
            elif is_span(word):
                ongoing.answer(word, True)
            else:
                continue
        except ShapegrepError as error:
            tell(f"error: {error}")
        else:
            return True
