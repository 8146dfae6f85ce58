"""The steps that `search` and `learn` share: open the data, read the pattern, and fit it."""

import hashlib
import os
import warnings
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np

from ..constants import SAMPLE_FILES
from ..io.inputs import several_paths
from ..io.options import Columns, Reading, names_in
from ..io.times.spans import extent_of, key_and_span
from ..io.view import View
from ..model.learned import Learned
from ..model.match import Cut
from ..model.pattern import AnyOf, Examples, check_channels
from ..model.query import Query
from ..model.series import Groups, Series
from ..support.errors import ShapegrepError, in_file, listed, quoted, suggestion
from ..support.pool import Pool, thread_count
from ..support.temporary import tidy_on_termination
from .origin import Origin
from .patterns import as_alternatives, is_span

if TYPE_CHECKING:
    from ..sources.opening import Member

_SPANS_MOVED = (
    "these examples are spans, and point at other samples here than in the data that they were "
    "first used on: to carry a pattern to other data, use shapegrep.learn"
)
_FIRST_SAMPLES: WeakKeyDictionary[Examples, bytes] = WeakKeyDictionary()


class Data:
    """What a user gave as data. Of many files, only those that fitting needs are opened here."""

    def __init__(
        self,
        data: Any,
        time: Any,
        reading: Reading,
        view: View,
        only: Columns,
        pool: Pool,
        cleanup: ExitStack,
        in_memory: bool = False,
    ) -> None:
        """Unless all is wanted `in_memory`, a large file may stay on disk until the `cleanup`."""
        from ..sources.opening import open_data  # Loads Numba.

        self.paths, self._reading, self._view, self._pool = several_paths(data), reading, view, pool
        self._data = data
        is_grouped = reading.is_grouped or isinstance(data, Groups)
        if only is not None and (self.paths or not is_grouped):
            raise ShapegrepError(
                "`only` chooses among the series of one table: give `by` or `each`"
            )
        if (self.paths or is_grouped) and time is not None and not isinstance(time, str):
            raise ShapegrepError("for several series, `time` must name a column")
        self._cleanup, self._files = None if in_memory else cleanup, dict[str, Any]()
        self.members: list[Member] = []  # Those that are to be searched, unless they are files.
        self.notes: tuple[str, ...] = ()
        if self.paths:
            cleanup.enter_context(tidy_on_termination())  # Other threads read the files.
        else:
            self._opened = open_data(data, time, reading, view, pool, self._cleanup)
            self.members, self.notes = _chosen(self._opened.members, only), self._opened.notes
            if view.has_range and all(source.axis.size < 2 for _, source in self.members):
                extent = extent_of(self._opened.wholes[0][1].members[0])
                raise ShapegrepError(f"nothing lies from `since` to `until`: the data has {extent}")

    def origin(self, query: Query | None, failed: Collection[str] = ()) -> Origin:
        """What the matches of a query remember of this data. Files that `failed` are left out."""
        held: dict[str | None, Series] = {}
        files: dict[str | None, str] = {p: p for p in self.paths or () if p not in failed}
        if not self.paths:
            wholes = dict(self._opened.wholes)
            held = {key: one for key, _ in self.members if (one := wholes[key].whole) is not None}
            files = {} if held else {None: os.fspath(self._data)}
        files = {key: os.path.abspath(os.path.expanduser(path)) for key, path in files.items()}
        threads = thread_count(None) if self._pool.is_remote else self._pool.size
        view = View(self._view.since, self._view.until)
        reading = replace(self._reading, as_written=False)
        return Origin(query, held, files, reading, view, threads)

    def patterns(self, pattern: Any, value: Columns, options: Any) -> dict[str | None, Learned]:
        """The pattern's alternatives, with their spans taken from this data."""
        head = None if self.paths else self.members[0][1].head
        value = None if self._reading.each or self._reading.across else value
        found = as_alternatives(pattern, head, self._span, value, **options)
        given: Mapping[Any, Any] = (
            pattern.patterns if isinstance(pattern, AnyOf) else {None: pattern}
        )
        if [name for name, one in given.items() if _spans_moved(one, found[name])]:
            warnings.warn(_SPANS_MOVED, stacklevel=3)
            self.notes += (_SPANS_MOVED,)
        return found

    def fitted(self, query: Query, surveys: bool) -> tuple[Query, Cut | None]:
        """The query with its models and, if it `surveys`, the automatic cut."""
        from ..engine.preparing import with_models, with_surroundings  # Loads Numba.
        from ..engine.survey import survey

        if not (surveys or any(one.needs_model for one in query.every)):
            return query, None
        members, wholes = self._some_files(query) if self.paths else self._opened[:2]
        if not members:
            return query, None  # The search says what is wrong with each file.
        pool = Pool.of(None) if self._pool.is_remote else self._pool
        query = with_models(with_surroundings(query, [one for _, one in wholes]), members, pool)
        return query, survey(query, members, pool) if surveys else None

    def every_member(
        self, check: Callable[[Series], object]
    ) -> "tuple[list[Member], dict[str, str]]":
        """All the series, and why each file was left out that cannot be read or fails `check`."""
        members, errors = list(self.members), {}
        for path in self.paths or ():
            try:
                members += self._searchable(path, check)
            except ShapegrepError as error:
                errors[path] = in_file(path, error)
        if not members:
            raise ShapegrepError(next(iter(errors.values())))
        return members, errors

    def arrivals(self) -> dict[str | None, Series]:
        """For a back-test, each series that has been opened, as a stream would bring it."""
        files = self._files if self.paths else {None: self._opened}
        return {
            key: series
            for path, opened in files.items()
            for (key, _), series in zip(opened.within(path), opened.arrivals, strict=True)
        }

    def _searchable(self, path: str, check: Callable[[Series], object]) -> "list[Member]":
        members: list[Member] = self._file(path).within(path)
        check(members[0][1].head)
        return members

    def _span(self, text: str) -> Series:
        if not self.paths:
            return self._opened.span(text, self._view.until)
        path, span = key_and_span(text, self.paths)
        found: Series = self._file(path).span(span.lstrip(), self._view.until)
        return found

    def _file(self, path: str) -> Any:
        from ..sources.opening import open_data

        if path not in self._files:
            how = self._reading, self._view, Pool(1), self._cleanup
            self._files[path] = open_data(path, None, *how)
        return self._files[path]

    def _some_files(self, query: Query) -> "tuple[list[Member], list[Member]]":
        """The series of the files that spans name and of a few others: as searched, and whole."""
        from ..sources.sample import spread_over

        paths = [path for path in self.paths or () if path != "-"]
        members: list[Member] = []
        wholes: list[Member] = []
        spread = [paths[index] for index in spread_over(len(paths), SAMPLE_FILES)]
        for path in dict.fromkeys([*self._files, *spread, *paths]):
            if members and path not in spread and path not in self._files:
                break
            with suppress(ShapegrepError):
                members += self._searchable(path, partial(check_fit, query))
                wholes += self._file(path).wholes
        self._files.clear()
        return members, wholes


