"""Whether p-values, false-alarm rates and outcomes are true to their word on random series."""

from functools import partial

import numpy as np
from common import HEAD_AND_SHOULDERS, finish, judge_accuracy, random_walk

import shapegrep as sg

SERIES, SIZE, TRIALS = 200, 1500, 99
SKETCH = sg.sketch(HEAD_AND_SHOULDERS)


def autoregressive(memory):
    def make(rng):
        values = rng.normal(size=SIZE + 200)
        for i in range(1, len(values)):
            values[i] += memory * values[i - 1]
        return values[200:]

    return make


def with_holes(rng):
    kept = rng.random(SIZE) < rng.choice([0.4, 1], SIZE // 20).repeat(20)
    return np.where(kept, rng.normal(size=SIZE).cumsum(), np.nan)


def disturbed(rng, rows):
    """A walk that is raised, by 30 to 1,000 of its steps, for so many rows."""
    values, first = rng.normal(size=SIZE).cumsum(), rng.integers(50, SIZE - 50)
    values[first : first + rows] += rng.choice([-1, 1]) * rng.choice([30, 100, 1000])
    return values


def with_spells(rng):
    return (rng.normal(size=SIZE) * rng.choice([1, 6], SIZE // 100).repeat(100)).cumsum()


def planted(rng, height):
    values = rng.normal(size=SIZE).cumsum()
    values[700:800] += height / 6 * np.interp(np.linspace(0, 6, 100), range(7), HEAD_AND_SHOULDERS)
    return values


def share_significant(make, seed, series=SERIES):
    rng = np.random.default_rng(seed)
    best = (sg.search(make(rng), SKETCH, duration=(40, 160), top=1) for _ in range(series))
    return np.mean([one.chance(TRIALS, number)[0] <= 0.05 for number, one in enumerate(best)])


nulls = {
    "random walks": lambda rng: rng.normal(size=SIZE).cumsum(),
    "AR(1), 0.5": autoregressive(0.5),
    "AR(1), 0.9": autoregressive(0.9),
    "walks with heavy tails": lambda rng: rng.standard_t(3, SIZE).cumsum(),
    "walks under noise": lambda rng: rng.normal(size=SIZE).cumsum() + rng.normal(0, 2, SIZE),
    "walks with missing samples": with_holes,
    "walks with a glitch": partial(disturbed, rows=1),
    "walks with a level shift": partial(disturbed, rows=SIZE),
    "walks with calm and wild spells": with_spells,
    "walks rounded to 5 steps": lambda rng: np.round(rng.normal(size=SIZE).cumsum() / 5),
}
for seed, (name, make) in enumerate(nulls.items()):
    share = share_significant(make, seed)
    judge_accuracy(f"{name}, share with p <= 0.05", share, at_least=0.02, at_most=0.09)
for height in (30, 120):  # Over its length, the walk itself moves by about 10.
    share = share_significant(partial(planted, height=height), 9, 40)
    print(f"a planted shape {height} high: p <= 0.05 in {share:.1%}")
share = share_significant(partial(planted, height=60), 9, 40)
judge_accuracy("a planted shape 60 high, share with p <= 0.05", share, at_least=0.95)

recording = sg.search(random_walk(100_000, 1), SKETCH, duration=(40, 160))
score = recording.suggest_min_score(1, per=20_000)
alarms = sg.search(random_walk(4_000_000, 2), SKETCH, duration=(40, 160), top=None, min_score=score)
judge_accuracy(
    "false alarms over the number asked for", len(alarms) / 200, at_least=0.7, at_most=1.4
)

for name, pattern in (("a ramp", sg.sketch([0, 1])), ("head and shoulders", SKETCH)):
    found = [
        sg.search(random_walk(10_000, s), pattern, duration=(40, 160), top=20) for s in range(200)
    ]
    for wait in (0, None):
        outcomes = [matches.outcomes(20, wait=wait) for matches in found]
        share = np.mean([not one.interval[0] <= 0 <= one.interval[1] for one in outcomes])
        edge = np.mean([one.edge for one in outcomes]) / np.sqrt(20)
        print(f"{name}, wait {wait}: an edge in {share:.1%}; on average {edge:+.3f} deviations")
        judge_accuracy(
            f"{name}, wait {wait}, share of random walks with an edge", share, at_most=0.09
        )
finish()
