"""The steps of `search` and `learn` for a pattern that has sequences among its alternatives."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

from ..engine.ranking import Wanted
from ..fit.fit import Fit
from ..model.durations import Length
from ..model.learned_pattern import Learned
from ..model.query import QuerySet
from ..sequences.columns import source_of_column
from ..sequences.plan import SequenceQuery, ShapeQuery, check_all, shapes_of
from ..sequences.search import SequenceSearch
from ..support.pool import Pool
from ..support.progress import Report
from .cuts import with_cuts
from .data import Data, Sample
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
    queries, sample = queries_and_sample(data, pattern, options)

    def with_model_and_cut(shape: ShapeQuery) -> QuerySet:
        """The queries that find every occurrence: by their own lowest score, or else by a cut."""
        fit = fit_of(shape, sample, data)
        if shape.queries.has_min_score and not is_automatic(options.get("min_score")):
            return fit.queries
        occurrence_score = shape.queries.first.occurrence_score
        if occurrence_score is not None:
            return with_cuts(shape.queries, {None: occurrence_score})
        return with_cuts(fit.queries, fit.cut.by_pattern)

    fitted = tuple(query.with_shape_queries(with_model_and_cut) for query in queries)
    search = SequenceSearch(fitted, ending)
    ranking, shown = data.ranking(lambda _: search, Wanted(*counts, -math.inf), report)
    found = ranking.as_list(data.notes, shown)
    found = replace(found, min_score=search.min_score)
    return Matches.of(found, data.origin(search, ranking.errors))


def queries_and_sample(
    data: Data, pattern: Any, options: MatchingOptions
) -> tuple[tuple[SequenceQuery, ...], Sample]:
    """The query of each alternative of a pattern, and some series to fit their shapes on."""

    def make_queries(examples: Learned, of_shape: MatchingOptions, is_absent: bool) -> QuerySet:
        return checked_queries({None: examples}, of_shape)

    queries = sequence_queries(pattern, options, partial(examples_in, data), make_queries)
    if not shapes_of(queries):
        return queries, Sample([], [])

    check = partial(check_all, queries)
    sample = data.sample(check)
    if not sample.members:
        data.usable(check)  # This raises the error of the first file.
    for _, source in sample.members:
        check(source.head)
    return queries, sample


def fit_of(shape: ShapeQuery, sample: Sample, data: Data) -> Fit:
    """What a shape has to learn from its own column of the data."""
    column = shape.column
    log = shape.queries.first.log
    members = [(key, source_of_column(source, column, log)) for key, source in sample.members]
    wholes = [source_of_column(source, column, log=False) for _, source in sample.wholes]
    pool = Pool.of(None) if data.access.pool.is_remote else data.access.pool
    return Fit(shape.queries, members, wholes, pool)