def check_fit(query: Query, head: Series) -> None:
    """Refuse a series that lacks the channels, the times or the columns that a query needs."""
    from ..scoring.lengths import goes_by_time  # Loads Numba.

    check_channels(query.pattern, head)
    goes_by_time(query, head)


def sole_series(members: "list[Member]") -> Series:
    """The series, if there is just one and it is in memory. Otherwise an empty one of its kind."""
    key, first = members[0]
    return first.head if key is None and first.whole is not None else first.head.between(0, -1)


def with_cuts(query: Query, cut: Cut) -> Query:
    return Query.of_all([replace(one, min_score=cut.by_pattern[one.name]) for one in query.every])


def _spans_moved(given: Any, found: Examples) -> bool:
    """Whether the same `examples` have been given before, and their spans held other samples."""
    if type(given) is not Examples or not any(map(is_span, given.like + given.unlike)):
        return False
    values = (np.asarray(one.values, float).tobytes() for one in found.like + found.unlike)
    digest = hashlib.blake2b(b"".join(values)).digest()
    return _FIRST_SAMPLES.setdefault(given, digest) != digest


def _chosen(members: "list[Member]", only: Columns) -> "list[Member]":
    wanted = names_in([only] if isinstance(only, int) else only)
    keys = [str(key) for key, _ in members]
    for key in set(wanted) - set(keys):
        raise ShapegrepError(
            f"`only` {quoted(key)} is no key{suggestion(key, keys)}: they are {listed(keys)}"
        )
    return [member for member in members if not wanted or member[0] in wanted]
