"""Carries out the plans of a search on one series, or on a pack of short ones."""

from functools import cached_property
from typing import NamedTuple, cast

from ..scoring.plan import Plan
from ..sources.packed import PackedSource
from ..sources.source import MemorySource, Source
from ..support.pool import Pool
from ..support.progress import Report
from .packs import best_of_each
from .ranking import Ranking, Wanted
from .results import left_out_in, matches_in, why_nothing
from .scan import Selected, scan
from .scanner import Scanner
from .screening import packed_tails


class Entry(NamedTuple):
    """One series of a search, laid along its axis."""

    place: int  # Its number among the series. Ties in the ranking go to the earlier.
    key: str | None
    source: Source
    notes: tuple[str, ...]

    @property
    def size(self) -> int:
        return self.source.axis.size


class Job:
    """Each pattern's plan for one kind of axis, and the scanner that follows those plans.

    Attributes:
        plans: Those for which the series is long enough or, if there is none, all of them.
        longest: The longest window of any plan, in steps.
    """

    def __init__(self, plans: list[Plan]) -> None:
        self.plans = [plan for plan in plans if not plan.is_too_short] or plans
        self.longest = max(plan.longest for plan in plans)

    @cached_property
    def scanner(self) -> Scanner | None:
        """None if the series is too short for any window."""
        return None if self.plans[0].is_too_short else Scanner.of(*self.plans)

    def can_pack(self, pool: Pool) -> bool:
        """Whether several series may share one scan."""
        queries = [plan.query for plan in self.plans]
        quantities = [quantity for query in queries for quantity in query.quantities]
        needs_times = any(quantity.needs_times for quantity in quantities)
        has_functions = any(query.has_functions for query in queries)
        if pool.is_remote and (needs_times or has_functions):
            return False  # Such tests need the times, and a pack is sent away without them.
        return self.scanner is not None and self.scanner.can_pack

    def run(self, entries: list[Entry], wanted: Wanted, pool: Pool, report: Report) -> Ranking:
        """The ranking of one series, or of several that can be packed."""
        ranking = Ranking(searched=len(entries))
        for entry in entries:
            ranking.note(entry.key, entry.notes)
        if self.scanner is None:
            ranking.too_short = len(entries)
        else:
            source = self._source_of(entries, self.scanner)
            selected = _select(self.scanner, source, wanted, pool, report)
            ranking.skipped = selected.skipped
            ranking.tally = selected.tally
            keys = [entry.key for entry in entries]
            found = matches_in(source, selected.table, self.scanner.matchers, keys)
            firsts = selected.table["first"]
            firsts_in_series = firsts - source.bounds[source.members_at(firsts)]
            for (member, match), first in zip(found, firsts_in_series.tolist(), strict=True):
                entry = entries[member]
                ranking.add((entry.place, first), match, entry.source.whole)
            for member, note in left_out_in(source, selected.left_out):
                ranking.note(keys[member], (note,))
        if not ranking.ranked:
            ranking.why_nothing = why_nothing(
                self.plans[0], entries[0].source, wanted.min_score, ranking.skipped, ranking.tally
            )
        return ranking

    def _source_of(self, entries: list[Entry], scanner: Scanner) -> Source:
        if len(entries) == 1:
            return entries[0].source
        sources = [cast(MemorySource, entry.source) for entry in entries]
        ending = self.plans[0].query.ending
        if ending and not scanner.groups:
            return packed_tails(sources, scanner.pinned_groups, ending)
        return PackedSource(sources)


def _select(
    scanner: Scanner, source: Source, wanted: Wanted, pool: Pool, report: Report
) -> Selected:
    if wanted.top_per_series and isinstance(source, PackedSource):
        return best_of_each(scanner, source, wanted, pool, report)
    fitted = scanner.fitted(source, pool=pool)
    return scan(fitted, source, wanted.top_of_lone_series, wanted.min_score, pool, report)
