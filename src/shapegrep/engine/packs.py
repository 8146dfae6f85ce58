"""Finds the best few matches of each series in a pack, which has no one threshold to prune with.

A few series give a guess at the score that the others' matches will reach. All are scanned down to
that guess, and then those that have too few matches are scanned in full. The constants here change
only the speed.
"""

import math

import numpy as np

from ..model.series import Array
from ..model.windows import joined, ranked
from ..sources.packed import PackedSource
from ..support.pool import Pool
from ..support.progress import Report, quietly
from .ranking import Wanted
from .scan import Selected, scan
from .scanner import Scanner

# A series with more samples than this gains more from a threshold of its own than from a pack.
MAX_ROWS_FOR_BEST_OF_EACH = 1 << 13
# The guess is made from a sample of about this many series.
_SAMPLED_MEMBERS = 24
# The sample for the guess holds at most this share of all the series.
_MAX_SAMPLED_SHARE = 1 / 8
# The guess is meant to be too high for about this share of the series.
_RESCANNED_SHARE = 0.12


def best_of_each(
    scanner: Scanner, pack: PackedSource, wanted: Wanted, pool: Pool, report: Report
) -> Selected:
    """The best windows of a pack, with at most `wanted.top_per_series` of each series."""

    def scan_members(members: Array, min_score: float, report: Report = quietly) -> Selected:
        """The best windows of each of some series, numbered as in the whole pack."""
        part = pack.only(members)
        selected = scan(scanner.fitted(part), part, None, min_score, pool, report)
        owners = part.members_at(selected.table["first"])
        shifts = (pack.bounds[members] - part.bounds[:-1])[owners]
        selected.table["first"] += shifts
        selected.table["last"] += shifts
        is_wanted = _ranks_within(owners) < wanted.top_per_series
        return selected._replace(table=selected.table.compress(is_wanted))

    members = np.arange(len(pack.bounds) - 1)
    stride = math.ceil(max(len(members) / _SAMPLED_MEMBERS, 1 / _MAX_SAMPLED_SHARE))
    sampled = members[::stride]
    sample = scan_members(sampled, wanted.min_score).table
    guess = _guess(sample, pack, len(sampled), wanted)

    selected = scan_members(members, guess, report)
    owners = pack.members_at(selected.table["first"])
    is_done = np.bincount(owners, minlength=len(members)) == wanted.top_per_series
    has_enough = wanted.top is not None and len(selected.table) >= wanted.top
    if guess <= wanted.min_score or is_done.all() or has_enough:
        return selected._replace(table=selected.table[: wanted.top])

    rest = scan_members(members[~is_done], wanted.min_score)
    selected.tally.add(rest.tally)
    table = ranked(joined([selected.table.compress(is_done[owners]), rest.table]))
    return selected._replace(table=table[: wanted.top])


def _guess(sample: Array, pack: PackedSource, sampled_count: int, wanted: Wanted) -> float:
    """A score that most series will reach, given the best windows of a `sample` of them."""
    if not len(sample):
        return wanted.min_score
    owners = pack.members_at(sample["first"])
    is_worst_of_series = _ranks_within(owners[::-1])[::-1] == 0
    worst_scores = sample["score"][is_worst_of_series]
    guess = float(np.quantile(worst_scores, _RESCANNED_SHARE, method="lower"))
    if wanted.top:
        # The sample's share of the best windows of all is doubled, to be on the safe side.
        rank = 2 + 2 * wanted.top * sampled_count // (len(pack.bounds) - 1)
        if rank < len(sample):
            guess = max(guess, float(sample["score"][rank]))
    return guess


def _ranks_within(owners: Array) -> Array:
    """For each entry, how many earlier entries have the same owner."""
    order = np.argsort(owners, kind="stable")
    sorted_owners = owners[order]
    ranks = np.empty(len(owners), np.int64)
    ranks[order] = np.arange(len(owners)) - sorted_owners.searchsorted(sorted_owners)
    return ranks
