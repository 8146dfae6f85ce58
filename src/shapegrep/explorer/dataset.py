"""The data that the explorer was started with. It is read once, and nothing else ever is."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..api.reading import read_groups
from ..io.inputs import as_series
from ..io.options import FileOptions
from ..io.tables.names import VALUE_NAMES, words_of
from ..model.series import Groups, Series
from ..support.addresses import is_address, without_password
from ..support.errors import SeveralSeries, ShapegrepError, quoted
from .chart import Chart


@dataclass
class Dataset:
    """Each column of each series, with what a command would need to read the same.

    Attributes:
        file: The path of the data, or its address without any password. None if it was given in
            Python.
        columns: The series by column, and then by key. A lone series has an empty key.
        needs_value: Whether a search of the data must be told the column.
    """

    file: str | None
    time: str | None
    by: list[str]
    reading: FileOptions
    columns: dict[str, dict[str, Series]]
    notes: tuple[str, ...]
    needs_value: bool
    _charts: dict[tuple[str, str], Chart] = field(default_factory=dict)

    @classmethod
    def read(
        cls, data: Any, time: Any, values: list[str], by: list[str], reading: FileOptions
    ) -> "Dataset":
        """Every column of numbers, or the `values`. A long table's keys are found if need be."""
        file = without_password(os.fspath(data)) if isinstance(data, str | os.PathLike) else None
        if not isinstance(time, str | None):
            # The times themselves were given, and only one series can take those.
            data = as_series(data, time, values or None, **reading)
            time = None
            values = []
            reading = {}
        try:
            groups = read_groups(data, time, values or None, by=by or None, each=True, **reading)
        except ShapegrepError as error:
            cause = error if isinstance(error, SeveralSeries) else error.__context__
            if by or file == "-" or not isinstance(cause, SeveralSeries):
                raise
            return cls.read(data, time, values, cause.columns, reading)
        was_grouped = isinstance(data, Groups)
        columns = _by_column_and_key(groups, was_grouped)
        needs_value = not was_grouped and (bool(values) or len(columns) > 1)
        return cls(file, time, by, reading, columns, groups.notes, needs_value)

    @property
    def title(self) -> str:
        if self.file is None:
            return "your data"
        if is_address(self.file):
            return self.file
        return "standard input" if self.file == "-" else os.path.basename(self.file)

    @cached_property
    def digest(self) -> str:
        """A name for the data that changes with any of its names, values or times."""
        digest = hashlib.sha256()
        for column, by_key in self.columns.items():
            for key, series in by_key.items():
                digest.update(repr((column, key, len(series), str(series.timezone))).encode())
                for array in (series.values, series.times, series.rows):
                    if array is not None:
                        digest.update(array.dtype.str.encode())
                        digest.update(np.ascontiguousarray(array).view(np.uint8).data)
        return digest.hexdigest()[:32]

    @property
    def has_keys(self) -> bool:
        """Whether it holds several series, and not just several columns."""
        return any("" not in by_key for by_key in self.columns.values())

    @property
    def usual_column(self) -> str:
        """The column to show first: a conventional one, or the first that is no mere counter."""
        by_spelling = {"".join(words_of(name)): name for name in reversed(self.columns)}
        for conventional in VALUE_NAMES:
            if conventional in by_spelling:
                return by_spelling[conventional]
        for name, by_key in self.columns.items():
            if any((series.values[1:] < series.values[:-1]).any() for series in by_key.values()):
                return name
        return next(iter(self.columns))

    def chart(self, column: Any, key: Any) -> Chart:
        series = self._column(column, key)
        if (column, key) not in self._charts:
            self._charts[column, key] = Chart(series)
        return self._charts[column, key]

    def series(self, columns: list[str], key: str, kept: Sequence[str] = ()) -> Series:
        """Those columns of one key as its channels, and the `kept` ones beside them for rules."""
        channels = [self._column(column, key) for column in columns]
        series = channels[0]
        if any(len(channel) != len(series) for channel in channels):
            raise ShapegrepError("those columns have different rows: show one at a time")
        others = {}
        for name in kept:
            other = self.columns[name].get(key)
            if other is not None and len(other) == len(series):
                others[name] = np.asarray(other)
        if others:
            series = replace(series, others=others)
        if len(channels) == 1:
            return series
        values = np.column_stack([channel.values for channel in channels])
        return replace(series, values=values, names=tuple(columns) if series.names else ())

    def groups(self, columns: list[str], kept: Sequence[str] = ()) -> Groups:
        """The series of every key that has all those columns."""
        members = [
            (key or columns[0], self.series(columns, key, kept))
            for key in self.columns[columns[0]]
            if all(key in self.columns[column] for column in columns)
        ]
        return Groups(members, ())

    def _column(self, column: Any, key: Any) -> Series:
        are_names = isinstance(column, str) and isinstance(key, str)
        if not are_names or key not in self.columns.get(column, ()):
            raise ShapegrepError(f"the data has no series {quoted(column)} of {quoted(key)}")
        return self.columns[column][key]


def _by_column_and_key(groups: Groups, was_grouped: bool) -> dict[str, dict[str, Series]]:
    """Sort the series by column. Unless they were given as `Groups`, labels end in their column."""
    columns: dict[str, dict[str, Series]] = {}
    for label, series in groups.members:
        for name, channel in _channels_of(series, "value" if was_grouped else label):
            key = label if was_grouped else label.removesuffix(name).removesuffix(": ")
            columns.setdefault(name, {})[key] = channel
    return columns


def _channels_of(series: Series, label: str) -> list[tuple[str, Series]]:
    """Each channel after its name. A lone one that has none is named after its `label`."""
    if series.values.ndim == 1:
        name = series.names[0] if series.names else label.rpartition(": ")[2]
        return [(name, series)]
    names = series.names or [f"column_{place + 1}" for place in range(series.values.shape[1])]
    return [
        (name, replace(series, values=values, names=(name,)))
        for name, values in zip(names, series.values.T, strict=True)
    ]
