"""The data that the explorer was started with. It is read once, and nothing else ever is."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np

from ..api.reading import read_groups
from ..io.inputs import as_series
from ..io.options import FileOptions
from ..io.tables.names import VALUE_NAMES, words_of
from ..model.series import Groups, Series
from ..support.errors import SeveralSeries, ShapegrepError, quoted
from .view import View


@dataclass
class Dataset:
    file: str | None  # None if it was given in Python.
    time: str | None
    by: list[str]
    reading: FileOptions
    columns: dict[str, dict[str, Series]]  # By name, and then by key, which is "" for a lone one.
    notes: tuple[str, ...]
    needs_value: bool  # Whether a search of the data must be told the column.
    _views: dict[tuple[str, str], View] = field(default_factory=dict)

    @classmethod
    def read(
        cls, data: Any, time: Any, values: list[str], by: list[str], reading: FileOptions
    ) -> "Dataset":
        """Every column of numbers, or the `values`. A long table's keys are found if need be."""
        file = os.fspath(data) if isinstance(data, str | os.PathLike) else None
        if not isinstance(time, str | None):
            data, time, values, reading = (
                as_series(data, time, values or None, **reading),
                None,
                [],
                {},
            )
        try:
            members, notes = read_groups(
                data, time, values or None, by=by or None, each=True, **reading
            )
        except ShapegrepError as error:
            cause = error if isinstance(error, SeveralSeries) else error.__context__
            if by or file == "-" or not isinstance(cause, SeveralSeries):
                raise
            return cls.read(data, time, values, cause.columns, reading)
        columns: dict[str, dict[str, Series]] = {}
        for label, series in members:
            for name, one in _channels_of(series, "value" if isinstance(data, Groups) else label):
                key = (
                    label
                    if isinstance(data, Groups)
                    else label.removesuffix(name).removesuffix(": ")
                )
                columns.setdefault(name, {})[key] = one
        needs_value = (bool(values) or len(columns) > 1) and not isinstance(data, Groups)
        return cls(file, time, by, reading, columns, notes, needs_value)

    @property
    def title(self) -> str:
        return {None: "your data", "-": "standard input"}.get(self.file) or os.path.basename(
            str(self.file)
        )

    @property
    def has_keys(self) -> bool:
        return any("" not in own for own in self.columns.values())

    @property
    def usual_column(self) -> str:
        """The conventional one, or the first that is no mere counter."""
        spelled = {"".join(words_of(name)): name for name in reversed(self.columns)}
        named = (spelled[name] for name in VALUE_NAMES if name in spelled)
        falling = (
            name
            for name, own in self.columns.items()
            if any((one.values[1:] < one.values[:-1]).any() for one in own.values())
        )
        return next(chain(named, falling, self.columns))

    def view(self, column: Any, key: Any) -> View:
        series = self._one(column, key)
        if (column, key) not in self._views:
            self._views[column, key] = View(series)
        return self._views[column, key]

    def _one(self, column: Any, key: Any) -> Series:
        known = isinstance(column, str) and isinstance(key, str)
        if not known or key not in self.columns.get(column, ()):
            raise ShapegrepError(f"the data has no series {quoted(column)} of {quoted(key)}")
        return self.columns[column][key]

    def series(self, columns: list[str], key: str, kept: Sequence[str] = ()) -> Series:
        """Those columns of one key as its channels, and the `kept` ones beside them for rules."""
        first, *others = every = [self._one(column, key) for column in columns]
        if any(len(one) != len(first) for one in others):
            raise ShapegrepError("those columns have different rows: show one at a time")
        beside = {name: self.columns[name].get(key, first[:0]) for name in kept}
        if beside := {
            name: np.asarray(one) for name, one in beside.items() if len(one) == len(first)
        }:
            first = replace(first, others=beside)
        if not others:
            return first
        values = np.column_stack([one.values for one in every])
        return replace(first, values=values, names=tuple(columns) if first.names else ())

    def groups(self, columns: list[str], kept: Sequence[str] = ()) -> Groups:
        """The series of every key that has all those columns."""
        keys = [k for k in self.columns[columns[0]] if all(k in self.columns[c] for c in columns)]
        return Groups([(key or columns[0], self.series(columns, key, kept)) for key in keys], ())


def _channels_of(series: Series, label: str) -> list[tuple[str, Series]]:
    """Each channel after its name. One that has none is named after its `label`."""
    if series.values.ndim == 1:
        return [(series.names[0] if series.names else label.rpartition(": ")[2], series)]
    names = series.names or [f"column_{place + 1}" for place in range(series.values.shape[1])]
    pairs = zip(names, series.values.T, strict=True)
    return [(name, replace(series, values=own, names=(name,))) for name, own in pairs]
