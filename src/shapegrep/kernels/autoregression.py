"""The one step of making a surrogate series that NumPy cannot do: a first-order autoregression."""

from .jit import kernel
from .records import Floats


@kernel
def accumulate(shocks: Floats, memory: float) -> None:
    """Replace each row of `shocks` with the series x[i] = memory * x[i - 1] + shocks[i]."""
    for row in range(shocks.shape[0]):
        for i in range(1, shocks.shape[1]):
            shocks[row, i] += memory * shocks[row, i - 1]
