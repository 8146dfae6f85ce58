"""`shapegrep search`."""

from enum import StrEnum
from typing import Annotated, Any

from typer import Argument, Exit, Option

from .. import searching
from ..errors import ShapegrepError, quoted
from ..methods import DTW
from ..tables import remarks
from .output import FOUND, NOTHING_FOUND, Format, tell, write

DEFAULT_TOP = 10
EXAMPLES = """\b
Examples:
  shapegrep search 0,4,2,6,2,4,0 oil.csv --duration 30d..180d --plot found.png
  shapegrep search 2008-01-01..2009-01-01 oil.csv --top 5
  shapegrep search beat.csv ecg.parquet --value MLII --min-score 0.95 --top all

Exits with 0 if there are matches, 1 if there are none, and 2 on an error."""


class Method(StrEnum):
    DTW = "dtw"


class Normalize(StrEnum):
    Z = "z"
    CENTER = "center"
    NONE = "none"


def search(
    pattern: Annotated[
        str,
        Argument(
            metavar="PATTERN",
            help="A sketch (0,4,2,6,2,4,0), a span of the data (2008-01-01..2009-01-01 or "
            "100..200rows), or a file that holds an example.",
        ),
    ],
    file: Annotated[str, Argument(metavar="FILE", help="CSV or Parquet; - is standard input.")],
    time: Annotated[str | None, Option(metavar="COL", help="The time column.")] = None,
    value: Annotated[
        list[str] | None,
        Option(metavar="COL", help="The column to search. Repeat it for several channels."),
    ] = None,
    duration: Annotated[
        str | None,
        Option(
            metavar="LENGTH",
            help="One length or a range: 90d, 30d..180d, 40..160rows. By default an example is "
            "sought near its own length, and a sketch at every length.",
        ),
    ] = None,
    top: Annotated[str, Option(metavar="N|all", help="How many matches.")] = str(DEFAULT_TOP),
    min_score: Annotated[
        float | None, Option(metavar="SCORE", help="The lowest score to keep; 1 is perfect.")
    ] = None,
    max_gap: Annotated[
        str | None,
        Option(metavar="LENGTH", help="The longest gap in a match. By default, a fifth of it."),
    ] = None,
    method: Annotated[Method, Option(help="How shapes are compared.")] = Method.DTW,
    warp: Annotated[
        float, Option(metavar="SHARE", help="How far a point may move, as a share of the match.")
    ] = DTW.warp,
    normalize: Annotated[
        Normalize, Option(help="z ignores level and height, center ignores level.")
    ] = Normalize.Z,
    resolution: Annotated[
        str, Option(metavar="N|auto", help="How many points each window is averaged into.")
    ] = "auto",
    exact: Annotated[
        bool, Option("--exact", help="Try every offset at full resolution, as the UCR Suite does.")
    ] = False,
    form: Annotated[Format, Option("--format", help="json is one object a line.")] = Format.TABLE,
    plot: Annotated[
        str | None, Option(metavar="OUT.png", help="Save a picture: .png, .svg or .pdf.")
    ] = None,
    workers: Annotated[
        int | None, Option(metavar="N", help="Threads. By default, one for each core.")
    ] = None,
    progress: Annotated[
        bool | None, Option(help="Show a bar. By default, on a terminal.", show_default=False)
    ] = None,
) -> None:
    """Find where a shape occurs in a file: best first, and never overlapping."""
    if exact and resolution != "auto":
        raise ShapegrepError("--exact uses every sample: leave out `resolution`")
    if pattern == file == "-":
        raise ShapegrepError("standard input cannot be both PATTERN and FILE: put one in a file")
    points: Any = None if exact else _number_or("resolution", resolution, "auto")
    limit: Any = None if top == "all" else _number_or("top", top, "all")
    if plot is not None:
        from ..plot.figures import check_destination

        check_destination(plot)  # Before the search, which may be long.

    matches = searching.search(
        file,
        pattern,
        time=time,
        value=value or None,
        duration=duration,
        method=DTW(warp, points, normalize.value),
        top=limit,
        min_score=min_score,
        max_gap=max_gap,
        workers=workers,
        progress=progress,
    )
    write(matches, form)
    notes = remarks(matches)
    if not matches:
        notes[-1] = f"no matches: {notes[-1]}"
    elif min_score is not None and len(matches) == limit == DEFAULT_TOP:
        notes.append(f"these are the best {limit}; --top all lists every match")
    for note in notes:
        tell(note)
    if plot is not None:
        matches.plot(plot)
        tell(f"saved the picture as {plot}")
    raise Exit(FOUND if matches else NOTHING_FOUND)


def _number_or(name: str, text: str, word: str) -> int | str:
    try:
        return text if text == word else int(text)
    except ValueError:
        raise ShapegrepError(
            f"`{name}` must be a whole number or {word}, not {quoted(text)}"
        ) from None
