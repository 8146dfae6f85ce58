"""Chooses the files that a search of some series, or of a range of dates, needs.

A file is skipped unopened if its path names another key or another date. Since a date in a path
need not be that of the rows, it is believed only as far as the files that are read bear it out.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import tzinfo
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..options import Reading, names_in
from ..tables.table import plain_name
from ..times.spans import parse_period
from .extents import Extent, Survey
from .listing import Folder, Part

Item = TypeVar("Item")

# This matches the names of the folders in year=2024/month=3/day=7.
_CALENDAR_KEY = re.compile(r"(?i)\b(?:year|month|day)=")
# These match a day and a month in a path, as in 2024/3/7, 20240307 or 2024-03.
_DATES_IN_PATH = (
    re.compile(r"(?<!\d)(\d{4})[-_/](\d\d?)[-_/](\d\d?)(?!\d)"),
    re.compile(r"(?<!\d)(\d{4})(\d\d)(\d\d)(?!\d)"),
    re.compile(r"(?<!\d)(\d{4})[-_/](\d\d?)(?!\d)"),
    re.compile(r"(?<![^/])(\d{4})(?![^/])"),
)
# Rows may lie this far outside the date in their path, if that is the date in another time zone.
_LARGEST_ZONE_OFFSET = np.timedelta64(14, "h")
# An open end of a range is one of these dates, which even nanoseconds can hold.
_EARLIEST = np.datetime64("1680-01-01", "us")
_LATEST = np.datetime64("2260-01-01", "us")


class Period(NamedTuple):
    """A stretch of time, from its start up to but not including its stop."""

    start: Any
    stop: Any

    @classmethod
    def wanted(cls, folder: Folder, zone: tzinfo | None) -> "Period | None":
        """The range from `since` to `until`. None if there is none, or it is not one of dates."""
        if not (folder.since or folder.until):
            return None
        try:
            start = parse_period(folder.since, zone)[0] if folder.since else _EARLIEST
            stop = parse_period(folder.until, zone)[1] if folder.until else _LATEST
        except (ValueError, OverflowError, AttributeError):
            return None
        return cls(start, stop)

    @classmethod
    def of_date(cls, date: str, zone: tzinfo | None = None) -> "Period":
        """The whole of a day, a month or a year."""
        return cls(*parse_period(date, zone))

    def meets(self, other: "Period") -> bool:
        return bool(self.start < other.stop and other.start < self.stop)


def series_key(part: Part, reading: Reading) -> tuple[str | None, ...]:
    """The values of those `by` columns that the file's path gives."""
    values = {plain_name(key): value for key, value in part.keys.items()}
    names = map(plain_name, names_in(reading.by))
    return tuple(values[name] for name in names if name in values)


def by_series(
    items: Iterable[Item], part_of: Callable[[Item], Part], reading: Reading
) -> list[list[Item]]:
    """Group some files by the series that their paths put them in."""
    groups = defaultdict(list)
    for item in items:
        groups[series_key(part_of(item), reading)].append(item)
    return list(groups.values())


def with_wanted_keys(parts: list[Part], folder: Folder, reading: Reading) -> list[Part]:
    """The files whose paths fit a key of `only`. If some key fits none, all are kept."""
    if _may_name_a_row(folder.since) or _may_name_a_row(folder.until):
        return parts  # The rows of one series are numbered after those of the others.
    series = {series_key(part, reading) for part in parts}
    fitting = [{values for values in series if _fits(values, key)} for key in folder.only]
    if not fitting or not all(fitting):
        return parts
    wanted = set().union(*fitting)
    return [part for part in parts if series_key(part, reading) in wanted]


def _may_name_a_row(end: str) -> bool:
    """Whether an end of a range is neither open, nor a date, nor a length like "last 3d"."""
    if not end or end.strip().lower().startswith("last"):
        return False
    return not _is_date(end)


def _is_date(text: str) -> bool:
    return Period.wanted(Folder("", since=text), zone=None) is not None


def _fits(values: tuple[str | None, ...], key: str) -> bool:
    """Whether a key like "eu, api-1: cpu" holds each of the values as one of its parts."""
    return all(
        value is not None and re.search(rf"(^|, ){re.escape(value.strip())}($|, |: )", key)
        for value in values
    )


def survey_needed(
    parts: list[Part], folder: Folder, reading: Reading, survey_of: Callable[[list[Part]], Survey]
) -> Survey:
    """Survey the files that hold the range, and any stretch before it that a rule looks at."""

    def survey_since(since: str) -> Survey:
        wanted = replace(folder, since=since)
        found = _survey_by_paths(parts, wanted, reading, survey_of)
        return found._replace(extents=_within_range(found, wanted, reading))

    in_range = survey_since(folder.since)
    if not (folder.looks_back and folder.since and Period.wanted(folder, zone=None)):
        return in_range
    times = np.concatenate([extent.times for extent in in_range.extents])
    if in_range.axis is not None and in_range.is_dated and len(times):
        start, end = np.array([times.min(), times.max()], "M8[us]")
        offset = "+00:00" if in_range.axis.zone else ""
        # The earlier rows may be sparser, so a second try goes further back.
        for lengths in (1, 4):
            found = survey_since(f"{start - lengths * (end - start)}{offset}")
            if found.rows >= 2 * in_range.rows:
                return found
    return survey_since("")


