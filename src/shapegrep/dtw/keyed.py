"""The results of `pairwise` and `nearest` for series that have keys, as in groups or a dict."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from ..model.series import Array
from ..output.tables import printable
from ..support.errors import ShapegrepError, listed, quoted

# This holds a list for each query: in a dict if the queries have keys, and otherwise in a list.
PerQuery: TypeAlias = dict[Hashable, list[Any]] | list[list[Any]]

# A printed table shows at most this many rows and columns.
_SHOWN_ROWS = 20
_SHOWN_COLUMNS = 8


@dataclass(frozen=True, eq=False, repr=False)
class Distances:
    """A table of distances that knows its series' keys. `pairwise` gives one for groups or a dict.

    Look up a distance by a pair of keys. NumPy, SciPy and scikit-learn take the table as an array.

    Attributes:
        values: The distances, as (len(rows), len(columns)).
        rows: The keys of `xs`. Those of a list or an array are its positions.
        columns: The keys of `ys`.

    Example:
        >>> import shapegrep as sg
        >>> distances = sg.dtw.pairwise({"a": [0, 1, 0], "b": [0, 3, 0]}, {"golden": [0, 1, 1, 0]})
        >>> distances
           golden
        a       0
        b       3
        >>> distances["b", "golden"]
        3.0
    """

    values: Array
    rows: list[Hashable]
    columns: list[Hashable]

    # Without this, Python would try to loop over the table by the keys 0, 1, 2 and so on.
    __iter__ = None

    def __getitem__(self, keys: tuple[Hashable, Hashable]) -> float:
        if not isinstance(keys, tuple) or len(keys) != 2:
            raise ShapegrepError(
                f"give the keys of a row and a column, not {quoted(keys)}, or use to_dict()"
            )
        row = _position_of(keys[0], self.rows, "row")
        column = _position_of(keys[1], self.columns, "column")
        return float(self.values[row, column])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype, copy=copy)

    def __repr__(self) -> str:
        shown = self.values[:_SHOWN_ROWS, :_SHOWN_COLUMNS]
        row_names = ["", *(printable(str(key)) for key in self.rows[:_SHOWN_ROWS])]
        name_width = max(map(len, row_names))
        lines = [name.ljust(name_width) for name in row_names]
        for key, distances in zip(self.columns, shown.T, strict=False):
            cells = [printable(str(key)), *(f"{distance:.6g}" for distance in distances)]
            width = max(map(len, cells))
            lines = [f"{line}  {cell:>{width}}" for line, cell in zip(lines, cells, strict=True)]
        if shown.shape != self.values.shape:
            lines.append(f"the first of {len(self.rows):,} by {len(self.columns):,} distances")
        return "\n".join(lines)

    def to_dict(self) -> dict[Hashable, dict[Hashable, float]]:
        """Give the distances by the key of the row, and then by that of the column.

        Example:
            >>> import shapegrep as sg
            >>> sg.dtw.pairwise({"a": [0, 1, 0], "b": [0, 3, 0]}).to_dict()
            {'a': {'a': 0.0, 'b': 2.0}, 'b': {'a': 2.0, 'b': 0.0}}
        """
        return {
            row: dict(zip(self.columns, distances, strict=True))
            for row, distances in zip(self.rows, self.values.tolist(), strict=True)
        }

    def to_pandas(self) -> Any:
        """Export the table to pandas, which must be installed. The keys are its index and columns.

        Example:
            >>> import shapegrep as sg
            >>> sg.dtw.pairwise({"a": [0, 1, 0], "b": [0, 3, 0]}).to_pandas()["a"].idxmax()
            'b'
        """
        try:
            import pandas
        except ImportError:
            raise ShapegrepError("to_pandas needs pandas: install it, or use to_dict") from None
        return pandas.DataFrame(self.values, index=self.rows, columns=self.columns)


def _position_of(key: Hashable, keys: list[Hashable], axis: str) -> int:
    if key not in keys:
        raise ShapegrepError(f"no {axis} has the key {quoted(key)}: the keys are {listed(keys)}")
    return keys.index(key)


def keyed_distances(
    values: Array, row_keys: list[Hashable] | None, column_keys: list[Hashable] | None
) -> Array | Distances:
    """Give a table of distances its keys. If neither side has any, it stays an array."""
    if row_keys is None and column_keys is None:
        return values
    row_count, column_count = values.shape
    rows = row_keys or list(range(row_count))
    columns = column_keys or list(range(column_count))
    return Distances(values, rows, columns)


def keyed_neighbours(
    indices: Array,
    distances: Array,
    query_keys: list[Hashable] | None,
    corpus_keys: list[Hashable] | None,
) -> tuple[Array, Array] | tuple[PerQuery, PerQuery]:
    """Give the neighbours and their distances their keys. Without any, they stay arrays."""
    if query_keys is None and corpus_keys is None:
        return indices, distances
    neighbours = indices.tolist()
    if corpus_keys is not None:
        neighbours = [
            [corpus_keys[index] if index >= 0 else None for index in row] for row in neighbours
        ]
    if query_keys is None:
        return neighbours, distances.tolist()
    neighbours_by_key = dict(zip(query_keys, neighbours, strict=True))
    distances_by_key = dict(zip(query_keys, distances.tolist(), strict=True))
    return neighbours_by_key, distances_by_key
