"""Fits one search to its data. The steps share one sample, and each runs at most once."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from ..engine.places import surroundings_of
from ..model.match import Context, Cut
from ..model.query import Query, QuerySet
from ..model.series import Series
from ..sources.open_data import Member
from ..sources.source import Source
from ..support.pool import Pool
from .models import with_models
from .sampler import Sampler
from .survey import Survey


class Fit:
    """What some queries learn of the data. Each part is worked out when it is first asked for."""

    def __init__(
        self, asked: QuerySet, members: Sequence[Member], wholes: Sequence[Source], pool: Pool
    ) -> None:
        """The `members` are the series as they are searched, and the `wholes` as they were given.

        Examples are looked for in the wholes, since they may lie outside the range of the search.
        """
        self._asked = asked
        self._wholes = wholes
        self._pool = pool
        self._sampler = Sampler(asked, members)

    @cached_property
    def queries(self) -> QuerySet:
        """The queries, with a model for each that needs one."""
        if not self._asked.needs_model:
            return self._asked
        placed = self._asked.mapped(self._with_surroundings)
        return with_models(placed, self._sampler, self._pool)

    @cached_property
    def cut(self) -> Cut:
        """The automatic cut of each pattern."""
        sampler = self._sampler.for_queries(self.queries)
        survey = Survey(self.queries, sampler, self._pool)
        earlier = {query.name: _as_it_was(query) for query in self._asked if query.earlier}
        return survey.cut(earlier)

    def _with_surroundings(self, query: Query) -> Query:
        """The query with the samples around each of its examples that the data holds."""
        if not query.needs_model:
            return query
        examples = query.like + query.unlike
        known = Context.all_of(examples, query.surroundings)
        surroundings = []
        for example, context in zip(examples, known, strict=True):
            if context.is_alone and isinstance(example, Series):
                context = surroundings_of(example.as_given(), self._wholes)
                if query.log:
                    context = context._replace(series=context.series.logged())
            surroundings.append(context)
        return replace(query, surroundings=tuple(surroundings))


def _as_it_was(query: Query) -> Query:
    """The same search, for a learned pattern as it was before it was given more examples."""
    earlier = query.earlier
    assert earlier
    return replace(
        query,
        like=earlier.like,
        unlike=earlier.unlike,
        surroundings=earlier.surroundings,
        rejected=earlier.rejected,
        model=earlier.model,
        usual_cut=earlier.cut,
        earlier=None,
    )
