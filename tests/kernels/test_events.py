"""The kernels of sequences, each against a slow and obvious twin."""

import math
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


def cusum_states(values, positions, drift, noise):
    """For each sample, the (first, last) of the rise under way, and whether the sample ends it."""
    states = {}
    first = last = 0
    gain = 0.0
    for sample in np.flatnonzero(np.isfinite(values)).tolist():
        total = values[sample] - values[first] - drift * (positions[sample] - positions[first])
        at_scale = (events.MOST_SLOPE_IN_DRIFTS - 1) * drift * (positions[last] - positions[first])
        setback = events.SETBACK_SHARE * min(gain, at_scale)
        has_lost = total <= 0 or gain - total > max(setback, noise)
        states[sample] = ((first, last), total <= gain and has_lost)
        if total > gain:
            last = sample
            gain = total
        elif has_lost:
            first = last = sample
            gain = 0.0
    states[math.inf] = ((first, last), True)
    return states


def naive_rises(values, positions, exponents, noise):
    def is_at_scale(rise, exponent):
        first, last = rise
        drifted = 2.0**exponent * (positions[last] - positions[first])
        change = values[last] - values[first]
        least = events.LEAST_SLOPE_IN_DRIFTS * drifted
        return least <= change < events.MOST_SLOPE_IN_DRIFTS * drifted

    states = {power: cusum_states(values, positions, 2.0**power, noise) for power in exponents}
    for exponent in exponents:
        for sample, ((first, last), is_over) in states[exponent].items():
            if not is_over or values[last] - values[first] <= noise:
                continue
            gentler, _ = states[exponent - 1][sample] if exponent - 1 in states else ((0, 0), True)
            is_part_of_gentler = gentler[0] < last <= gentler[1] and is_at_scale(
                gentler, exponent - 1
            )
            if is_at_scale((first, last), exponent) and not is_part_of_gentler:
                yield first, last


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
    for (first, last), misfit, gap in zip(ranges, misfits, gaps, strict=True):
        samples = first + np.flatnonzero(np.isfinite(values[first : last + 1]))
        line = np.interp(positions[samples], positions[[first, last]], values[[first, last]])
        residuals = values[samples] if is_level else values[samples] - line
        assert misfit == pytest.approx(residuals.std() / 4)
        assert gap == np.diff(positions[samples]).max()
