"""Series with known motifs and anomalies."""

import numpy as np

SHAPES = ([0, 3, -2, 2, 1, -3, 0], [0, -3, -1, -3, 3, 2, 0])


def spans(matches):
    return sorted((match.start_row, match.end_row) for match in matches)


def overlap(span, other):
    shared = min(span[1], other[1]) - max(span[0], other[0])
    return shared / (max(span[1], other[1]) - min(span[0], other[0]))


def are_found(matches, truth):
    found = spans(matches)
    return len(found) == len(truth) and min(map(overlap, found, sorted(truth))) > 0.5


def planted(seed, kinds=1, each=8, length=100, apart=700):
    """A random walk with some shapes added, and where each of those lies."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=kinds * each * apart).cumsum()
    truth = [[] for _ in range(kinds)]
    for slot, kind in enumerate(rng.permutation(kinds * each) % kinds):
        first = slot * apart + int(rng.integers(100, 400))
        size = length + int(rng.integers(-4, 5))
        line = np.interp(np.linspace(0, 6, size), np.arange(7), SHAPES[kind])
        values[first : first + size] += 20 * line
        truth[kind].append((first, first + size - 1))
    return values, truth


def wave(size=6000, seed=0, period=50):
    """A cycle and its noise, apart."""
    cycle = np.sin(2 * np.pi * np.arange(size) / period)
    return cycle, 0.05 * np.random.default_rng(seed).normal(size=size)


def with_notches(firsts, size=6000, seed=0):
    """A noisy cycle in which the peaks that start at those rows are turned over."""
    cycle, noise = wave(size, seed)
    for first in firsts:
        cycle[first + 5 : first + 21] = 2 * cycle[first + 5] - cycle[first + 5 : first + 21]
    return cycle + noise


def holds(match, row, slack=0):
    return match.start_row - slack <= row <= match.end_row + slack
