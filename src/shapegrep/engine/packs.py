"""The best few matches of each series in a pack, which has no one threshold to prune with."""

import math

import numpy as np

from ..model.series import Array
from ..model.windows import joined, ranked
from ..sources.packed import PackedSource
from ..support.pool import Pool
from ..support.progress import Report, quietly
from .scan import Scanner, Selected

LONGEST_MEMBER = 1 << 13  # A longer series gains more from a threshold of its own.
_SAMPLE_MEMBERS, _MOST_SAMPLED = 24, 1 / 8
_SHARE_LEFT = 0.12  # Of the series: those that the guess may be too high for.


def best_of_each(
    scanner: Scanner,
    pack: PackedSource,
    each: int,
    top: int | None,
    min_score: float,
    pool: Pool,
    report: Report,
) -> Selected:
    """The best `top` among each series' best `each`.

    A few series give a guess at what the others will reach. All are scanned down to that, and then
    those that have too few matches are scanned in full.
    """

    def scanned(members: Array, least: float, report: Report = quietly) -> Selected:
        some = pack.only(members)
        found = scanner.fitted(some).scan(some, None, least, pool, report)
        owners = some.members_at(found.table["first"])
        for end in ("first", "last"):
            found.table[end] += (pack.bounds[members] - some.bounds[:-1])[owners]
        return found._replace(table=found.table.compress(_ranks_within(owners) < each))

    every = np.arange(len(pack.bounds) - 1)
    sampled = every[:: math.ceil(max(len(every) / _SAMPLE_MEMBERS, 1 / _MOST_SAMPLED))]
    sample, guess = scanned(sampled, min_score).table, min_score
    if len(sample):
        last = _ranks_within(pack.members_at(sample["first"])[::-1])[::-1] == 0
        guess = float(np.quantile(sample["score"][last], _SHARE_LEFT, method="lower"))
        if top and (ample := 2 + 2 * top * len(sampled) // len(every)) < len(sample):
            guess = max(guess, float(sample["score"][ample]))
    found = scanned(every, guess, report)
    owners = pack.members_at(found.table["first"])
    is_done = np.bincount(owners, minlength=len(every)) == each
    if guess <= min_score or is_done.all() or len(found.table) >= (top or math.inf):
        return found._replace(table=found.table[:top])
    rest = scanned(every[~is_done], min_score)
    found.tally.add(rest.tally)
    return found._replace(
        table=ranked(joined([found.table.compress(is_done[owners]), rest.table]))[:top]
    )


def _ranks_within(owners: Array) -> Array:
    """How many earlier entries have the same owner."""
    order, ranks = np.argsort(owners, kind="stable"), np.empty(len(owners), np.int64)
    ranks[order] = np.arange(len(owners)) - owners[order].searchsorted(owners[order])
    return ranks
