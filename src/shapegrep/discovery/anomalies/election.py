"""Joins the votes of all views, lengths and channels into anomalies.

The oddest sample is the one whose windows have the most evidence together. An anomaly is fitted
around it, the votes that this explains are spent, and the next is sought among the rest.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...model.series import Array
from .accounts import STRONG_SHARE, Place, margin_of
from .extents import Extent
from .layout import Layout
from .views import CONTRASTS, View
from .votes import CLEAR_EVIDENCE, Vote, score_of

# Evidence adds up as a norm of this order, so the clearest view counts most and the others agree.
NORM_ORDER = 3
# A fault within one of so many parts at either end of a lasting change belongs to that change.
CHANGE_PARTS = 8

# More evidence would not change a score's first digits, and could swamp the sums of the rest.
_MOST_EVIDENCE = 1e4
_ENDLESS = 1 << 40


class Anomaly(NamedTuple):
    extent: Extent
    score: float


def elected(layout: Layout, votes: Array, lengths: range) -> Iterator[Anomaly]:
    """The anomalies, oddest first. None overlap, and all have one of the `lengths`."""
    pieces = layout.pieces(_ENDLESS)
    walls = np.concatenate(pieces)
    score = 1.0
    while len(votes):
        seed = _oddest_sample(votes)
        is_around = _is_change_around_fault(votes, seed)
        changes = votes[is_around]
        votes = votes[~is_around]
        is_voter = (votes["first"] <= seed) & (seed < votes["stop"])
        # What is left of a change comes back as new votes, so the totals do not always fall.
        score = min(score, score_of(_total(votes["evidence"][is_voter])))

        # The walls are the ends of the series and of the anomalies so far.
        free = range(walls[walls <= seed].max(), walls[walls > seed].min())
        extent = Place(layout.signals, seed, _near(votes, seed, free), free, pieces).account()
        extent = _resized(extent, lengths, free)
        if extent.length in lengths:
            yield Anomaly(extent, score)
            walls = np.append(walls, [extent.first, extent.stop])

        unspent = votes[~(is_voter | _is_explained(votes, extent))]
        votes = np.append(unspent, _on_both_sides(changes, extent))


def elected_periods(votes: Array) -> Iterator[Anomaly]:
    """The periods that have any votes, oddest first."""
    _, periods = np.unique(votes["first"], return_inverse=True)
    totals = np.bincount(periods, _weights(votes["evidence"]))
    for period in np.argsort(-totals, kind="stable").tolist():
        voters = votes[periods == period]
        # The plainest of the strong views gives the account.
        strong = voters[voters["evidence"] >= STRONG_SHARE * voters["evidence"].max()]
        vote = Vote.of(strong[strong["view"].argmin()])
        extent = Extent(vote.first, vote.stop, vote.channel, vote.view, is_clear=True)
        yield Anomaly(extent, score_of(_total(voters["evidence"])))


def _weights(evidence: Array) -> Array:
    return np.asarray(evidence.clip(max=_MOST_EVIDENCE) ** NORM_ORDER)


def _total(evidence: Array) -> float:
    return float(_weights(evidence).sum() ** (1 / NORM_ORDER))


def _oddest_sample(votes: Array) -> int:
    """The middle of a vote at which the windows that cover it have the most evidence."""
    middles = np.sort(votes["first"] + votes["stop"] - 1) // 2
    weights = _weights(votes["evidence"])
    starting = np.bincount(middles.searchsorted(votes["first"]), weights, len(votes) + 1)
    ending = np.bincount(middles.searchsorted(votes["stop"]), weights, len(votes) + 1)
    return int(middles[(starting - ending).cumsum()[:-1].argmax()])


def _is_change_around_fault(votes: Array, seed: int) -> Array:
    """Which votes are lasting changes that would swallow a separate fault in their midst."""
    is_around = np.zeros(len(votes), bool)
    lengths = votes["stop"] - votes["first"]
    covers = (votes["first"] <= seed) & (seed < votes["stop"])
    # Within a shift, every window is high or low.
    is_separate = covers & ~np.isin(votes["view"], (View.HIGH, View.LOW))
    for index in np.flatnonzero(covers & votes["is_lasting"]):
        edge = lengths[index] // CHANGE_PARTS
        is_in_midst = votes["first"][index] + edge < seed < votes["stop"][index] - edge
        inner = _total(votes["evidence"][is_separate & (lengths <= edge)])
        needed = min(2 * CLEAR_EVIDENCE, votes["evidence"][index])
        is_around[index] = is_in_midst and inner >= needed
    return is_around


def _on_both_sides(changes: Array, extent: Extent) -> Array:
    """What is left of some lasting changes on each side of an anomaly, unless that is little."""
    before = changes.copy()
    before["stop"] = extent.first
    after = changes.copy()
    after["first"] = extent.stop
    sides = np.concatenate([before, after])
    shares = (sides["stop"] - sides["first"]) / np.tile(changes["stop"] - changes["first"], 2)
    for column in ("evidence", "lead"):
        sides[column] *= np.sqrt(shares.clip(min=0))
    return np.asarray(sides[shares > 1 / CHANGE_PARTS])


def _is_explained(votes: Array, extent: Extent) -> Array:
    """Which votes may be odd only because of an anomaly. A contrast sees its neighbours too."""
    lengths = votes["stop"] - votes["first"]
    reach = margin_of(extent) + 2 * lengths * np.isin(votes["view"], CONTRASTS)
    reach[votes["is_lasting"]] = 0
    starts_in_reach = votes["first"] < extent.stop + reach
    return np.asarray(starts_in_reach & (votes["stop"] > extent.first - reach))


def _near(votes: Array, seed: int, free: range) -> list[Vote]:
    """The votes that lie within their own length of a sample, and partly in the `free` ones."""
    lengths = votes["stop"] - votes["first"]
    is_near = (votes["first"] - lengths <= seed) & (seed < votes["stop"] + lengths)
    is_near &= (votes["first"] < free.stop) & (votes["stop"] > free.start)
    return [Vote.of(row) for row in votes[is_near]]


def _resized(extent: Extent, lengths: range, free: range) -> Extent:
    """The extent at the nearest of the `lengths`, as far as the `free` samples allow.

    One that is too short grows on both sides, and one that is too long keeps its start.
    """
    length = min(max(extent.length, lengths.start), lengths.stop - 1, len(free))
    first = extent.first - max(length - extent.length, 0) // 2
    first = max(min(first, free.stop - length), free.start)
    return extent._replace(first=first, stop=first + length)
