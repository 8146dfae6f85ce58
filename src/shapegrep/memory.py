"""Refuses work that would not fit in memory."""

from .errors import ShapegrepError

_SURELY_FITS = 50e6


def check_fits(what: str, size: float, advice: str, most: float = float("inf")) -> None:
    """Allocating too much would seem to work, and the system would end the process later."""
    if size > _SURELY_FITS and size > (room := min(most, 0.8 * _available_bytes())):
        raise ShapegrepError(
            f"{what} needs {size / 1e9:,.1f} GB of memory, and {room / 1e9:.1f} GB is the most "
            f"that it may take here: {advice}"
        )


def _available_bytes() -> int:
    import psutil

    return int(psutil.virtual_memory().available)
