"""Compares matches with the labels that people already have."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from ..io.label_tables import read_labels
from ..io.label_windows import samples_at
from ..io.options import names_in
from ..model.label import Label, key_among
from ..model.match import Match
from ..model.series import Array, Series
from ..support.errors import ShapegrepError, count, listed, quoted, suggestion

if TYPE_CHECKING:
    from .matches import Matches

# A match finds a label if their intersection over their union is at least this.
_MIN_OVERLAP = 0.5

# This maps each pattern's name to the kind of label that it is to find. None is any kind.
_WantedKinds: TypeAlias = dict[str | None, str | None]


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """How well some matches agree with labels. Make one with `Matches.evaluate`.

    Attributes:
        true: The matches that found a label.
        false: The matches that found none.
        missed: The labels that no match found.
        kinds: The kinds of label that were counted, if the labels have kinds.
        precision, recall, f1: The usual measures of agreement, each from 0 to 1.

    Example:
        >>> import shapegrep as sg
        >>> cycles = sg.search("examples/sunspots_monthly.csv", "peak", top=3)
        >>> result = cycles.evaluate([("1954-04-01", "1964-10-01"), ("1798-04-01", "1810-07-01")])
        >>> len(result.true), len(result.false), len(result.missed)
        (1, 2, 1)
        >>> result.recall
        0.5
    """

    true: "Matches"
    false: "Matches"
    missed: tuple[Label, ...]
    kinds: tuple[str, ...]

    @property
    def precision(self) -> float:
        """The share of the matches that are true. It is 1 if there are none."""
        return _success_rate(len(self.true), len(self.false))

    @property
    def recall(self) -> float:
        """The share of the labels that were found. It is 1 if there are none."""
        return _success_rate(len(self.true), len(self.missed))

    @property
    def f1(self) -> float:
        """The harmonic mean of the precision and the recall."""
        return _success_rate(2 * len(self.true), len(self.false) + len(self.missed))

    def __repr__(self) -> str:
        labels = count(len(self.true) + len(self.missed), "label")
        if self.kinds:
            labels += f" of {listed(self.kinds)}"
        return (
            f"precision {self.precision:.3f}, recall {self.recall:.3f}, F1 {self.f1:.3f}: "
            f"found {len(self.true):,} of {labels}, with {len(self.false):,} false"
        )


def _success_rate(successes: int, failures: int) -> float:
    total = successes + failures
    return successes / total if total else 1.0


class _LabelSpan(NamedTuple):
    """A label, with its first and its last sample in the series that it lies in."""

    label: Label
    first: int
    last: int


class _SeriesLabels:
    """The labels that lie in one series, as arrays that a match can be compared with at once."""

    def __init__(self, series: Series, spans: Sequence[_LabelSpan]) -> None:
        self.series = series
        self.labels = [span.label for span in spans]
        self.firsts = np.array([span.first for span in spans], int)
        self.lasts = np.array([span.last for span in spans], int)
        self.kinds = np.array([span.label.kind for span in spans], object)

    def overlaps(self, match: Match) -> Array:
        """Return each label's intersection over union with a match.

        A label of a single moment has 1 if the match holds it. The result is 0 or less for a label
        that the match does not touch.
        """
        first = self.series.start_of(match.window, match.start_row)
        last = first + len(match.window) - 1
        intersections = np.minimum(last, self.lasts) - np.maximum(first, self.firsts)
        unions = np.maximum(last, self.lasts) - np.minimum(first, self.firsts)
        ratios = intersections / np.maximum(unions, 1)
        is_moment = self.firsts == self.lasts
        return np.asarray(np.where(is_moment, intersections == 0, ratios))

    def kinds_found_by(self, match: Match) -> list[str]:
        """Return the kind of each label that a match overlaps enough, if the label has one."""
        is_found = self.overlaps(match) >= _MIN_OVERLAP
        return [kind for kind in self.kinds[is_found] if kind]

    def is_of_kind(self, kinds: Collection[str | None]) -> Array:
        """Return whether each label is of one of some kinds. None stands for any kind."""
        if None in kinds:
            return np.ones(len(self.labels), bool)
        return np.asarray(np.any([self.kinds == kind for kind in kinds], axis=0))


def evaluation_of(matches: "Matches", given_labels: Any, kind: str | None) -> Evaluation:
    """Compare matches with labels, in any form that `Matches.evaluate` takes."""
    origin = matches.origin
    if origin is None:
        raise ShapegrepError("a watch keeps no data to place labels in: use a back-test")

    labels, kind_column = read_labels(given_labels)
    key_columns = names_in(origin.reading.by)
    if kind_column in [name.casefold() for name in key_columns]:
        # The column that looked like the labels' kinds only says which series they lie in.
        labels = [replace(label, kind=None) for label in labels]
    all_kinds = sorted({label.kind for label in labels if label.kind})
    labels_by_key = _place_labels(labels, origin.series(), key_columns)

    patterns = origin.pattern_names or [None]
    if kind is not None and kind in patterns:  # The kind is one pattern's name, so it alone counts.
        patterns = [kind]
        matches = matches[[match.pattern == kind for match in matches]]
    wanted: _WantedKinds = {}
    for pattern in patterns:
        example_kinds = _kinds_of_examples(matches, pattern, labels_by_key)
        wanted[pattern] = _wanted_kind(pattern, kind, all_kinds, example_kinds)

    is_true, missed = _claim_labels(matches, labels_by_key, wanted)
    wanted_kinds = {str(kind) for kind in wanted.values()}
    counted_kinds = all_kinds if None in wanted.values() else sorted(wanted_kinds)
    return Evaluation(matches[is_true], matches[~is_true], tuple(missed), tuple(counted_kinds))


def _place_labels(
    labels: Sequence[Label],
    series_by_key: Mapping[str | None, Series],
    key_columns: Sequence[str],
) -> dict[str | None, _SeriesLabels]:
    """Return the labels of each series that was searched. Those outside its range are left out."""
    spans: dict[str | None, list[_LabelSpan]] = {key: [] for key in series_by_key}
    for label in labels:
        key = key_among(label.key_by(key_columns), series_by_key.keys())
        series = series_by_key.get(key)
        if series is None or not len(series):
            continue
        first, stop = samples_at(label, series)
        if stop > first:
            spans[key].append(_LabelSpan(label, first, stop - 1))
    return {key: _SeriesLabels(series, spans[key]) for key, series in series_by_key.items()}


def _kinds_of_examples(
    matches: "Matches", pattern: str | None, labels_by_key: Mapping[str | None, _SeriesLabels]
) -> list[str]:
    """Return the kinds of the labels on which a pattern's own examples lie, with repeats."""
    kinds = []
    for match in matches:
        if match.is_example and match.pattern == pattern:
            kinds += labels_by_key[match.key].kinds_found_by(match)
    return kinds


