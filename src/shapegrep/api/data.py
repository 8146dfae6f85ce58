"""Opens what a user gave as data, for any of the public functions.

That is one table, array or file, which may hold several series, or else several files. The files
of a list are opened only when they are needed, since a search leaves each to one worker.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from ..io.folders.listing import Folder
from ..io.inputs import several_paths
from ..io.options import Columns, FileOptions, Reading, names_in
from ..io.times.spans import extent_of, key_and_span, key_with_file
from ..io.view import View
from ..model.match import Cut, MatchList
from ..model.pattern import check_channels
from ..model.query import QuerySet
from ..model.series import Groups, Series
from ..support.addresses import absolute, without_password
from ..support.errors import ShapegrepError, in_file, listed, quoted, suggestion
from ..support.options import subset_of
from ..support.pool import Pool, thread_count
from ..support.progress import Report
from ..support.temporary import tidy_on_termination
from .needs import Needs
from .options import SeriesOptions, is_automatic
from .origin import Origin

if TYPE_CHECKING:
    from ..engine.file_search import MakeSearcher
    from ..engine.ranking import Ranking, Wanted
    from ..fit.fit import Fit
    from ..sequences.search import SequenceSearch
    from ..sources.open_data import Member, Opened

# Of many files, this many are opened to fit a model or a cut, which bounds the time that takes.
SAMPLE_FILES = 8

# Raises if a series, of which it is given the first samples, cannot be used.
Check: TypeAlias = Callable[[Series], object]


@dataclass(frozen=True)
class Access:
    """How the data is to be read, which part of it is wanted, and who does the work."""

    time: Any  # The name of the time column, or the times themselves.
    reading: Reading
    file_options: FileOptions  # As the user gave them, for reading examples from files.
    view: View
    only: Columns
    pool: Pool
    may_skip_dates: bool  # Whether the result is the same without the rows outside the range.
    may_skip_series: bool  # Whether it is the same without the series that `only` leaves out.

    @classmethod
    def of(cls, options: SeriesOptions, needs: Needs) -> "Access":
        """The access that a public function's options ask for."""
        # An automatic cut is fitted on all of a table's series.
        is_cut_fitted = is_automatic(options.get("min_score"))
        return cls(
            time=options.get("time"),
            reading=needs.reading(Reading.of_table(options)),
            file_options=subset_of(options, FileOptions),
            view=needs.view(options.get("since"), options.get("until"), options.get("log")),
            only=options.get("only"),
            pool=Pool.of(options.get("workers"), options.get("executor")),
            may_skip_dates=not needs.has_examples,
            may_skip_series=not (needs.has_examples or is_cut_fitted),
        )

    @property
    def wanted_keys(self) -> tuple[str, ...]:
        """The keys that `only` names."""
        return tuple(names_in([self.only] if isinstance(self.only, int) else self.only))

    def narrowed(self, folder: Folder) -> Folder:
        """The part of a folder that has to be read."""
        if self.may_skip_dates:
            view = self.view
            folder = replace(folder, since=view.since, until=view.until, looks_back=view.looks_back)
        return replace(folder, only=self.wanted_keys) if self.may_skip_series else folder

    def with_view(self, **fields: Any) -> "Access":
        return replace(self, view=replace(self.view, **fields))


class Searched(NamedTuple):
    """What a search of the data gave."""

    matches: MatchList
    failed_files: Collection[str]


class Sample(NamedTuple):
    """Enough of the series to fit a model or a cut on."""

    members: "list[Member]"  # The series as they are searched.
    wholes: "list[Member]"  # The series as they were given.


class Usable(NamedTuple):
    """The series that can be used, and why each file that was left out cannot."""

    members: "list[Member]"
    errors: dict[str, str]

    @property
    def notes(self) -> tuple[str, ...]:
        """What was assumed in reading the series, each note once."""
        return tuple(
            dict.fromkeys(note for _, source in self.members for note in source.head.notes)
        )


