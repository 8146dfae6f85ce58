"""grep for time series: sketch a shape or point at an example, and find where it occurs."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from .catalogues import catalogue
from .errors import ShapegrepError
from .hybrid import matches_template, pips, plot_pips, query, spearman
from .io import read, read_groups
from .matches import Match, Matches
from .methods import DTW, PIP
from .outcomes import Outcomes
from .pattern import Examples, Sketch, examples, sketch
from .searching import search
from .series import Groups, Series
from .variance import VarianceDensity, variance_density
from .watching import Watcher

if TYPE_CHECKING:
    from . import dtw
else:

    def __getattr__(name: str) -> ModuleType:
        """`dtw` loads Numba, so it waits until it is used."""
        if name != "dtw":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return import_module(".dtw", __name__)


__version__ = "0.1.0.dev0"

__all__ = [
    "DTW",
    "PIP",
    "Examples",
    "Groups",
    "Match",
    "Matches",
    "Outcomes",
    "Series",
    "ShapegrepError",
    "Sketch",
    "VarianceDensity",
    "Watcher",
    "catalogue",
    "dtw",
    "examples",
    "matches_template",
    "pips",
    "plot_pips",
    "query",
    "read",
    "read_groups",
    "search",
    "sketch",
    "spearman",
    "variance_density",
]
