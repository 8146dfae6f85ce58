"""The groups of options that several public functions take.

An option that only one function takes is declared beside that function. A group may declare an
inherited option again, to give it other help. The options for reading are in `io/options.py`.
"""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, TypeAlias, TypedDict

from ..io.options import Columns, TableOptions
from ..model.conditions import Prefilters, Rules
from ..model.durations import Duration, Durations
from ..model.methods import DTW, PIP
from ..support.errors import ShapegrepError, quoted
from ..support.options import Option, Section, check_names, switch

MinScore: TypeAlias = float | Literal["auto"] | None
Progress: TypeAlias = bool | Callable[[float], None] | None


def is_automatic(min_score: object) -> bool:
    """Whether `min_score` asks for the automatic cut."""
    return isinstance(min_score, str) and min_score == "auto"


def check_names_for_one_series(options: Mapping[str, Any], function: Callable[..., Any]) -> None:
    """Refuse an unknown option, except `by` and `each`, for which `Reading.of` has advice."""
    check_names([name for name in options if name not in ("by", "each")], function)


def score_option(help: str) -> Option:
    """The declaration of a `min_score` that may be "auto"."""
    return Option(help, Section.NARROWING, "SCORE|auto", parse=_score_from_text)


def _score_from_text(text: str) -> float | str:
    if is_automatic(text):
        return text
    try:
        return float(text)
    except ValueError:
        raise ShapegrepError(f"`min_score` must be a number or auto, not {quoted(text)}") from None


class WindowOptions(TypedDict, total=False):
    """The options that hold for any window, with or without a pattern."""

    max_gap: Annotated[
        Duration | None,
        Option(
            "The longest gap between samples in a window. By default, about a quarter of it.",
            Section.NARROWING,
            "LENGTH",
        ),
    ]
    log: Annotated[
        bool,
        switch(
            "Compare logarithms, as suits prices. Rules and results stay in the data's units.",
            Section.COMPARISON,
        ),
    ]


class MatchingOptions(WindowOptions, total=False):
    """The options that say what counts as a match of a pattern."""

    duration: Annotated[
        Durations | None,
        Option(
            "A match's length or range of lengths: 90d, 30d..180d, 40..160rows. By default, near "
            "an example's own, a name's usual ones, or any for a sketch.",
            Section.NARROWING,
            "LENGTH",
            in_python="A length may also be a timedelta or a number in the units of the times, and "
            "a range may be a pair.",
        ),
    ]
    min_score: Annotated[
        MinScore,
        score_option(
            "The cut: the lowest score to keep. A score is how well a window fits the pattern, "
            "at most 1. auto chooses the cut, and lists every occurrence."
        ),
    ]
    rules: Annotated[
        Rules,
        Option(
            "What a match must pass: 'p3 > p1 and Volume.min > 0'.",
            Section.NARROWING,
            "EXPR",
            in_python="It may also be a `function(window, corners)`, or a list of rules.",
            repeats=True,
            flags=("--rule",),
        ),
    ]
    prefilter: Annotated[
        Prefilters,
        Option(
            "A rule without corners, which is tried first: 'var > 2'.",
            Section.NARROWING,
            "EXPR",
            in_python="It may also be a `function(window)`, or a list of prefilters.",
            repeats=True,
        ),
    ]
    method: Annotated[
        DTW | PIP,
        Option("How windows are compared with the pattern.", Section.COMPARISON, default=DTW()),
    ]


class SeriesOptions(TableOptions, WindowOptions, total=False):
    """The options that choose which series are looked at, and with how many threads."""

    only: Annotated[
        Columns,
        Option(
            "The key of a series to take, leaving out the rest.",
            Section.DATA,
            "KEY",
            in_python="It may be a list. A span may still come from another series.",
            repeats=True,
        ),
    ]
    workers: Annotated[
        int | None,
        Option("Threads. By default, one for each core.", Section.RUNNING, "N", typed_as=int),
    ]


Until: TypeAlias = Annotated[
    Any, Option("Stop here. A date includes its whole period.", Section.DATA, "WHEN")
]


class DataOptions(SeriesOptions, total=False):
    """The options that choose the series, and the range of them that is looked at."""

    since: Annotated[
        Any, Option("Start here: 2024-01, 1000rows or 'last 90d'.", Section.DATA, "WHEN")
    ]
    until: Until


class ProgressOptions(TypedDict, total=False):
    """The option of any work that may take long."""

    progress: Annotated[
        Progress,
        Option(
            "Show a bar. By default, on a terminal.",
            Section.RUNNING,
            in_python="It may also be a function to call with the share that is done.",
            typed_as=bool,
            flags=("--progress/--no-progress",),
        ),
    ]


class ClusterOptions(ProgressOptions, total=False):
    """The options of long work that can be sent to other machines."""

    executor: Annotated[
        Any,
        Option(
            "Work on a Dask cluster, in place of threads.",
            Section.RUNNING,
            "ADDRESS",
            in_python="Give its client, or any `concurrent.futures` executor.",
            flags=("--scheduler",),
        ),
    ]


# Motifs and anomalies both take this as a positional argument.
AnyDuration: TypeAlias = Annotated[
    Durations | None,
    Option(
        "One length or a range: 90d, 40..160rows. By default, any.", Section.NARROWING, "LENGTH"
    ),
]
