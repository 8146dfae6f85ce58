"""JSON, however its table is nested: as records, rows or columns, or keyed by date."""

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

Cells = dict[str, list[Any]]  # By name, all of one length.

_KEY, _SERIES = "index", "series"  # For the keys of a mapping, and for which list a row came from.
_UNNAMED = re.compile(rf"{_KEY}|column_\d+")
_FEWEST_ROWS = 3  # A shorter list within a record is one of its fields.
_TOO_DEEP = "its JSON is nested too deeply to be a table"


def read_json(content: bytes) -> Table:
    content = content.removeprefix(codecs.BOM_UTF8).strip().replace(b"\r", b"\n")
    if (flat := _flat_records(content)) is not None:
        return Table(flat)
    try:
        text, decoder, documents, place = content.decode(), json.JSONDecoder(), [], 0
        more = re.compile(r"\S")
        while start := more.search(text, place):  # JSON Lines has a document on each line.
            document, place = decoder.raw_decode(text, start.start())
            documents.append(document)
        notes: list[str] = []
        columns = _table_in(documents if documents[1:] else documents[0], "", notes)
    except RecursionError:
        raise ShapegrepError(_TOO_DEEP) from None
    except ValueError as error:
        raise EOFError(error) from None
    if not columns:
        raise ShapegrepError("its JSON holds no list of samples")
    # The last part of a path like main.temp names its column, unless another shares it.
    uses = Counter(path.rpartition("/")[2] for path in columns)
    labels = [
        ("" if _UNNAMED.fullmatch(dotted) else last if uses[last] == 1 else dotted, dotted, last)
        for last, dotted in ((p.rpartition("/")[2], p.replace("/", ".")) for p in columns)
    ]
    index = [place for place, path in enumerate(columns) if path == _KEY]
    table = side_by_side([typed_column("", cells) for cells in columns.values()], labels, index)
    table.notes = tuple(dict.fromkeys(notes))
    return table


def _flat_records(content: bytes) -> pl.DataFrame | None:
    """Polars reads plain records many times as fast, but turns numbers among text into text."""
    if not re.match(rb"\[\s*\{|\{[^\n]*\}\s*\n\s*\{", content):
        return None
    try:
        read = pl.read_json if content.startswith(b"[") else pl.read_ndjson
        frame = read(content, infer_schema_length=None)
    except pl.exceptions.PolarsError:
        return None
    is_plain = (
        not (cells.dtype.is_nested() or (cells.dtype == pl.String and _is_doubtful(cells)))
        for cells in frame
    )
    return frame if all(is_plain) else None


def _is_doubtful(texts: pl.Series) -> bool:
    return texts.str.strip_chars_start("-").str.contains(EITHER_MARK).any()


def _height(columns: Cells) -> int:
    return len(next(iter(columns.values()), ()))


def _table_in(node: Any, name: str, notes: list[str]) -> Cells:
    """The largest table at or below a node. Empty if there is none."""
    if isinstance(node, list):
        return _from_rows(node, name, notes)
    if not isinstance(node, dict):
        return {}
    if _are_times(list(node)):
        rows = _from_rows(list(node.values()), name or "value", notes)
        return {_KEY: list(node), **rows} if _height(rows) == len(node) else rows
    if by_rows := _series_beside_times(node):
        return by_rows
    parts = {key: part for key in node if (part := _table_in(node[key], key, notes))}
    if not parts:
        return {}
    longest = max(
        parts, key=lambda key: _height(parts[key]) * len(parts[key]) * _has_numbers(parts[key])
    )
    alike = [key for key in parts if parts[key].keys() == parts[longest].keys()]
    if len(alike) > 1:  # Such as a list for each ticker.
        return _stacked([({_SERIES: key}, parts[key]) for key in alike])
    return _joined(_with_header(parts[longest], node), longest, parts, notes)


def _series_beside_times(node: dict[str, Any]) -> Cells:
    """One list of times, and beside it a list that holds the values of each series."""
    lists = {key: cells for key, cells in node.items() if isinstance(cells, list) and cells}
    clock = next((key for key in lists if is_time_name(key)), None)
    if clock is None:
        return {}
    times = lists[clock]
    for name, rows in lists.items():
        fit_the_times = all(isinstance(row, list) and len(row) == len(times) for row in rows)
        if fit_the_times and len(rows) != len(times):
            described = lists.get(_SERIES, [])
            keys = _telling_fields(described if len(described) == len(rows) else [{}] * len(rows))
            tables = [{clock: times, name: row} for row in rows]
            return _stacked(list(zip(keys, tables, strict=True)))
    return {}