def open_as_data(data: Any, access: Access, cleanup: ExitStack, in_memory: bool = False) -> "Data":
    """Open the data. Unless it is wanted `in_memory`, a large file stays on disk until cleanup."""
    paths = several_paths(data)
    is_grouped = access.reading.is_grouped or isinstance(data, Groups)
    if access.only is not None and (paths or not is_grouped):
        raise ShapegrepError("`only` chooses among the series of one table: give `by` or `each`")
    if (paths or is_grouped) and not isinstance(access.time, str | None):
        raise ShapegrepError("for several series, `time` must name a column")
    disk_cleanup = None if in_memory else cleanup
    if not paths:
        return OneTable(data, access, disk_cleanup)
    # Other threads read the files, but only the main thread can handle a signal.
    cleanup.enter_context(tidy_on_termination())
    return SeveralFiles(paths, access, disk_cleanup)


class Data(ABC):
    """The series that a user gave, each with its key. A lone series has the key None.

    Attributes:
        notes: What was assumed about all of the series.
        head: The first samples of the first series, unless no file has been opened yet.
    """

    def __init__(self, access: Access) -> None:
        self.access = access
        self.notes: tuple[str, ...] = ()
        self.head: Series | None = None

    @abstractmethod
    def span(self, text: str) -> tuple[str | None, Series]:
        """The key of the series that a span points into, and the span's samples."""

    @abstractmethod
    def wholes_for(self, key: str | None) -> "list[Member]":
        """The series, as they were given, of the file or files that a key may belong to."""

    @abstractmethod
    def usable(self, check: Check) -> Usable:
        """Open all the series. A file that cannot be read, or fails the check, is left out."""

    @abstractmethod
    def arrivals(self) -> dict[str | None, Series]:
        """For a back-test, each series that has been opened, as a stream would bring it."""

    @abstractmethod
    def sample(self, check: Check) -> Sample:
        """Some series to fit queries on. A file that fails the check is left out."""

    @abstractmethod
    def ranking(
        self, make_searcher: "MakeSearcher", wanted: "Wanted", report: Report
    ) -> "tuple[Ranking, Series]":
        """Search all the series. Also gives the one to show if no match has another."""

    @abstractmethod
    def _whereabouts(
        self, failed_files: Collection[str]
    ) -> tuple[dict[str | None, Series], dict[str | None, Any]]:
        """By key, the series that are in memory and the paths of those that are not."""

    def _fit(self, queries: QuerySet) -> "Fit | None":
        """What can be learned of the data for some queries. None if no file can be searched."""
        from ..fit.fit import Fit  # Loads Numba.

        members, wholes = self.sample(partial(check_searchable, queries))
        if not members:
            return None
        pool = self.access.pool
        if pool.is_remote:
            pool = Pool.of(None)  # The sample is small, so it is not worth sending away.
        return Fit(queries, members, [source for _, source in wholes], pool)

    def with_models(self, queries: QuerySet) -> QuerySet:
        """The queries with a model for each that needs one."""
        fit = self._fit(queries) if queries.needs_model else None
        return fit.queries if fit else queries

    def with_models_and_cut(self, queries: QuerySet) -> tuple[QuerySet, Cut | None]:
        """The queries with their models, and the automatic cut, unless no file can be searched."""
        fit = self._fit(queries)
        return (fit.queries, fit.cut) if fit else (queries, None)

    def search(self, queries: QuerySet, report: Report) -> Searched:
        """The matches of queries that have their models."""
        from ..engine.ranking import Wanted
        from ..engine.searcher import Searcher  # Loads Numba.

        ranking, shown = self.ranking(partial(Searcher, queries), Wanted.of(queries), report)
        matches = ranking.as_list((*self.notes, *_notes_on_strays(queries)), shown)
        min_score = queries.min_score if queries.has_min_score else None
        return Searched(replace(matches, min_score=min_score), ranking.errors)

    def origin(
        self, queries: "QuerySet | SequenceSearch | None", failed_files: Collection[str] = ()
    ) -> Origin:
        """What the matches of some queries remember of this data."""
        in_memory, files = self._whereabouts(failed_files)
        pool = self.access.pool
        view = self.access.view
        return Origin(
            query=queries,
            in_memory=in_memory,
            files={key: _absolute(path) for key, path in files.items()},
            reading=replace(self.access.reading, as_written=False),
            view=View(view.since, view.until),
            threads=thread_count(None) if pool.is_remote else pool.size,
        )


