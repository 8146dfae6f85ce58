"""The steps of `search` for a pattern that is a sequence, or has some among its alternatives."""

import math
from dataclasses import replace
from typing import Any

from ..engine.ranking import Wanted
from ..fit.fit import Fit
from ..model.durations import Length
from ..model.learned_pattern import Learned
from ..model.query import QuerySet
from ..model.series import Series
from ..sequences.columns import source_of_column
from ..sequences.search import SequenceSearch
from ..support.pool import Pool
from ..support.progress import Report
from .cuts import with_cuts
from .data import Data, Usable, sole_series
from .matches import Matches
from .options import MatchingOptions, is_automatic
from .pointers import examples_in
from .queries import checked_queries
from .sequence_queries import sequence_queries


def search_for_sequences(
    data: Data,
    pattern: Any,
    options: MatchingOptions,
    counts: tuple[int | None, int | None],
    ending: Length | None,
    report: Report,
) -> Matches:
    """The matches of a pattern. `counts` are how many to keep in all, and of each series."""

    def resolve(member: Any, column: str | None) -> Learned:
        return examples_in(data, member, column)

    def make_queries(examples: Learned, of_shape: MatchingOptions, _: str | None) -> QuerySet:
        return checked_queries({None: examples}, of_shape)

    queries = sequence_queries(pattern, options, resolve, make_queries)

    def check(head: Series) -> None:
        for query in queries:
            query.check(head)

    usable = data.usable(check)
    for _, source in usable.members:
        check(source.head)

    fitted: dict[int, QuerySet] = {}
    for query in queries:
        for index, shape in query.shapes.items():
            if id(shape) not in fitted:
                column = query.parts[index].column
                fitted[id(shape)] = _with_model_and_cut(shape, column, usable, data, options)
    search = SequenceSearch(
        tuple(
            replace(
                query, shapes={index: fitted[id(shape)] for index, shape in query.shapes.items()}
            )
            for query in queries
        ),
        ending,
    )

    ranking = search.run(usable.members, Wanted(*counts, -math.inf), data.access.pool, report)
    ranking.errors = usable.errors
    found = ranking.as_list(data.notes, sole_series(usable.members))
    found = replace(found, min_score=search.min_score)
    return Matches.of(found, data.origin(search, usable.errors))


def _with_model_and_cut(
    shape: QuerySet, column: str | None, usable: Usable, data: Data, options: MatchingOptions
) -> QuerySet:
    """A shape's queries, ready to find every occurrence: by its own lowest score, or else a cut."""
    log = shape.first.log
    members = [(key, source_of_column(source, column, log)) for key, source in usable.members]
    wholes = [source_of_column(source, column, log=False) for _, source in data.wholes_for(None)]
    pool = Pool.of(None) if data.access.pool.is_remote else data.access.pool
    fit = Fit(shape, members, wholes, pool)
    if shape.has_min_score and not is_automatic(options.get("min_score")):
        return fit.queries
    if shape.first.occurrence_score is not None:
        return with_cuts(shape, {None: shape.first.occurrence_score})
    return with_cuts(fit.queries, fit.cut.by_pattern)
