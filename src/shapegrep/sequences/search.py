"""Searches whole series for sequences, under one ranking."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..engine.ranking import Ranking, Wanted
from ..engine.selector import Selector
from ..io.times.spans import first_within, last_present, size_of
from ..model.conditions import Tally
from ..model.durations import Length
from ..model.match import Match
from ..model.notes import Note, NoteKind
from ..model.sequence import Part
from ..model.series import Array, Series
from ..model.windows import END, candidates, joined
from ..sources.open_data import Member
from ..sources.source import MemorySource, Source
from ..support.errors import quoted
from ..support.pool import Pool
from ..support.progress import Report, part_of, quietly
from ..support.rounding import SCORE_DECIMALS
from .chains import Chains, Linker, Moment
from .columns import source_of_column
from .finders import Finders
from .occurrences import Occurrences, occurrences_of
from .plan import SequencePlan, SequenceQuery, ShapeQuery, check_all, goes_by_time, shapes_of
from .results import MatchMaker
from .scoring import checked
from .shapes import shape_events

# A series on disk is read in pieces of this many rows.
PIECE_ROWS = 1 << 22
# The finders are fed this many rows at a time, so that their arrays stay in the processor's cache.
ROWS_AT_ONCE = 1 << 15
# The selector is given this many chains at a time, which keeps its work in proportion to them.
_CHAINS_AT_ONCE = 2048


@dataclass(frozen=True)
class SequenceSearch:
    """The search for some sequences that compete. Their shapes have their models and their cuts.

    Attributes:
        ending: How near its series' last sample a match must end, if that matters.
    """

    queries: tuple[SequenceQuery, ...]
    ending: Length | None = None

    @property
    def has_functions(self) -> bool:
        in_shapes = any(shape.queries.has_functions for shape in shapes_of(self.queries))
        return in_shapes or any(query.tests.has_functions for query in self.queries)

    @property
    def min_score(self) -> float:
        """The lowest score that any of its matches can have."""
        scores = [shape.queries.min_score for shape in shapes_of(self.queries)]
        for query in self.queries:
            if len(query.shapes) < len(query.parts):
                scores.append(query.min_score)
        return min(scores)

    def search(self, members: list[Member], wanted: Wanted, pool: Pool, report: Report) -> Ranking:
        """Rank the matches of some series. The pool's workers search for the shapes."""
        for _, source in members:
            check_all(self.queries, source.head)
        ranking = Ranking(wanted.top)
        shapes = self._shapes(members, pool, report, ranking)
        share_of_shapes = len(shapes) / (len(shapes) + 1)
        for place, (key, source) in enumerate(members):
            done = share_of_shapes + (1 - share_of_shapes) * place / len(members)
            search = _SeriesSearch(self, key, source)
            of_series = {shape: found[place] for shape, found in shapes.items()}
            report_series = part_of(report, done, (1 - share_of_shapes) / len(members))
            matches = search.matches(of_series, wanted, ranking.tally, report_series)
            found = Ranking(searched=1, why_nothing=search.why_nothing)
            found.note(key, source.head.notes)
            for first, match in matches:
                found.add((place, first), match, source.whole)
            ranking.merge(found)
        report(1.0)
        return ranking

    def best_scores(
        self, trials: Sequence[Mapping[str | None, Series]], top: int, min_score: float
    ) -> list[float]:
        """The `top` scores of each trial of made-up data that reach `min_score`, in one list."""
        scores = []
        for trial in trials:
            members: list[Member] = [(key, MemorySource.of(data)) for key, data in trial.items()]
            wanted = Wanted(top, None, min_score)
            ranking = self.search(members, wanted, Pool(1, is_inline=True), quietly)
            scores += [match.score for match in ranking.matches]
        return scores

    def _shapes(
        self, members: list[Member], pool: Pool, report: Report, ranking: Ranking
    ) -> dict[ShapeQuery, list[Occurrences]]:
        """The occurrences of each shape in each series."""
        shapes = shapes_of(self.queries)
        share = 1 / (len(shapes) + 1)
        log = self.queries[0].log
        found = {}
        for done, shape in enumerate(shapes):
            in_column = [
                (key, source_of_column(source, shape.column, log)) for key, source in members
            ]
            report_shape = part_of(report, done * share, share)
            found[shape] = occurrences_of(shape, in_column, pool, report_shape, ranking.tally)
        return found


