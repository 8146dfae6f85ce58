"""Arguments and options that several commands share."""

from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

from ..catalogues import catalogue
from ..errors import ShapegrepError
from ..pattern import Sketch
from .output import Format


class DistanceChoice(StrEnum):
    PERPENDICULAR = "perpendicular"
    VERTICAL = "vertical"
    EUCLIDEAN = "euclidean"


class Normalize(StrEnum):
    Z = "z"
    CENTER = "center"
    NONE = "none"


File = Annotated[str, Argument(metavar="FILE", help="CSV or Parquet; - is standard input.")]
Time = Annotated[str | None, Option(metavar="COL", help="The time column.")]
Value = Annotated[str | None, Option(metavar="COL", help="The column of values.")]
Form = Annotated[Format, Option("--format", help="json is one object a line.")]
Plot = Annotated[str | None, Option(metavar="OUT.png", help="Save a picture: .png, .svg or .pdf.")]
Rho = Annotated[float, Option(help="The PIPs' rank correlation must be above this.")]
Distance = Annotated[DistanceChoice, Option(help="How PIPs are chosen.")]
Prefilter = Annotated[
    list[str] | None, Option(metavar="EXPR", help="What a window must pass: 'var > 2'. Repeatable.")
]
Rule = Annotated[
    list[str] | None, Option(metavar="EXPR", help="The same, with PIPs too: 'p3 > p1'. Repeatable.")
]
Catalogue = Annotated[
    str | None, Option("--catalogue", metavar="FILE", help="Your own named patterns, in TOML.")
]
Progress = Annotated[
    bool | None, Option(help="Show a bar. By default, on a terminal.", show_default=False)
]


def resolved(pattern: str, file: str, own_catalogue: str | None) -> Sketch | str:
    """A user's own pattern of that name comes before anything else that the word could mean."""
    if pattern == file == "-":
        raise ShapegrepError("standard input cannot be both PATTERN and FILE: put one in a file")
    return catalogue(own_catalogue).get(pattern, pattern) if own_catalogue else pattern


def check_plot(path: str | None) -> None:
    """Before the work, which may be long."""
    if path is not None:
        from ..plot.figures import check_destination

        check_destination(path)
