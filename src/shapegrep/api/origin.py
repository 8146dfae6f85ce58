"""What matches remember of their search, so that it can be asked further questions."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from ..io.options import Reading
from ..io.view import View
from ..model.query import QuerySet
from ..model.series import Series
from ..stats.chance import Experiment
from ..support.addresses import is_address, without_password
from ..support.errors import ShapegrepError
from ..support.memory import check_fits
from ..support.pool import Pool

if TYPE_CHECKING:
    from ..engine.sliding import SlidingQuery
    from ..sequences.search import SequenceSearch

# A match has beaten the windows that end somewhat later. On random walks, that no longer shows
# after this share of its length.
LOOK_AHEAD = 1 / 3
# Each byte of a file is taken to need this many in memory, with a surrogate and its spectrum.
_BYTES_PER_STORED_BYTE = 8


@dataclass(frozen=True)
class Origin:
    """A search's queries and data. Files that were let go are named, and read again on demand."""

    # Anomalies have no query, and one that holds a user's function is dropped in pickling.
    query: "QuerySet | SequenceSearch | SlidingQuery | None"
    in_memory: Mapping[str | None, Series]
    # These are absolute paths by key, or addresses, which may hold passwords.
    files: Mapping[str | None, str] = field(default_factory=dict, repr=False)
    reading: Reading = field(default_factory=Reading)
    view: View = field(default_factory=View)  # The range that was searched.
    threads: int = 1
    wait: float = LOOK_AHEAD  # How far past a match the search looked, as a share of its length.

    def __getstate__(self) -> dict[str, Any]:
        """Leave out passwords, and a query that holds a user's function, which may not pickle."""
        files = {_public(key): _public(path) for key, path in self.files.items()}
        has_functions = self.query and self.query.has_functions
        return {**vars(self), "files": files, "query": None if has_functions else self.query}

    @property
    def pattern_names(self) -> list[str | None]:
        """The name of each query's pattern. A lone pattern's is None."""
        return [query.name for query in getattr(self.query, "queries", ())]

    def searched(self, key: str | None) -> Series:
        """The range of one of the series in memory."""
        return self.view.of(self.in_memory[key])

    def series(self) -> Mapping[str | None, Series]:
        """Every series that was searched, by key."""
        from ..sources.open_data import open_data  # Loads Numba.

        if "-" in self.files:
            raise ShapegrepError(
                "this reads the files again, which standard input cannot do: save it"
            )
        size = sum(os.path.getsize(path) for path in self.files.values() if os.path.isfile(path))
        check_fits("holding all of the data", _BYTES_PER_STORED_BYTE * size, "search a part of it")
        series = {key: self.searched(key) for key in self.in_memory}
        for file_key, path in self.files.items():
            opened = open_data(path, None, self.reading, self.view, Pool(1), None)
            for key, source in opened.within(file_key):
                series[key] = source.head
        return series

    def experiment(self) -> Experiment:
        """The same search, ready to run on surrogates."""
        if self.query is None:
            raise ShapegrepError(
                "these matches were pickled without their search's functions: ask before pickling"
            )
        if isinstance(self.query, QuerySet):
            return self._experiment_for(self.query)
        return Experiment(self._as_searched(), self.query.best_scores, (), self.threads)

    def _as_searched(self) -> Mapping[str | None, Series]:
        """The series on the scale of the search, from which surrogates are made."""
        series = self.series()
        if not any(query.log for query in getattr(self.query, "queries", ())):
            return series
        # Rules are to see the surrogates' own values, so the data's are not kept beside them.
        return {key: replace(given.logged(), others=given.others) for key, given in series.items()}

    def _experiment_for(self, queries: QuerySet) -> Experiment:
        from ..fit.trials import TrialSearcher  # Loads Numba.

        searcher = TrialSearcher(queries.with_fields(min_score=-math.inf))
        examples = [example for query in queries for example in query.like]
        series = self._as_searched()
        can_batch = not queries.needs_model
        return Experiment(series, searcher.best_scores, examples, self.threads, can_batch)


def _public(location: Any) -> Any:
    return without_password(location) if is_address(location) else location
