"""Patterns that were learned from examples, and are tied to no data."""

import os
from dataclasses import dataclass, field

import numpy as np

from .durations import Length
from .match import Context, Memory
from .methods import DTW, PIP
from .pattern import Examples
from .series import Array

# A saved model records this version of the features that describe a window. A release with other
# features raises it, and fits an older file's model again from the examples that the file holds.
FEATURES_VERSION = 1


@dataclass(frozen=True, eq=False)
class Model:
    """What sets some examples apart from their recording's background.

    Attributes:
        bins: How many averages a window is cut into.
        levels: The usual level of each channel.
        level_spreads: How far the level usually varies in each channel.
        sizes: The usual standard deviation of a window in each channel.
        energies: The usual energy of a window, as (channels, octaves).
        is_sized: Whether a window's size counts. If not, each window is divided by its own size.
        direction: The linear discriminant, which gives the background 0 and a match 1.
        offset: The discriminant's constant term.
        weights: The weight of each feature's squared difference in a distance.
        like: The features of the examples, one in each row.
        unlike: The features of the counter-examples.
        rejected: The features of the windows that were rejected in a review.
        held_out: The score of each example under a model of the others, if there are several.
        has_background: Whether the model saw a recording. If not, random walks stood in.
        strays: The numbers of the examples that were left out, as they look like the background.
        memory: What lay on each side of the cut, in the recording that it was learned from.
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
    """A pattern with all that a search needs to find it in other data.

    Make one with `learn`, or read one with `load_pattern`.

    Attributes:
        like: The examples, each as its own samples or as a sketch.
        unlike: The counter-examples, in the same form.
        surroundings: Each example, and then each counter-example, with the samples around it.
        model: What sets the examples apart, or None if only their shape counts.
        duration: The shortest and the longest match, if they are limited.
        method: How windows are compared with the pattern.
        prefilter: The tests that a window must pass before it is scored.
        rules: The tests that a match must pass.
        max_gap: The longest gap that a match may span, if it was given.
        min_score: The lowest score that a search keeps, unless it gives its own.
        cut: The score that parted the occurrences from the rest, where it was learned.
        log: Whether it compares logarithms. Its examples stay in the data's units.
        rejected: The positions in `unlike` of the windows that a review rejected.
        earlier: The pattern as it was before it was given more examples.

    Example:
        >>> import shapegrep as sg
        >>> sunspots = sg.read("examples/sunspots_monthly.csv")
        >>> cycle = sg.learn(sunspots, ["1954-04..1964-10", "1784-04..1797-11"])
        >>> cycle
        <Learned pattern: like 2, cut at ...>
        >>> [len(example) for example in cycle.like]
        [127, 164]
    """

    surroundings: tuple[Context, ...] = ()
    model: Model | None = None
    duration: tuple[Length, Length] | None = None
    method: DTW | PIP = DTW()  # noqa: RUF009 (immutable)
    prefilter: tuple[object, ...] = ()
    rules: tuple[object, ...] = ()
    max_gap: Length | None = None
    min_score: float | None = None
    cut: float | None = None
    log: bool = False
    rejected: tuple[int, ...] = ()
    earlier: "Learned | None" = None

    def __repr__(self) -> str:
        parts = [f"like {len(self.like)}"]
        if self.unlike:
            parts.append(f"unlike {len(self.unlike)}")
        if self.cut is not None:
            parts.append(f"cut at {self.cut:g}")
        return f"<Learned pattern: {', '.join(parts)}>"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the pattern as JSON. `search`, `Watcher` and the commands take that file.

        The file holds the examples' samples, and so some of your data.

        Args:
            path: Where to write it. An existing file is replaced only if it holds a pattern.

        Raises:
            ShapegrepError: A rule or a prefilter is a function, or the file cannot be written.

        Example:
            >>> import shapegrep as sg
            >>> sg.learn("examples/sunspots_monthly.csv", "1954-04..1964-10").save("cycle.shape")
            >>> sg.load_pattern("cycle.shape")
            <Learned pattern: like 1, cut at ...>
        """
        from .saving import save

        save(self, path)
