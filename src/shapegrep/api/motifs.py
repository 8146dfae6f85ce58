"""Finds the shapes that recur, with no pattern given."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TYPE_CHECKING, Any, Unpack, overload

import numpy as np

from ..engine.cut import LOWEST_CUT
from ..io.options import Columns, FileOptions, Reading
from ..io.view import as_shown
from ..model.durations import Duration, Durations, Length, parse_durations
from ..model.learned import Learned
from ..model.query import BRIDGED_GAP
from ..model.series import Groups, Series
from ..output.motifs import motif_cells
from ..output.tables import html_table, text_table
from ..support.errors import whole_number
from ..support.pool import Pool
from ..support.progress import reporting
from .collection import Collection, collect
from .learn import learn
from .matches import Matches
from .needs import Needs
from .search import search

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..discovery.groups import Group
    from ..discovery.tape import Tape

# Some groups turn out to be a better motif again.
TRIES_PER_MOTIF = 3

_NOTHING = "no shape recurs more closely than it would by chance"
_SHARE_OF_PROPOSING = 0.6


@dataclass(frozen=True, repr=False)
class Motif:
    """A shape that recurs.

    Attributes:
        matches: All its occurrences, best first.
        pattern: What finds just those in a `search`. It can be saved, or given to a `Watcher`.
        examples: The stretches from which that was learned, each after the key of its series.
        period: Of a steady rhythm, the length of one cycle. Each occurrence is then a cycle.
    """

    matches: Matches
    pattern: Learned
    examples: tuple[tuple[str | None, Series], ...] = field(compare=False)
    period: Length | None = None

    def __repr__(self) -> str:
        return repr(self.matches)

    def _repr_html_(self) -> str:
        return self.matches._repr_html_()

    def plot(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """Its occurrences on the series and over each other. Saved, if there is a `path`."""
        return Motifs((self,), self.matches.series).plot(path)


@dataclass(frozen=True, repr=False)
class Motifs(Sequence[Motif]):
    """Motifs, best first. Prints as a table, and can be plotted.

    Attributes:
        series: What was searched. Of several, the first.
        notes: What was assumed, and why nothing was found if nothing was.
        errors: Why each file that was left out could not be searched.
    """

    _motifs: tuple[Motif, ...]
    series: Series
    notes: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self._motifs)

    @overload
    def __getitem__(self, index: int) -> Motif: ...
    @overload
    def __getitem__(self, index: slice) -> "Motifs": ...
    def __getitem__(self, index: int | slice) -> "Motif | Motifs":
        found = self._motifs[index]
        return replace(self, _motifs=found) if isinstance(found, tuple) else found

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._motifs == tuple(other)

    def __repr__(self) -> str:
        return text_table(*self._table())

    def _repr_html_(self) -> str:
        return html_table(*self._table())

    def cells(self) -> list[list[str]]:
        """The table as text, with its header."""
        return motif_cells([motif.matches for motif in self], [motif.period for motif in self])

    def _table(self) -> tuple[list[list[str]], list[str]]:
        cells = self.cells() if self else []
        return cells, [*["no motifs"] * (not self), *self.errors, *self.notes]

    def plot(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """The series with each motif in its colour, and each one's occurrences over each other.

        With a `path` the picture is saved there; without, it is a pyplot figure to show.
        """
        from ..plot.motifs import plot_motifs

        return plot_motifs([one.matches for one in self], self.series, path)


def motifs(
    data: Any,
    duration: Durations | None = None,
    top: int = 3,
    *,
    time: Any = None,
    value: Columns = None,
    by: Columns = None,
    each: bool = False,
    only: Columns = None,
    max_gap: Duration | None = None,
    since: Any = None,
    until: Any = None,
    log: bool = False,
    workers: int | None = None,
    executor: Any = None,
    progress: bool | Callable[[float], None] | None = None,
    **reading: Unpack[FileOptions],
) -> Motifs:
    """Find the shapes that recur in `data`, each with all its occurrences and a pattern.

    Args:
        duration: One length or (shortest, longest). By default, any length.
        top: The most motifs to give. There are fewer if no more recur beyond chance.

    The other arguments are those of `search`.
    """
    from ..discovery.groups import Claims  # Loads Numba.
    from ..discovery.motifs import best_groups
    from ..discovery.tape import Tape
    from ..discovery.units import ConstantDataError

    top, pool = whole_number("top", top, 1), Pool.of(workers, executor)
    lengths = None if duration is None else parse_durations(duration)
    options = Reading.of(time, value, reading, by, each)
    view = Needs.of(None).view(since, until, log)
    needed = {"duration": lengths[0]} if lengths else {}
    with reporting(progress, "seeking motifs") as report:
        collection = collect(data, time, options, view, only, pool, needed)
        shown = as_shown(collection.named[0][1])
        try:
            tape = Tape.of(collection.named, lengths, max_gap, BRIDGED_GAP).dithered()
        except ConstantDataError as error:
            return Motifs((), shown, (*collection.notes, str(error)), collection.errors)
        learner = _Learner(collection, tape, max_gap, view.log, workers, executor)
        claims, found = Claims(), list[Motif]()
        proposed = 0.0

        def show(share: float | None = None) -> None:
            nonlocal proposed
            proposed = share or proposed
            report(_SHARE_OF_PROPOSING * proposed + (1 - _SHARE_OF_PROPOSING) * len(found) / top)

        groups = best_groups(tape, claims, pool, show)
        for group in islice(groups, TRIES_PER_MOTIF * top):
            motif = learner.motif(group)
            firsts, lasts = tape.samples_of(motif.matches)
            if len(firsts) > 1 and (group.period or claims.are_free(firsts, lasts).mean() > 0.5):
                found.append(motif)
                claims.add(firsts, lasts)
            claims.add(group.firsts[group.examples], group.lasts[group.examples])
            show()
            if len(found) == top:
                break
        report(1.0)
    notes = (*collection.notes, *[_NOTHING] * (not found))
    return Motifs(tuple(found), shown, notes, collection.errors)


class _Learner:
    """Turns groups of windows into patterns, and searches for those."""

    def __init__(
        self,
        collection: Collection,
        tape: "Tape",
        max_gap: Duration | None,
        log: bool,
        workers: int | None,
        executor: Any,
    ) -> None:
        shown = [(key, as_shown(one)) for key, one in collection.named]
        self._data: Any = shown[0][1] if shown[0][0] is None else Groups(shown, ())  # type: ignore[arg-type]
        self._series, self._tape = [one for _, one in shown], tape
        self._learning: dict[str, Any] = {"max_gap": max_gap, "log": log, "workers": workers}
        self._searching: dict[str, Any] = {
            "workers": workers,
            "executor": executor,
            "progress": False,
        }

    def motif(self, group: "Group") -> Motif:
        from ..discovery.lengths import (  # Loads Numba.
            duration_around,
            duration_of_cycles,
            period_of,
        )

        tape, ends = self._tape, (group.firsts[group.examples], group.lasts[group.examples])
        places = tape.located(*ends)
        examples = tuple((tape.keys[n], self._series[n].numbered(a, b)) for n, a, b in places)
        duration: Any
        if group.period is None:
            duration = duration_around(tape, *ends)
            period = None
        else:
            duration = duration_of_cycles(tape, group.period)
            period = period_of(tape, group.period)
        like = [example for _, example in examples]
        pattern = learn(self._data, like, duration=duration, **self._learning)
        return Motif(*self._with_cut(group, pattern), examples, period)

    def _with_cut(self, group: "Group", pattern: Learned) -> tuple[Matches, Learned]:
        """The occurrences, and the pattern with the cut that gives those."""
        from ..discovery.cut import MOST_GROWTH, motif_cut  # Loads Numba.

        assert pattern.cut is not None
        most = None if group.is_seed else (MOST_GROWTH + 2) * len(group.firsts)
        least = pattern.cut if group.is_seed else LOWEST_CUT
        if not (found := search(self._data, pattern, top=most, min_score=least, **self._searching)):
            return found, pattern
        scores = np.array([match.score for match in found])
        is_member = group.holds(*self._tape.samples_of(found))
        cut = max(motif_cut(group, scores, is_member, pattern.cut), least)
        pattern = replace(pattern, min_score=cut, cut=cut)
        if len(found) == most and scores[-1] >= cut:
            return search(self._data, pattern, top=None, **self._searching), pattern
        return replace(found[: int((scores >= cut).sum())], min_score=cut), pattern
