"""The error for a file that is sound, but has nothing in it to search."""

from ...support.errors import ShapegrepError


class NoSamples(ShapegrepError):
    """A file is sound but holds no samples, so a folder can leave it out without losing any."""
