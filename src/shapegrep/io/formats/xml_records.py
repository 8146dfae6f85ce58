"""Finds the lists of records in parsed XML, which are the elements that repeat within a parent.

Whatever occurs once within a record, at any depth, is one of its fields:

    <trkpt lat="48.1"><extensions><hr>92</hr></extensions></trkpt>      lat, extensions/hr
    <row><t>60</t><v>1.5</v><v>7</v></row>                              t, v_1, v_2
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from ...model.series import Array
from ..tables.cells import kinds_of, usual_kind
from ..tables.table import HEAD_ROWS
from ..tables.value_columns import MOST_USUAL_COLUMNS
from .xml_elements import TEXT, Elements, without_prefix


@dataclass(frozen=True)
class Cells:
    """The texts of one field, and the positions in the document that they come from."""

    positions: Array
    texts: pl.Series

    @cached_property
    def kind(self) -> int:
        """What most of the texts hold, as one of the kinds in `cells`."""
        stride = 1 + len(self.texts) // HEAD_ROWS
        return usual_kind(kinds_of(self.texts.gather_every(stride)))


@dataclass(eq=False)
class Records:
    """The elements of a path that repeats.

    Attributes:
        elements: The elements.
        holders: The lists whose records hold these, from the outermost in.
        fields: The cells of each field, under a path like "extensions/hr".
    """

    elements: Elements
    holders: list["Records"]
    fields: dict[str, Cells] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.elements.positions)

    @property
    def tag(self) -> str:
        return self.elements.path[-1]

    @property
    def cell_count(self) -> int:
        return sum(len(cells.texts) for cells in self.fields.values())

    def rows_holding(self, inner: "Records") -> Array:
        """Tell which of these records holds each record of a list within them."""
        return _holders_of(inner.elements.positions, self.elements)

    def column(self, path: str) -> pl.Series:
        """Return a field's text for each record, with null where a record lacks it."""
        cells = self.fields[path]
        if len(cells.texts) == len(self):
            return cells.texts
        places = pl.repeat(None, len(self), dtype=pl.Int64, eager=True)
        places.scatter(_holders_of(cells.positions, self.elements), np.arange(len(cells.texts)))
        return cells.texts.gather(places)


def record_lists(root: Elements) -> list[Records]:
    """Return all lists of records in a document. Each comes before those that it holds."""
    document = Records(root, holders=[])
    return list(_gather(root, document, holders=[]))


def are_bare(elements: Elements) -> bool:
    """Tell whether the elements hold nothing but text, as <v>1.5</v> does."""
    return not elements.children and list(elements.fields) == [TEXT]


def _gather(elements: Elements, owner: Records, holders: list[Records]) -> Iterator[Records]:
    """Give the `owner` the fields at and below some elements, and yield the lists below them."""
    steps = elements.path[len(owner.elements.path) :]
    for name, source in elements.fields.items():
        if name.partition(":")[0] in ("xmlns", "xsi"):  # These describe the markup, not the data.
            continue
        path = "/".join(filter(None, [*steps, without_prefix(name)])) or owner.tag
        _add_field(owner, path, Cells(np.asarray(source.positions), source.texts))

    for child in elements.children.values():
        counts = np.bincount(_holders_of(child.positions, elements))
        most = int(counts.max())
        all_have_as_many = most * len(elements.positions) == len(child.positions)
        is_row_of_values = most <= MOST_USUAL_COLUMNS and most < len(elements.positions)
        if most == 1:
            yield from _gather(child, owner, holders)
        elif are_bare(child) and all_have_as_many and is_row_of_values:
            _add_numbered_fields(owner, "/".join([*steps, child.path[-1]]), child, most)
        else:
            records = Records(child, holders)
            yield records
            yield from _gather(child, records, [*holders, records])


def _add_numbered_fields(owner: Records, path: str, values: Elements, count: int) -> None:
    """Add a field for the first value of each record, one for the second, and so on."""
    source = values.fields[TEXT]
    positions = np.asarray(source.positions)
    places = _holders_of(positions, values) % count
    for place in range(count):
        is_here = places == place
        cells = Cells(positions[is_here], source.texts.filter(is_here))
        _add_field(owner, f"{path}_{place + 1}", cells)


def _add_field(owner: Records, path: str, cells: Cells) -> None:
    # An attribute and an element may have one name, and so may those of two namespaces.
    while path in owner.fields:
        path += "_"
    owner.fields[path] = cells


def _holders_of(positions: Array | Sequence[int], holders: Elements) -> Array:
    """Number the element that each position lies in, which is the last to start up to there."""
    return np.asarray(np.searchsorted(holders.positions, positions, side="right") - 1)