def _has_numbers(columns: Cells) -> bool:
    firsts = pl.Series([str(cell) for cells in columns.values() for cell in cells[:20]])
    return bool((kinds_of(firsts) == NUMBER).any())


def _are_times(keys: list[str]) -> bool:
    """Dates, times since 1970 and the numbers of rows all pass."""
    if not keys or not re.search(r"\d", keys[0]):
        return False
    return set(kinds_of(pl.Series(keys[:20])).tolist()) <= {TIME, NUMBER}


def _from_rows(rows: list[Any], name: str, notes: list[str]) -> Cells:
    if not rows:
        return {}
    if all(isinstance(row, list) for row in rows):
        if not any(isinstance(cell, list | dict) for cell in rows[0]):
            return {f"column_{i}": list(c) for i, c in enumerate(zip_longest(*rows), 1)}
    elif not any(isinstance(row, dict) for row in rows):
        return {name: rows}
    inner = [_table_in(row, name, notes) for row in rows[:20]]
    # Each of them holds a series, rather than one sample.
    heights = [_height(table) * (len(table) > 1) for table in inner]
    is_uniform = len({isinstance(row, list) for row in rows}) == 1
    if len(rows) == 1 or (median_low if is_uniform else max)(heights) >= _FEWEST_ROWS:
        inner += [_table_in(row, name, notes) for row in rows[20:]]
        held = [(row, table) for row, table in zip(rows, inner, strict=True) if table]
        if len(held) == 1:
            return held[0][1]
        if held:
            keys = _telling_fields([row for row, _ in held])
            return _stacked([(key, table) for key, (_, table) in zip(keys, held, strict=True)])
    records = [_fields(row) for row in rows]
    paths = dict.fromkeys(path for record in records for path in record)
    return {path: [record.get(path) for record in records] for path in paths}


def _fields(node: Any, path: str = "") -> dict[str, Any]:
    """A record's plain values, each under its path."""
    if not isinstance(node, dict | list):
        return {path: node} if path else {}
    children = node.items() if isinstance(node, dict) else enumerate(node[:_FEWEST_ROWS], 1)
    joiner = "/" if isinstance(node, dict) else "_"
    return {
        own: cell
        for key, child in children
        for own, cell in _fields(child, f"{path}{joiner}{key}" if path else str(key)).items()
    }


def _telling_fields(parents: list[Any]) -> list[dict[str, str]]:
    """A key for each record that holds a series: a word of its own, or its number."""
    records = [_fields(parent) for parent in parents]
    for path in sorted(records[0], key=lambda path: path.count("_")):
        words = [record.get(path) for record in records]
        if all(isinstance(word, str) for word in words) and len(set(words)) == len(words):
            return [{_SERIES: str(word)} for word in words]
    return [{_SERIES: str(number)} for number in range(1, len(parents) + 1)]


def _stacked(parts: list[tuple[dict[str, str], Cells]]) -> Cells:
    """Several series as one long table."""
    paths = dict.fromkeys(path for _, part in parts for path in part) | {_SERIES: None}
    stacked: Cells = {path: [] for path in paths}
    for key, part in parts:
        within = part.get(_SERIES) or [None] * _height(part)
        keys = [": ".join(filter(None, [key[_SERIES], own])) for own in within]
        for path, cells in stacked.items():
            cells += keys if path == _SERIES else part.get(path) or [None] * len(keys)
    return stacked


def _with_header(columns: Cells, node: dict[str, Any]) -> Cells:
    """Rows without names may have a list of them nearby."""
    for names in node.values() if "column_1" in columns else ():
        is_words = isinstance(names, list) and all(isinstance(name, str) for name in names)
        if is_words and len(set(names)) == len(columns) and not _are_times(names):
            return dict(zip(names, columns.values(), strict=True))
    return columns


def _joined(main: Cells, own: str, parts: dict[str, Cells], notes: list[str]) -> Cells:
    """The main table, with the columns of every other part that has the same rows."""
    joined, left_out = dict(main), []
    for key, part in parts.items():
        if key == own or list(main) == next(iter(part.values())):
            continue
        if _height(part) == _height(main) and all(joined.get(p, c) == c for p, c in part.items()):
            joined |= part
        elif _height(part) >= _FEWEST_ROWS and _has_numbers(part):
            left_out.append(key)
    if left_out:
        notes.append(f"reading {quoted(own)}, and not {listed(left_out)}")
    return joined
