"""Patterns that were learned from examples, and are tied to no data."""

import os
from dataclasses import dataclass, field

import numpy as np

from .durations import Length
from .match import Context, Memory
from .methods import DTW, PIP
from .pattern import Examples
from .series import Array


@dataclass(frozen=True, eq=False)
class Model:
    """What sets some examples apart from their recording's background.

    Attributes:
        bins: How many averages a window is cut into.
        levels, level_spreads, sizes, energies: What is usual in each channel.
        is_sized: Whether a window's size counts. If not, each is divided by its own.
        direction, offset: The linear discriminant: 0 for the background, and 1 for a match.
        weights: On each feature's squared difference.
        like, unlike: The features of the examples and of the counter-examples, one in each row.
        rejected: The features of the windows that were rejected in a review.
        held_out: The score of each example under a model of the others, if there are several.
        has_background: Whether it saw a recording. If not, random walks stood in.
        strays: The numbers of the examples that it left out, as they look like the background.
        memory: What lay on each side of its cut, where it was learned.
        caps: The most that each squared difference may count for. Only files of version 1 have it.
        tolerance: The DTW cost at which a window costs double. Only files of version 1 set it.
    """

    bins: int
    levels: Array
    level_spreads: Array
    sizes: Array
    energies: Array
    is_sized: bool
    direction: Array
    offset: float
    weights: Array
    like: Array
    unlike: Array
    rejected: Array
    held_out: Array = field(default_factory=lambda: np.empty(0))
    has_background: bool = True
    strays: tuple[int, ...] = ()
    memory: Memory | None = None
    caps: Array | None = None
    tolerance: float = 1e9


@dataclass(frozen=True, eq=False, repr=False)
class Learned(Examples):
    """A pattern with all that a search needs to find it in other data. Make one with `learn`.

    Attributes:
        like, unlike: The examples' own samples, or sketches.
        cut: The score that parted its occurrences from the rest, where it was learned.
        min_score: The lowest score that a search keeps, unless it gives its own.
    """

    surroundings: tuple[Context, ...] = ()  # Of each example, and then of each counter-example.
    model: Model | None = None
    duration: tuple[Length, Length] | None = None
    method: DTW | PIP = DTW()  # noqa: RUF009 (immutable)
    prefilter: tuple[object, ...] = ()
    rules: tuple[object, ...] = ()
    max_gap: Length | None = None
    min_score: float | None = None
    cut: float | None = None
    log: bool = False  # Whether it compares logarithms. Its examples stay in the data's units.
    rejected: tuple[int, ...] = ()  # The numbers of the counter-examples that a review rejected.
    earlier: "Learned | None" = None  # The pattern as it was before it was given more examples.

    def __repr__(self) -> str:
        unlike = f", unlike {len(self.unlike)}" * bool(self.unlike)
        cut = "" if self.cut is None else f", cut at {self.cut:g}"
        return f"<Learned pattern: like {len(self.like)}{unlike}{cut}>"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as JSON. `search`, `Watcher` and the commands take that file as a pattern."""
        from .saving import save

        save(self, path)
