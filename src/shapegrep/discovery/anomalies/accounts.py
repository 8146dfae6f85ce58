"""Chooses the extent that best explains why one sample is odd.

The votes near the sample each propose an extent. Of those that are clear, the longest is taken, so
that a burst of noise is one anomaly and not many spikes.
"""

from dataclasses import dataclass

from ...model.series import Array
from .extents import Extent, between_jumps, fitted_extent, has_two_jumps
from .signals import Signal
from .views import COMPARISONS, ROUGHNESSES, SIZES, View
from .votes import CLEAR_EVIDENCE, Vote

# A vote is strong if it has this share of the strongest one's evidence.
STRONG_SHARE = 0.5
# If it is clear in itself, this share of the strongest plain one's is enough to propose an extent.
WEAK_SHARE = 0.2
# An extent accounts for all within so many samples of it, plus this share of its length.
MARGIN = 3
MARGIN_SHARE = 0.25
# A rough stretch of at most so many samples is a jump.
LONGEST_JUMP = 4
# An extent's length counts for this much, so that of two that nearly agree the plainer is taken.
PLAINNESS = {
    **dict.fromkeys(ROUGHNESSES, 0.8),
    **dict.fromkeys(SIZES, 0.6),
    **dict.fromkeys(COMPARISONS, 0.4),
}


def margin_of(extent: Extent) -> float:
    return MARGIN + MARGIN_SHARE * extent.length


@dataclass(frozen=True)
class Place:
    """An odd sample, and what is known of it.

    Attributes:
        votes: Those that cover the `sample`, or lie within their own length of it.
        free: The samples around it that no other anomaly has taken.
        pieces: The firsts and stops of the pieces in which a like stretch may be sought.
    """

    signals: list[Signal]
    sample: int
    votes: list[Vote]
    free: range
    pieces: tuple[Array, Array]

    def account(self) -> Extent:
        covering = [vote for vote in self.votes if vote.first <= self.sample < vote.stop]
        strongest = max(vote.evidence for vote in covering)
        strong = [vote for vote in covering if vote.evidence >= STRONG_SHARE * strongest]
        shortest = min(strong, key=lambda vote: vote.stop - vote.first)

        extents = self._clear_extents(self._plain_votes(strongest))
        extents += self._jumps(None if extents else shortest)
        # Any window that holds a spike has an odd shape, so shapes count only if little else does.
        if all(_is_jump(extent.view, extent.length) for extent in extents):
            extents += self._shapes(strongest, is_at_jump=bool(extents))
        if not extents:
            return self._fitted(shortest)
        return max(extents, key=_merit)

    def _fitted(self, vote: Vote) -> Extent:
        return fitted_extent(self.signals[vote.channel], vote, self.free, self.pieces)

    def _clear_extents(self, votes: list[Vote]) -> list[Extent]:
        """The extents of some votes, if they are clear and reach the sample."""
        return [
            extent
            for extent in map(self._fitted, votes)
            if extent.is_clear
            and extent.first - margin_of(extent) <= self.sample < extent.stop + margin_of(extent)
        ]

    def _plain_votes(self, strongest: float) -> list[Vote]:
        """The votes of level, roughness and size that are strong enough to propose an extent."""
        plain = [vote for vote in self.votes if vote.view not in COMPARISONS]
        strongest_plain = max((vote.evidence for vote in plain), default=0)
        for_windows = max(CLEAR_EVIDENCE, WEAK_SHARE * strongest_plain)
        for_windows = min(for_windows, STRONG_SHARE * strongest)
        for_changes = min(CLEAR_EVIDENCE, strongest)
        return [
            vote
            for vote in plain
            if vote.evidence / vote.view.weight >= (for_changes if vote.is_lasting else for_windows)
        ]

    def _jumps(self, unexplained: Vote | None) -> list[Extent]:
        """The excursions that start or end with a jump at the sample, or else a lone jump.

        If no plain extent explains a vote, then its whole window is searched for a jump.
        """
        jumps = [
            vote
            for vote in self.votes
            if _is_jump(vote.view, vote.stop - vote.first) and vote.evidence >= 1
        ]
        at_sample = range(self.sample - MARGIN, self.sample + MARGIN + 1)
        searched = dict.fromkeys((vote.channel for vote in jumps), at_sample)
        if unexplained:
            searched[unexplained.channel] = range(unexplained.first, unexplained.stop)
        excursions = []
        for channel, samples in searched.items():
            if excursion := between_jumps(self.signals[channel], channel, samples, self.free):
                excursions.append(excursion)
        return excursions if excursions or not unexplained else self._clear_extents(jumps)

    def _shapes(self, strongest: float, is_at_jump: bool) -> list[Extent]:
        """A jump may be one end of an odd shape, but only if the other end is a jump too."""
        shapes = [vote for vote in self.votes if vote.view in COMPARISONS]
        strong = [vote for vote in shapes if vote.evidence >= STRONG_SHARE * strongest]
        return [
            extent
            for extent in self._clear_extents(strong)
            if not is_at_jump or has_two_jumps(self.signals[extent.channel], extent)
        ]


def _merit(extent: Extent) -> float:
    """A sample or two more says little, so all lengths are padded."""
    return (extent.length + LONGEST_JUMP) * PLAINNESS.get(extent.view, 1)


def _is_jump(view: View, length: int) -> bool:
    return view is View.ROUGH and length <= LONGEST_JUMP
