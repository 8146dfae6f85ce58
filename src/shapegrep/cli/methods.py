"""The options that choose how shapes are compared."""

from enum import StrEnum
from typing import Annotated, Any

from typer import Option

from ..model.methods import DTW, PIP
from ..support.errors import ShapegrepError, quoted
from . import options


class Method(StrEnum):
    DTW = "dtw"
    PIP = "pip"


def chosen_method(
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
    shape_only: Annotated[
        bool, Option("--shape-only", help="Judge examples by their shape alone.")
    ] = False,
    rho: options.Rho = PIP.rho,
    distance: options.Distance = options.DistanceChoice.VERTICAL,
) -> DTW | PIP:
    if exact and resolution != "auto":
        raise ShapegrepError("--exact uses every sample: leave out `resolution`")
    points: Any = None if exact else number_or("resolution", resolution, "auto")
    dtw, pip = DTW(warp, points, normalize.value, shape_only), PIP(rho, distance.value)
    chosen, unused = (pip, dtw) if method is Method.PIP else (dtw, pip)
    if unused != type(unused)():
        raise ShapegrepError(
            "--rho and --distance go with --method pip, and --warp, --normalize, --resolution, "
            "--shape-only and --exact with --method dtw"
        )
    return chosen


def number_or(name: str, text: str, word: str) -> int | str:
    try:
        return text if text == word else int(text)
    except ValueError:
        raise ShapegrepError(
            f"`{name}` must be a whole number or {word}, not {quoted(text)}"
        ) from None


def score_or_auto(text: str | None) -> Any:
    try:
        return text if text in (None, "auto") else float(str(text))
    except ValueError:
        raise ShapegrepError(f"`min_score` must be a number or auto, not {quoted(text)}") from None
