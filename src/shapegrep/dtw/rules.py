"""The options that all DTW functions share: where a path may go, and what it costs."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, TypeAlias, TypedDict, Unpack, get_args

import numpy as np

from ..kernels.dtw.layout import NO_BOUND, RULES
from ..kernels.recurrence import ABS, EUCLIDEAN, GIVEN, SQUARED
from ..model.series import Array
from ..support.errors import (
    ShapegrepError,
    known_keywords,
    listed,
    number_within,
    one_of,
    quoted,
    whole_number,
)
from .normalization import Normalize

CostFunction: TypeAlias = Callable[[Any, Any], Any]
Cost: TypeAlias = Literal["abs", "squared", "euclidean"] | CostFunction
Step: TypeAlias = Literal["symmetric1", "symmetric2"]
Window: TypeAlias = int | str | None

# The kernels know each named cost by one of these codes.
_COST_CODES = {"abs": ABS, "squared": SQUARED, "euclidean": EUCLIDEAN}

# This matches a window that is given as a share, such as "10%" or ".5 %".
_PERCENTAGE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*%\s*")


class PathOptions(TypedDict, total=False):
    """The keywords that constrain a path and set its cost. `distance` documents each of them."""

    window: Window
    cost: Cost
    itakura: float | None
    step: Step
    penalty: float
    open_begin: bool
    open_end: bool
    cutoff: float | None
    normalize: Normalize


@dataclass(frozen=True, eq=False)
class Rules:
    """The `PathOptions` of one call, checked and with their defaults filled in.

    Attributes:
        record: The options in the form that the kernels take.
        cost: The name of the local cost, or the user's function.
        cost_function: The user's function, or None if the cost has a name.
        bound: The cutoff, or `NO_BOUND` if there is none.
        normalize: What is taken out of each series before it is compared.
    """

    record: Array
    cost: Cost
    cost_function: CostFunction | None
    bound: float
    normalize: Normalize

    @classmethod
    def of(cls, options: PathOptions) -> "Rules":
        """Check a user's options, and raise a `ShapegrepError` for the first bad one."""
        known_keywords(options, PathOptions.__optional_keys__)
        record = np.zeros(1, RULES)
        record["window"], record["window_percent"] = _band_radius(options.get("window"))

        cost = options.get("cost", "abs")
        record["cost"] = _cost_code(cost)

        itakura = options.get("itakura")
        record["slope"] = np.inf if itakura is None else number_within("itakura", itakura, 1, 1e6)

        step = options.get("step", "symmetric1")
        one_of("step", step, get_args(Step))
        record["double_diagonal"] = step == "symmetric2"

        record["penalty"] = number_within("penalty", options.get("penalty", 0.0), 0, 1e300)

        for end in ("open_begin", "open_end"):
            record[end] = _checked_open_end(end, options.get(end, False), itakura)

        cutoff = options.get("cutoff")
        bound = NO_BOUND if cutoff is None else number_within("cutoff", cutoff, 0, math.inf)

        normalize = options.get("normalize", "none")
        one_of("normalize", normalize, get_args(Normalize))

        cost_function = cost if callable(cost) else None
        return cls(record, cost, cost_function, min(bound, NO_BOUND), normalize)

    @property
    def open_begin(self) -> bool:
        return bool(self.record["open_begin"][0])

    @property
    def open_end(self) -> bool:
        return bool(self.record["open_end"][0])

    @property
    def is_symmetric(self) -> bool:
        """Whether the distance from x to y is sure to equal that from y to x."""
        return not (self.open_begin or self.open_end) and self.cost_function is None

    def check_overflow(self, distances: Array | float) -> None:
        """Raise if a distance is infinite although there is no cutoff to explain that."""
        if self.bound == NO_BOUND and np.isinf(distances).any():
            raise ShapegrepError("the distance is too large for a float: scale the values down")


@lru_cache(maxsize=64, typed=True)
def cached_rules(**options: Unpack[PathOptions]) -> Rules:
    """`Rules.of` with a cache, because checking the options takes longer than a short distance."""
    return Rules.of(options)


def _band_radius(window: object) -> tuple[float, float]:
    """The band's radius in samples and as a percentage. Whichever was not given is infinite."""
    if window is None:
        return math.inf, math.inf
    percentage = _PERCENTAGE.fullmatch(window) if isinstance(window, str) else None
    if percentage:
        return math.inf, float(percentage[1])
    try:
        samples = whole_number("window", window, 0)
    except ShapegrepError:
        raise ShapegrepError(
            f"`window` must be a whole number of samples, 0 or more, or a share like '10%', "
            f"not {quoted(window)}"
        ) from None
    return min(samples, 2**62), math.inf


def _cost_code(cost: object) -> int:
    if callable(cost):
        return GIVEN
    if isinstance(cost, str) and cost in _COST_CODES:
        return _COST_CODES[cost]
    raise ShapegrepError(f"`cost` must be {listed(_COST_CODES)} or a function, not {quoted(cost)}")


def _checked_open_end(name: str, is_open: object, itakura: float | None) -> bool:
    if not isinstance(is_open, bool | np.bool):
        raise ShapegrepError(f"`{name}` must be True or False, not {quoted(is_open)}")
    if is_open and itakura is not None:
        raise ShapegrepError(f"`itakura` fixes both ends of the path: leave out `{name}`")
    return bool(is_open)
