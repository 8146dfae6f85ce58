"""What a learned pattern remembers of its recording, and how that limits its cut in another.

Scores fall in another recording, so the cut may have to fall too. But where the event is absent,
the best windows still stand apart from the rest. So a pattern remembers some of its occurrences,
and some of the windows that it told them apart from. In other data, its cut falls only while the
windows are more like the former.
"""

import numpy as np

from ..model.learned_pattern import Model
from ..model.match import Memory
from ..model.series import Array
from ..scoring.learned_model.background import Background
from ..scoring.learned_model.fitting import squared_distances
from ..scoring.learned_model.terms import model_describer
from ..sources.sample import spread_over
from .threshold import log_costs

# A pattern remembers this many occurrences, and this many of the other windows.
REMEMBERED = 16

# The cut falls only past runs of windows that have this many recognised for each that is not.
RECOGNISED_PER_MISS = 3

# New data holds somewhat better windows of the other kinds. So a window beats the remembered ones
# clearly only if it leads them by this much in log cost.
CLEAR_LEAD = 0.5

# A long list of windows is judged by this many of them, evenly spread.
_MOST_JUDGED = 512


def remembered(model: Model, background: Background, table: Array, count: int) -> Memory:
    """The memory of a table of windows, best first, whose first `count` are occurrences."""
    occurrences = _features(model, background, table[spread_over(count, REMEMBERED)])
    others = table[count:]
    return Memory(
        occurrences=occurrences if count else model.like,
        others=_features(model, background, _mostly_from_the_top(others)),
        best_other_score=float(others["score"].max(initial=0)),
    )


def _mostly_from_the_top(others: Array) -> Array:
    """Some of the windows under the cut. Most are the best, since those are easily mistaken."""
    if not len(others):
        return others
    ranks = np.geomspace(1, len(others), REMEMBERED).astype(int)
    return np.asarray(others[np.unique(ranks) - 1])


def count_recognised(model: Model, background: Background, table: Array) -> int:
    """How many of a table's windows, best first, are more like occurrences than like the others."""
    judged = spread_over(len(table), _MOST_JUDGED)
    is_recognised = _are_recognised(model, background, table[judged])
    # The list is cut where the recognised windows so far most outweigh the rest.
    balance = np.cumsum(np.where(is_recognised, 1, -RECOGNISED_PER_MISS))
    if balance.max(initial=0) <= 0:
        return 0
    return judged[int(balance.argmax())] + 1


def _are_recognised(model: Model, background: Background, table: Array) -> Array:
    """Which windows are nearest to a remembered occurrence, or clearly beat all of the others."""
    memory = model.memory
    assert memory is not None
    features = _features(model, background, table)
    to_occurrences = squared_distances(features, memory.occurrences, model.weights)
    to_others = squared_distances(features, memory.others, model.weights)
    is_nearer_an_occurrence = to_occurrences.min(axis=1) < to_others.min(axis=1, initial=np.inf)
    beats_the_others = log_costs(table["score"]) < log_costs(memory.best_other_score) - CLEAR_LEAD
    return np.asarray(is_nearer_an_occurrence | beats_the_others)


def _features(model: Model, background: Background, table: Array) -> Array:
    """The model's features of each window in a table."""
    return model_describer(model).features(background.averages_of(table, model.bins))
