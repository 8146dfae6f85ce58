"""Arguments and options that several commands share."""

import glob
import inspect
import os
from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..api.examples import examples
from ..api.watch import ANOMALY, is_anomaly
from ..io.catalogues import NAME, catalogue
from ..io.inputs import several_paths
from ..model.pattern import AnyOf, Examples, Sketch, any_of, name_of
from ..support.errors import ShapegrepError, quoted
from .output import Format


class DistanceChoice(StrEnum):
    PERPENDICULAR = "perpendicular"
    VERTICAL = "vertical"
    EUCLIDEAN = "euclidean"


class Normalize(StrEnum):
    Z = "z"
    CENTER = "center"
    NONE = "none"


Command = Callable[..., None]
File = Annotated[
    str, Argument(metavar="FILE", help="CSV, Excel, Parquet and more; - is standard input.")
]
Time = Annotated[str | None, Option(metavar="COL", help="The time column.")]
Value = Annotated[str | None, Option(metavar="COL", help="The column of values.")]
By = Annotated[
    list[str] | None, Option(metavar="COL", help="The column that parts a long table's series.")
]
Pattern = Annotated[
    str,
    Argument(
        metavar="PATTERN",
        help="A name (see shapegrep patterns), a sketch (0,4,2,6,2,4,0), a span of the data "
        "(2008..2009, 100..200rows or 'last 60rows'), a saved pattern, or an example file.",
    ),
]
Files = Annotated[
    list[str] | None, Argument(metavar="FILE...", help="Files or globs; - is standard input.")
]
Values = Annotated[
    list[str] | None, Option(metavar="COL", help="The column. Repeat it for several channels.")
]
Each = Annotated[bool, Option("--each", help="Take each column as a series of its own.")]
Duration = Annotated[
    str | None,
    Option(
        metavar="LENGTH",
        help="One length or a range: 90d, 30d..180d, 40..160rows. By default an example is "
        "sought near its own length, a name at its usual ones, and a sketch at every length.",
    ),
]
MaxGap = Annotated[
    str | None, Option(metavar="LENGTH", help="The longest gap in a match. By default, a quarter.")
]
Workers = Annotated[int | None, Option(metavar="N", help="Threads. By default, one for each core.")]
Alternatives = Annotated[
    list[str] | None,
    Option(
        "-e",
        "--any-of",
        metavar="[NAME=]PATTERN",
        help="One of several patterns that compete. Repeat a NAME to give it more examples.",
    ),
]
Form = Annotated[Format, Option("--format", help="json is one object a line.")]
Plot = Annotated[str | None, Option(metavar="OUT.png", help="Save a picture: .png, .svg or .pdf.")]
Rho = Annotated[float, Option(help="The PIPs' rank correlation must be above this.")]
Distance = Annotated[DistanceChoice, Option(help="How PIPs are chosen.")]
TimeUnit = Annotated[
    str, Option(metavar="UNIT", help="What counts as 1 in time. R uses d for dates alone.")
]
Prefilter = Annotated[
    list[str] | None,
    Option(metavar="EXPR", help="The same without corners, tried first: 'var > 2'."),
]
Rule = Annotated[
    list[str] | None,
    Option(
        metavar="EXPR", help="What a match must pass: 'p3 > p1 and Volume.min > 0'. Repeatable."
    ),
]
Like = Annotated[
    list[str] | None,
    Option(
        metavar="PATTERN",
        help="One more example, or a file of labels. Repeatable; PATTERN may then be left out.",
    ),
]
Unlike = Annotated[
    list[str] | None, Option(metavar="PATTERN", help="A counter-example. Repeatable.")
]
Catalogue = Annotated[
    str | None, Option("--catalogue", metavar="FILE", help="Your own named patterns, in TOML.")
]
Only = Annotated[
    list[str] | None, Option(metavar="KEY", help="Of those series, take just this. Repeatable.")
]
Since = Annotated[
    str | None, Option(metavar="WHEN", help="Start here: 2024-01, 1000rows or 'last 90d'.")
]
Until = Annotated[
    str | None, Option(metavar="WHEN", help="Stop here. A date includes its whole period.")
]
Log = Annotated[bool, Option("--log", help="Compare logarithms, as suits prices.")]
LowestScore = Annotated[
    str | None,
    Option(
        metavar="SCORE", help="The lowest score to report. Names and learned patterns have one."
    ),
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Search on this Dask scheduler's workers.")
]
Percent = Annotated[bool, Option("--percent", help="Give that change in percent.")]
Progress = Annotated[
    bool | None, Option(help="Show a bar. By default, on a terminal.", show_default=False)
]


def resolved(pattern: str, file: str, own_catalogue: str | None) -> Sketch | str:
    """A user's own pattern of that name comes before anything else that the word could mean."""
    if pattern == file == "-":
        raise ShapegrepError("standard input cannot be both PATTERN and FILE: put one in a file")
    return catalogue(own_catalogue).get(pattern, pattern) if own_catalogue else pattern


def all_resolved(
    like: list[str], unlike: list[str] | None, file: str, own_catalogue: str | None
) -> Examples | AnyOf:
    if not like:
        raise ShapegrepError("give a PATTERN, or examples with `like` (see --help)")
    sides = ([resolved(one, file, own_catalogue) for one in side] for side in (like, unlike or []))
    pattern: Examples | AnyOf = examples(*sides)
    return pattern


def patterns_and_files(
    words: list[str], like: list[str], has_alternatives: bool = False
) -> tuple[list[str], list[str]]:
    """Part the command's words into patterns and files.

    As in grep, -e makes every word a file. `--like` makes the first word one, if it is one.
    """
    first = os.path.expanduser(words[0])
    if has_alternatives:
        return like, words
    if like and (len(words) == 1 or first == "-" or os.path.exists(first) or glob.glob(first)):
        return like, words
    if len(words) == 1:
        raise ShapegrepError("give a PATTERN and then a FILE (see --help)")
    return [words[0], *like], words[1:]


