"""Proposes the motif sets from which motifs are learned, best first.

The constants were chosen on the "tune" splits of benchmarks/discovery_quality.py.
"""

import heapq
from collections.abc import Callable, Iterator

from ...support.pool import Pool
from ...support.progress import Report
from ..concatenation import Concatenation
from ..length_grid import lengths_to_try
from ..tasks import Cancellation, running
from .boundaries import is_trivial, with_fitted_ends
from .events import event_sets
from .motif_sets import Claims, MotifSet
from .rhythms import rhythm_sets
from .sliding_sets import SlidingSearch, SlidingSet
from .subsequences import WindowGrid

# With no duration, the shortest window has this many samples.
DEFAULT_SHORTEST = 16
# With no duration, the longest window fits into the data this many times.
DEFAULT_WINDOWS = 4
# With no duration, each length is this many times the one before.
DEFAULT_LENGTH_RATIO = 1.3
# Within a duration, each length is about this many times the one before.
DURATION_LENGTH_RATIO = 1.15


def propose_motif_sets(
    data: Concatenation, claims: Claims, pool: Pool, report: Report
) -> Iterator[MotifSet]:
    """Yield the sets of rhythms, then those of events, and then those of sliding windows.

    The caller adds to the `claims` between one set and the next, and each set is the best that
    they leave at that time. Only rhythms, such as a day and a week, may overlap each other.
    """
    lengths = lengths_to_try(
        data,
        ratio=DURATION_LENGTH_RATIO if data.has_duration else DEFAULT_LENGTH_RATIO,
        default_shortest=DEFAULT_SHORTEST,
        default_windows=DEFAULT_WINDOWS,
        min_windows=2,
    )
    # Within a duration, each kind of cycle is a motif of its own, like the kinds of heartbeat.
    if not data.has_duration:
        yield from rhythm_sets(data)

    yield from _best_first(event_sets(data), claims)

    for motif_set in _best_first(_sliding_sets(data, lengths, pool, report), claims):
        fitted = claims.free_part(_without_constant(data, with_fitted_ends(data, motif_set)))
        # A set keeps its own ends if the fitted ones would take it into a better motif.
        proposal = motif_set if fitted is None else fitted
        if not is_trivial(data, proposal):
            yield proposal


def _best_first(motif_sets: list[MotifSet], claims: Claims) -> Iterator[MotifSet]:
    """Yield the unclaimed part of each set, in order of the quality of that part.

    A claim can only lower a set's quality, so a set is judged again only when it comes first.
    """
    queue = [(-motif_set.quality, index) for index, motif_set in enumerate(motif_sets)]
    heapq.heapify(queue)
    while queue:
        negated_quality, index = heapq.heappop(queue)
        free_part = claims.free_part(motif_sets[index])
        if free_part is None:
            continue
        if free_part.quality < -negated_quality:
            heapq.heappush(queue, (-free_part.quality, index))
        else:
            yield free_part


def _sliding_sets(
    data: Concatenation, lengths: list[float], pool: Pool, report: Report
) -> list[MotifSet]:
    """Search the sliding windows of every length, each length as one task."""
    # Only the grids are kept after a search, since the bin means take far more memory.
    grids: list[WindowGrid] = []

    def tasks() -> Iterator[Callable[[Cancellation], list[SlidingSet]]]:
        for length in lengths:
            search = SlidingSearch.of(data, length)
            grids.append(search.fine.grid)
            yield search.run

    motif_sets = []
    with running(tasks(), pool, head_start=pool.size) as results:
        for index, sets_of_length in enumerate(results):
            for windows, quality in sets_of_length:
                firsts, lasts = grids[index].samples(data.block, windows)
                motif_sets.append(_without_constant(data, MotifSet(firsts, lasts, quality)))
            report((index + 1) / len(lengths))
    return motif_sets


def _without_constant(data: Concatenation, motif_set: MotifSet) -> MotifSet:
    """The set without the windows whose samples are all equal.

    Such a window can seem to have a shape, since its bins also see the line to the next sample.
    """
    return motif_set.take(data.varies_within(motif_set.firsts, motif_set.lasts))
