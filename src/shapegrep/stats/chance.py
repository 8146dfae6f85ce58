"""Measures how often a search does as well by chance, by running it on surrogate data.

A *trial* replaces every searched series with a surrogate, and searches those. The best scores of
many trials give each match a p-value, or give the score that goes with a rate of false alarms.
"""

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

# A user may ask for at most this many trials.
MAX_TRIALS = 100_000

# A rate is measured on enough trials for this many false alarms, which gives it to about a sixth.
_ALARMS_TO_COUNT = 40

# A rate that would need more trials than this is refused.
_MOST_TRIALS_FOR_A_RATE = 4000

# Short trials are searched together, in batches of about this many rows at most.
_ROWS_PER_BATCH = 1 << 19


class Experiment(NamedTuple):
    """A search that can be run again on other values.

    Attributes:
        series: The series that were searched, by key.
        best_scores: A function of several trials' series, `top` and `min_score`. It returns the
            best scores of each trial, all in one list.
        examples: The pattern's examples, some of which may be part of the data.
        threads: How many threads may run trials.
        can_batch: Whether short trials are quicker together.
    """

    series: Mapping[str | None, Series]
    best_scores: Callable[[Sequence[Mapping[str | None, Series]], int, float], list[float]]
    examples: Sequence[Sketch | Series]
    threads: int
    can_batch: bool = False


def p_values(
    experiment: Experiment, matches: Sequence[Match], trials: int, seed: int, report: Report
) -> Array:
    """For each match, the chance that the best match of a trial scores at least as much.

    A match that is one of the pattern's own examples gets NaN, since it was no chance find.
    """
    if whole_number("trials", trials, 1) > MAX_TRIALS:
        raise ShapegrepError(f"`trials` is limited to {MAX_TRIALS:,}")
    whole_number("seed", seed, 0)
    if not matches:
        return np.empty(0)
    is_example = _are_examples(matches, experiment)
    if is_example.all():
        return np.full(len(matches), np.nan)

    scores = np.array([match.score for match in matches])
    lowest = float(scores[~is_example].min())
    chance_scores = _run_trials(experiment, trials, seed, top=1, min_score=lowest, report=report)
    trials_as_good = len(chance_scores) - np.searchsorted(np.sort(chance_scores), scores)
    # The real data counts as one more trial, so no p-value is 0.
    return np.where(is_example, np.nan, (1 + trials_as_good) / (1 + trials))


def _are_examples(matches: Sequence[Match], experiment: Experiment) -> Array:
    """Which matches lie mostly on one of the pattern's own examples."""
    from ..engine.places import places_of  # This import loads Numba.
    from ..sources.source import MemorySource

    keys = {match.key for match in matches}
    if keys - experiment.series.keys():
        raise ShapegrepError("the data has changed since the search: search it again")
    places_by_key = {
        key: places_of(experiment.examples, MemorySource.of(experiment.series[key])) for key in keys
    }

    def is_example(match: Match) -> bool:
        places = places_by_key[match.key]
        window = match.outline.compared(match.window)
        first = experiment.series[match.key].sample_of(window, match.start_row)
        last = first + len(match.window) - 1
        overlaps = np.minimum(places["last"], last) - np.maximum(places["first"], first)
        shorter_lengths = np.minimum(places["last"] - places["first"], last - first)
        return bool((2 * overlaps > shorter_lengths).any())

    return np.array([is_example(match) for match in matches])


def score_for_rate(
    experiment: Experiment, false_alarms: float, per: Duration | None, seed: int, report: Report
) -> float:
    """The lowest score, to four decimals, that chance reaches at most `false_alarms` times.

    They are counted `per` that length of data or, if it is None, in all of the data.
    """
    if number_within("false_alarms", false_alarms, 0, 1e9) == 0:
        raise ShapegrepError("`false_alarms` must be above 0: any score can be reached by chance")
    periods = 1 if per is None else _periods_in(experiment.series.values(), per)
    alarms_per_trial = false_alarms * periods
    if alarms_per_trial * _MOST_TRIALS_FOR_A_RATE < _ALARMS_TO_COUNT:
        raise ShapegrepError(
            f"at that rate the data would hold {alarms_per_trial:.2g} false alarms, too few to "
            "measure: allow more `false_alarms`, or give more data"
        )

    trials = max(math.ceil(_ALARMS_TO_COUNT / alarms_per_trial), 2)
    # A trial's count of alarms is roughly Poisson, so it is very unlikely to be above this.
    top = math.ceil(alarms_per_trial + 5 * math.sqrt(alarms_per_trial)) + 2
    seed = whole_number("seed", seed, 0)
    chance_scores = _run_trials(experiment, trials, seed, top, min_score=-math.inf, report=report)

    allowed_alarms = math.floor(alarms_per_trial * trials + 1e-9)
    if len(chance_scores) <= allowed_alarms:
        raise ShapegrepError(
            "chance gives fewer matches than that at any score: allow fewer `false_alarms`"
        )
    best_to_exclude = sorted(chance_scores, reverse=True)[allowed_alarms]
    just_above = math.floor(best_to_exclude * 1e4 + 1) / 1e4
    return min(just_above, 1.0)


def _periods_in(members: Iterable[Series], per: Duration) -> float:
    """How many times the length `per` fits into all the series together."""
    period = parse_length("per", per)

    def periods_in(series: Series) -> float:
        extent = series.elapsed[-1] if period.is_time("per", series) else len(series)
        return float(extent) / period.in_units_of(series.time_unit).amount

    return sum(periods_in(series) for series in members)


def _run_trials(
    experiment: Experiment, trials: int, seed: int, top: int, min_score: float, report: Report
) -> list[float]:
    """The `top` scores of every trial that reach `min_score`, all in one list."""
    from .surrogates import Surrogates  # This import loads Numba.

    surrogates_by_key = {key: Surrogates(series) for key, series in experiment.series.items()}

    def run_batch(trial_numbers: Array) -> list[float]:
        # Each trial has its own generator, so its data does not depend on how trials are batched.
        rngs = [np.random.default_rng([seed, number]) for number in trial_numbers.tolist()]
        data_by_trial: list[dict[str | None, Series]] = [{} for _ in rngs]
        for key, surrogates in surrogates_by_key.items():
            for data, surrogate in zip(data_by_trial, surrogates.draw(rngs), strict=True):
                data[key] = surrogate
        return experiment.best_scores(data_by_trial, top, min_score)

    batches = np.array_split(np.arange(trials), _batch_count(experiment, trials))
    calls = (partial(run_batch, batch) for batch in batches)
    results = Pool(experiment.threads).in_order(calls, experiment.threads)
    scores: list[float] = []
    for done, batch_scores in enumerate(results, 1):
        scores += batch_scores
        report(done / len(batches))
    return scores


def _batch_count(experiment: Experiment, trials: int) -> int:
    """Into how many batches to divide the trials, so that every thread gets the same number."""
    if not experiment.can_batch:
        return trials
    rows = trials * sum(len(series) for series in experiment.series.values())
    batches_per_thread = math.ceil(rows / experiment.threads / _ROWS_PER_BATCH)
    return min(experiment.threads * batches_per_thread, trials)
