"""`shapegrep search`."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from ..api import search as searching
from ..api.needs import has_min_score
from ..io.label_tables import read_labels
from ..output.tables import how_to_list_more
from ..stats.counts import parse_grouping
from ..support.errors import ShapegrepError
from ..support.options import Section, options_of
from .cluster import connected
from .groups import gathering, with_options
from .meaning import Questions, questions
from .options import Form, Plot, check_plot, option
from .output import Format, report_counts
from .words import Files, Pattern, Sought

_option = partial(option, Section.OUTPUT)


@dataclass(frozen=True)
class _Summary:
    """The options that ask about all the occurrences together."""

    count: Annotated[
        bool,
        _option(
            "Count the occurrences, which are the matches at or above the cut.", "--count", "-c"
        ),
    ] = False
    count_by: Annotated[
        list[str] | None,
        _option("Count them by period, key or pattern. Repeatable.", metavar="day|week|key|..."),
    ] = None
    labels: Annotated[
        str | None, _option("Compare every occurrence with these labels.", metavar="FILE")
    ] = None
    kind: Annotated[str | None, _option("The kind of those labels to count.", metavar="NAME")] = (
        None
    )

    @property
    def counts(self) -> bool:
        return self.count or bool(self.count_by)

    def check(self, plot: str | None) -> None:
        """Refuse whatever is wrong with these options, before a search that may be long."""
        for grouping in self.count_by or ():
            parse_grouping(grouping)
        if self.kind is not None and self.labels is None:
            raise ShapegrepError("`kind` goes with `labels`: add a file of them")
        if self.labels is not None:
            check_plot(plot, self.labels)
            read_labels(self.labels)


@with_options("options", options_of(searching.search))
@gathering("asked", questions)
@gathering("summary", _Summary)
@gathering("sought", Sought.of)
def search(
    pattern: Pattern,
    files: Files = None,
    form: Form = Format.TABLE,
    plot: Plot = None,
    *,
    sought: Sought,
    summary: _Summary,
    asked: Questions,
    options: dict[str, Any],
) -> None:
    """Find the matches of a pattern: best first, and never overlapping."""
    data, shape = sought.data_and_pattern(pattern, files, plot)
    summary.check(plot)
    if summary.counts or summary.labels is not None:
        options = _for_all_occurrences(options, shape)
    with connected(options) as options:
        matches = searching.search(data, shape, **options)

    hints = []
    if summary.labels is not None:
        hints.append(repr(matches.evaluate(summary.labels, summary.kind)))
    if summary.counts:
        report_counts(matches, summary.count_by or [], form, plot, hints)
    # A program that reads the rows is told only if occurrences were left out.
    if matches.is_cut_short and (form is Format.TABLE or matches.min_score is not None):
        hints.append(how_to_list_more(matches, "--min-score auto", "--top all"))
    asked.report(matches, form, plot, hints, options.get("progress"))


def _for_all_occurrences(options: dict[str, Any], pattern: Any) -> dict[str, Any]:
    """The options with no default `top`, and with the automatic cut if nothing else ends the list.

    Every stretch resembles a pattern a little, so a count or a comparison needs some such end.
    """
    has_end = options.keys() & {"min_score", "top", "top_per_series"} or has_min_score(pattern)
    if has_end:
        return {"top": None, **options}
    return {**options, "min_score": "auto"}
