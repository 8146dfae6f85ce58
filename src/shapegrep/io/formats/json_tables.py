"""Reads the table in a JSON or JSON Lines file, however deeply it is nested.

A table may be written in any of these ways:

    [{"t": 1, "v": 5}, {"t": 2, "v": 6}]        as records
    [[1, 5], [2, 6]]                            as rows
    {"t": [1, 2], "v": [5, 6]}                  as columns
    {"2024-01-01": 5, "2024-01-02": 6}          keyed by time

The search is recursive: each node of the document gives the largest table at or below it. Several
like tables, such as one for each ticker, are stacked into a long one with a column "series".
"""

import codecs
import json
import re
from collections import Counter
from itertools import zip_longest
from statistics import median_low
from typing import Any

import polars as pl

from ...support.errors import ShapegrepError, listed, quoted
from ..tables.cells import NUMBER, TIME, kinds_of
from ..tables.names import is_time_name
from ..tables.numbers import EITHER_MARK
from ..tables.table import Table
from ..tables.typed import typed_column
from .frames import side_by_side
from .no_samples import NoSamples
from .prometheus import prometheus_table, range_results

# A table under construction has columns of one length, each under a path like "main/temp".
# An empty dict stands for no table.
Columns = dict[str, list[Any]]

# This column holds the keys of a mapping that is keyed by time.
_INDEX = "index"
# This column of a stacked table tells which series a row belongs to.
SERIES = "series"
# The names that match this were made up here, and not given by the file.
_MADE_UP_NAME = re.compile(rf"{_INDEX}|column_\d+")
# A list within a record is a series if it has this many items. A shorter one is a field.
_MIN_SERIES_ROWS = 3

# This matches the start of an array of records, or of JSON Lines with a record on each line.
_STARTS_WITH_RECORDS = re.compile(rb"\[\s*\{|\{[^\n]*\}\s*\n\s*\{")
# This finds the start of the next document.
_NOT_A_SPACE = re.compile(r"\S")


def read_json(content: bytes) -> Table:
    """Read the largest table in the file. Raises EOFError if it is not valid JSON."""
    content = content.removeprefix(codecs.BOM_UTF8).strip().replace(b"\r", b"\n")
    flat_records = _read_flat_records(content)
    if flat_records is not None:
        return Table(flat_records)

    notes: list[str] = []
    try:
        document = _parse(content.decode())
        results = range_results(document)
        columns = {} if results else _table_in(document, "", notes)
    except RecursionError:
        raise ShapegrepError("its JSON is nested too deeply to be a table") from None
    except ValueError as error:
        raise EOFError(error) from None
    if results:
        label_sets = [result["metric"] for result in results]
        return prometheus_table(results, _series_keys(label_sets))
    if not columns:
        # A number may be a sample in a layout that was not understood.
        error_type = ShapegrepError if re.search(rb"[0-9]", content) else NoSamples
        raise error_type("its JSON holds no list of samples")

    typed_columns = [typed_column("", cells) for cells in columns.values()]
    index = [position for position, path in enumerate(columns) if path == _INDEX]
    table = side_by_side(typed_columns, column_labels(list(columns)), index)
    table.notes = tuple(dict.fromkeys(notes))
    return table


def _read_flat_records(content: bytes) -> pl.DataFrame | None:
    """Read records of plain values with Polars, which is many times as fast. Others give None."""
    if not _STARTS_WITH_RECORDS.match(content):
        return None
    read = pl.read_json if content.startswith(b"[") else pl.read_ndjson
    try:
        frame = read(content, infer_schema_length=None)
    except pl.exceptions.PolarsError:
        return None
    for column in frame:
        if column.dtype.is_nested() or _has_ambiguous_numbers(column):
            return None
    return frame


def _has_ambiguous_numbers(column: pl.Series) -> bool:
    """Tell whether a column of text has a cell like 1.044, whose point might mark thousands.

    Polars turns numbers that stand among text into text, so the cell may have been a true number.
    """
    if column.dtype != pl.String:
        return False
    return column.str.strip_chars_start("-").str.contains(EITHER_MARK).any()


def _parse(text: str) -> Any:
    """Parse one JSON document, or several in a row, as in JSON Lines, into a list."""
    decoder = json.JSONDecoder()
    documents = []
    position = 0
    while start := _NOT_A_SPACE.search(text, position):
        document, position = decoder.raw_decode(text, start.start())
        documents.append(document)
    return documents if len(documents) > 1 else documents[0]