class OneTable(Data):
    """One table, array, file or folder, which is opened at once."""

    def __init__(self, data: Any, access: Access, cleanup: ExitStack | None) -> None:
        from ..sources.open_data import open_data  # Loads Numba.

        super().__init__(access)
        folder = Folder.of(data)
        if folder is not None:
            data = access.narrowed(folder)
        self._given = data
        self._opened = open_data(
            data, access.time, access.reading, access.view, access.pool, cleanup
        )
        self._members = _chosen(self._opened.members, access.wanted_keys)
        self.notes = self._opened.notes
        _, first_source = self._members[0]
        self.head = first_source.head
        if access.view.has_range and all(source.axis.size < 2 for _, source in self._members):
            _, whole = self._opened.wholes[0]
            extent = extent_of(whole.members[0])
            raise ShapegrepError(f"nothing lies from `since` to `until`: the data has {extent}")

    def span(self, text: str) -> tuple[str | None, Series]:
        return self._opened.key_of(text), self._opened.span(text, self.access.view.until)

    def wholes_for(self, key: str | None) -> "list[Member]":
        return self._opened.wholes

    def usable(self, check: Check) -> Usable:
        # The check only serves to leave out a bad file among several. A lone table's fault is
        # raised when its series are used.
        return Usable(list(self._members), {})

    def arrivals(self) -> dict[str | None, Series]:
        return _arrivals_in(self._opened, None)

    def sample(self, check: Check) -> Sample:
        return Sample(self._opened.members, self._opened.wholes)

    def ranking(
        self, make_searcher: "MakeSearcher", wanted: "Wanted", report: Report
    ) -> "tuple[Ranking, Series]":
        searcher = make_searcher(False)
        ranking = searcher.search(self._members, wanted, self.access.pool, report)
        return ranking, sole_series(self._members)

    def _whereabouts(
        self, failed_files: Collection[str]
    ) -> tuple[dict[str | None, Series], dict[str | None, Any]]:
        wholes = dict(self._opened.wholes)
        in_memory = {}
        for key, _ in self._members:
            series = wholes[key].whole
            if series is not None:
                in_memory[key] = series
        if in_memory:
            return in_memory, {}
        if isinstance(self._given, Folder):
            return {}, {None: replace(self._given, only=self.access.wanted_keys)}
        return {}, {None: os.fspath(self._given)}


