"""What a learned pattern remembers of its recording, and how that limits its cut in another.

Scores fall in another recording, so the cut may have to fall too. But where the event is absent,
the best windows still stand apart from the rest. So a pattern remembers some of its occurrences,
and some of the windows that it told them apart from. In other data, its cut falls only while the
windows are more like the former.
"""

import numpy as np

from ..model.learned import Model
from ..model.match import Memory
from ..model.series import Array
from ..scoring.background import Background
from ..scoring.fitting import squared_distances
from ..scoring.learned import describer_of
from ..sources.sample import spread_over
from .cut import log_costs

# A pattern remembers this many occurrences, and this many of the other windows.
REMEMBERED = 16
# The cut falls only past stretches with this many recognised windows for each that is not.
VETO = 3
# New data holds somewhat better windows of the other kinds, so a lead is this much in log cost.
CLEAR_LEAD = 0.5
_MOST_JUDGED = 512  # A longer list is judged by this many of its windows.


def remembered(model: Model, background: Background, table: Array, count: int) -> Memory:
    """The memory of a table, best first, whose first `count` windows are occurrences."""
    occurrences = _features(model, background, table[spread_over(count, REMEMBERED)])
    rest = table[count:]
    # Most are taken from just under the cut, since those are the most easily mistaken.
    ranks = np.geomspace(1, len(rest), REMEMBERED) if len(rest) else np.empty(0)
    return Memory(
        occurrences=occurrences if count else model.like,
        others=_features(model, background, rest[np.unique(ranks.astype(int)) - 1]),
        best_other_score=float(rest["score"].max(initial=0)),
    )


def count_recognised(model: Model, background: Background, table: Array) -> int:
    """How many of a table's windows, best first, are more like occurrences than like the others.

    Such a window is nearest to a remembered occurrence, or clearly beats all of the others.
    """
    assert model.memory
    occurrences, others, best_other_score = model.memory
    judged = spread_over(len(table), _MOST_JUDGED)
    features = _features(model, background, table[judged])
    to_occurrences = squared_distances(features, occurrences, model.weights).min(axis=1)
    to_others = squared_distances(features, others, model.weights).min(axis=1, initial=np.inf)
    leads_others = log_costs(table["score"][judged]) < log_costs(best_other_score) - CLEAR_LEAD
    is_recognised = (to_occurrences < to_others) | leads_others
    leads = np.cumsum(np.where(is_recognised, 1, -VETO))
    if leads.max(initial=0) <= 0:
        return 0
    return judged[int(leads.argmax())] + 1


def _features(model: Model, background: Background, table: Array) -> Array:
    return describer_of(model).features(background.averages_of(table, model.bins))
