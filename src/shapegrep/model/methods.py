"""The ways to compare a window with a pattern."""

from dataclasses import dataclass
from typing import ClassVar, Literal, get_args

from ..support.errors import ShapegrepError, number_within, one_of, quoted, whole_number
from ..support.options import check_switch

# The most points that a window may be averaged into. Finer detail is a job for exact mode.
MAX_RESOLUTION = 4096

Distance = Literal["perpendicular", "vertical", "euclidean"]
DISTANCES = get_args(Distance)


@dataclass(frozen=True)
class DTW:
    """Compare windows by dynamic time warping, which is the default `method`.

    Args:
        warp: How far a point may move in time, as a share of the window. 0 allows no warping.
        resolution: How many points each window is averaged into. "auto" follows the pattern's
            detail. None is exact mode: every offset, at full resolution.
        normalize: "z" ignores level and height, "center" ignores level, "none" ignores neither.
        shape_only: Judge an example by its shape alone. By default, with "z", a model learns
            what else sets examples apart, such as their size, level, texture and context.

    Example:
        >>> import shapegrep as sg
        >>> exact = sg.DTW(warp=0, resolution=None)
        >>> [best] = sg.search([5, 5, 6, 9, 6, 5, 4], [0, 1, 4, 1, 0], method=exact, top=1)
        >>> best.start_row, best.score
        (1, 1.0)
    """

    warp: float = 0.1
    resolution: int | Literal["auto"] | None = "auto"
    normalize: Literal["z", "center", "none"] = "z"
    shape_only: bool = False

    def __post_init__(self) -> None:
        number_within("warp", self.warp, 0, 1)
        one_of("normalize", self.normalize, ("z", "center", "none"))
        _check_resolution(self.resolution)
        check_switch("shape_only", self.shape_only)

    @property
    def is_exact(self) -> bool:
        """Whether this is exact mode, which tries every offset at full resolution."""
        return self.resolution is None

    @property
    def is_averaged_dtw(self) -> bool:
        """Whether this is the usual search, the only one that takes several examples."""
        return not self.is_exact


@dataclass(frozen=True)
class PIP:
    """Compare windows by their perceptually important points, as many as the pattern has.

    Args:
        rho: Spearman's rho between the PIPs and the pattern must be above this.
        distance: How PIPs are chosen. Only "vertical" is independent of the data's units.

    Example:
        >>> import shapegrep as sg
        >>> sunspots = sg.read("examples/sunspots_monthly.csv")
        >>> [best] = sg.search(sunspots, "0,9,1", duration="9y..14y", method=sg.PIP(), top=1)
        >>> round(best.rho, 3), len(best.pip_rows)
        (1.0, 3)
    """

    rho: float = 0.7
    distance: Distance = "vertical"

    # These let other code ask the same questions of either method.
    normalize: ClassVar[str] = "z"
    warp: ClassVar[float] = 0
    shape_only: ClassVar[bool] = True
    is_exact: ClassVar[bool] = False
    is_averaged_dtw: ClassVar[bool] = False

    def __post_init__(self) -> None:
        number_within("rho", self.rho, 0, 1)
        one_of("distance", self.distance, DISTANCES)


def _check_resolution(resolution: object) -> None:
    if isinstance(resolution, str):
        if resolution != "auto":
            raise ShapegrepError(
                f"`resolution` must be 'auto' or a number of points, not {quoted(resolution)}"
            )
    elif resolution is not None and whole_number("resolution", resolution, 4) > MAX_RESOLUTION:
        raise ShapegrepError(
            f"`resolution` is limited to {MAX_RESOLUTION} points; exact mode uses every sample"
        )
