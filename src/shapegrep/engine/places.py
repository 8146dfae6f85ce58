"""Finds where an example lies in the data that it was taken from, by comparing samples."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..model.match import Context
from ..model.pattern import Sketch
from ..model.query import Query
from ..model.series import Array, Latest, Series
from ..model.windows import NO_CANDIDATES, candidates, joined
from ..scoring.shape import Shape
from ..sources.source import Source

# The data is compared in pieces of this many rows, which bounds the memory for a file on disk.
_PIECE_ROWS = 1 << 22
# An example with fewer samples than this may equal any number of windows by chance.
_FEWEST_SAMPLES = 3
# An example's samples are compared in up to this many batches, each of which rules out more places.
_BATCHES = 64


def places_of(patterns: Iterable[Sketch | Series], data: Source) -> Array:
    """A table of the windows of the data that equal one of the patterns, sample for sample."""
    examples = [columns for columns in _examples_among(patterns) if len(columns) >= _FEWEST_SAMPLES]
    if not examples:
        return NO_CANDIDATES
    overlap = max(map(len, examples)) - 1
    tables = []
    for start in range(0, data.axis.size, _PIECE_ROWS):
        values = data.values(start, min(start + _PIECE_ROWS + overlap, data.axis.size))
        columns = values.reshape(len(values), -1)
        for example in examples:
            firsts = start + _starts_of_copies(example, columns)
            tables.append(unscored_windows(firsts, firsts + len(example) - 1))
    return joined(tables)


def are_copies(
    patterns: Iterable[Sketch | Series], data: Series, firsts: Array, lasts: Array
) -> Array:
    """Which windows of the data equal one of the patterns, sample for sample."""
    is_copy = np.zeros(len(firsts), bool)
    for example in _examples_among(patterns):
        suspects = np.flatnonzero(lasts - firsts + 1 == len(example))
        first_values = data.columns[firsts[suspects], 0]
        suspects = suspects[(first_values == example[0, 0]) | np.isnan(first_values)]
        for index, first in zip(suspects.tolist(), firsts[suspects].tolist(), strict=True):
            window = data.columns[first : first + len(example)]
            is_copy[index] |= np.array_equal(example, window, equal_nan=True)
    return is_copy


def barred_places(query: Query, data: Source) -> Array:
    """The stretches that no match may overlap: counter-examples, and a span like "last 60rows"."""
    latest = [example for example in query.like if isinstance(example, Latest)]
    return joined([_rejected_places(query, data), places_of(latest, data)])


def surroundings_of(example: Series, sources: Iterable[Source]) -> Context:
    """The example with as many samples on each side, where a source holds it. Otherwise alone."""
    size = len(example)
    if size < _FEWEST_SAMPLES:
        return Context.alone(example)
    margin = size + 2
    for source in sources:
        first = _start_in(source, example)
        if first is None:
            continue
        lead = min(margin, first)
        stop = min(first + size + margin, source.axis.size)
        wider = source.load(first - lead, stop, in_full=True).head
        wider = wider.between(0, len(wider) - 1, copy=True)
        if example.times is None:  # The example is measured in rows, and so must its context be.
            return Context(replace(wider, times=None), lead, size)
        if wider.times is not None:
            return Context(wider, lead, size)
    return Context.alone(example)


def _start_in(source: Source, example: Series) -> int | None:
    """The sample at which a source holds an example, if it does."""
    # A span knows its row, which spares reading a whole file.
    first = example.row_at(0)
    stop = first + len(example)
    if stop <= source.axis.size:
        values = source.values(first, stop)
        if np.array_equal(values, example.values, equal_nan=True):
            return first
    places = places_of([example], source)
    return int(places["first"][0]) if len(places) else None


def _examples_among(patterns: Iterable[Sketch | Series]) -> list[Array]:
    """The samples, as (samples, channels), of each pattern that is no sketch."""
    return [pattern.columns for pattern in patterns if isinstance(pattern, Series)]


def unscored_windows(firsts: Array, lasts: Array) -> Array:
    """A table of candidates that only marks places, so its scores and distances are 0."""
    zeros = np.zeros(len(firsts))
    return candidates(firsts, lasts, zeros, zeros)


def _starts_of_copies(example: Array, columns: Array) -> Array:
    """The first sample of each copy of an example."""
    present = np.flatnonzero(np.isfinite(example).all(axis=1))
    if len(columns) < len(example) or columns.shape[1] != example.shape[1] or not len(present):
        return np.empty(0, np.int64)
    # The example's most extreme samples rule out the most places, so they are compared first.
    values = example[present, 0]
    by_extremity = present[np.argsort(-np.abs(values - np.median(values)), kind="stable")]
    extreme = by_extremity[0]
    window_count = len(columns) - len(example) + 1
    firsts = np.flatnonzero(columns[extreme : extreme + window_count, 0] == example[extreme, 0])
    for samples in np.array_split(by_extremity, min(len(present), _BATCHES)):
        is_equal = columns[firsts[:, None] + samples] == example[samples]
        firsts = firsts[is_equal.all(axis=(1, 2))]
        if not len(firsts):
            break
    return firsts


def _rejected_places(query: Query, data: Source) -> Array:
    """The disjoint stretches that counter-examples cover, less what the examples cover."""
    # A flat window is never a match, and barring all its copies would bar the events beside them.
    unlike = [pattern for pattern in query.unlike if not Shape.of(pattern, by_time=False).is_flat]
    rejected = places_of(unlike, data)
    if not len(rejected):
        return rejected
    wanted = places_of(query.like, data)
    both = joined([rejected, wanted])
    # Between two neighbouring edges, each window covers either every sample or none.
    edges = np.union1d(both["first"], both["last"] + 1)
    kept = np.flatnonzero(_covers(rejected, edges[:-1]) & ~_covers(wanted, edges[:-1]))
    return unscored_windows(edges[kept], edges[kept + 1] - 1)


def _covers(table: Array, samples: Array) -> Array:
    """Which of some samples lie in any window of a table."""
    begun = np.sort(table["first"]).searchsorted(samples, "right")
    ended = np.sort(table["last"] + 1).searchsorted(samples, "right")
    return np.asarray(begun > ended)
