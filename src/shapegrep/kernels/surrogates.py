"""The one step of making a surrogate that NumPy cannot do."""

from .jit import kernel
from .records import Floats


@kernel
def accumulate(shocks: Floats, memory: float) -> None:
    """Run an autoregression in place: x[i] = memory * x[i - 1] + shocks[i], in each row."""
    for row in range(shocks.shape[0]):
        for i in range(1, shocks.shape[1]):
            shocks[row, i] += memory * shocks[row, i - 1]