def _survey_by_paths(
    parts: list[Part], folder: Folder, reading: Reading, survey_of: Callable[[list[Part]], Survey]
) -> Survey:
    """Survey as few of the files as will surely hold all rows from `since` to `until`."""
    wanted = Period.wanted(folder, zone=None)
    dates = _dates_in_paths(parts) if wanted else {}
    periods = map(Period.of_date, set(dates.values()))
    if wanted is None or not any(period.meets(wanted) for period in periods):
        return survey_of(parts)

    series = by_series(parts, lambda part: part, reading)

    def survey_near(with_neighbours: bool) -> Survey | None:
        """None if that would skip no file, or if the chosen files cannot be read alone."""
        names = {name for files in series for name in _near(files, dates, wanted, with_neighbours)}
        if len(names) == len(parts):
            return None
        try:
            return survey_of([part for part in parts if part.name in names])
        except UnsettledByFewFiles:
            return None

    found = survey_near(with_neighbours=False)
    if (
        found is not None
        and _keep_to_their_dates(found, dates, slack=np.timedelta64(0, "h"))
        and _reach_both_ends(found, series, dates, folder)
    ):
        return found
    # The paths may give the dates in another time zone than the rows do.
    found = survey_near(with_neighbours=True)
    if found is not None and _keep_to_their_dates(found, dates, slack=_LARGEST_ZONE_OFFSET):
        return found
    return survey_of(parts)


class UnsettledByFewFiles(Exception):
    """The files that were surveyed cannot be read without the others."""


def _dates_in_paths(parts: list[Part]) -> dict[str, str]:
    """The day, month or year that each file's path names, for the files whose paths name one.

    A file's own name counts only if most are like it, as a lone "export-20240307.csv" may hold any
    dates.
    """
    forms = [re.sub(r"\d+", "0", part.path.name) for part in parts]
    files_of_form = Counter(forms)
    dates = {}
    for part, form in zip(parts, forms, strict=True):
        is_usual = files_of_form[form] > len(parts) / 2
        path = part.name if is_usual else part.name.rpartition("/")[0]
        date = _date_in(path)
        if date is not None:
            dates[part.name] = date
    return dates


def _date_in(path: str) -> str | None:
    """The day, month or year that a path names, like "2024-03", if that is a real date."""
    path = _CALENDAR_KEY.sub("", path)
    for pattern in _DATES_IN_PATH:
        written = pattern.search(path)
        if written:
            date = "-".join(field.zfill(2) for field in written.groups())
            return date if _is_date(date) else None
    return None


def _near(
    parts: list[Part], dates: dict[str, str], wanted: Period, with_neighbours: bool
) -> list[str]:
    """The files that have no date or a wanted one, and perhaps those of the next on each side."""
    named = {dates[part.name] for part in parts if part.name in dates}
    periods = {date: Period.of_date(date) for date in named}
    chosen = {date for date, period in periods.items() if period.meets(wanted)}
    if with_neighbours:
        earlier = [date for date, period in periods.items() if period.stop <= wanted.start]
        later = [date for date, period in periods.items() if period.start >= wanted.stop]
        chosen.update(sorted(earlier)[-1:], sorted(later)[:1])
    return [part.name for part in parts if part.name not in dates or dates[part.name] in chosen]


def _keep_to_their_dates(found: Survey, dates: dict[str, str], slack: np.timedelta64) -> bool:
    """Whether the rows of each file lie within the date in its path, give or take the slack."""
    if found.axis is None or not found.is_dated:
        return False
    for extent in found.extents:
        if len(extent.times) and extent.file.part.name in dates:
            start, stop = parse_period(dates[extent.file.part.name], found.axis.zone)
            if extent.start < start - slack or extent.end >= stop + slack:
                return False
    return True


def _reach_both_ends(
    found: Survey, series: list[list[Part]], dates: dict[str, str], folder: Folder
) -> bool:
    """Whether each series' rows come within a step of those ends at which files were skipped."""
    assert found.axis is not None
    wanted = Period.wanted(folder, found.axis.zone)
    assert wanted is not None
    timed = {extent.file.part.name: extent for extent in found.extents if len(extent.times)}
    for parts in series:
        extents = [timed[part.name] for part in parts if part.name in timed]
        if not extents:
            return False
        start = min(extent.start for extent in extents)
        end = max(extent.end for extent in extents)
        distinct_times = np.unique(np.concatenate([extent.times for extent in extents]))
        step = (end - start) / max(len(distinct_times) - 1, 1)
        periods = [
            parse_period(dates[part.name], found.axis.zone) for part in parts if part.name in dates
        ]
        has_earlier = any(stop <= start for _, stop in periods)
        has_later = any(first > end for first, _ in periods)
        if has_earlier and start - step > wanted.start:
            return False
        if has_later and end + 2 * step < wanted.stop:
            return False
    return True


def _within_range(found: Survey, folder: Folder, reading: Reading) -> list[Extent]:
    """The files that may have rows from `since` to `until`, and at least one of each series."""
    if found.axis is None or not found.is_dated:
        return found.extents
    wanted = Period.wanted(folder, found.axis.zone)
    if wanted is None:
        return found.extents

    def may_be_wanted(extent: Extent) -> bool:
        if not extent.is_exact or not len(extent.times):
            return True
        return bool(extent.start < wanted.stop and extent.end >= wanted.start)

    if not any(map(may_be_wanted, found.extents)):
        return found.extents  # The error will say which dates there are.
    series = by_series(found.extents, lambda extent: extent.file.part, reading)
    needed = []
    for extents in series:
        in_range = [extent for extent in extents if may_be_wanted(extent)]
        needed += in_range if in_range else extents[:1]
    return needed
