"""Finds the shapes that recur, with no pattern given.

`discovery/` proposes *motif sets*, which are windows that look alike. Here a pattern is learned
from each, and an ordinary search for that pattern gives all the motif's occurrences.
"""

from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any, Unpack

import numpy as np

from ..fit.threshold import LOWEST_CUT
from ..io.view import as_shown
from ..model.durations import parse_durations
from ..model.learned_pattern import Learned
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
    from ..discovery.concatenation import Concatenation
    from ..discovery.motifs.motif_sets import MotifSet

# Up to this many motif sets are tried for each motif, as some prove to be an earlier one again.
TRIES_PER_MOTIF = 3
# Proposing the motif sets takes about this share of the progress bar, and searching takes the rest.
_SHARE_OF_PROPOSING = 0.6

_NOTHING = Note("no shape recurs more closely than it would by chance", NoteKind.NOTHING_FOUND)

_Top = Annotated[
    int,
    Option(
        "The most motifs to list; 3 by default. There are fewer if no more recur beyond chance.",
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
    from ..discovery.concatenation import Concatenation  # Loads Numba.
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
            concatenation = Concatenation.of(
                collection.named, lengths, options.get("max_gap"), BRIDGED_GAP
            )
            concatenation = concatenation.dithered()
        except ConstantDataError as error:
            reason = Note(str(error), NoteKind.NOTHING_FOUND)
            return Motifs((), as_shown(first), (*collection.notes, reason), collection.errors)
        found = _MotifFinder(collection, concatenation, options).best(top, access.pool, report)
    notes = collection.notes if found else (*collection.notes, _NOTHING)
    return Motifs(tuple(found), as_shown(first), notes, collection.errors)


class _MotifFinder:
    """Turns motif sets into patterns, and searches for those."""

    def __init__(
        self, collection: Collection, concatenation: "Concatenation", options: MotifOptions
    ) -> None:
        self._concatenation = concatenation
        self._options = options
        self._series = [as_shown(series) for _, series in collection.named]
        keys: list[Any] = [key for key, _ in collection.named]
        self._data: Any = self._series[0]
        if keys[0] is not None:
            self._data = Groups(list(zip(keys, self._series, strict=True)), ())

    def best(self, top: int, pool: Pool, report: Report) -> list[Motif]:
        """Up to `top` motifs, each of which lies mostly clear of the ones before it."""
        from ..discovery.motifs.motif_sets import Claims  # Loads Numba.
        from ..discovery.motifs.proposals import propose_motif_sets

        found: list[Motif] = []
        claims = Claims()
        proposed = 0.0

        def show_progress(share_proposed: float | None = None) -> None:
            nonlocal proposed
            if share_proposed:
                proposed = share_proposed
            report(_SHARE_OF_PROPOSING * proposed + (1 - _SHARE_OF_PROPOSING) * len(found) / top)

        proposals = propose_motif_sets(self._concatenation, claims, pool, show_progress)
        for motif_set in islice(proposals, TRIES_PER_MOTIF * top):
            motif = self._motif_of(motif_set)
            firsts, lasts = self._concatenation.samples_of(motif.matches)
            recurs = len(firsts) > 1
            if recurs and (motif_set.period or claims.are_free(firsts, lasts).mean() > 0.5):
                found.append(motif)
                claims.add(firsts, lasts)
            claims.add(motif_set.firsts[motif_set.examples], motif_set.lasts[motif_set.examples])
            show_progress()
            if len(found) == top:
                break
        report(1.0)
        return found

    def _motif_of(self, motif_set: "MotifSet") -> Motif:
        from ..discovery.motifs.search_lengths import (  # Loads Numba.
            duration_around,
            duration_of_cycles,
            period_of,
        )

        concatenation = self._concatenation
        firsts = motif_set.firsts[motif_set.examples]
        lasts = motif_set.lasts[motif_set.examples]
        examples = tuple(
            (concatenation.keys[member], self._series[member].numbered(first, last))
            for member, first, last in concatenation.located(firsts, lasts)
        )
        duration: Any
        if motif_set.period is None:
            duration = duration_around(concatenation, firsts, lasts)
            period = None
        else:
            duration = duration_of_cycles(concatenation, motif_set.period)
            period = period_of(concatenation, motif_set.period)
        pattern = learn(
            self._data,
            [example for _, example in examples],
            duration=duration,
            max_gap=self._options.get("max_gap"),
            log=self._options["log"],
            workers=self._options.get("workers"),
        )
        matches, pattern = self._occurrences(motif_set, pattern)
        return Motif(matches, pattern, examples, period)

    def _occurrences(self, motif_set: "MotifSet", pattern: Learned) -> tuple[Matches, Learned]:
        """A motif set's occurrences, and its pattern with the cut that gives just those."""
        from ..discovery.motifs.cutoff import MAX_MOTIF_GROWTH, motif_cut  # Loads Numba.

        assert pattern.cut is not None
        most = None if motif_set.is_seed else (MAX_MOTIF_GROWTH + 2) * len(motif_set.firsts)
        lowest_cut = pattern.cut if motif_set.is_seed else LOWEST_CUT
        found = self._search(pattern, most, lowest_cut)
        if not found:
            return found, pattern
        scores = np.array([match.score for match in found])
        is_member = motif_set.holds(*self._concatenation.samples_of(found))
        cut = max(motif_cut(motif_set, scores, is_member, pattern.cut), lowest_cut)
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
