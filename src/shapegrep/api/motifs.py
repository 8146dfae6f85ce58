"""Finds the shapes that recur, with no pattern given.

`discovery/` proposes groups of like windows. Here a pattern is learned from each group, and an
ordinary search for that pattern gives all the motif's occurrences.
"""

from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any, Unpack

import numpy as np

from ..engine.cut import LOWEST_CUT
from ..io.view import as_shown
from ..model.durations import parse_durations
from ..model.learned import Learned
from ..model.notes import Note, NoteKind
from ..model.query import BRIDGED_GAP
from ..model.series import Groups
from ..support.errors import whole_number
from ..support.options import Option, Section, check_names, takes_options
from ..support.pool import Pool
from ..support.progress import Report, reporting
from .collection import Collection, collect
from .data import Access
from .learn import learn
from .matches import Matches
from .motif_results import Motif, Motifs
from .needs import Needs
from .options import AnyDuration, ClusterOptions, DataOptions
from .search import search

if TYPE_CHECKING:
    from ..discovery.groups import Group
    from ..discovery.tape import Tape

# Up to this many groups are tried for each motif, as some turn out to be an earlier motif again.
TRIES_PER_MOTIF = 3
# Proposing the groups takes about this share of the progress bar, and searching takes the rest.
_SHARE_OF_PROPOSING = 0.6

_NOTHING = Note("no shape recurs more closely than it would by chance", NoteKind.NOTHING_FOUND)

_Top = Annotated[
    int,
    Option(
        "The most motifs to list. There are fewer if no more recur beyond chance.",
        Section.NARROWING,
        "N",
        default=3,
        typed_as=int,
    ),
]


class MotifOptions(DataOptions, ClusterOptions, total=False):
    """The options of `motifs`, besides its positional ones."""


@takes_options
def motifs(
    data: Any, duration: AnyDuration = None, top: _Top = 3, **options: Unpack[MotifOptions]
) -> Motifs:
    """Find the shapes that recur in `data`.

    Args:
        data: The recording, in any form that `search` takes. It is held in memory.
        **options: Those of `MotifOptions`, and the arguments before them.

    Returns:
        The motifs, best first, each with all its occurrences and a pattern that finds them.

    Example:
        >>> import shapegrep as sg
        >>> [cycle] = sg.motifs("examples/sunspots_monthly.csv")
        >>> len(cycle.matches)
        21
    """
    from ..discovery.tape import Tape  # Loads Numba.
    from ..discovery.units import ConstantDataError

    check_names(options, motifs)
    top = whole_number("top", top, 1)
    lengths = None if duration is None else parse_durations(duration)
    given_lengths = {"duration": lengths[0]} if lengths else {}
    access = Access.of(options, Needs())
    options["log"] = access.view.log

    with reporting(options.get("progress"), "seeking motifs") as report:
        collection = collect(data, access, given_lengths)
        _, first = collection.named[0]
        try:
            tape = Tape.of(collection.named, lengths, options.get("max_gap"), BRIDGED_GAP)
            tape = tape.dithered()
        except ConstantDataError as error:
            reason = Note(str(error), NoteKind.NOTHING_FOUND)
            return Motifs((), as_shown(first), (*collection.notes, reason), collection.errors)
        found = _MotifFinder(collection, tape, options).best(top, access.pool, report)
    notes = collection.notes if found else (*collection.notes, _NOTHING)
    return Motifs(tuple(found), as_shown(first), notes, collection.errors)


class _MotifFinder:
    """Turns groups of windows into patterns, and searches for those."""

    def __init__(self, collection: Collection, tape: "Tape", options: MotifOptions) -> None:
        self._tape = tape
        self._options = options
        self._series = [as_shown(series) for _, series in collection.named]
        keys: list[Any] = [key for key, _ in collection.named]
        self._data: Any = self._series[0]
        if keys[0] is not None:
            self._data = Groups(list(zip(keys, self._series, strict=True)), ())

    def best(self, top: int, pool: Pool, report: Report) -> list[Motif]:
        """Up to `top` motifs, each of which lies mostly clear of the ones before it."""
        from ..discovery.groups import Claims  # Loads Numba.
        from ..discovery.motifs.proposals import best_groups

        found: list[Motif] = []
        claims = Claims()
        proposed = 0.0

        def show_progress(share_proposed: float | None = None) -> None:
            nonlocal proposed
            proposed = share_proposed or proposed
            report(_SHARE_OF_PROPOSING * proposed + (1 - _SHARE_OF_PROPOSING) * len(found) / top)

        groups = best_groups(self._tape, claims, pool, show_progress)
        for group in islice(groups, TRIES_PER_MOTIF * top):
            motif = self._motif_of(group)
            firsts, lasts = self._tape.samples_of(motif.matches)
            recurs = len(firsts) > 1
            if recurs and (group.period or claims.are_free(firsts, lasts).mean() > 0.5):
                found.append(motif)
                claims.add(firsts, lasts)
            claims.add(group.firsts[group.examples], group.lasts[group.examples])
            show_progress()
            if len(found) == top:
                break
        report(1.0)
        return found

    def _motif_of(self, group: "Group") -> Motif:
        from ..discovery.lengths import (  # Loads Numba.
            duration_around,
            duration_of_cycles,
            period_of,
        )

        tape = self._tape
        firsts = group.firsts[group.examples]
        lasts = group.lasts[group.examples]
        examples = tuple(
            (tape.keys[member], self._series[member].numbered(first, last))
            for member, first, last in tape.located(firsts, lasts)
        )
        duration: Any
        if group.period is None:
            duration = duration_around(tape, firsts, lasts)
            period = None
        else:
            duration = duration_of_cycles(tape, group.period)
            period = period_of(tape, group.period)
        pattern = learn(
            self._data,
            [example for _, example in examples],
            duration=duration,
            max_gap=self._options.get("max_gap"),
            log=self._options["log"],
            workers=self._options.get("workers"),
        )
        matches, pattern = self._occurrences(group, pattern)
        return Motif(matches, pattern, examples, period)

    def _occurrences(self, group: "Group", pattern: Learned) -> tuple[Matches, Learned]:
        """A group's occurrences, and its pattern with the cut that gives just those."""
        from ..discovery.cut import MOST_GROWTH, motif_cut  # Loads Numba.

        assert pattern.cut is not None
        most = None if group.is_seed else (MOST_GROWTH + 2) * len(group.firsts)
        lowest_cut = pattern.cut if group.is_seed else LOWEST_CUT
        found = self._search(pattern, most, lowest_cut)
        if not found:
            return found, pattern
        scores = np.array([match.score for match in found])
        is_member = group.holds(*self._tape.samples_of(found))
        cut = max(motif_cut(group, scores, is_member, pattern.cut), lowest_cut)
        pattern = replace(pattern, min_score=cut, cut=cut)
        if len(found) == most and scores[-1] >= cut:  # The list ended before the cut.
            return self._search(pattern, None, cut), pattern
        return replace(found[: int((scores >= cut).sum())], min_score=cut), pattern

    def _search(self, pattern: Learned, top: int | None, min_score: float) -> Matches:
        return search(
            self._data,
            pattern,
            top=top,
            min_score=min_score,
            workers=self._options.get("workers"),
            executor=self._options.get("executor"),
            progress=False,
        )