class SeveralFiles(Data):
    """A list of files. The key of a series is its file's path, and then any key within that."""

    def __init__(self, paths: list[str], access: Access, cleanup: ExitStack | None) -> None:
        super().__init__(access)
        self._paths = paths
        self._cleanup = cleanup
        self._open_files: dict[str, Opened] = {}

    def span(self, text: str) -> tuple[str | None, Series]:
        paths_by_name = {without_password(path): path for path in self._paths}
        name, span = key_and_span(text, paths_by_name)
        path = paths_by_name[name]
        span = span.lstrip()
        opened = self._file(path)
        key = key_with_file(path, opened.key_of(span))
        return key, opened.span(span, self.access.view.until)

    def wholes_for(self, key: str | None) -> "list[Member]":
        wholes: list[Member] = []
        for path in self._paths:
            name = without_password(path)
            if len(self._paths) == 1 or key == name or str(key).startswith(f"{name}: "):
                for key_in_file, source in self._file(path).wholes:
                    wholes.append((key_with_file(path, key_in_file), source))
        return wholes

    def usable(self, check: Check) -> Usable:
        members = []
        errors = {}
        for path in self._paths:
            try:
                members += self._checked_members(path, check)
            except ShapegrepError as error:
                errors[path] = in_file(path, error)
        if not members:
            raise ShapegrepError(next(iter(errors.values())))
        return Usable(members, errors)

    def arrivals(self) -> dict[str | None, Series]:
        arrivals = {}
        for path, opened in self._open_files.items():
            arrivals.update(_arrivals_in(opened, path))
        return arrivals

    def sample(self, check: Check) -> Sample:
        """The series of the files that spans point into, and of a few others."""
        from ..sources.sample import spread_over  # Loads Numba.

        paths = [path for path in self._paths if path != "-"]  # Standard input is read only once.
        spread = [paths[index] for index in spread_over(len(paths), SAMPLE_FILES)]
        preferred = dict.fromkeys([*self._open_files, *spread])
        spare = [path for path in paths if path not in preferred]
        members: list[Member] = []
        wholes: list[Member] = []
        for path in [*preferred, *spare]:
            if members and path not in preferred:
                break  # The spare files are tried only until one can be searched.
            with suppress(ShapegrepError):  # The search itself says what is wrong with a file.
                members += self._checked_members(path, check)
                wholes += self._file(path).wholes
        self._open_files.clear()
        return Sample(members, wholes)

    def ranking(
        self, make_searcher: "MakeSearcher", wanted: "Wanted", report: Report
    ) -> "tuple[Ranking, Series]":
        from ..engine.file_search import FileSearch  # Loads Numba.

        search = FileSearch(wanted, self.access.reading, self.access.view)
        # Other threads read the files, but only the main thread can handle a signal.
        with tidy_on_termination():
            ranking = search.run(self._paths, make_searcher, self.access.pool, report)
        return ranking, Series(np.empty(0))

    def _whereabouts(
        self, failed_files: Collection[str]
    ) -> tuple[dict[str | None, Series], dict[str | None, Any]]:
        return {}, {path: path for path in self._paths if path not in failed_files}

    def _checked_members(self, path: str, check: Check) -> "list[Member]":
        members = self._file(path).within(path)
        _, first_source = members[0]
        check(first_source.head)
        return members

    def _file(self, path: str) -> "Opened":
        from ..sources.open_data import open_data  # Loads Numba.

        if path not in self._open_files:
            self._open_files[path] = open_data(
                path, None, self.access.reading, self.access.view, Pool(1), self._cleanup
            )
        return self._open_files[path]


def check_searchable(queries: QuerySet, head: Series) -> None:
    """Refuse a series that lacks the channels, the times or the columns that the queries need."""
    from ..scoring.lengths import choose_axis  # Loads Numba.

    check_channels(queries.first.pattern, head)
    choose_axis(queries, head)


def sole_series(members: "list[Member]") -> Series:
    """The series, if there is just one and it is in memory. Otherwise an empty one of its kind."""
    key, source = members[0]
    if key is None and source.whole is not None:
        return source.head
    return source.head.between(0, -1)


def _absolute(path: str | Folder) -> Any:
    """A path that holds wherever the working folder is. A folder remembers its wanted part."""
    if isinstance(path, Folder):
        return replace(path, path=absolute(path.path))
    return absolute(path)


def _arrivals_in(opened: "Opened", path: str | None) -> dict[str | None, Series]:
    keys = [key for key, _ in opened.within(path)]
    return dict(zip(keys, opened.arrivals, strict=True))


def _chosen(members: "list[Member]", wanted: tuple[str, ...]) -> "list[Member]":
    """The members whose keys `only` names, or all of them if it names none."""
    if not wanted:
        return members
    keys = [str(key) for key, _ in members]
    unknown = set(wanted) - set(keys)
    if unknown:
        key = min(unknown)
        raise ShapegrepError(
            f"`only` {quoted(key)} is no key{suggestion(key, keys)}: they are {listed(keys)}"
        )
    return [(key, source) for key, source in members if key in wanted]


def _notes_on_strays(queries: QuerySet) -> list[str]:
    """A note on each example that a model left out."""
    notes = []
    for query in queries:
        if query.model is None or query.is_forming:
            continue
        of_pattern = "" if query.name is None else f" of {quoted(query.name)}"
        for index in query.model.strays:
            notes.append(
                f"example {index + 1}{of_pattern} looks more like the background than like the "
                "other examples, so nothing was learned from it: if it is right, add one like it"
            )
    return notes
