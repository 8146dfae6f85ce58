"""The steps that `search` and `learn` share: open the data, read the pattern, and fit it."""

import hashlib
import math
import os
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np

from ..io.inputs import several_paths
from ..io.labelled import windows_at
from ..io.options import Columns, Reading, names_in
from ..io.times.spans import Samples, extent_of, key_and_span, key_within
from ..io.view import View
from ..model.durations import Durations
from ..model.labels import NEEDS_KEYS, Label
from ..model.learned import Learned
from ..model.match import Context, Cut, MatchList
from ..model.pattern import AnyOf, Examples, check_channels
from ..model.query import Query
from ..model.series import Groups, Series
from ..support.errors import ShapegrepError, in_file, listed, quoted, suggestion
from ..support.pool import Pool, thread_count
from ..support.progress import Report
from ..support.temporary import tidy_on_termination
from .examples import with_labels_replaced
from .origin import Origin
from .patterns import as_alternatives, is_span

if TYPE_CHECKING:
    from ..sources.opening import Member

# Of many files, so many are opened for it.
SAMPLE_FILES = 8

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

    def patterns(
        self, pattern: Any, value: Columns, options: Any, duration: Durations | None = None
    ) -> dict[str | None, Learned]:
        """The pattern's alternatives, with their spans and labels taken from this data.

        A label that is a single moment becomes a window of that `duration`, if one is given.
        """
        head = None if self.paths else self.members[0][1].head
        value = None if self._reading.each or self._reading.across else value

        def windows_of(labels: Sequence[Label]) -> list[Series]:
            return [window for _, window in self.labelled(labels, duration)]

        pattern = with_labels_replaced(pattern, windows_of, names_in(self._reading.by))
        found = as_alternatives(pattern, head, self._span, value, **options)
        given: Mapping[Any, Any] = (
            pattern.patterns if isinstance(pattern, AnyOf) else {None: pattern}
        )
        # Each call also records its spans, so all of them must run.
        moved = [_spans_moved(given.get(name), examples) for name, examples in found.items()]
        if any(moved):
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

    def search(self, query: Query, report: Report) -> tuple[MatchList, Collection[str]]:
        """The matches of a fitted query, and the files that could not be searched."""
        from ..engine.driver import Searcher, Wanted, search_files  # Loads Numba.

        if self.paths:
            with tidy_on_termination():  # Other threads read the files.
                ranking = search_files(
                    query, self.paths, self._reading, self._view, self._pool, report
                )
            shown = Series(np.empty(0))
        else:
            ranking = Searcher(query).search(self.members, Wanted.of(query), self._pool, report)
            shown = sole_series(self.members)
        found = ranking.as_list((*self.notes, *_notes_on_strays(query)), shown)
        least = None if query.least_score == -math.inf else query.least_score
        return replace(found, min_score=least), ranking.errors

    def keyed_span(self, text: str) -> tuple[str | None, Series]:
        """The key of the series that a span points into, and the span's samples."""
        if not self.paths:
            return self._opened.key_of(text), self._span(text)
        path, span = key_and_span(text, self.paths)
        key = self._file(path).key_of(span.lstrip())
        return key_within(path, key), self._span(text)

    def labelled(
        self, labels: Sequence[Label], duration: Durations | None
    ) -> list[tuple[str | None, Series]]:
        """The key and the samples of each label. The labels are of one kind."""
        by = names_in(self._reading.by)
        keyed = [self._samples_of(label.key_by(by)) for label in labels]
        windows = windows_at(labels, [samples for _, samples in keyed], duration)
        return [(key, window) for (key, _), window in zip(keyed, windows, strict=True)]

    def _samples_of(self, key: str | None) -> tuple[str | None, Samples]:
        """The whole series that a label's key names, and its key. A lone series needs none."""
        every: dict[str | None, Any] = {} if self.paths else {None: self._opened}
        for path in self.paths or ():
            if len(self.paths or ()) == 1 or key == path or str(key).startswith(f"{path}: "):
                every[path] = self._file(path)
        series = {
            key_within(path, name): source.members[0]
            for path, opened in every.items()
            for name, source in opened.wholes
        }
        if key in series:
            return key, series[key]
        if len(series) == 1 and (key is None or None in series):
            return next(iter(series.items()))
        if key is None:
            raise ShapegrepError(NEEDS_KEYS)
        raise ShapegrepError(f"a label is of the series {quoted(key)}, which the data lacks")

    def surroundings(self, key: str | None, window: Series) -> Context:
        """A window of the series of that key, with the samples around it."""
        from ..engine.places import surroundings_of  # Loads Numba.

        path = key_and_span(f"{key}:", self.paths)[0] if self.paths else None
        opened = self._opened if path is None else self._file(path)
        sources = [source for name, source in opened.wholes if key_within(path, name) == key]
        return surroundings_of(window, sources)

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


def _notes_on_strays(query: Query) -> list[str]:
    notes = []
    for pattern in query.every:
        of_pattern = "" if pattern.name is None else f" of {quoted(pattern.name)}"
        for index in pattern.model.strays if pattern.model and pattern.share == 1 else ():
            notes.append(
                f"example {index + 1}{of_pattern} looks more like the background than like the "
                "other examples, so nothing was learned from it: if it is right, add one like it"
            )
    return notes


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
