"""Keeps a damaged or hostile file from causing more than a one-line error."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from ....support.errors import ShapegrepError
from ....support.memory import check_fits

# A file may declare this many samples, however small it is.
_ANY_RATIO_SAMPLES = 25_000_000
# Beyond those, it may declare this many for each of its bytes. Real signals hardly reach 10.
_MAX_SAMPLES_PER_BYTE = 100
# While it is read, a sample takes this many bytes: as stored, in its unit, and for its time.
_BYTES_PER_SAMPLE = 24

# Several files are read in threads, but neither the NetCDF library nor Python's filter for
# warnings may be used by two at once.
_LIBRARY_LOCK = threading.RLock()


@contextmanager
def library_calls() -> Iterator[None]:
    """Silence a library's warnings, and raise its errors as EOFError, which means damage.

    The libraries raise errors of nearly every type for a damaged file. Their warnings are not
    relied on, since each adapter checks for itself that its file is whole.
    """
    with _LIBRARY_LOCK, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            yield
        except (ShapegrepError, PermissionError, BlockingIOError):
            raise
        except Exception as error:
            reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
            raise EOFError(reason) from None


def check_declared(samples: int, stored_bytes: int) -> None:
    """Raise before reading more samples than a file of that size can hold, or than fit."""
    if samples > max(_ANY_RATIO_SAMPLES, _MAX_SAMPLES_PER_BYTE * stored_bytes):
        raise ShapegrepError(
            f"it declares {samples:,} samples in {stored_bytes:,} bytes, and the limit is "
            f"{_MAX_SAMPLES_PER_BYTE} to a byte: if it is whole, save it without compression"
        )
    advice = "choose fewer channels with `value`, or save it as Parquet"
    check_fits("reading it", samples * _BYTES_PER_SAMPLE, advice)
