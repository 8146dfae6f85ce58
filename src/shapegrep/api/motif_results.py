"""What `motifs` returns."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, overload

from ..model.durations import Length
from ..model.learned_pattern import Learned
from ..model.series import Series
from ..output.motif_table import motif_cells
from ..output.tables import html_table, text_table
from .matches import Matches

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Motif:
    """A shape that recurs. `motifs` finds them.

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
        """Draw the occurrences on the series, and over each other.

        Args:
            path: Where to save the picture. Without it, the result is a pyplot figure to show.

        Returns:
            The figure.
        """
        return Motifs((self,), self.matches.series).plot(path)


@dataclass(frozen=True, repr=False)
class Motifs(Sequence[Motif]):
    """Motifs, best first. They print as a table, and can be plotted.

    Attributes:
        series: What was searched. Of several series, the first.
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
        if isinstance(index, slice):
            return replace(self, _motifs=self._motifs[index])
        return self._motifs[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._motifs == tuple(other)

    def __repr__(self) -> str:
        return text_table(*self._cells_and_remarks())

    def _repr_html_(self) -> str:
        return html_table(*self._cells_and_remarks())

    def cells(self) -> list[list[str]]:
        """The table as rows of text, of which the first is its header."""
        return motif_cells([motif.matches for motif in self], [motif.period for motif in self])

    def _cells_and_remarks(self) -> tuple[list[list[str]], list[str]]:
        remarks = [*self.errors, *self.notes]
        if not self:
            return [], ["no motifs", *remarks]
        return self.cells(), remarks

    def plot(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """Draw the series with each motif in its colour, and each one's occurrences together.

        Args:
            path: Where to save the picture. Without it, the result is a pyplot figure to show.

        Returns:
            The figure.
        """
        from ..plot.motif_figure import plot_motifs

        return plot_motifs([motif.matches for motif in self], self.series, path)
