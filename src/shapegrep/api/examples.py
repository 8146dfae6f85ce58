"""Gathers examples into a pattern, from patterns and from tables of labels."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from ..io.catalogues import catalogue
from ..io.inputs import has_columns
from ..io.label_tables import holds_labels, read_labels
from ..model.label import Label
from ..model.pattern import MAX_PATTERNS, AnyOf, Examples, as_pattern_tuple, checked_examples
from ..model.saving import is_saved
from ..model.series import Series
from ..support.errors import ShapegrepError, listed

# Of more labels of one kind, this many are taken, evenly spread. More would only slow the search.
LABELS_PER_KIND = 20


@dataclass(frozen=True, eq=False)
class _Kinds(AnyOf):
    """The patterns of a table of labels, which its column of that name tells apart."""

    column: str | None = None


def examples(like: Any, unlike: Any = None) -> Examples | AnyOf:
    """Seek what resembles any of several examples, and most of all what resembles them all.

    Args:
        like: A list in which each is anything that `search` takes as a pattern, or a `Match` that
            it found. It may also be a table or a file of labels, with starts and ends or single
            moments.
        unlike: Counter-examples, in the same forms. What resembles them sinks in the ranking.

    Returns:
        `Examples` or, for labels of several kinds, `any_of` a pattern for each kind.

    Example:
        >>> import shapegrep as sg
        >>> cycles = sg.examples(["1954-04..1964-10", "1784-04..1797-11"])
        >>> matches = sg.search("examples/sunspots_monthly.csv", cycles, top=3)
        >>> [match.is_example for match in matches]
        [True, True, False]
    """
    counter_examples = () if unlike is None else _without_tables(as_pattern_tuple("unlike", unlike))
    if isinstance(like, AnyOf) or type(like) is Examples:
        return _with_counter_examples(like, counter_examples)
    members = as_pattern_tuple("like", like)
    if len(members) == 1 and _is_table_of_labels(members[0]):
        return _with_counter_examples(_from_labels(members[0]), counter_examples)
    return checked_examples(_without_tables(members), counter_examples)


def with_labels_replaced(
    pattern: Any, windows_of: Callable[[Sequence[Label]], list[Series]], key_columns: Sequence[str]
) -> Any:
    """The pattern with windows of the data in place of its labels, or of its table of labels.

    The `key_columns` tell the data's series apart, so they cannot also name kinds of event.
    """
    if isinstance(pattern, Label) or _is_table_of_labels(pattern):
        pattern = examples([pattern])
    if isinstance(pattern, _Kinds) and pattern.column in [name.casefold() for name in key_columns]:
        kinds = list(pattern.patterns.values())
        like = _spread([label for kind in kinds for label in kind.like])
        pattern = Examples(like, kinds[0].unlike)
    if isinstance(pattern, AnyOf):
        members = pattern.patterns.items()
        return AnyOf(
            {name: with_labels_replaced(kind, windows_of, key_columns) for name, kind in members}
        )
    if type(pattern) is not Examples:
        return pattern

    def replaced(members: tuple[Any, ...]) -> tuple[Any, ...]:
        windows = iter(windows_of([member for member in members if isinstance(member, Label)]))
        return tuple(next(windows) if isinstance(member, Label) else member for member in members)

    if not any(isinstance(member, Label) for member in pattern.like + pattern.unlike):
        return pattern
    return Examples(replaced(pattern.like), replaced(pattern.unlike))


def _is_table_of_labels(member: Any) -> bool:
    if isinstance(member, str | os.PathLike):
        is_file = os.path.isfile(os.path.expanduser(member)) and member not in catalogue()
        return is_file and not is_saved(member) and holds_labels(member)
    return has_columns(member) and holds_labels(member)


def _from_labels(table: Any) -> Examples | AnyOf:
    labels, kind_column = read_labels(table)
    kinds: dict[str, list[Label]] = {}
    for label in labels:
        kinds.setdefault(label.kind or "unnamed", []).append(label)
    if not kinds:
        raise ShapegrepError("the table of labels has no rows")
    if len(kinds) > MAX_PATTERNS:
        raise ShapegrepError(
            f"the labels have {len(kinds):,} kinds in the column {kind_column!r}, but a search "
            f"takes at most {MAX_PATTERNS}: leave that column out, or keep fewer kinds"
        )
    if len(kinds) == 1:
        return Examples(_spread(labels))
    return _Kinds({kind: Examples(_spread(kinds[kind])) for kind in sorted(kinds)}, kind_column)


def _without_tables(members: tuple[Any, ...]) -> tuple[Any, ...]:
    """The members, with each table of labels replaced by some of its labels."""
    flattened: list[Any] = []
    for member in members:
        if not _is_table_of_labels(member):
            flattened.append(member)
        elif isinstance(pattern := _from_labels(member), Examples):
            flattened += pattern.like
        else:
            raise ShapegrepError(
                f"labels of several kinds, {listed(pattern.patterns)}, cannot join other examples "
                "or serve as counter-examples: keep one kind"
            )
    return tuple(flattened)


def _with_counter_examples(pattern: Any, unlike: tuple[Any, ...]) -> Examples | AnyOf:
    if not unlike:
        return cast(Examples | AnyOf, pattern)
    if isinstance(pattern, AnyOf):
        members = pattern.patterns.items()
        patterns = {name: _with_counter_examples(member, unlike) for name, member in members}
        return replace(pattern, patterns=patterns)
    if type(pattern) is Examples:
        return checked_examples(pattern.like, pattern.unlike + unlike)
    return checked_examples([pattern], unlike)


def _spread(labels: Sequence[Label]) -> tuple[Label, ...]:
    """At most `LABELS_PER_KIND` of the labels, each from the middle of an equal share of them.

    That avoids the very first and last label, which an end of the recording may cut off.
    """
    count = min(len(labels), LABELS_PER_KIND)
    positions = (np.arange(count) + 0.5) * len(labels) / count
    return tuple(labels[int(position)] for position in positions)
