"""The public search, and the steps that it takes: open, check, fit and scan."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Annotated, Any, Unpack

from ..model.durations import Duration, Length, parse_wait
from ..support.errors import ShapegrepError, number_within, quoted, whole_number
from ..support.options import Option, Section, check_names, takes_options
from ..support.progress import Report, reporting
from .cuts import with_cut_explained, with_cuts
from .data import Access, Data, open_as_data
from .matches import Matches
from .needs import Needs
from .options import ClusterOptions, DataOptions, MatchingOptions, is_automatic
from .patterns import has_sequences, loaded
from .pointers import patterns_in
from .queries import as_screen, checked_queries, for_chance

# A search lists this many matches, unless it is told how many or where to cut.
DEFAULT_TOP = 10
# At least this share of a forming pattern must have been seen, since less could be anything.
LEAST_FORMING = 0.1


def _top_from_text(text: str) -> int | None:
    if text == "all":
        return None
    try:
        return int(text)
    except ValueError:
        raise ShapegrepError(f"`top` must be a whole number or all, not {quoted(text)}") from None


class SearchOptions(DataOptions, MatchingOptions, ClusterOptions, total=False):
    """All the options of `search`."""

    top: Annotated[
        int | None,
        Option(
            f"How many matches; {DEFAULT_TOP} by default.",
            Section.NARROWING,
            "N|all",
            in_python="None keeps all that reach `min_score`. The default does not apply with an "
            "automatic cut, with `top_per_series`, or with `ending` and a lowest score.",
            default=DEFAULT_TOP,
            parse=_top_from_text,
        ),
    ]
    top_per_series: Annotated[
        int | None, Option("How many of each series.", Section.NARROWING, "N", typed_as=int)
    ]
    ending: Annotated[
        Duration | None,
        Option("Only what ends this near the end, like 5rows.", Section.NARROWING, "LENGTH"),
    ]
    forming: Annotated[
        float | None,
        Option(
            "Also what is still forming, with this much seen, like 0.6.",
            Section.NARROWING,
            "SHARE",
            typed_as=float,
        ),
    ]


@takes_options
def search(data: Any, pattern: Any, **options: Unpack[SearchOptions]) -> Matches:
    """Find where `pattern` occurs in `data`: best first, and never overlapping.

    Args:
        data: An array, list, `Series`, pandas, Polars or Arrow series or table; a path; or, for
            one ranking across several series, a list of paths, a glob or `Groups`.
        pattern: A `sketch`; an example, in any form that `data` may take; or text: a catalogue
            name, a sketch ("0,4,2,6,2,4,0") or a span of the data ("2008..2009", "last 60rows");
            several `examples`; a pattern from `learn`, or its file; a `sequence`, or its text
            ("rise then flat then fall"); or `any_of` several.
        **options: Those of `SearchOptions`.

    Returns:
        The matches, which print as a table and can be plotted, exported and tested.

    Raises:
        ShapegrepError: For any bad input.

    Example:
        >>> import shapegrep as sg
        >>> sunspots = sg.read("examples/sunspots_monthly.csv")
        >>> cycles = sg.search(sunspots, "0,3,10,8,5,3,1,0", duration="9y..14y", top=3)
        >>> [cycle.start.year for cycle in cycles]
        [1784, 1954, 1996]
    """
    check_names(options, search)
    ending, forming = _checked_screen(options)
    pattern = loaded(pattern)
    needs = Needs.of(pattern, options.get("prefilter"), options.get("rules"))
    access = Access.of(options, needs).with_view(ending=ending)
    options["log"] = access.view.log

    with ExitStack() as cleanup:
        opened = open_as_data(data, access, cleanup)
        report = cleanup.enter_context(reporting(options.get("progress")))
        if has_sequences(pattern):
            return _search_for_sequences(opened, pattern, options, report)
        patterns = patterns_in(opened, pattern, options.get("duration"))
        asked = checked_queries(patterns, options)
        top, top_per_series = _counts(options, asked.has_min_score)
        asked = replace(asked, top=top, top_per_series=top_per_series)

        if is_automatic(options.get("min_score")):
            queries, cut = opened.with_models_and_cut(asked)
        else:
            queries = opened.with_models(asked)
            cut = None
        if cut:
            queries = with_cuts(queries, cut.by_pattern)
        chance_queries = for_chance(asked, queries)

        if ending or forming:
            queries = opened.with_models(as_screen(queries, ending, forming))
            chance_queries = as_screen(chance_queries, ending, forming)
            if cut:
                cut = replace(cut, runners_up=())  # They lie anywhere, and not at the end.
        found, failed_files = opened.search(queries, report)

    if cut:
        found = with_cut_explained(found, cut)
    is_cut_short = "top" not in options and len(found) == queries.top
    found = replace(found, is_cut_short=is_cut_short)
    return Matches.of(found, opened.origin(chance_queries, failed_files))


def _checked_screen(options: SearchOptions) -> tuple[Length | None, float | None]:
    """The values of `ending` and `forming`, which make a search a screen."""
    ending = options.get("ending")
    forming = options.get("forming")
    return (
        None if ending is None else parse_wait("ending", ending),
        None if forming is None else number_within("forming", forming, LEAST_FORMING, 1),
    )


def _search_for_sequences(
    data: Data, pattern: Any, options: SearchOptions, report: Report
) -> Matches:
    from .sequence_search import search_for_sequences  # Loads Numba.

    ending, forming = _checked_screen(options)
    if forming is not None:
        raise ShapegrepError("a sequence cannot be `forming`: seek its first parts with `ending`")
    top, top_per_series = _counts(options, has_min_score=True)
    found = search_for_sequences(data, pattern, options, (top, top_per_series), ending, report)
    return replace(found, is_cut_short="top" not in options and len(found) == top)


def _counts(options: SearchOptions, has_min_score: bool) -> tuple[int | None, int | None]:
    """The numbers of matches to keep, in all and of each series."""
    top = options.get("top", _default_top(options, has_min_score))
    top_per_series = options.get("top_per_series")
    return (
        None if top is None else whole_number("top", top, 1),
        None if top_per_series is None else whole_number("top_per_series", top_per_series, 1),
    )


def _default_top(options: SearchOptions, has_min_score: bool) -> int | None:
    """The default `top` applies only where nothing else says how many matches are wanted."""
    if is_automatic(options.get("min_score")) or options.get("top_per_series") is not None:
        return None
    if options.get("ending") is not None and has_min_score:
        return None  # A screen must not drop a hit in silence.
    return DEFAULT_TOP
