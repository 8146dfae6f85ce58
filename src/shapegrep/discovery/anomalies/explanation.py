"""Chooses the extent that best explains why one sample is odd.

The detections near the sample each propose an extent. Of those that are clear, the longest is
taken, so that a burst of noise is one anomaly and not many spikes.
"""

from dataclasses import dataclass

from .detections import CLEAR_EVIDENCE, Detection
from .excursions import MAX_JUMP_SAMPLES, find_excursion, has_two_jumps
from .extents import Extent, fitted_extent
from .signals import Signal
from .views import DISCORD_VIEWS, LEVEL_VIEWS, ROUGHNESS_VIEWS, SIZE_VIEWS, View
from .window_sets import Pieces

# A detection is strong if it has this share of the evidence of the strongest at the sample.
STRONG_SHARE = 0.5
# A weaker detection of level, roughness or size still proposes an extent if its evidence is clear,
# and is at least this share of that of the strongest in such a view.
WEAK_SHARE = 0.2
# An extent explains all that lies within a margin of it, which is at least this many samples.
MARGIN_SAMPLES = 3
# An extent's margin grows by this share of its length.
MARGIN_SHARE = 0.25
# An extent's length counts for this much in each view, so that of two that nearly agree, the one
# with the simpler description is taken.
SIMPLICITY = {
    **dict.fromkeys(LEVEL_VIEWS, 1.0),
    **dict.fromkeys(ROUGHNESS_VIEWS, 0.8),
    **dict.fromkeys(SIZE_VIEWS, 0.6),
    **dict.fromkeys(DISCORD_VIEWS, 0.4),
}


def margin_of(extent: Extent) -> float:
    """How many samples on each side of an extent it explains."""
    return MARGIN_SAMPLES + MARGIN_SHARE * extent.length


@dataclass(frozen=True)
class OddSample:
    """A sample that is odd, and what is known of it.

    Attributes:
        signals: The channels.
        sample: Its number.
        detections: The detections that cover the sample, or lie within their own length of it.
        free: The samples around it that no other anomaly has taken.
        pieces: The pieces in which a stretch like an odd one may be sought.
    """

    signals: list[Signal]
    sample: int
    detections: list[Detection]
    free: range
    pieces: Pieces

    def best_extent(self) -> Extent:
        """The best clear extent or, if there is none, that of the shortest strong detection."""
        covering = [found for found in self.detections if found.first <= self.sample < found.stop]
        top_evidence = max(found.evidence for found in covering)
        strong = [found for found in covering if found.evidence >= STRONG_SHARE * top_evidence]
        shortest_strong = min(strong, key=lambda found: found.length)

        extents = self._clear_extents(self._simple_detections(top_evidence))
        extents += self._jump_extents(unexplained=None if extents else shortest_strong)
        # Any window that holds a spike has an odd shape, so shapes count only if little else does.
        if all(_is_jump(extent) for extent in extents):
            extents += self._discord_extents(top_evidence, is_at_jump=bool(extents))
        if not extents:
            return self._fitted(shortest_strong)
        return max(extents, key=_merit)

    def _fitted(self, detection: Detection) -> Extent:
        return fitted_extent(self.signals[detection.channel], detection, self.free, self.pieces)

    def _clear_extents(self, detections: list[Detection]) -> list[Extent]:
        """The extents of some detections, if they are clear and their margins reach the sample."""
        extents = []
        for detection in detections:
            extent = self._fitted(detection)
            margin = margin_of(extent)
            if extent.is_clear and extent.first - margin <= self.sample < extent.stop + margin:
                extents.append(extent)
        return extents

    def _simple_detections(self, top_evidence: float) -> list[Detection]:
        """The detections of level, roughness and size that are strong enough to propose extents."""
        simple = [found for found in self.detections if found.view not in DISCORD_VIEWS]
        top_simple_evidence = max((found.evidence for found in simple), default=0)
        needed_if_weak = max(CLEAR_EVIDENCE, WEAK_SHARE * top_simple_evidence)
        needed_by_window = min(needed_if_weak, STRONG_SHARE * top_evidence)
        needed_by_change = min(CLEAR_EVIDENCE, top_evidence)

        proposers = []
        for found in simple:
            unweighted_evidence = found.evidence / found.view.weight
            needed = needed_by_change if found.is_lasting else needed_by_window
            if unweighted_evidence >= needed:
                proposers.append(found)
        return proposers

    def _jump_extents(self, unexplained: Detection | None) -> list[Extent]:
        """The excursions that start or end with a jump at the sample.

        Args:
            unexplained: A detection that no extent explains so far. Its whole window is searched
                for a jump and, if there is no excursion, a lone jump will do.
        """
        jumps = [found for found in self.detections if _is_jump(found) and found.evidence >= 1]
        at_sample = range(self.sample - MARGIN_SAMPLES, self.sample + MARGIN_SAMPLES + 1)
        samples_by_channel = {jump.channel: at_sample for jump in jumps}
        if unexplained is not None:
            samples_by_channel[unexplained.channel] = range(unexplained.first, unexplained.stop)

        excursions = []
        for channel, samples in samples_by_channel.items():
            excursion = find_excursion(self.signals[channel], channel, samples, self.free)
            if excursion is not None:
                excursions.append(excursion)
        if unexplained is not None and not excursions:
            return self._clear_extents(jumps)
        return excursions

    def _discord_extents(self, top_evidence: float, is_at_jump: bool) -> list[Extent]:
        """The clear extents of the strong detections of shape and texture."""
        discords = [found for found in self.detections if found.view in DISCORD_VIEWS]
        strong = [found for found in discords if found.evidence >= STRONG_SHARE * top_evidence]
        extents = self._clear_extents(strong)
        if not is_at_jump:
            return extents
        # A jump may be one end of an odd shape, but only if the other end is a jump too.
        return [extent for extent in extents if has_two_jumps(self.signals[extent.channel], extent)]


def _merit(extent: Extent) -> float:
    """An extent's length, weighed by its view. It is padded, since a sample or two says little."""
    return (extent.length + MAX_JUMP_SAMPLES) * SIMPLICITY[extent.view]


def _is_jump(stretch: Detection | Extent) -> bool:
    return stretch.view is View.ROUGH and stretch.length <= MAX_JUMP_SAMPLES