def column_labels(paths: list[str]) -> list[tuple[str, ...]]:
    """Return each column's name and aliases.

    The column at main/temp is called "temp", or "main.temp" if another path ends the same way.
    """
    endings = [path.rpartition("/")[2] for path in paths]
    uses = Counter(endings)
    labels: list[tuple[str, ...]] = []
    for path, ending in zip(paths, endings, strict=True):
        dotted_path = path.replace("/", ".")
        if _MADE_UP_NAME.fullmatch(dotted_path):
            name = ""
        elif uses[ending] == 1:
            name = ending
        else:
            name = dotted_path
        labels.append((name, dotted_path, ending))
    return labels


def _table_in(node: Any, name: str, notes: list[str]) -> Columns:
    """Find the largest table at or below a node.

    The `name` is the key above the node, and names a bare list of values. Notes on what is left
    out are appended to `notes`.
    """
    if isinstance(node, list):
        return _table_in_list(node, name, notes)
    if isinstance(node, dict):
        return _table_in_mapping(node, name, notes)
    return {}


# Mappings


def _table_in_mapping(node: dict[str, Any], name: str, notes: list[str]) -> Columns:
    keys = list(node)
    if _are_times(keys):
        table = _table_in_list(list(node.values()), name or "value", notes)
        has_a_row_for_each_key = _height(table) == len(keys)
        return {_INDEX: keys, **table} if has_a_row_for_each_key else table
    if table := _series_beside_times(node):
        return table

    children: dict[str, Columns] = {}
    for key, child in node.items():
        if table := _table_in(child, key, notes):
            children[key] = table
    if not children:
        return {}

    main_key = max(children, key=lambda key: _numeric_size(children[key]))
    main_table = children[main_key]
    alike = [key for key, table in children.items() if table.keys() == main_table.keys()]
    if len(alike) > 1:
        return _stacked(alike, [children[key] for key in alike])
    del children[main_key]
    return _joined(_with_header(main_table, node), main_key, children, notes)


def _are_times(keys: list[str]) -> bool:
    """Tell whether the keys are dates, times since 1970 or row numbers, judged by the first few."""
    if not keys or not re.search(r"\d", keys[0]):
        return False
    kinds = kinds_of(pl.Series(keys[:20]))
    return set(kinds.tolist()) <= {TIME, NUMBER}


def _series_beside_times(node: dict[str, Any]) -> Columns:
    """Read a mapping like {"time": [1, 2, 3], "values": [[5, 6, 7], [8, 9, 10]]} as a long table.

    A list under the key "series" may describe each list of values.
    """
    lists = {key: child for key, child in node.items() if isinstance(child, list) and child}
    time_key = next((key for key in lists if is_time_name(key)), None)
    if time_key is None:
        return {}
    times = lists[time_key]
    for key, items in lists.items():
        are_series = all(isinstance(item, list) and len(item) == len(times) for item in items)
        # With as many items as times, each item is more likely the row of one time.
        if are_series and len(items) != len(times):
            descriptions = lists.get(SERIES, [])
            if len(descriptions) != len(items):
                descriptions = [{}] * len(items)
            tables = [{time_key: times, key: values} for values in items]
            return _stacked(_series_keys(descriptions), tables)
    return {}


def _with_header(table: Columns, node: dict[str, Any]) -> Columns:
    """Name the columns of a table of bare rows, if the node also holds a list of their names."""
    if "column_1" not in table:
        return table
    for child in node.values():
        is_texts = isinstance(child, list) and all(isinstance(item, str) for item in child)
        if is_texts and len(set(child)) == len(table) and not _are_times(child):
            return dict(zip(child, table.values(), strict=True))
    return table


def _joined(
    main_table: Columns, main_key: str, siblings: dict[str, Columns], notes: list[str]
) -> Columns:
    """Add to the main table the columns of each sibling that has the same rows."""
    joined = dict(main_table)
    left_out = []
    for key, sibling in siblings.items():
        is_the_header = _first_column(sibling) == list(main_table)
        if is_the_header:
            continue
        if _height(sibling) == _height(main_table) and _shared_columns_agree(joined, sibling):
            joined |= sibling
        elif _height(sibling) >= _MIN_SERIES_ROWS and _has_numbers(sibling):
            left_out.append(key)
    if left_out:
        notes.append(f"reading {quoted(main_key)}, and not {listed(left_out)}")
    return joined


def _shared_columns_agree(table: Columns, other: Columns) -> bool:
    return all(table[path] == cells for path, cells in other.items() if path in table)


# Lists


