"""Searches many files under one ranking. Each worker opens its own, so none has to travel."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol, TypeAlias

from ..io.options import Reading
from ..io.view import View
from ..sources.open_data import Member, open_data
from ..support.errors import ShapegrepError, in_file
from ..support.pool import Pool
from ..support.progress import Report
from .ranking import Ranking, Wanted, Work, gather


class _File(NamedTuple):
    place: int  # Its number among the files. Ties in the ranking go to the earlier.
    key: str  # Its path as the user gave it.
    path: str  # Its path for the worker that opens it.


class SeriesSearcher(Protocol):
    """Anything that ranks the matches of some series."""

    def search(
        self, members: list[Member], wanted: Wanted, pool: Pool, report: Report
    ) -> Ranking: ...


# Makes a searcher, given whether it is to serve many files.
MakeSearcher: TypeAlias = Callable[[bool], SeriesSearcher]


@dataclass(frozen=True)
class FileSearch:
    """A search of files that are all read in the same way."""

    wanted: Wanted
    reading: Reading
    view: View

    def run(
        self, paths: list[str], make_searcher: MakeSearcher, pool: Pool, report: Report
    ) -> Ranking:
        """Rank the files' matches. A file that cannot be searched is listed, and left out."""
        ranking = Ranking(self.wanted.top)
        works = self._works(paths, make_searcher, ranking, pool)
        gather(works, len(paths), ranking, pool, report)
        return ranking

    def _works(
        self, paths: list[str], make_searcher: MakeSearcher, ranking: Ranking, pool: Pool
    ) -> Iterator[Work]:
        """The work of each file. It is made just before it starts, with the latest threshold."""
        threads_per_file = Pool(max(pool.size // len(paths), 1))
        shared_searcher = make_searcher(True)
        for place, key in enumerate(paths):
            if pool.is_remote:
                searcher = make_searcher(False)
                file = _File(place, key, os.path.abspath(os.path.expanduser(key)))
            else:
                searcher = shared_searcher
                file = _File(place, key, key)
            min_score = ranking.threshold(self.wanted.min_score)
            yield partial(self._search, file, searcher, min_score, threads_per_file)

    def _search(
        self, file: _File, searcher: SeriesSearcher, min_score: float, pool: Pool, report: Report
    ) -> Ranking:
        wanted = self.wanted._replace(min_score=min_score)
        try:
            with ExitStack() as cleanup:
                opened = open_data(file.path, None, self.reading, self.view, Pool(1), cleanup)
                ranking = searcher.search(opened.within(file.key), wanted, pool, report)
        except ShapegrepError as error:
            return Ranking(errors={file.key: in_file(file.key, error, file.path)})
        ranking.ranked = [((file.place, *order), match) for order, match in ranking.ranked]
        ranking.note(file.key, opened.notes)
        return ranking
