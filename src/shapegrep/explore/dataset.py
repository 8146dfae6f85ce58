"""The data that the explorer was started with. It is read once, and nothing else ever is."""

from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from ..api.reading import read_groups
from ..io.options import FileOptions
from ..io.tables.names import VALUE_NAMES, words_of
from ..model.series import Groups, Series
from ..support.errors import ShapegrepError, quoted
from .view import View


@dataclass
class Dataset:
    file: str
    time: str | None
    by: list[str]
    reading: FileOptions
    columns: dict[str, dict[str, Series]]  # By name, and then by key, which is "" without `by`.
    notes: tuple[str, ...]
    needs_value: bool  # Whether a search of the file must be told the column.
    _views: dict[tuple[str, str], View] = field(default_factory=dict)

    @classmethod
    def read(
        cls, file: str, time: str | None, values: list[str], by: list[str], reading: FileOptions
    ) -> "Dataset":
        columns: dict[str, dict[str, Series]] = {}
        members, notes = read_groups(
            file, time, values or None, by=by or None, each=True, **reading
        )
        for label, series in members:
            name = series.names[0] if series.names else label.rpartition(": ")[2]
            columns.setdefault(name, {})[label.removesuffix(name).removesuffix(": ")] = series
        return cls(file, time, by, reading, columns, notes, bool(values) or len(columns) > 1)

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

    def groups(self, column: str) -> Groups:
        return Groups([(key or column, one) for key, one in self.columns[column].items()], ())

    def view(self, column: Any, key: Any) -> View:
        known = isinstance(column, str) and isinstance(key, str)
        if not known or key not in self.columns.get(column, ()):
            raise ShapegrepError(f"the data has no series {quoted(column)} of {quoted(key)}")
        if (column, key) not in self._views:
            self._views[column, key] = View(self.columns[column][key])
        return self._views[column, key]
