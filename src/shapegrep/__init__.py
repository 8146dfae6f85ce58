"""grep for time series: sketch a shape or point at an example, and find where it occurs."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from .api.anomalies import Anomalies, anomalies
from .api.backtest import Backtest, backtest
from .api.evaluation import Evaluation
from .api.examples import examples
from .api.learn import learn
from .api.matches import Matches
from .api.motif_results import Motif, Motifs
from .api.motifs import motifs
from .api.outcomes import Outcomes
from .api.reading import read, read_groups
from .api.review import Review
from .api.search import search
from .api.sequence_patterns import sequence
from .api.tspatternquery import matches_template, pips, plot_pips, query, spearman
from .api.variance import VarianceDensity, variance_density
from .api.watch import Watcher
from .explorer.opening import Exploration, explore
from .io.catalogues import catalogue
from .model.label import Label
from .model.learned_pattern import Learned
from .model.match import Match
from .model.methods import DTW, PIP
from .model.pattern import AnyOf, Examples, Sketch, any_of, sketch
from .model.saving import load_pattern
from .model.sequence import SequencePattern
from .model.series import Groups, Series
from .support.errors import ShapegrepError

if TYPE_CHECKING:
    from . import dtw
else:

    def __getattr__(name: str) -> ModuleType:
        """Import `dtw` on first use, since it loads Numba."""
        if name != "dtw":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return import_module(".dtw", __name__)


__version__ = "0.2.0"

__all__ = [
    "DTW",
    "PIP",
    "Anomalies",
    "AnyOf",
    "Backtest",
    "Evaluation",
    "Examples",
    "Exploration",
    "Groups",
    "Label",
    "Learned",
    "Match",
    "Matches",
    "Motif",
    "Motifs",
    "Outcomes",
    "Review",
    "SequencePattern",
    "Series",
    "ShapegrepError",
    "Sketch",
    "VarianceDensity",
    "Watcher",
    "anomalies",
    "any_of",
    "backtest",
    "catalogue",
    "dtw",
    "examples",
    "explore",
    "learn",
    "load_pattern",
    "matches_template",
    "motifs",
    "pips",
    "plot_pips",
    "query",
    "read",
    "read_groups",
    "search",
    "sequence",
    "sketch",
    "spearman",
    "variance_density",
]
