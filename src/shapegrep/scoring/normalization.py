"""How windows are normalised to compare with a pattern, whose values are (channels, points)."""

import math

import numpy as np

from ..kernels.records import AS_IS, CENTER, Z_NORMALIZE, Scaling
from ..model.series import Array, deviation

_MODES = {"z": Z_NORMALIZE, "center": CENTER, "none": AS_IS}


def _moments(values: Array) -> tuple[Array, Array]:
    """Each channel's mean and deviation. One that varies by rounding alone is flat."""
    varies = np.ptp(values, axis=1) > 4 * np.finfo(float).eps * np.abs(values[:, 0])
    return values[:, 0] + (values - values[:, :1]).mean(axis=1), varies * deviation(values.T)


def scaling_of(values: Array, normalize: str) -> Scaling:
    means, spreads = _moments(values)
    spread = math.hypot(*spreads) / math.sqrt(len(values)) or 1.0
    gain = 1.0 if normalize == "z" else 1 / spread
    return Scaling(_MODES[normalize], means, np.full(len(values), gain))
