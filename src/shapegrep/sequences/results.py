"""Makes the matches of chains, each with a match for every part that occurred."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise, repeat

import numpy as np

from ..engine.results import make_matches
from ..model.match import Match
from ..model.methods import DTW
from ..model.outline import Outline, PatternLine
from ..model.series import Array
from ..scoring.corners import corner_finder
from ..sources.source import Source
from ..support.rounding import SCORE_DECIMALS
from .chains import Chains
from .columns import in_column
from .parts import Parts
from .pieces import Piece, pieces_of
from .plan import Kind, SequencePlan, ShapeQuery
from .shapes import core_outline


class MatchMaker:
    """Makes the matches of one sequence in one series."""

    def __init__(
        self,
        plan: SequencePlan,
        key: str | None,
        shapes: Mapping[ShapeQuery, Mapping[int, Match] | Sequence[Match]],
    ) -> None:
        """`shapes` has the matches that each shape's events point to with their `index`."""
        self.plan = plan
        self._key = key
        self._shapes = {index: shapes[shape] for index, shape in plan.query.shapes.items()}

    def matches(self, source: Source, chains: Chains, first: int = 0) -> list[Match]:
        """A match for each chain. The source starts at the sample that has the number `first`."""
        query = self.plan.query
        if query.is_plain:
            found = [self._shapes[0][index] for index in chains.heads["index"].tolist()]
            return [replace(match, pattern=query.name, key=self._key) for match in found]
        by_index: dict[int, Match] = {}
        for piece in pieces_of(source, chains, first):
            matches = self.matches_in(piece, chains.take(piece.indices))
            by_index.update(zip(piece.indices.tolist(), matches, strict=True))
        return [by_index[index] for index in range(len(chains))]

    def matches_in(self, piece: Piece, chains: Chains) -> list[Match]:
        """A match for each of some chains that a piece holds."""
        parts = Parts.of(chains)
        part_matches: list[Match | None] = [None] * len(parts.stages)
        for stage in chains.links:
            places = np.flatnonzero(parts.stages == stage)
            matches = self._part_matches(piece, stage, parts.events.take(places))
            for place, match in zip(places.tolist(), matches, strict=True):
                part_matches[place] = match
        return list(
            make_matches(
                piece.series,
                self.no_outline(piece),
                chains.firsts - piece.first,
                chains.lasts - piece.first,
                score=chains.scores.round(SCORE_DECIMALS).tolist(),
                key=repeat(self._key),
                pattern=repeat(self.plan.query.name),
                parts=[
                    tuple(part_matches[low:high]) for low, high in pairwise(parts.bounds.tolist())
                ],
            )
        )

    def _part_matches(self, piece: Piece, index: int, events: Array) -> Iterator[Match]:
        stage = self.plan.stages[index]
        return make_matches(
            in_column(piece.series, stage.column, log=False),
            self._outline_of(piece, index, events),
            events["first"] - piece.first,
            events["last"] - piece.first,
            score=events["score"].round(SCORE_DECIMALS).tolist(),
            key=repeat(self._key),
            pattern=repeat(stage.part.what),
        )

    def _outline_of(self, piece: Piece, index: int, events: Array) -> Outline:
        stage = self.plan.stages[index]
        if stage.kind is Kind.SHAPE:
            whole = self._shapes[index][int(events["index"][0])].outline
            return core_outline(whole, self.plan.query.shapes[index].sketch_with_rests)
        outline = self.no_outline(piece)
        if stage.kind is Kind.MOVE:
            line = PatternLine(
                np.array([0.0, 1.0]), np.array([[0.0], [stage.sign]]), is_sketch=True
            )
            return replace(outline, lines=(line,))
        return outline

    def no_outline(self, piece: Piece) -> Outline:
        """The outline of a match that is no one shape."""
        by_time = piece.source.axis.is_clock
        return Outline((), "z", by_time, DTW.warp, corner_finder, log=self.plan.query.log)
