"""Joins the peaks of all views and lengths into anomalies.

Peaks that lie together are one anomaly, and their evidence adds up as a norm. So the clearest view
counts most, and others that agree with it break a tie.
"""

from typing import NamedTuple

import numpy as np

from .. import constants as K
from ..model.series import Array
from .oddness import NEIGHBOURLY, VIEWS


class Votes(NamedTuple):
    """The peaks of all profiles."""

    firsts: Array  # Samples of the tape's block.
    lasts: Array
    parts: Array
    lengths: Array  # The number of each one's frames.
    peaks: Array


def elect(votes: Votes, top: int) -> dict[int, float]:
    """The scores of the oddest anomalies in order, by the peak that shows each. None overlap."""
    evidence, count = votes.peaks["evidence"], len(votes.firsts)
    middles, reaches = (votes.firsts + votes.lasts) / 2, (votes.lasts + 1 - votes.firsts) / 2
    weights, is_free, found = evidence**K.VOTE_POWER, np.ones(count, bool), dict[int, float]()

    def near(some: Array, others: Array) -> Array:
        reach = np.maximum(reaches[some, None], reaches[others])
        is_near = np.abs(middles[some, None] - middles[others]) < reach
        return np.asarray(is_near & (votes.parts[some, None] == votes.parts[others]))

    order = np.argsort(-evidence, kind="stable")
    while len(found) < top and len(free := order[is_free[order]]):
        leaders = free[: K.LEADING_VOTES]
        totals = (is_near := near(leaders, free)) @ weights[free]
        best = int(np.argmax(totals * evidence[leaders] ** K.OWN_POWER))
        voters = free[is_near[best]]
        shown = int(voters[_clearest(votes.peaks[voters])])
        is_free[voters] = False
        strong = voters[evidence[voters] >= K.FRAGMENT_SHARE * evidence[leaders[best]]]
        is_free[free[near(strong, free).any(axis=0)]] = False
        is_free &= (votes.lasts < votes.firsts[shown]) | (votes.firsts > votes.lasts[shown])
        total = totals[best] ** (1 / K.VOTE_POWER)
        found[shown] = float(total / (total + K.HALF_ODD))
    return dict(sorted(found.items(), key=lambda pair: -pair[1]))


def _clearest(peaks: Array) -> int:
    """Which of an anomaly's peaks has the window and the view that describe it.

    The edge of a plateau is an odd shape too, and a tall one, but the plainer account is better.
    """
    clarity, views = peaks["clarity"], peaks["view"]
    plain = clarity * (views >= len(NEIGHBOURLY))
    plain *= np.where(views == VIEWS.index("level"), K.LEVEL_WEIGHT, 1) * (plain >= K.CLEAR)
    is_plain = plain.max() > K.PLAIN_SHARE * clarity.max()
    return int(np.argmax(plain if is_plain else peaks["evidence"]))
