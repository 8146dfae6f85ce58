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
from .threshold import Ranked, likely_counts

# This share of the answers is taken to be wrong, or far from what their rank would suggest.
ERROR_RATE = 0.04

# Events and other windows mingle around the cut, over one of these widths in log rank.
BLURS = (0.02, 0.2, 0.8)

# Before each answer, this is the chance that a better model has moved the cut somewhere else.
DRIFT = 0.05

# This share of the prior comes from the valleys in the scores. The rest is flat in log rank.
VALLEY_SHARE = 0.5


class Observation(NamedTuple):
    """An answer about a window that the model had ranked without knowing that answer.

    Attributes:
        rank: The window's rank, from 1. The known events count as the first windows.
        is_event: The answer.
    """

    rank: int
    is_event: bool


def count_of_events(ranked: Ranked, observations: Sequence[Observation]) -> int:
    """How many of the ranked windows are events, besides the known ones: the posterior's median."""
    # Each hypothesis is a total number of events, from just the known ones to every window.
    totals = ranked.examples + np.arange(len(ranked.scores) + 1)
    flat_prior = 1 / totals / np.sum(1 / totals)

    # The posterior has a row for each blur, and a column for each total.
    posterior = np.tile(flat_prior, (len(BLURS), 1)) / len(BLURS)
    for observation in observations:
        weight_by_blur = posterior.sum(axis=1, keepdims=True)
        posterior = (1 - DRIFT) * posterior + DRIFT * weight_by_blur * flat_prior
        posterior *= _likelihood(observation, totals)
        posterior /= posterior.sum()

    # The valleys are those of the latest model, so they come last and do not drift.
    counts, probabilities = likely_counts(ranked)
    valley_prior = np.bincount(counts, probabilities, minlength=len(totals))
    posterior *= VALLEY_SHARE * valley_prior / flat_prior + 1 - VALLEY_SHARE

    cumulative = posterior.sum(axis=0).cumsum()
    return int(cumulative.searchsorted(cumulative[-1] / 2))


def _likelihood(observation: Observation, totals: Array) -> Array:
    """The chance of an answer, for each blur and each total of events."""
    # The chance that a window is an event is a logistic curve in log rank, centred on the cut.
    log_odds = np.log((totals + 0.5) / observation.rank) / np.array(BLURS)[:, None]
    chance_of_event = (1 + np.tanh(log_odds / 2)) / 2
    chance_of_yes = ERROR_RATE + (1 - 2 * ERROR_RATE) * chance_of_event
    return np.asarray(chance_of_yes if observation.is_event else 1 - chance_of_yes)
