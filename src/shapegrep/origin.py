"""What matches remember of their search, so that it can be asked further questions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from .series import Series

Members = list[tuple[str | None, Series]]
# The best scores, at most so many and none under a floor, in series like those searched.
BestScores = Callable[[Members, int, float], list[float]]


@dataclass(frozen=True)
class Origin:
    members: Callable[[], Members]  # Each series that was searched, after its key.
    repeat: Callable[[Members], BestScores] | None
    threads: int
    wait: float  # As a share of a match's length: how far past its end the search looked.
    has_functions: bool = False
    examples: tuple[Series, ...] = ()
    in_memory: Mapping[str, Series] = field(default_factory=dict)  # By key, of several series.

    def __reduce__(self) -> tuple[Any, ...]:
        """A user's function may not pickle, and the matches must."""
        repeat = None if self.has_functions else self.repeat
        return Origin, (
            self.members,
            repeat,
            self.threads,
            self.wait,
            False,
            self.examples,
            self.in_memory,
        )