class _SeriesSearch:
    """The search of one series.

    Attributes:
        why_nothing: Once it has run, the note to give if it found nothing.
    """

    def __init__(self, search: SequenceSearch, key: str | None, source: Source) -> None:
        self.why_nothing = ""
        self._search = search
        self._key = key
        self._source = source.along(goes_by_time(search.queries, source.head))
        axis = self._source.axis
        self._plans = [SequencePlan.of(query, source.head, axis) for query in search.queries]

    def matches(
        self,
        shapes: Mapping[ShapeQuery, Occurrences],
        wanted: Wanted,
        tally: Tally,
        report: Report,
    ) -> list[tuple[int, Match]]:
        """The best disjoint matches, each after its first sample."""
        shape_tables = {
            shape: shape_events(found.matches, found.firsts, shape.sketch_with_rests)
            for shape, found in shapes.items()
        }
        finders = self._read_through(list(shape_tables.values()), report)
        shape_matches = {shape: found.matches for shape, found in shapes.items()}
        makers = [MatchMaker(plan, self._key, shape_matches) for plan in self._plans]

        chains_of_plans = []
        for maker in makers:
            linker = Linker(maker.plan, finders, shape_tables, Moment(self._source.axis.extent))
            linked = linker.chains()
            chains = self._near_the_end(checked(maker, linked, self._source, 0, tally))
            chains_of_plans.append(chains)
            if not len(chains) and not self.why_nothing:
                self.why_nothing = _why_nothing(maker.plan, linker, len(linked))

        matches: list[tuple[int, Match]] = []
        for maker, chains in zip(makers, _selected(chains_of_plans, wanted), strict=True):
            made = maker.matches(self._source, chains)
            matches += zip(chains.firsts.tolist(), made, strict=True)
        return matches

    def _read_through(self, shape_tables: list[Array], report: Report) -> Finders:
        """Find the moves and the runs in one pass, and give the shapes' events their positions."""
        source = self._source
        log = self._search.queries[0].log
        finders = Finders(self._plans, is_stream=False)
        for finder in finders:
            if finder.needs_fit:
                finder.fit(source_of_column(source, finder.column, log), is_stream=False)
        size = source.axis.size
        piece_rows = max(size, 1) if isinstance(source, MemorySource) else PIECE_ROWS
        for piece_first in range(0, size, piece_rows):
            piece = source
            if not isinstance(piece, MemorySource):
                piece = source.load(piece_first, min(piece_first + piece_rows, size), in_full=True)
            for events in shape_tables:
                _place_events(events, piece, piece_first)
            for first in range(0, piece.axis.size, ROWS_AT_ONCE):
                stop = min(first + ROWS_AT_ONCE, piece.axis.size)
                for finder in finders:
                    positions = piece.axis.positions(slice(first, stop))
                    finder.feed(piece.head.between(first, stop - 1), positions, piece_first + first)
                report((piece_first + stop) / size)
        for finder in finders:
            finder.close()
        return finders

    def _near_the_end(self, chains: Chains) -> Chains:
        if self._search.ending is None:
            return chains
        [series] = self._source.members
        last = last_present(series, size_of(series))
        return chains.take(
            chains.lasts >= first_within("ending", self._search.ending, series, last)
        )


def _place_events(events: Array, piece: MemorySource, piece_first: int) -> None:
    """Fill in the positions of those ends of some events that lie in a piece."""
    for sample_field, position_field in (("first", "start"), ("last", "end")):
        samples = events[sample_field] - piece_first
        is_held = (samples >= 0) & (samples < piece.axis.size)
        events[position_field][is_held] = piece.axis.positions(samples[is_held])


def _selected(chains_of_plans: list[Chains], wanted: Wanted) -> list[Chains]:
    """The best disjoint chains, of each plan."""
    tables = []
    for plan_index, chains in enumerate(chains_of_plans):
        # Two cycles share the trough between them, so a last sample does not count as an overlap.
        lasts = np.maximum(chains.lasts - 1, chains.firsts)
        scores = chains.scores.round(SCORE_DECIMALS)
        # The field of the distance carries the index of the chain.
        table = candidates(chains.firsts, lasts, scores, np.arange(len(chains)))
        table["pattern"] = plan_index
        tables.append(table)
    table = joined(tables)
    table = table.take(np.argsort(table["first"], kind="stable"))
    selector = Selector(wanted.top_of_lone_series, wanted.min_score)
    for first in range(0, len(table), _CHAINS_AT_ONCE):
        stop = first + _CHAINS_AT_ONCE
        frontier = int(table["first"][stop]) if stop < len(table) else END
        selector.add(table[first:stop], frontier)
    table = selector.finish()
    return [
        chains.take(table["distance"][table["pattern"] == plan_index].astype(np.int64))
        for plan_index, chains in enumerate(chains_of_plans)
    ]


def _why_missing(part: Part) -> str:
    what = quoted(part.what)
    if part.counts:
        return f"{what} does not occur that many times in a row"
    if part.lengths is None:
        return f"{what} does not occur"
    shortest, longest = part.lengths
    if shortest == longest:
        return f"{what} never has just that length: for that or longer, write '{shortest}..'"
    return f"{what} does not occur with those lengths"


def _why_nothing(plan: SequencePlan, linker: Linker, chain_count: int) -> Note:
    """Say how far the search came."""
    missing = [
        plan.stages[index].part
        for index in plan.present
        if not plan.stages[index].is_flat_beside and not len(linker.events_of(index))
    ]
    if missing:
        text = _why_missing(missing[0])
    elif not chain_count:
        text = "the parts occur, but never in that order, with those lengths and like heights"
    elif plan.query.tests:
        text = "the parts occur in that order, but no match has their lengths and passes the rules"
    else:
        text = "the parts occur in that order, but never with those lengths and a high enough score"
    return Note(text, NoteKind.NOTHING_FOUND)
