"""How often the same search does as well in surrogate data."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..model.durations import Duration, parse_length
from ..model.match import Match
from ..model.pattern import Sketch
from ..model.series import Array, Series
from ..support.errors import ShapegrepError, number_within, whole_number
from ..support.pool import Pool
from ..support.progress import Report

MAX_TRIALS = 100_000
_ALARMS_TO_COUNT = 40  # So that the rate is known to about a sixth.
_MOST_TRIALS_FOR_A_RATE = 4000
_ROWS_AT_ONCE = 1 << 19


class Experiment(NamedTuple):
    """A search that can be run again on other values."""

    series: Mapping[str | None, Series]  # What was searched, by key.
    # Given several trials' series, `top` and `min_score`, it lists the best scores of each.
    best_scores: Callable[[Sequence[Mapping[str | None, Series]], int, float], list[float]]
    examples: Sequence[Sketch | Series]
    threads: int
    can_batch: bool = False  # Whether short trials are quicker together.


def p_values(
    experiment: Experiment, matches: Sequence[Match], trials: int, seed: int, report: Report
) -> Array:
    if whole_number("trials", trials, 1) > MAX_TRIALS:
        raise ShapegrepError(f"`trials` is limited to {MAX_TRIALS:,}")
    whole_number("seed", seed, 0)
    if not matches:
        return np.empty(0)
    scores = np.array([match.score for match in matches])
    if (is_example := _are_examples(matches, experiment)).all():
        return np.full(len(matches), np.nan)
    found = _trials(experiment, trials, seed, 1, float(scores[~is_example].min()), report)
    beaten = len(found) - np.searchsorted(np.sort(found), scores)
    return np.where(is_example, np.nan, (1 + beaten) / (1 + trials))


def _are_examples(matches: Sequence[Match], experiment: Experiment) -> Array:
    """Which matches lie mostly on one of the pattern's own examples, and so were no chance find."""
    from ..engine.places import places_of  # Loads Numba.
    from ..sources.source import MemorySource

    by_key, keys = experiment.series, {match.key for match in matches}
    if keys - by_key.keys():
        raise ShapegrepError("the data has changed since the search: search it again")
    places = {key: places_of(experiment.examples, MemorySource.of(by_key[key])) for key in keys}

    def is_example(match: Match) -> bool:
        window, own = match.outline.compared(match.window), places[match.key]
        first = by_key[match.key].sample_of(window, match.start_row)
        last = first + len(match.window) - 1
        shared = np.minimum(own["last"], last) - np.maximum(own["first"], first)
        return bool((2 * shared > np.minimum(own["last"] - own["first"], last - first)).any())

    return np.array([is_example(match) for match in matches])


def score_for_rate(
    experiment: Experiment, false_alarms: float, per: Duration | None, seed: int, report: Report
) -> float:
    if not number_within("false_alarms", false_alarms, 0, 1e9):
        raise ShapegrepError("`false_alarms` must be above 0: any score can be reached by chance")
    expected = false_alarms * (1 if per is None else _periods_in(experiment.series.values(), per))
    if expected * _MOST_TRIALS_FOR_A_RATE < _ALARMS_TO_COUNT:
        raise ShapegrepError(
            f"at that rate the data would hold {expected:.2g} false alarms, too few to measure: "
            "allow more `false_alarms`, or give more data"
        )
    trials = max(math.ceil(_ALARMS_TO_COUNT / expected), 2)
    top = math.ceil(expected + 5 * math.sqrt(expected)) + 2
    found = _trials(experiment, trials, whole_number("seed", seed, 0), top, -math.inf, report)
    allowed = math.floor(expected * trials + 1e-9)
    if len(found) <= allowed:
        raise ShapegrepError(
            "chance gives fewer matches than that at any score: allow fewer `false_alarms`"
        )
    return min(math.floor(sorted(found, reverse=True)[allowed] * 1e4 + 1) / 1e4, 1.0)


def _periods_in(members: Iterable[Series], per: Duration) -> float:
    length = parse_length("per", per)
    return sum(
        float(s.elapsed[-1] if length.is_time("per", s) else len(s))
        / length.in_units_of(s.time_unit).amount
        for s in members
    )


def _trials(
    experiment: Experiment, trials: int, seed: int, top: int, min_score: float, report: Report
) -> list[float]:
    """The best scores of every trial, all in one list."""
    from .surrogates import Surrogates  # Loads Numba.

    makers = {key: Surrogates(series) for key, series in experiment.series.items()}

    def scores_in(numbers: Array) -> list[float]:
        rngs = [np.random.default_rng([seed, number]) for number in numbers.tolist()]
        each = zip(*(one.draw(rngs) for one in makers.values()), strict=True)
        drawn = [dict(zip(makers, trial, strict=True)) for trial in each]
        return experiment.best_scores(drawn, top, min_score)

    size, threads = trials * sum(map(len, experiment.series.values())), experiment.threads
    count = threads * math.ceil(size / threads / _ROWS_AT_ONCE) if experiment.can_batch else trials
    batches, found = np.array_split(np.arange(trials), min(count, trials)), []
    calls = (partial(scores_in, batch) for batch in batches)
    for done, scores in enumerate(Pool(threads).in_order(calls, threads), 1):
        found += scores
        report(done / len(batches))
    return found
