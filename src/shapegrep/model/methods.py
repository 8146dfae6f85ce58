"""The ways to compare a window with a pattern."""

from dataclasses import dataclass
from typing import ClassVar, Literal, get_args

from ..support.errors import ShapegrepError, number_within, one_of, quoted, whole_number

MAX_RESOLUTION = 4096
Distance = Literal["perpendicular", "vertical", "euclidean"]
DISTANCES = get_args(Distance)


@dataclass(frozen=True)
class DTW:
    """Dynamic time warping.

    Args:
        warp: How far a point may move in time, as a share of the window. 0 allows no warping.
        resolution: How many points each window is averaged into. "auto" follows the pattern's
            detail. None is exact mode: every offset, at full resolution.
        normalize: "z" ignores level and height, "center" ignores level, "none" ignores neither.
        shape_only: Judge an example by its shape alone. By default, with "z", a model learns
            what else sets examples apart, such as their size, level, texture and context.
    """

    warp: float = 0.1
    resolution: int | Literal["auto"] | None = "auto"
    normalize: Literal["z", "center", "none"] = "z"
    shape_only: bool = False

    def __post_init__(self) -> None:
        number_within("warp", self.warp, 0, 1)
        one_of("normalize", self.normalize, ("z", "center", "none"))
        if isinstance(self.resolution, str):
            if self.resolution != "auto":
                raise ShapegrepError(
                    f"`resolution` must be 'auto' or a number of points, "
                    f"not {quoted(self.resolution)}"
                )
        elif (
            self.resolution is not None
            and whole_number("resolution", self.resolution, 4) > MAX_RESOLUTION
        ):
            raise ShapegrepError(
                f"`resolution` is limited to {MAX_RESOLUTION} points; exact mode uses every sample"
            )


@dataclass(frozen=True)
class PIP:
    """Perceptually important points: each window is reduced to as many as the pattern has.

    Args:
        rho: Spearman's rho between the PIPs and the pattern must be above this.
        distance: How PIPs are chosen. Only "vertical" is independent of the data's units.
    """

    rho: float = 0.7
    distance: Distance = "vertical"
    normalize: ClassVar[str] = "z"

    def __post_init__(self) -> None:
        number_within("rho", self.rho, 0, 1)
        one_of("distance", self.distance, DISTANCES)


def is_exact(method: DTW | PIP) -> bool:
    """Whether the method is exact mode: DTW at every offset, at full resolution."""
    return isinstance(method, DTW) and method.resolution is None
