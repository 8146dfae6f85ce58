"""Finds where the events end in a ranked list, from a person's answers about some of its windows.

This is probabilistic bisection. It keeps a probability for each number of events that the list may
hold. The best window to ask about is the one that is as likely to be an event as not, and that is
also where the list is cut.

An answer is kept as a rank, so it keeps its meaning when the model is fitted again and all the
scores change. But a poor early model runs out of events too soon, so old answers slowly fade.

The constants were chosen on the "tune" and "more" splits of `benchmarks/corrections.py`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..model.series import Array
from .cut import Ranked, likely_counts

# The share of answers that are taken to be wrong, or far from what their rank would suggest.
ERROR_RATE = 0.04
# Events and other windows mingle round the cut, over one of these widths in log rank.
BLURS = (0.02, 0.2, 0.8)
# Before each answer, this is the chance that a better model has moved the cut somewhere else.
DRIFT = 0.05
# This share of the prior comes from the valleys in the scores. The rest is flat in log rank.
VALLEY_SHARE = 0.5


class Observation(NamedTuple):
    """An answer about a window that the model had ranked without knowing it."""

    rank: int  # From 1. The known events count as the first windows.
    is_event: bool


def count_of_events(ranked: Ranked, observations: Sequence[Observation]) -> int:
    """How many of the ranked windows are events, besides the known ones: the posterior's median."""
    known = ranked.examples
    totals = known + np.arange(len(ranked.scores) + 1)
    counts, probabilities = likely_counts(ranked)
    by_valleys = np.bincount(counts, probabilities, len(totals))
    flat = 1 / totals / np.sum(1 / totals)

    # The posterior has a row for each blur, and a column for each total of events.
    posterior = np.tile(flat, (len(BLURS), 1)) / len(BLURS)
    for rank, is_event in observations:
        posterior = (1 - DRIFT) * posterior + DRIFT * posterior.sum(axis=1, keepdims=True) * flat
        chances = ERROR_RATE + (1 - 2 * ERROR_RATE) * _event_chances(rank, totals)
        posterior *= chances if is_event else 1 - chances
        posterior /= posterior.sum()
    # The valleys are those of the latest model, so they come last and do not drift.
    posterior *= VALLEY_SHARE * by_valleys / flat + 1 - VALLEY_SHARE
    cumulative = posterior.sum(axis=0).cumsum()
    return int(cumulative.searchsorted(cumulative[-1] / 2))


def _event_chances(rank: int, totals: Array) -> Array:
    """The chance that the window of a rank is an event, for each blur and each total of events."""
    leads = np.log((totals + 0.5) / rank) / np.array(BLURS)[:, None]
    return np.asarray((1 + np.tanh(leads / 2)) / 2)
