"""Finds the samples that a pattern's spans and labels point at in the data."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from ..io.label_windows import windows_at
from ..io.options import names_in
from ..io.times.spans import Samples
from ..model.durations import Durations
from ..model.label import Label, key_among
from ..model.learned_pattern import Learned
from ..model.match import Context
from ..model.pattern import AnyOf, Examples
from ..model.series import Series
from ..support.errors import ShapegrepError, quoted
from .data import Data
from .examples import with_labels_replaced
from .patterns import as_alternatives, as_examples, is_span

_SPANS_MOVED = (
    "these examples are spans, and point at other samples here than in the data that they were "
    "first used on: to carry a pattern to other data, use shapegrep.learn"
)


def patterns_in(
    data: Data, pattern: Any, duration: Durations | None = None
) -> dict[str | None, Learned]:
    """A pattern's alternatives by name, with their spans and labels taken from the data.

    A label that is a single moment becomes a window of that `duration`, if one is given.
    """
    reading = data.access.reading

    def labelled_windows(labels: Sequence[Label]) -> list[Series]:
        return [window for _, window in windows_of_labels(data, labels, duration)]

    def span(text: str) -> Series:
        _, samples = data.span(text)
        return samples

    pattern = with_labels_replaced(pattern, labelled_windows, names_in(reading.by))
    is_per_column = reading.each or reading.across
    value = None if is_per_column else reading.value
    patterns = as_alternatives(pattern, data.head, span, value, **data.access.file_options)
    if _spans_have_moved(pattern, patterns):
        warnings.warn(_SPANS_MOVED, stacklevel=3)
        data.notes += (_SPANS_MOVED,)
    return patterns


def examples_in(data: Data, pattern: Any, column: str | None) -> Learned:
    """One part of a sequence as examples. If it names a `column`, it need not fit the channels."""
    if column is None:
        return patterns_in(data, pattern)[None]
    return as_examples(pattern, None, lambda text: data.span(text)[1], **data.access.file_options)


def _spans_have_moved(given: Any, resolved: Mapping[str | None, Learned]) -> bool:
    """Whether the same `examples` were used before, when their spans held other samples."""
    alternatives: Mapping[Any, Any] = given.patterns if isinstance(given, AnyOf) else {None: given}
    have_moved = False
    for name, pattern in resolved.items():
        examples = alternatives.get(name)
        if type(examples) is Examples and any(map(is_span, examples.like + examples.unlike)):
            have_moved |= examples.first_use.differs_from(pattern)
    return have_moved


def windows_of_labels(
    data: Data, labels: Sequence[Label], duration: Durations | None
) -> list[tuple[str | None, Series]]:
    """The key and the samples of each label. The labels are of one kind."""
    key_columns = names_in(data.access.reading.by)
    keys = []
    wholes = []
    for label in labels:
        key, whole = _series_named(data, label.key_by(key_columns))
        keys.append(key)
        wholes.append(whole)
    return list(zip(keys, windows_at(labels, wholes, duration), strict=True))


def _series_named(data: Data, label_key: str | None) -> tuple[str | None, Samples]:
    """The whole series that a label's key names, after its own key."""
    sources = dict(data.wholes_for(label_key))
    key = key_among(label_key, sources)
    if key not in sources:
        raise ShapegrepError(f"a label is of the series {quoted(key)}, which the data lacks")
    return key, sources[key].members[0]


def surroundings_in(data: Data, key: str | None, window: Series) -> Context:
    """A window of the series of that key, with the samples around it."""
    from ..engine.places import surroundings_of  # Loads Numba.

    sources = [source for whole_key, source in data.wholes_for(key) if whole_key == key]
    return surroundings_of(window, sources)
