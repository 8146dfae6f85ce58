"""grep for time series: sketch a shape or point at an example, and find where it occurs."""

from .errors import ShapegrepError
from .io import read
from .matches import Match, Matches
from .methods import DTW
from .pattern import Sketch, sketch
from .searching import search
from .series import Series

__version__ = "0.1.0.dev0"

__all__ = [
    "DTW",
    "Match",
    "Matches",
    "Series",
    "ShapegrepError",
    "Sketch",
    "read",
    "search",
    "sketch",
]