def _wanted_kind(
    pattern: str | None,
    given_kind: str | None,
    all_kinds: Sequence[str],
    example_kinds: Sequence[str],
) -> str | None:
    """Return the kind of label that a pattern's matches are to find. None stands for any kind."""
    if given_kind is not None:
        if given_kind not in all_kinds:
            hint = suggestion(str(given_kind), all_kinds)
            raise ShapegrepError(
                f"`kind` {quoted(given_kind)} is not among the labels{hint}: "
                f"their kinds are {listed(all_kinds) or 'not given'}"
            )
        return given_kind
    if pattern in all_kinds:
        return pattern
    if example_kinds:
        [(commonest, _)] = Counter(example_kinds).most_common(1)
        return commonest
    return None


def _claim_labels(
    matches: "Matches", labels_by_key: Mapping[str | None, _SeriesLabels], wanted: _WantedKinds
) -> tuple[Array, list[Label]]:
    """Let each match, best first, claim the unclaimed label of its kind that it overlaps most.

    Returns:
        Whether each match claimed a label, and the labels of the wanted kinds that are left.
    """
    is_unclaimed = {
        key: labels.is_of_kind(wanted.values()) for key, labels in labels_by_key.items()
    }
    is_true = np.zeros(len(matches), bool)
    for rank, match in enumerate(matches):
        labels = labels_by_key[match.key]
        may_claim = is_unclaimed[match.key] & labels.is_of_kind([wanted[match.pattern]])
        overlaps = np.where(may_claim, labels.overlaps(match), 0)
        if overlaps.max(initial=0) >= _MIN_OVERLAP:
            is_true[rank] = True
            is_unclaimed[match.key][overlaps.argmax()] = False

    missed: list[Label] = []
    for key, labels in labels_by_key.items():
        missed += compress(labels.labels, is_unclaimed[key])
    return is_true, missed