def _table_in_list(items: list[Any], name: str, notes: list[str]) -> Columns:
    """Read a list as bare rows, as one column, as several series, or as records."""
    if not items:
        return {}
    if all(isinstance(item, list) for item in items):
        are_bare_rows = not any(isinstance(cell, list | dict) for cell in items[0])
        if are_bare_rows:
            numbered = enumerate(zip_longest(*items), 1)
            return {f"column_{number}": list(cells) for number, cells in numbered}
    elif not any(isinstance(item, dict) for item in items):
        return {name: items}

    first_tables = [_table_in(item, name, notes) for item in items[:20]]
    if _items_hold_series(items, first_tables):
        later_tables = [_table_in(item, name, notes) for item in items[len(first_tables) :]]
        if table := _table_of_series(items, first_tables + later_tables):
            return table
    return _table_of_records(items)


def _items_hold_series(items: list[Any], first_tables: list[Columns]) -> bool:
    """Tell whether each item holds a series, and not one sample, from the first items' tables."""
    if len(items) == 1:
        return True
    # A single column within an item may be no more than a field with several values.
    heights = [_height(table) if len(table) > 1 else 0 for table in first_tables]
    # A list like [{metadata}, [records]] mixes its types, and only one item need hold a series.
    is_mixed = len({isinstance(item, list) for item in items}) > 1
    height = max(heights) if is_mixed else median_low(heights)
    return height >= _MIN_SERIES_ROWS


def _table_of_series(items: list[Any], tables: list[Columns]) -> Columns:
    """Combine the tables that were found in the items, of which some may have none."""
    holders = [item for item, table in zip(items, tables, strict=True) if table]
    found = [table for table in tables if table]
    if not found:
        return {}
    if len(found) == 1:
        return found[0]
    return _stacked(_series_keys(holders), found)


def _table_of_records(items: list[Any]) -> Columns:
    """Make a row of each item, with a column for each field that any of them has."""
    records = [_flattened(item) for item in items]
    paths = dict.fromkeys(path for record in records for path in record)
    table = {}
    for path in paths:
        table[path] = [record.get(path) for record in records]
    return table


def _flattened(node: Any, path: str = "") -> dict[str, Any]:
    """Return a record's plain values under paths like "main/temp", or "tags_1" within a list."""
    if not isinstance(node, dict | list):
        return {path: node} if path else {}
    children = node.items() if isinstance(node, dict) else enumerate(node[:_MIN_SERIES_ROWS], 1)
    joiner = "/" if isinstance(node, dict) else "_"
    fields: dict[str, Any] = {}
    for key, child in children:
        child_path = f"{path}{joiner}{key}" if path else str(key)
        fields |= _flattened(child, child_path)
    return fields


# Long tables


def _series_keys(holders: list[Any]) -> list[str]:
    """Name the series that these records hold: by a text field that differs in all, or by number.

    Fields that lie outside lists are tried first.
    """
    records = [_flattened(holder) for holder in holders]
    for path in sorted(records[0], key=lambda path: path.count("_")):
        values: list[Any] = [record.get(path) for record in records]
        if all(isinstance(value, str) for value in values) and len(set(values)) == len(values):
            return values
    return [str(number) for number in range(1, len(holders) + 1)]


def _stacked(keys: list[str], tables: list[Columns]) -> Columns:
    """Stack tables into a long one, whose column "series" holds the key of each row's table.

    A table that has a column "series" already gets keys like "outer: inner".
    """
    stacked: Columns = {path: [] for table in tables for path in table}
    stacked.setdefault(SERIES, [])
    for key, table in zip(keys, tables, strict=True):
        inner_cells = table.get(SERIES) or [None] * _height(table)
        inner_keys = ["" if cell is None else str(cell) for cell in inner_cells]
        row_keys = [": ".join(filter(None, [key, inner_key])) for inner_key in inner_keys]
        for path, cells in stacked.items():
            if path == SERIES:
                cells.extend(row_keys)
            else:
                cells.extend(table.get(path) or [None] * len(row_keys))
    return stacked


# Measures of a table


def _first_column(table: Columns) -> list[Any]:
    return next(iter(table.values()), [])


def _height(table: Columns) -> int:
    return len(_first_column(table))


def _numeric_size(table: Columns) -> int:
    """Count a table's cells, or return 0 if it has no numbers to search."""
    return _height(table) * len(table) if _has_numbers(table) else 0


def _has_numbers(table: Columns) -> bool:
    first_cells = [str(cell) for cells in table.values() for cell in cells[:20]]
    return bool((kinds_of(pl.Series(first_cells)) == NUMBER).any())
