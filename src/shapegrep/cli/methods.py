"""The options that together make the library's one `method`."""

from enum import StrEnum
from functools import partial
from typing import Annotated, Literal

from ..model.methods import DTW, PIP
from ..support.errors import ShapegrepError, quoted
from ..support.options import Section
from .options import Distance, DistanceChoice, Normalize, Rho, option


class Method(StrEnum):
    DTW = "dtw"
    PIP = "pip"


_option = partial(option, Section.COMPARISON)


def chosen_method(
    method: Annotated[Method, _option("How windows are compared with the pattern.")] = Method.DTW,
    warp: Annotated[
        float, _option("How far a point may move, as a share of the match.", metavar="SHARE")
    ] = DTW.warp,
    normalize: Annotated[
        Normalize, _option("z ignores level and height, center ignores level.")
    ] = Normalize.Z,
    resolution: Annotated[
        str, _option("How many points each window is averaged into.", metavar="N|auto")
    ] = "auto",
    exact: Annotated[
        bool, _option("Try every offset at full resolution, as the UCR Suite does.", "--exact")
    ] = False,
    shape_only: Annotated[
        bool, _option("Judge examples by their shape alone.", "--shape-only")
    ] = False,
    rho: Rho = PIP.rho,
    distance: Distance = DistanceChoice.VERTICAL,
) -> DTW | PIP:
    """The method that the options describe. Those of the other method must be left out."""
    if exact and resolution != "auto":
        raise ShapegrepError("--exact uses every sample: leave out `resolution`")
    dtw = DTW(warp, None if exact else _points(resolution), normalize.value, shape_only)
    pip = PIP(rho, distance.value)
    if method is Method.DTW and pip == PIP():
        return dtw
    if method is Method.PIP and dtw == DTW():
        return pip
    raise ShapegrepError(
        "--rho and --distance go with --method pip, and --warp, --normalize, --resolution, "
        "--shape-only and --exact with --method dtw"
    )


def _points(resolution: str) -> int | Literal["auto"]:
    if resolution == "auto":
        return "auto"
    try:
        return int(resolution)
    except ValueError:
        raise ShapegrepError(
            f"`resolution` must be a whole number or auto, not {quoted(resolution)}"
        ) from None
