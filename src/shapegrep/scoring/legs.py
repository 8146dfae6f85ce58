"""Tests that a window has every leg of a sketch: each of its rises and falls, however brief.

The score weighs a leg by the time that it takes. So the slow rise of a sawtooth would match
without its drop, and a plain hill would pass for a head-and-shoulders.

The shares that legs and rests must meet were chosen on the benchmarks' plain cases and planted
shapes, with seeds that the benchmarks do not report.
"""

from dataclasses import dataclass

import numpy as np

from ..kernels.records import Stretch
from ..kernels.window_statistics import EXTREMES
from ..model.series import Array
from .shape import LEAST_LEG, Shape
from .summaries import summaries_of_values

# A leg is brief if it takes at most this share of the sketch, which is as far as DTW may warp.
BRIEF_LEG = 0.1
# A window's leg must make this share of the move that the sketch's leg makes.
LEAST_MOVE = 0.3
# If a sketch has a brief leg, every leg must make this share, since the score cannot check that.
LEAST_MOVE_IF_BRIEF = 0.6
# A rest, which is a level stretch between two legs, must move by less than this share of the
# window's height.
MOST_MOVE_AT_REST = 0.75

# A step of up to this many usual steps, as over a long weekend, is ordinary and hides no corner.
_ORDINARY_STEP = 3.5


@dataclass(frozen=True)
class Legs:
    """The rises and falls of a sketch's first channel, and the rests between them.

    Segment k of the sketch runs from corner k to the next.

    Attributes:
        corners: The sketch's points that are its ends or the ends of a leg.
        segment_shares: The share of the sketch's length that each segment takes.
        legs: The indices of the segments that rise or fall.
        moves: How far each leg moves, as a share of the sketch's height. A fall is negative.
        rests: The indices of the other segments that lie between two legs.
    """

    corners: Array
    segment_shares: Array
    legs: Array
    moves: Array
    rests: Array

    @classmethod
    def of(cls, shape: Shape) -> "Legs | None":
        """The legs of a sketch. None if it has at most one, which the score alone can vouch for."""
        heights = shape.values[0]
        height = np.ptp(heights)
        if height == 0:
            return None
        last_point = len(heights) - 1
        directions = np.sign(np.diff(heights))
        turns = 1 + np.flatnonzero(np.diff(directions))
        points = np.concatenate([[0], turns, [last_point]])
        moves = np.diff(heights[points]) / height
        is_leg = np.abs(moves) >= LEAST_LEG
        if is_leg.sum() < 2:
            return None

        leg_starts = points[:-1][is_leg]
        leg_ends = points[1:][is_leg]
        corners = np.unique([0, *leg_starts, *leg_ends, last_point])
        legs = corners.searchsorted(leg_starts)
        rests = np.setdiff1d(np.arange(legs[0], legs[-1]), legs)
        segment_shares = np.diff(shape.positions[corners] / shape.length)
        return cls(corners, segment_shares, legs, moves[is_leg], rests)

    @property
    def shares(self) -> Array:
        """The share of the sketch's length that each leg takes."""
        return np.asarray(self.segment_shares[self.legs])

    @property
    def is_brief(self) -> Array:
        """Which legs take at most `BRIEF_LEG` of the sketch, give or take a rounding error."""
        return self.shares <= BRIEF_LEG * (1 + 1e-9)

    @property
    def can_escape_probes(self) -> bool:
        """Whether a probe can fit the sketch well without its legs, and so must be tested too."""
        return bool(self.is_brief.any() or len(self.rests))

    def are_in(self, stretch: Stretch, firsts: Array, corners: Array) -> Array:
        """Which windows have every leg, and keep still in the rests between them.

        `corners` has a row for each window, with the sample that lines up with each corner.
        """
        values = stretch.values[0]
        # A window with too few samples to give one to each corner has corners of -1.
        has_corners = corners[:, 0] >= 0
        heights = np.ptp(values[corners], axis=1)

        has_leg = self._moves_made(values, corners) >= self._least_moves(stretch, firsts, heights)
        if stretch.positions.size:
            has_leg |= self._may_hide_in_a_gap(stretch.positions, corners)
        is_whole = has_leg.all(axis=1) & has_corners

        for rest in self.rests:
            windows = np.flatnonzero(is_whole)
            rest_firsts = corners[windows, rest]
            rest_lasts = corners[windows, rest + 1]
            lows, highs = summaries_of_values(values, rest_firsts, rest_lasts, EXTREMES)
            is_whole[windows] = highs - lows < MOST_MOVE_AT_REST * heights[windows]
        return np.asarray(is_whole)

    def _moves_made(self, values: Array, corners: Array) -> Array:
        """How far each leg of each window moves in the right direction, as (windows, legs).

        A brief leg must also be brief in the window. If it lasts longer there, only the move at
        its start or at its end counts, whichever is greater.
        """
        signs = np.sign(self.moves)
        if not self.is_brief.any():
            return np.asarray(signs * np.diff(values[corners]).take(self.legs, axis=1))
        starts = corners.take(self.legs, axis=1)
        ends = corners.take(self.legs + 1, axis=1)
        window_steps = corners[:, -1:] - corners[:, :1]
        leg_steps = ends - starts
        most_steps = np.ceil((self.shares + BRIEF_LEG / 2) * window_steps).astype(np.int64)
        spans = np.where(self.is_brief, np.minimum(leg_steps, most_steps), leg_steps)
        at_start = signs * (values[starts + spans] - values[starts])
        at_end = signs * (values[ends] - values[ends - spans])
        return np.asarray(np.maximum(at_start, at_end))

    def _least_moves(self, stretch: Stretch, firsts: Array, heights: Array) -> Array:
        """How far each leg of each window must move, as (windows, legs)."""
        if not self.is_brief.any():
            return np.asarray(LEAST_MOVE * np.abs(self.moves) * heights[:, None])
        for_shape = LEAST_MOVE_IF_BRIEF * np.abs(self.moves) * heights[:, None]
        # The score says little of a brief leg, and two noisy samples are enough to fake one.
        for_noise = np.where(self.is_brief, least_jumps(stretch, firsts)[:, None], 0.0)
        return np.asarray(np.maximum(for_shape, for_noise))

    def _may_hide_in_a_gap(self, positions: Array, corners: Array) -> Array:
        """For each leg of each window, whether a gap at one of its ends could hide half of it."""
        firsts = corners[:, :1]
        lasts = corners[:, -1:]
        step_before = positions[corners] - positions[np.maximum(corners - 1, firsts)]
        step_after = positions[np.minimum(corners + 1, lasts)] - positions[corners]
        at_corners = np.maximum(step_before, step_after)
        gaps = np.maximum(at_corners[:, self.legs], at_corners[:, self.legs + 1])
        durations = self.shares * (positions[lasts] - positions[firsts])
        return np.asarray(gaps > np.maximum(durations / 2, _ORDINARY_STEP))


def least_jumps(stretch: Stretch, firsts: Array) -> Array:
    """For each window, the least step in its first channel that is no noise, or 0 if unknown."""
    if not stretch.noise_floors.are_fitted:
        return np.zeros(len(firsts))
    return np.asarray(stretch.noise_floors.least_jumps[parts_of(stretch, firsts), 0])


def parts_of(stretch: Stretch, samples: Array) -> Array:
    """Which part of the stretch each sample lies in."""
    return np.asarray(stretch.bounds.searchsorted(samples, "right") - 1)