def pattern_of(
    like: list[str],
    unlike: list[str] | None,
    alternatives: list[str] | None,
    file: str,
    own_catalogue: str | None,
) -> Examples | AnyOf:
    """The examples or, given any, the alternatives. Those of one NAME= are examples of it."""
    if not alternatives:
        return all_resolved(like, unlike, file, own_catalogue)
    if like:
        raise ShapegrepError("-e takes the place of PATTERN and `like`: write -e NAME=EXAMPLE")
    named: dict[str, list[str]] = {}
    for word in alternatives:
        name, sign, pattern = word.partition("=")
        if not (sign and NAME.fullmatch(name)) or os.path.exists(word):
            name, pattern = name_of(word.strip(), 0), word
            if name in named:
                raise ShapegrepError(
                    f"two patterns are named {quoted(name)}: write -e NAME=PATTERN"
                )
        named.setdefault(name, []).append(pattern)
    return any_of(**{n: all_resolved(own, unlike, file, own_catalogue) for n, own in named.items()})


def asks_for_anomalies(pattern: Examples | AnyOf) -> bool:
    """Whether a pattern is just the word "anomaly". A user's file of that name comes first."""
    if isinstance(pattern, AnyOf) or pattern.unlike or len(pattern.like) > 1:
        return False
    return is_anomaly(pattern.like[0]) and not os.path.isfile(ANOMALY)


def data_and_pattern(
    words: list[str],
    like: list[str] | None,
    unlike: list[str] | None,
    alternatives: list[str] | None,
    own_catalogue: str | None,
    plot: str | None,
) -> tuple[list[str] | str, Examples | AnyOf]:
    """The files and the pattern of a command that takes both, and may save a picture."""
    like, files = patterns_and_files(words, like or [], bool(alternatives))
    paths = several_paths(files[0] if len(files) == 1 else files)
    named = [word.partition("=")[2] for word in alternatives or []]
    patterns = [*like, *(unlike or []), *(alternatives or []), *named]
    check_plot(plot, *(paths or files), *patterns, own_catalogue)
    piped = "-" if "-" in files else files[0]
    return paths or files[0], pattern_of(like, unlike, alternatives, piped, own_catalogue)


def check_plot(path: str | None, *inputs: str | None) -> None:
    """Refuse a picture's path before the work starts, since that may be long."""
    if path is None:
        return
    from ..plot.figures import check_destination

    target = check_destination(path)
    if any(_is_same_file(given, target) for given in inputs if given):
        raise ShapegrepError(f"`plot` {quoted(path)} is an input: save it under another name")


def _is_same_file(given: str, target: Path) -> bool:
    try:
        source = os.fstat(0) if given == "-" else os.stat(os.path.expanduser(given))
        return os.path.samestat(source, target.stat())
    except (OSError, ValueError):  # One of the two is no file.
        return False


def gathering(name: str, gather: Callable[..., Any]) -> Callable[[Command], Command]:
    """Gives a command the options of `gather`, and their result as its argument `name`."""

    def decorate(command: Command) -> Command:
        # A command's own option comes first, as `align` has another kind of `step`.
        taken = {n: p for n, p in inspect.signature(command).parameters.items() if n != name}
        shared = {n: p for n, p in inspect.signature(gather).parameters.items() if n not in taken}

        @wraps(command)
        def with_options(**arguments: Any) -> None:
            gathered = gather(**{option: arguments.pop(option) for option in shared})
            command(**arguments, **{name: gathered})

        own = list(taken.values())
        every = own + [p.replace(kind=p.KEYWORD_ONLY) for p in shared.values()]
        with_options.__signature__ = inspect.Signature(every)  # type: ignore[attr-defined]
        with_options.__annotations__ = {p.name: p.annotation for p in every}
        return with_options

    return decorate


def _reading(
    time_format: Annotated[
        str | None,
        Option(metavar="FORM", help="Like '%d.%m.%Y %H:%M', or s, ms, us, ns, excel or number."),
    ] = None,
    day_first: Annotated[
        bool | None,
        Option("--day-first/--month-first", help="How to read 07/03/2024.", show_default=False),
    ] = None,
    timezone: Annotated[
        str | None, Option(metavar="ZONE", help="Of the times, like Europe/Berlin or +05:30.")
    ] = None,
    missing: Annotated[
        list[str] | None,
        Option(metavar="MARK", help="What stands for no value, like -200, or none. Repeatable."),
    ] = None,
    decimal: Annotated[str | None, Option(metavar=".|,", help="The decimal mark.")] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="Of the text, like cp1251.")
    ] = None,
    sheet: Annotated[str | None, Option(metavar="NAME|N", help="A workbook's sheet.")] = None,
    rate: Annotated[
        float | None, Option(metavar="HZ", help="Samples a second, in place of any times.")
    ] = None,
    step: Annotated[
        str | None, Option(metavar="LENGTH", help="The time between samples, like 5min.")
    ] = None,
    hold: Annotated[bool, Option("--hold", help="Each value lasts until the next row.")] = False,
    merge: Annotated[
        bool, Option("--merge", help="The rows are one series: sort them, and average repeats.")
    ] = False,
    across: Annotated[bool, Option("--across", help="Each row is a series.")] = False,
    keep: Annotated[
        list[str] | None, Option(metavar="COL", help="Another column, to draw. Repeatable.")
    ] = None,
) -> dict[str, Any]:
    given = locals()
    return {name: given[name] for name in given if given[name] is not False or name == "day_first"}


reads_files = gathering("reading", _reading)
