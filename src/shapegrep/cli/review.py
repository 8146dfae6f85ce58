"""`shapegrep review`."""

import sys
from typing import Annotated, Any

from typer import Option

from ..api.patterns import is_span
from ..api.review import Review
from ..model.match import Match, MatchList
from ..model.saving import check_destination
from ..output.tables import aligned, cells_of, printable
from ..support.errors import ShapegrepError, count, listed, whole_number
from ..support.options import options_of
from .cluster import connected
from .groups import gathering, with_options
from .options import Form, Plot
from .output import Format, MatchReport, tell
from .words import Files, Pattern, Sought

_VERDICTS = {"y": True, "yes": True, "n": False, "no": False, "s": None, "skip": None}


@with_options("options", options_of(Review.__init__))
@gathering("sought", Sought.of)
def review(
    pattern: Pattern,
    files: Files = None,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="FILE", help="Save the pattern, like beat.shape."),
    ] = None,
    questions: Annotated[int, Option(metavar="N", help="How many to ask at most.")] = 20,
    form: Form = Format.TABLE,
    plot: Plot = None,
    *,
    sought: Sought,
    options: dict[str, Any],
) -> None:
    """Correct a search by example, by answering a few questions about its matches."""
    if "-" in [pattern, *(files or []), *sought.like, *sought.unlike]:
        raise ShapegrepError(
            "a review reads its answers from standard input: put the data in a file"
        )
    if output is not None:
        check_destination(output)
    most_questions = whole_number("questions", questions, 0)
    data, like = sought.data_and_pattern(pattern, files, plot)
    with connected(options) as options:
        ongoing = Review(data, like, **options)
        for _ in range(most_questions):
            match = ongoing.question()
            if match is None or not _ask(ongoing, match):
                break
        matches = ongoing.matches
        if output is not None:
            ongoing.pattern.save(output)
            tell(f"saved the pattern of {count(len(matches), 'occurrence')} as {output}")
    MatchReport(matches).write(form, plot)


def _ask(ongoing: Review, match: Match) -> bool:
    """Show a window and take one answer. Returns whether to go on."""
    # The first column holds the rank, which a question does not have.
    rows = [row[1:] for row in cells_of(MatchList((match,), match.window, {}, ()))]
    print(f"\n{aligned(rows)}", file=sys.stderr)
    while True:
        word = _typed_word(ongoing.names)
        if word is None:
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


def _typed_word(names: tuple[str, ...]) -> str | None:
    """Prompt for an answer. None if the user wants to stop."""
    or_names = f", or {listed(names)}" if names else ""
    prompt = printable(f"Is it one? [y]es, [n]o, [s]kip, [q]uit{or_names}: ")
    print(prompt, end="", file=sys.stderr, flush=True)
    try:
        line = sys.stdin.readline()
    except KeyboardInterrupt:  # The answers so far are too dear to lose.
        return None
    word = line.strip()
    if not line or (word.lower() in ("q", "quit") and word not in names):
        return None
    return word
