"""Repeats a whole search, with its fitting, on made-up data. That is how chance is measured."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from ..engine.ranking import Wanted
from ..engine.searcher import Searcher
from ..model.query import QuerySet
from ..model.series import Series
from ..sources.open_data import Member
from ..sources.source import MemorySource
from ..support.pool import Pool
from ..support.progress import quietly
from .models import with_models
from .sampler import Sampler

# A trial has one surrogate for each series of the real data, under its key.
Trial: TypeAlias = Mapping[str | None, Series]

_THIS_THREAD = Pool(1, is_inline=True)


class TrialSearcher:
    """Runs some queries on trials, on the calling thread."""

    def __init__(self, queries: QuerySet) -> None:
        self._queries = queries
        self._searcher = Searcher(queries)

    def best_scores(self, trials: Sequence[Trial], top: int, min_score: float) -> list[float]:
        """The `top` scores of each trial that reach `min_score`, all in one list."""
        members_of_trials: list[list[Member]] = [
            [(key, MemorySource.of(series)) for key, series in trial.items()] for trial in trials
        ]
        if len(trials[0]) == 1 and not self._queries.needs_model:
            # Lone series that share their queries are quicker to search as the series of one trial.
            members = [member for [member] in members_of_trials]
            return self._scores(members, Wanted(None, top, min_score))
        scores = []
        for members in members_of_trials:
            scores += self._scores(members, Wanted(top, None, min_score))
        return scores

    def _scores(self, members: list[Member], wanted: Wanted) -> list[float]:
        searcher = self._searcher
        if self._queries.needs_model:
            # The pattern learns a model from each trial, as it did from the real data.
            sampler = Sampler(self._queries, members)
            searcher = Searcher(with_models(self._queries, sampler, _THIS_THREAD))
        ranking = searcher.search(members, wanted, _THIS_THREAD, quietly)
        return [match.score for match in ranking.matches]
