"""Where an example lies in the data that it was taken from, as its samples show."""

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

_PIECE_ROWS = 1 << 22
_FEWEST_SAMPLES = 3


def places_of(patterns: Iterable[Sketch | Series], data: Source) -> Array:
    """A table of the windows of the data that equal one of the patterns, sample for sample."""
    examples = [p.columns for p in patterns if isinstance(p, Series) and len(p) >= _FEWEST_SAMPLES]
    size, tables = data.axis.size, [NO_CANDIDATES]
    for first in range(0, size if examples else 0, _PIECE_ROWS):
        stop = min(first + _PIECE_ROWS + max(map(len, examples)) - 1, size)
        values = data.values(first, stop)
        for example in examples:
            firsts = first + _copies(example, values.reshape(len(values), -1))
            tables.append(
                candidates(firsts, firsts + len(example) - 1, *np.zeros((2, len(firsts))))
            )
    return joined(tables)


def are_copies(
    patterns: Iterable[Sketch | Series], data: Series, firsts: Array, lasts: Array
) -> Array:
    """Which windows of the data equal one of the patterns, sample for sample."""
    found = np.zeros(len(firsts), bool)
    for example in (one.columns for one in patterns if isinstance(one, Series)):
        alike = np.flatnonzero(lasts - firsts + 1 == len(example))
        heads = data.columns[firsts[alike], 0]
        alike = alike[(heads == example[0, 0]) | np.isnan(heads)]
        for index, first in zip(alike.tolist(), firsts[alike].tolist(), strict=True):
            window = data.columns[first : first + len(example)]
            found[index] |= np.array_equal(example, window, equal_nan=True)
    return found


def _copies(example: Array, columns: Array) -> Array:
    """The first sample of each copy. The example's extremes rule out most places at once."""
    present = np.flatnonzero(np.isfinite(example).all(axis=1))
    if len(columns) < len(example) or columns.shape[1] != example.shape[1] or not len(present):
        return np.empty(0, np.int64)
    own = example[present, 0]
    extreme, *others = present[np.argsort(-np.abs(own - np.median(own)), kind="stable")]
    starts = columns[extreme : len(columns) - len(example) + extreme + 1, 0] == example[extreme, 0]
    firsts = np.flatnonzero(starts)
    for samples in np.array_split([extreme, *others], min(len(present), 64)):
        is_equal = columns[firsts[:, None] + samples] == example[samples]
        if not len(firsts := firsts[is_equal.all(axis=(1, 2))]):
            break
    return firsts


def barred_places(query: Query, data: Source) -> Array:
    """The stretches that no match may overlap: counter-examples, and the latest stretch."""
    latest = places_of([one for one in query.like if isinstance(one, Latest)], data)
    return joined([_rejected_places(query.like, query.unlike, data), latest])


def _rejected_places(
    like: Iterable[Sketch | Series], unlike: Iterable[Sketch | Series], data: Source
) -> Array:
    """The disjoint stretches that counter-examples cover, less what the examples cover."""
    # A flat window is never a match, and barring all its copies would bar the events beside them.
    unlike = [example for example in unlike if not Shape.of(example, by_time=False).is_flat]
    if not len(rejected := places_of(unlike, data)):
        return rejected
    wanted = places_of(like, data)
    edges = np.unique(
        [*rejected["first"], *rejected["last"] + 1, *wanted["first"], *wanted["last"] + 1]
    )

    def covers(table: Array) -> Array:
        begun, ended = (
            np.sort(ends).searchsorted(edges[:-1], "right")
            for ends in (table["first"], table["last"] + 1)
        )
        return np.asarray(begun > ended)

    kept = np.flatnonzero(covers(rejected) & ~covers(wanted))
    return candidates(edges[kept], edges[kept + 1] - 1, *np.zeros((2, len(kept))))


def surroundings_of(example: Series, sources: Iterable[Source]) -> Context:
    """The example with as many samples on each side, where a source holds it. Otherwise alone."""
    size = len(example)
    for source in sources if size >= _FEWEST_SAMPLES else ():
        first = example.row_at(0)  # A span knows its row, which spares reading a whole file.
        there = source.values(first, first + size) if first + size <= source.axis.size else None
        if there is None or not np.array_equal(there, example.values, equal_nan=True):
            if not len(places := places_of([example], source)):
                continue
            first = int(places["first"][0])
        lead, stop = min(size + 2, first), min(first + 2 * size + 2, source.axis.size)
        wider = source.load(first - lead, stop, in_full=True).head
        wider = wider.between(0, len(wider) - 1, copy=True)
        if example.times is None or wider.times is None:  # It is then measured in rows.
            wider = replace(wider, times=None)
        if (example.times is None) == (wider.times is None):
            return Context(wider, lead, size)
    return Context.alone(example)
