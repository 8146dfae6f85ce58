"""What a path may do and what it costs: the options that every function shares."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, TypeAlias, TypedDict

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

CostFunction: TypeAlias = Callable[[Any, Any], Any]
Cost: TypeAlias = Literal["abs", "squared", "euclidean"] | CostFunction
Step: TypeAlias = Literal["symmetric1", "symmetric2"]
Window: TypeAlias = int | str | None

_COSTS = {"abs": ABS, "squared": SQUARED, "euclidean": EUCLIDEAN}
_PERCENTAGE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*%\s*")


class Constraints(TypedDict, total=False):
    """The keywords of `distance`, besides `window` and `cost`."""

    itakura: float | None
    step: Step
    penalty: float
    open_begin: bool
    open_end: bool
    cutoff: float | None


@dataclass(frozen=True, eq=False)
class Rules:
    record: Array  # As kernels take them.
    cost: Cost
    function: CostFunction | None  # The cost, if it is one.
    bound: float

    @property
    def open_begin(self) -> bool:
        return bool(self.record["open_begin"][0])

    @property
    def open_end(self) -> bool:
        return bool(self.record["open_end"][0])

    @property
    def is_symmetric(self) -> bool:
        return not (self.open_begin or self.open_end) and self.function is None

    def check_overflow(self, distances: Array | float) -> None:
        if self.bound == NO_BOUND and np.isinf(distances).any():
            raise ShapegrepError("the distance is too large for a float: scale the values down")


def settled(
    window: Window = None,
    cost: Cost = "abs",
    itakura: float | None = None,
    step: Step = "symmetric1",
    penalty: float = 0.0,
    open_begin: bool = False,
    open_end: bool = False,
    cutoff: float | None = None,
    **unknown: object,
) -> Rules:
    known_keywords(unknown, (), ["window", "cost", *Constraints.__optional_keys__])
    record = np.zeros(1, RULES)
    record["window"], record["window_percent"] = _window(window)
    function = cost if callable(cost) else None
    if function is None and not (isinstance(cost, str) and cost in _COSTS):
        raise ShapegrepError(f"`cost` must be {listed(_COSTS)} or a function, not {quoted(cost)}")
    record["cost"] = _COSTS[cost] if isinstance(cost, str) else GIVEN
    record["slope"] = np.inf if itakura is None else number_within("itakura", itakura, 1, 1e6)
    one_of("step", step, ("symmetric1", "symmetric2"))
    record["double_diagonal"] = step == "symmetric2"
    record["penalty"] = number_within("penalty", penalty, 0, 1e300)
    for name, is_open in (("open_begin", open_begin), ("open_end", open_end)):
        if not isinstance(is_open, bool | np.bool):
            raise ShapegrepError(f"`{name}` must be True or False, not {quoted(is_open)}")
        if is_open and itakura is not None:
            raise ShapegrepError(f"`itakura` fixes both ends of the path: leave out `{name}`")
        record[name] = is_open
    bound = NO_BOUND if cutoff is None else number_within("cutoff", cutoff, 0, math.inf)
    return Rules(record, cost, function, min(bound, NO_BOUND))


# Checking the options takes longer than a short distance.
remembered = lru_cache(maxsize=64, typed=True)(settled)


def _window(window: object) -> tuple[float, float]:
    """The band's radius in samples and as a percentage, one of which is infinite."""
    if window is None:
        return math.inf, math.inf
    if isinstance(window, str) and (percentage := _PERCENTAGE.fullmatch(window)):
        return math.inf, float(percentage[1])
    try:
        return min(whole_number("window", window, 0), 2**62), math.inf
    except ShapegrepError:
        raise ShapegrepError(
            f"`window` must be a whole number of samples, 0 or more, or a share like '10%', "
            f"not {quoted(window)}"
        ) from None
