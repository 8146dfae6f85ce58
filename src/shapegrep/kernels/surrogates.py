"""The one step of making a surrogate that NumPy cannot do."""

from .jit import kernel
from .records import Floats


@kernel
def accumulate(shocks: Floats, memory: float) -> None:
    """Run an autoregression in place: x[i] = memory * x[i - 1] + shocks[i]."""
    for i in range(1, shocks.size):
        shocks[i] += memory * shocks[i - 1]
