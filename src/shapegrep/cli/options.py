"""The arguments and options that several commands share, and that the library does not declare."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..support.errors import ShapegrepError, quoted
from ..support.options import Section
from .output import Format


class DistanceChoice(StrEnum):
    PERPENDICULAR = "perpendicular"
    VERTICAL = "vertical"
    EUCLIDEAN = "euclidean"


class Normalize(StrEnum):
    Z = "z"
    CENTER = "center"
    NONE = "none"


def option(section: Section, help: str, *flags: str, metavar: str | None = None) -> Any:
    """An option for Typer, which a command's help lists in that section."""
    return Option(*flags, metavar=metavar, help=help, rich_help_panel=section)


FILES_HELP = "Files, globs, a folder or a postgresql:// address; - is standard input."
File = Annotated[
    str, Argument(metavar="FILE", help="CSV, Excel, Parquet and more; - is standard input.")
]
Catalogue = Annotated[
    str | None,
    option(Section.PATTERNS, "Your own named patterns, in TOML.", "--catalogue", metavar="FILE"),
]
Form = Annotated[Format, option(Section.OUTPUT, "json is one object a line.", "--format")]
Plot = Annotated[
    str | None, option(Section.OUTPUT, "Save a picture: .png, .svg or .pdf.", metavar="OUT.png")
]
Rho = Annotated[
    float,
    option(Section.COMPARISON, "The PIPs' rank correlation must be above this.", metavar="RHO"),
]
Distance = Annotated[DistanceChoice, option(Section.COMPARISON, "How PIPs are chosen.")]

# The commands that read just one series take these.
Time = Annotated[str | None, option(Section.DATA, "The time column.", metavar="COL")]
Value = Annotated[str | None, option(Section.DATA, "The column of values.", metavar="COL")]
TimeUnit = Annotated[
    str,
    option(
        Section.COMPARISON, "What counts as 1 in time. R uses d for dates alone.", metavar="UNIT"
    ),
]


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
