"""Tests that a window has every leg of a sketch: each of its rises and falls, however brief.

The score weighs a leg by the time that it takes. So the slow rise of a sawtooth would match
without its drop, and a plain hill would pass for a head-and-shoulders.
"""

from dataclasses import dataclass

import numpy as np

from ..kernels.corners import CornerTemplate
from ..kernels.records import Stretch
from ..kernels.summaries import EXTREMES
from ..model.series import Array
from .corners import corner_template, fit_corners
from .shape import LEAST_LEG, Shape
from .summaries import summaries_of_values

# A leg is brief if it takes at most this share of the sketch, which is as far as DTW may warp.
BRIEF_LEG = 0.1
# A window's leg must make this share of the move that the sketch's leg makes.
LEAST_MOVE = 0.3
# If a sketch has a brief leg, every leg must make this share, since the score cannot check that.
LEAST_MOVE_IF_BRIEF = 0.6
# Between two legs, a level stretch may move by less than this share of the window's height.
MOST_MOVE_AT_REST = 0.75

# A step of up to a long weekend is ordinary, and hides no corner.
_ORDINARY_STEP = 3.5


@dataclass(frozen=True)
class Legs:
    """The rises and falls of a sketch's first channel, and the rests between them.

    Stretch k of the sketch runs from corner k of the `template` to the next.
    """

    template: CornerTemplate
    legs: Array  # The stretches that rise or fall.
    moves: Array  # Of each leg, as a share of the sketch's height. A fall is negative.
    rests: Array  # The stretches between two legs.

    @classmethod
    def of(cls, shape: Shape, warp: float) -> "Legs | None":
        """None for a sketch of a single leg, whose score alone shows that it is there."""
        heights = shape.values[0]
        turns = 1 + np.flatnonzero(np.diff(np.sign(np.diff(heights))))
        points = np.concatenate([[0], turns, [len(heights) - 1]])
        moves = np.diff(heights[points]) / (np.ptp(heights) or 1.0)
        is_leg = np.abs(moves) >= LEAST_LEG
        if is_leg.sum() < 2:
            return None
        starts = points[:-1][is_leg]
        corners = np.unique([0, *starts, *points[1:][is_leg], len(heights) - 1])
        legs = corners.searchsorted(starts)
        rests = np.setdiff1d(np.arange(legs[0], legs[-1]), legs)
        return cls(corner_template(shape, warp, corners), legs, moves[is_leg], rests)

    @property
    def shares(self) -> Array:
        """The share of the sketch's length that each leg takes."""
        return np.asarray(np.diff(self.template.shares)[self.legs])

    @property
    def is_brief(self) -> Array:
        return self.shares <= BRIEF_LEG * (1 + 1e-9)

    @property
    def escape_probes(self) -> bool:
        """Whether a probe can fit the sketch well without them, so that it has to be tested too."""
        return bool(self.is_brief.any() or len(self.rests))

    def are_in(self, stretch: Stretch, firsts: Array, lasts: Array) -> Array:
        """Which windows have every leg, and keep still in the rests between them."""
        corners = fit_corners(stretch, self.template, firsts, lasts).pips
        heights = np.ptp(stretch.values[0][corners], axis=1)
        moves = self._moves_made(stretch.values[0], corners)
        has_leg = moves >= self._least_moves(stretch, firsts, heights)
        if stretch.positions.size:
            has_leg |= self._lies_in_a_gap(stretch.positions, corners)
        is_whole = has_leg.all(axis=1) & (corners[:, 0] >= 0)  # It needs a sample for each corner.
        for rest in self.rests:
            windows = np.flatnonzero(is_whole)
            ends = corners[windows, rest], corners[windows, rest + 1]
            lows, highs = summaries_of_values(stretch.values[0], *ends, EXTREMES)
            is_whole[windows] = highs - lows < MOST_MOVE_AT_REST * heights[windows]
        return np.asarray(is_whole)

    def _moves_made(self, values: Array, corners: Array) -> Array:
        """How far each leg of each window moves in the right direction.

        A brief leg must also be brief in the window, so just its start or its end counts.
        """
        signs = np.sign(self.moves)
        if not self.is_brief.any():
            return np.asarray(signs * np.diff(values[corners]).take(self.legs, axis=1))
        starts = corners.take(self.legs, axis=1)
        ends = corners.take(self.legs + 1, axis=1)
        sizes = corners[:, -1:] - corners[:, :1]
        most_samples = np.ceil((self.shares + BRIEF_LEG / 2) * sizes).astype(np.int64)
        spans = np.where(self.is_brief, np.minimum(ends - starts, most_samples), ends - starts)
        at_start = signs * (values[starts + spans] - values[starts])
        at_end = signs * (values[ends] - values[ends - spans])
        return np.asarray(np.maximum(at_start, at_end))

    def _least_moves(self, stretch: Stretch, firsts: Array, heights: Array) -> Array:
        """How far each leg of each window must move."""
        if not self.is_brief.any():
            return np.asarray(LEAST_MOVE * np.abs(self.moves) * heights[:, None])
        # The score says little of a brief leg, and two noisy samples are enough to fake one.
        least = LEAST_MOVE_IF_BRIEF * np.abs(self.moves) * heights[:, None]
        return np.asarray(np.maximum(least, self.is_brief * least_jumps(stretch, firsts)[:, None]))

    def _lies_in_a_gap(self, positions: Array, corners: Array) -> Array:
        """For each leg of each window, whether a gap at one of its ends could hide half of it."""
        firsts = corners[:, :1]
        lasts = corners[:, -1:]
        before = positions[corners] - positions[np.maximum(corners - 1, firsts)]
        after = positions[np.minimum(corners + 1, lasts)] - positions[corners]
        at_corners = np.maximum(before, after)
        gaps = np.maximum(at_corners[:, self.legs], at_corners[:, self.legs + 1])
        durations = self.shares * (positions[lasts] - positions[firsts])
        return np.asarray(gaps > np.maximum(durations / 2, _ORDINARY_STEP))


def least_jumps(stretch: Stretch, firsts: Array) -> Array:
    """For each window, a move between two samples that noise cannot make. 0 if that is unknown."""
    if not stretch.noise_floors.size:
        return np.zeros(len(firsts))
    return np.asarray(stretch.noise_floors[parts_of(stretch, firsts), 0, 0])


def parts_of(stretch: Stretch, samples: Array) -> Array:
    """Which part of the stretch each sample lies in."""
    return np.asarray(stretch.bounds.searchsorted(samples, "right") - 1)
