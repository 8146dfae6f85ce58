"""`shapegrep search`."""

from enum import StrEnum
from typing import Annotated, Any

from typer import Argument, Option

from .. import searching
from ..errors import ShapegrepError, quoted
from ..io import FileOptions
from ..methods import DTW, PIP
from . import options
from .output import Format, report

DEFAULT_TOP = 10
EXAMPLES = """\b
Examples:
  shapegrep search head-and-shoulders oil.csv
  shapegrep search 0,4,2,6,2,4,0 oil.csv --duration 30d..180d --plot found.png
  shapegrep search 2008-01-01..2009-01-01 oil.csv --top 5
  shapegrep search beat.csv ecg.parquet --value MLII --min-score 0.95 --top all

Exits with 0 if there are matches, 1 if there are none, and 2 on an error."""


class Method(StrEnum):
    DTW = "dtw"
    PIP = "pip"


@options.reads_files
def search(
    pattern: Annotated[
        str,
        Argument(
            metavar="PATTERN",
            help="A name (see shapegrep patterns), a sketch (0,4,2,6,2,4,0), a span of the data "
            "(2008-01-01..2009-01-01 or 100..200rows), or a file that holds an example.",
        ),
    ],
    file: options.File,
    time: options.Time = None,
    value: Annotated[
        list[str] | None,
        Option(metavar="COL", help="The column to search. Repeat it for several channels."),
    ] = None,
    duration: Annotated[
        str | None,
        Option(
            metavar="LENGTH",
            help="One length or a range: 90d, 30d..180d, 40..160rows. By default an example is "
            "sought near its own length, and a name or sketch at every length.",
        ),
    ] = None,
    top: Annotated[str, Option(metavar="N|all", help="How many matches.")] = str(DEFAULT_TOP),
    min_score: Annotated[
        float | None, Option(metavar="SCORE", help="The lowest score to keep; 1 is perfect.")
    ] = None,
    prefilter: options.Prefilter = None,
    rule: options.Rule = None,
    max_gap: Annotated[
        str | None,
        Option(metavar="LENGTH", help="The longest gap in a match. By default, a fifth of it."),
    ] = None,
    method: Annotated[Method, Option(help="How shapes are compared.")] = Method.DTW,
    warp: Annotated[
        float, Option(metavar="SHARE", help="How far a point may move, as a share of the match.")
    ] = DTW.warp,
    normalize: Annotated[
        options.Normalize, Option(help="z ignores level and height, center ignores level.")
    ] = options.Normalize.Z,
    resolution: Annotated[
        str, Option(metavar="N|auto", help="How many points each window is averaged into.")
    ] = "auto",
    exact: Annotated[
        bool, Option("--exact", help="Try every offset at full resolution, as the UCR Suite does.")
    ] = False,
    rho: options.Rho = PIP.rho,
    distance: options.Distance = options.DistanceChoice.VERTICAL,
    own_catalogue: options.Catalogue = None,
    form: options.Form = Format.TABLE,
    plot: options.Plot = None,
    workers: Annotated[
        int | None, Option(metavar="N", help="Threads. By default, one for each core.")
    ] = None,
    progress: options.Progress = None,
    *,
    reading: FileOptions,
) -> None:
    """Find where a shape occurs in a file: best first, and never overlapping."""
    if exact and resolution != "auto":
        raise ShapegrepError("--exact uses every sample: leave out `resolution`")
    points: Any = None if exact else _number_or("resolution", resolution, "auto")
    limit: Any = None if top == "all" else _number_or("top", top, "all")
    dtw, pip = DTW(warp, points, normalize.value), PIP(rho, distance.value)
    chosen, unused = (pip, dtw) if method is Method.PIP else (dtw, pip)
    if unused != type(unused)():
        raise ShapegrepError(
            "--rho and --distance go with --method pip, and --warp, --normalize, --resolution "
            "and --exact with --method dtw"
        )
    options.check_plot(plot, file, pattern, own_catalogue)

    matches = searching.search(
        file,
        options.resolved(pattern, file, own_catalogue),
        time=time,
        value=value or None,
        duration=duration,
        method=chosen,
        top=limit,
        min_score=min_score,
        prefilter=prefilter,
        rules=rule,
        max_gap=max_gap,
        workers=workers,
        progress=progress,
        **reading,
    )
    cut_short = min_score is not None and len(matches) == limit == DEFAULT_TOP
    hint = f"these are the best {limit}; --top all lists every match" if cut_short else None
    report(matches, form, plot, hint)


def _number_or(name: str, text: str, word: str) -> int | str:
    try:
        return text if text == word else int(text)
    except ValueError:
        raise ShapegrepError(
            f"`{name}` must be a whole number or {word}, not {quoted(text)}"
        ) from None
