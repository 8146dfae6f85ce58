"""The kernels of sequences, each against a slow and obvious twin."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pytest

from shapegrep.kernels import events
from shapegrep.model.arrays import read_only
from shapegrep.sequences.finders import as_samples

SEEDS = range(8)


def uneven_walk(rng, size=400):
    """Values with some missing, and their positions."""
    values = rng.normal(size=size).cumsum()
    values[2:][rng.random(size - 2) < 0.05] = np.nan
    return values, rng.choice([1.0, 1.0, 1.0, 2.0, 9.0], size).cumsum()


def ends_of(table):
    return sorted(zip(table["first"].tolist(), table["last"].tolist(), strict=True))


@dataclass
class Cusum:
    """A one-sided CUSUM of the rises in some values."""

    values: np.ndarray
    positions: np.ndarray
    drift: float
    first: int = 0
    last: int = 0
    follows_tail: bool = False

    def total(self, first, last):
        change = self.values[last] - self.values[first]
        return change - self.drift * (self.positions[last] - self.positions[first])

    @property
    def slope_in_drifts(self):
        drifted = self.drift * (self.positions[self.last] - self.positions[self.first])
        return (self.values[self.last] - self.values[self.first]) / drifted if drifted else 0

    @property
    def is_at_scale(self):
        return events.LEAST_SLOPE_IN_DRIFTS <= self.slope_in_drifts < events.MOST_SLOPE_IN_DRIFTS

    def is_ended_by(self, sample, noise):
        gain = self.total(self.first, self.last)
        total = self.total(self.first, sample)
        length = self.positions[self.last] - self.positions[self.first]
        gain_at_scale = (events.MOST_SLOPE_IN_DRIFTS - 1) * self.drift * length
        setback = max(events.SETBACK_SHARE * min(gain, gain_at_scale), noise)
        return total <= 0 or gain - total > setback

    def is_to_report(self, gentler, noise):
        is_tall = self.values[self.last] - self.values[self.first] > noise
        is_piece = gentler and gentler.first < self.last <= gentler.last and gentler.is_at_scale
        return self.follows_tail or (is_tall and self.is_at_scale and not is_piece)

    def can_follow(self, steeper, noise):
        is_free = not (self.follows_tail or steeper.follows_tail) and self.first <= steeper.first
        gains = self.total(steeper.last, self.last) > events.LEAST_TAIL_IN_NOISE * noise
        return is_free and gains and self.slope_in_drifts >= events.MOST_SLOPE_IN_DRIFTS


def naive_rises(values, positions, exponents, noise):
    ladder = {exponent: Cusum(values, positions, 2.0**exponent) for exponent in exponents[::-1]}
    for sample in np.flatnonzero(np.isfinite(values)).tolist():
        for exponent, cusum in ladder.items():
            if cusum.total(cusum.last, sample) > 0:
                cusum.last = sample
            elif cusum.is_ended_by(sample, noise):
                follower = ladder.get(exponent - events.TAIL_RUNGS)
                if cusum.is_to_report(ladder.get(exponent - 1), noise):
                    if follower and follower.can_follow(cusum, noise):
                        follower.first = cusum.first
                        follower.follows_tail = True
                    else:
                        yield cusum.first, cusum.last
                ladder[exponent] = Cusum(values, positions, cusum.drift, sample, sample)
    for exponent, cusum in ladder.items():
        if cusum.is_to_report(ladder.get(exponent - 1), noise):
            yield cusum.first, cusum.last


@pytest.mark.parametrize("seed", SEEDS)
def test_moves(seed):
    values, positions = uneven_walk(np.random.default_rng(seed))
    # The first step is the steepest, so the whole ladder of drifts runs from the start.
    positions[0] = positions[1] - 1
    values[0] = values[1] - 20
    noise = 2.0
    exponents = range(1 - events.SLOWEST_MOVE_POWER, 5)
    expected = [
        *naive_rises(values, positions, exponents, noise),
        *naive_rises(-values, positions, exponents, noise),
    ]

    ladder = np.zeros(1, events.LADDER)
    ladder["top"] = events.NO_EXPONENT
    ladder["sample"] = -1
    cusums = np.zeros((2, events.RUNGS), events.CUSUM)
    cusums["exponent"] = events.NO_EXPONENT
    out = np.zeros(2000, events.EVENT)
    samples = as_samples(values, positions, 0)
    _, written = events.find_moves(samples, 0, noise, 1.0, ladder, cusums, out)
    written += events.last_moves(noise, 1.0, ladder, cusums, out[written:])
    assert len(expected) > 30
    assert ends_of(out[:written]) == sorted(expected)


def naive_runs(values, positions, verdicts, limits):
    """The runs that a later sample has ended."""
    run = []
    for sample in np.flatnonzero(~np.isnan(verdicts)).tolist():
        if run:
            length = positions[run[-1]] - positions[run[0]]
            longest_gap = limits.gap_share * max(length, limits.shortest) + limits.gap_floor
            is_near = positions[sample] - positions[run[-1]] <= longest_gap
            is_level = np.ptp(values[[*run, sample]]) <= limits.tolerance
            if not (verdicts[sample] and is_near and is_level):
                if length >= limits.shortest:
                    yield run[0], run[-1]
                run = []
        if verdicts[sample]:
            run.append(sample)


@pytest.mark.parametrize("seed", SEEDS)
def test_runs(seed):
    rng = np.random.default_rng(seed)
    values, positions = uneven_walk(rng)
    verdicts = np.where(np.isnan(values), np.nan, rng.random(len(values)) < 0.9)
    limits = events.RunLimits(shortest=4.0, tolerance=3.0, gap_share=0.25, gap_floor=6.0)
    run = np.zeros(1, events.EVENT)
    run["first"] = -1
    out = np.zeros(len(values), events.EVENT)
    samples = as_samples(values, positions, 0)
    _, written = events.find_runs(samples, read_only(verdicts), 0, limits, run, np.zeros(2), out)
    assert written > 10
    assert ends_of(out[:written]) == list(naive_runs(values, positions, verdicts, limits))


@pytest.mark.parametrize("seed", SEEDS)
def test_successors(seed):
    rng = np.random.default_rng(seed)
    starts, heights, knowns = rng.integers(10, size=(3, 40)).astype(float)
    wishes = events.Wishes(rng.integers(41, size=99), *rng.integers(10, size=(3, 99)).astype(float))
    found = np.empty(99, np.int64)
    scratch = np.empty(40, np.int64)
    events.find_successors(events.Successors(starts, heights, knowns, scratch), wishes, found)
    for wish, (from_index, start, height, known_by) in enumerate(zip(*wishes, strict=True)):
        fits = (starts >= start) & (heights >= height) & (knowns <= known_by)
        assert found[wish] == next((index for index in range(from_index, 40) if fits[index]), -1)


def ranges_between_present_samples(values):
    return list(pairwise(np.flatnonzero(np.isfinite(values))[::17].tolist()))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("sign", [1.0, -1.0])
def test_turns(seed, sign):
    values, _ = uneven_walk(np.random.default_rng(seed))
    ranges = ranges_between_present_samples(values)
    firsts, lasts = np.array(ranges).T.copy()
    turns = np.empty(len(ranges), np.int64)
    events.find_turns(read_only(values), sign, firsts, lasts, turns)
    expected = [first + np.nanargmax(sign * values[first : last + 1]) for first, last in ranges]
    assert turns.tolist() == expected


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("is_level", [False, True])
def test_misfits_of_phases(seed, is_level):
    values, positions = uneven_walk(np.random.default_rng(seed))
    ranges = ranges_between_present_samples(values)
    phases = np.zeros(len(ranges), events.EVENT)
    phases["first"], phases["last"] = np.array(ranges).T
    phases["height"] = -4
    misfits, gaps = np.empty((2, len(ranges)))
    events.measure_phases(as_samples(values, positions, 0), phases, is_level, misfits, gaps)
    # A lone sample that leaps by half of the height, which is 2 here, counts as its neighbour.
    medians = np.median([np.roll(values, 1), values, np.roll(values, -1)], axis=0)
    medians[[0, -1]] = np.nan
    levels = np.where(np.abs(values - medians) > 2, medians, values)
    for (first, last), misfit, gap in zip(ranges, misfits, gaps, strict=True):
        samples = first + np.flatnonzero(np.isfinite(values[first : last + 1]))
        line = np.interp(positions[samples], positions[[first, last]], values[[first, last]])
        residuals = levels[samples] if is_level else values[samples] - line
        assert misfit == pytest.approx(residuals.std() / 4)
        assert gap == np.diff(positions[samples]).max()
