"""What matches remember of their search, so that it can be asked further questions."""

from collections.abc import Callable
from dataclasses import dataclass, replace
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

    def __reduce__(self) -> tuple[Any, ...]:
        """A user's function may not pickle, and the matches must."""
        kept = replace(self, repeat=None) if self.has_functions else self
        return Origin, (kept.members, kept.repeat, kept.threads, kept.wait)
