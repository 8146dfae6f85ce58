"""Compares matches with the labels that people already have."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..io.labelled import samples_at
from ..io.labels import read_labels
from ..io.options import names_in
from ..model.labels import NEEDS_KEYS, Label
from ..model.match import Match
from ..model.series import Array, Series
from ..support.errors import ShapegrepError, count, listed, quoted, suggestion

if TYPE_CHECKING:
    from .matches import Matches

# A match finds a label if what they share is at least this part of what they cover together.
LEAST_OVERLAP = 0.5


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """How well some matches agree with labels. Make one with `Matches.evaluate`.

    Attributes:
        true: The matches that found a label.
        false: The matches that found none.
        missed: The labels that no match found.
        kinds: The kinds of label that were counted, if the labels have kinds.
    """

    true: "Matches"
    false: "Matches"
    missed: tuple[Label, ...]
    kinds: tuple[str, ...]

    @property
    def precision(self) -> float:
        """The share of the matches that are true. It is 1 if there are none."""
        return _share(len(self.true), len(self.false))

    @property
    def recall(self) -> float:
        """The share of the labels that were found. It is 1 if there are none."""
        return _share(len(self.true), len(self.missed))

    @property
    def f1(self) -> float:
        """The harmonic mean of the precision and the recall."""
        return _share(2 * len(self.true), len(self.false) + len(self.missed))

    def __repr__(self) -> str:
        labels = count(len(self.true) + len(self.missed), "label")
        if self.kinds:
            labels += f" of {listed(self.kinds)}"
        return (
            f"precision {self.precision:.3f}, recall {self.recall:.3f}, F1 {self.f1:.3f}: "
            f"found {len(self.true):,} of {labels}, with {len(self.false):,} false"
        )


class _Placed(NamedTuple):
    """The labels that lie in one series, with the first and the last sample of each."""

    series: Series
    labels: list[Label]
    firsts: Array
    lasts: Array
    kinds: Array

    def overlaps(self, match: Match) -> Array:
        """For each label, what it shares with a match over what they cover together.

        A single moment counts as shared in full by a match that holds it.
        """
        first = self.series.start_of(match.window, match.start_row)
        last = first + len(match.window) - 1
        shared = np.minimum(last, self.lasts) - np.maximum(first, self.firsts)
        covered = np.maximum(last, self.lasts) - np.minimum(first, self.firsts)
        is_moment = self.firsts == self.lasts
        return np.asarray(np.where(is_moment, shared == 0, shared / np.maximum(covered, 1)))

    def kinds_found_by(self, match: Match) -> list[str]:
        return [kind for kind in self.kinds[self.overlaps(match) >= LEAST_OVERLAP] if kind]

    def are_of(self, kinds: Collection[str | None]) -> Array:
        """Which labels are of one of some kinds. None stands for any kind."""
        if None in kinds:
            return np.ones(len(self.labels), bool)
        return np.asarray(np.any([self.kinds == kind for kind in kinds], axis=0))


def evaluation_of(matches: "Matches", given: Any, kind: str | None) -> Evaluation:
    """Let each match, best first, claim the label that it overlaps most."""
    if matches.origin is None:
        raise ShapegrepError("a watch keeps no data to place labels in: use a back-test")
    labels, kind_column = read_labels(given)
    key_columns = names_in(matches.origin.reading.by)
    if kind_column in [name.casefold() for name in key_columns]:
        labels = [replace(label, kind=None) for label in labels]
    all_kinds = sorted({label.kind for label in labels if label.kind})
    placed = _placed(labels, matches.origin.series(), key_columns)

    names = [query.name for query in getattr(matches.origin.query, "every", ())] or [None]
    if kind is not None and kind in names:
        names = [kind]
        matches = matches[[match.pattern == kind for match in matches]]
    wanted = {}
    for name in names:
        examples = [match for match in matches if match.is_example and match.pattern == name]
        example_kinds = []
        for match in examples:
            example_kinds += placed[match.key].kinds_found_by(match)
        wanted[name] = _kind_for(name, kind, all_kinds, example_kinds)

    is_open = {key: in_series.are_of(wanted.values()) for key, in_series in placed.items()}
    is_true = np.zeros(len(matches), bool)
    for index, match in enumerate(matches):
        in_series = placed[match.key]
        may_claim = is_open[match.key] & in_series.are_of([wanted[match.pattern]])
        overlaps = in_series.overlaps(match) * may_claim
        if overlaps.max(initial=0) >= LEAST_OVERLAP:
            is_true[index] = True
            is_open[match.key][overlaps.argmax()] = False

    missed = [label for key in placed for label in compress(placed[key].labels, is_open[key])]
    counted = all_kinds if None in wanted.values() else sorted(set(map(str, wanted.values())))
    return Evaluation(matches[is_true], matches[~is_true], tuple(missed), tuple(counted))


def _placed(
    labels: Sequence[Label],
    series: Mapping[str | None, Series],
    key_columns: Sequence[str],
) -> dict[str | None, _Placed]:
    """The labels of each series that was searched. Those outside its range are left out."""
    ends: dict[str | None, list[tuple[Label, int, int]]] = {key: [] for key in series}
    for label in labels:
        key = label.key_by(key_columns)
        if len(series) == 1 and (key is None or None in series):
            [key] = series
        elif key is None:
            raise ShapegrepError(NEEDS_KEYS)
        if key in series and len(series[key]):
            first, after = samples_at(label, series[key])
            if after > first:
                ends[key].append((label, first, after - 1))
    return {
        key: _Placed(
            series[key],
            [label for label, _, _ in entries],
            np.array([first for _, first, _ in entries], int),
            np.array([last for _, _, last in entries], int),
            np.array([label.kind for label, _, _ in entries], object),
        )
        for key, entries in ends.items()
    }


def _kind_for(
    name: str | None, given: str | None, kinds: Sequence[str], kinds_of_examples: Sequence[str]
) -> str | None:
    """The kind of label that a pattern's matches are to find. None stands for any kind."""
    if given is not None:
        if given not in kinds:
            raise ShapegrepError(
                f"`kind` {quoted(given)} is not among the labels{suggestion(str(given), kinds)}: "
                f"their kinds are {listed(kinds) or 'not given'}"
            )
        return given
    if name in kinds:
        return name
    return Counter(kinds_of_examples).most_common(1)[0][0] if kinds_of_examples else None


def _share(part: int, rest: int) -> float:
    return part / (part + rest) if part + rest else 1.0
