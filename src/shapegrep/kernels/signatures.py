"""The argument types of the kernels that are compiled before a search has arguments for them.

A test checks that these are the types with which a search calls them.
"""

from typing import Any

import numba
import numpy as np
from numba import boolean, float64, int64

from .climb.from_probes import climb_probes
from .climb.state import CLIMBER, TRIED, ClimbCost, Cohort, Probes
from .corner_fit import CornerTemplate, CornerWork, find_corners
from .records import Limits, NoiseFloors, Scaling, Stretch, Template, Workspace
from .window_limits import count_skipped


def _record(named_tuple: Any, **fields: Any) -> Any:
    """Numba's type for a named tuple whose fields have these types."""
    return numba.types.BaseTuple.from_types(named_tuple(**fields), named_tuple)


_FLOATS = float64[::1]
_MATRIX = float64[:, ::1]
_INTEGERS = int64[::1]
_TRIES = numba.typeof(np.empty(1, TRIED))

_STRETCH = _record(
    Stretch,
    values=_MATRIX.copy(readonly=True),
    positions=_FLOATS,
    origin=float64,
    gaps=_INTEGERS,
    block_starts=_INTEGERS,
    block_areas=_MATRIX,
    bounds=_INTEGERS,
    noise_floors=_record(NoiseFloors, deviations=float64[:, :, ::1], least_jumps=_MATRIX),
    start=int64,
    stop=int64,
)
_LIMITS = numba.typeof(Limits(0.0, 0.0, False, 0.0, 0.0, 0, 0))
_TEMPLATE = _record(
    Template, points=_MATRIX, lower=_MATRIX, upper=_MATRIX, band=int64, penalty=float64
)
_SCALING = _record(Scaling, mode=int64, level=_FLOATS, gains=_FLOATS)
_WORKSPACE = _record(
    Workspace, windows=_FLOATS, remaining=_FLOATS, row=_FLOATS, gains=_FLOATS, cancelled=_INTEGERS
)

_CLIMB_COST = _record(
    ClimbCost, template=_TEMPLATE, scaling=_SCALING, trim=int64, applies_gate=boolean
)
_PROBES = _record(
    Probes,
    starts=_FLOATS,
    lengths=_FLOATS,
    min_costs=_FLOATS,
    efforts=_INTEGERS,
    firsts=_INTEGERS,
    lasts=_INTEGERS,
    parts=_INTEGERS,
    costs=_FLOATS,
)
_COHORT = _record(Cohort, climbers=numba.typeof(np.empty(1, CLIMBER)), areas=_MATRIX, tries=_TRIES)

_CORNER_TEMPLATE = _record(
    CornerTemplate,
    dtw=_TEMPLATE,
    scaling=_SCALING,
    shares=_FLOATS,
    heights=_FLOATS,
    bends=_FLOATS,
    ranks=_FLOATS,
)
_CORNER_WORK = _record(
    CornerWork,
    lanes=_WORKSPACE,
    cells=numba.types.UniTuple(_INTEGERS, 3),
    places=_MATRIX,
    positions=_FLOATS,
    values=_FLOATS,
)

# They are in the order in which a search needs them.
LAST_IN_A_SEARCH: dict[Any, tuple[Any, ...]] = {
    climb_probes: (
        _STRETCH,
        _LIMITS,
        _CLIMB_COST,
        _WORKSPACE,
        _PROBES,
        int64,
        float64,
        _COHORT,
        _TRIES,
    ),
    find_corners: (
        _STRETCH,
        _INTEGERS,
        _INTEGERS,
        _CORNER_TEMPLATE,
        _CORNER_WORK,
        int64[:, ::1],
        _FLOATS,
    ),
    count_skipped: (_STRETCH, _LIMITS, _FLOATS, float64, float64, _FLOATS, boolean, _INTEGERS),
}
