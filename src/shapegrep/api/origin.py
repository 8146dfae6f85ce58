"""What matches remember of their search, so that it can be asked further questions."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from ..io.options import Reading
from ..io.view import View
from ..model.query import Query
from ..model.series import Series
from ..stats.chance import Experiment
from ..support.errors import ShapegrepError
from ..support.memory import check_fits
from ..support.pool import Pool

if TYPE_CHECKING:
    from ..engine.sliding import SlidingQuery

# A match has beaten the windows that end somewhat later. On random walks, that no longer shows
# after this share of its length.
LOOK_AHEAD = 1 / 3
_BYTES_PER_STORED_BYTE = 8  # With a surrogate and its spectrum.


@dataclass(frozen=True)
class Origin:
    """A search's query and data. Files that were let go are named, and read again on demand."""

    query: "Query | SlidingQuery | None"  # None once it has been pickled without its functions.
    in_memory: Mapping[str | None, Series]
    files: Mapping[str | None, str] = field(default_factory=dict)  # Absolute paths, by key.
    reading: Reading = field(default_factory=Reading)
    view: View = field(default_factory=View)  # The range that was searched.
    threads: int = 1
    wait: float = LOOK_AHEAD  # As a share of a match's length: how far past it the search looked.

    def __reduce__(self) -> tuple[Any, ...]:
        """A user's function may not pickle, and the matches must."""
        query = None if self.query and self.query.has_functions else self.query
        return Origin, (query, *list(vars(self).values())[1:])

    def searched(self, key: str | None) -> Series:
        """The range of one of the series in memory."""
        return self.view.of(self.in_memory[key])

    def series(self) -> Mapping[str | None, Series]:
        """Every series that was searched, by key."""
        from ..sources.opening import open_data  # Loads Numba.

        if "-" in self.files:
            raise ShapegrepError(
                "this reads the files again, which standard input cannot do: save it"
            )
        size = sum(os.path.getsize(path) for path in self.files.values() if os.path.isfile(path))
        check_fits("holding all of the data", _BYTES_PER_STORED_BYTE * size, "search a part of it")
        members = {key: self.searched(key) for key in self.in_memory}
        for key, path in self.files.items():
            opened = open_data(path, None, self.reading, self.view, Pool(1), None)
            members |= {own: source.head for own, source in opened.within(key)}
        return members

    def experiment(self) -> Experiment:
        """The same search, ready to run on surrogates."""
        from ..engine.driver import Searcher  # Loads Numba.

        if self.query is None:
            raise ShapegrepError(
                "these matches were pickled without their search's functions: ask before pickling"
            )
        if isinstance(self.query, Query):
            every = [
                replace(one, top_per_series=None, min_score=-math.inf) for one in self.query.every
            ]
            searcher, like = Searcher(Query.of_all(every)), [p for one in every for p in one.like]
            can_batch = not any(one.needs_model for one in every)
            series = self.series()
            if self.query.log:  # Rules see the surrogates' own values, not the data's.
                series = {key: replace(s.logged(), others=s.others) for key, s in series.items()}
            return Experiment(series, searcher.best_scores, like, self.threads, can_batch)
        return Experiment(self.series(), self.query.best_scores, (), self.threads)
