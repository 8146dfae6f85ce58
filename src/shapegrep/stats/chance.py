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
from ..support.progress import Report, part_of

# A user may ask for at most this many trials.
MAX_TRIALS = 100_000

# Unless the user says how many, a p-value rests on at most this many trials.
USUAL_TRIALS = 200
# Long data gets only as many trials as have this many rows in all, but at least the fewest.
_ROWS_OF_ALL_TRIALS = 1 << 25
_FEWEST_TRIALS = 50
# Trials are run in rounds of this many. After a round, a match that so many trials have equalled
# needs no more, since its p-value is clearly large (Besag and Clifford, 1991).
_TRIALS_PER_ROUND = 50
_ENOUGH_TRIALS_AS_GOOD = 20
# The upper tail of the trials' scores is fitted on this many of the best.
_TAIL_TRIALS = 10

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

    @property
    def rows(self) -> int:
        return sum(len(series) for series in self.series.values())


def p_values(
    experiment: Experiment, matches: Sequence[Match], trials: int | None, seed: int, report: Report
) -> Array:
    """For each match, the chance that the best match of a trial scores at least as much.

    A match that is one of the pattern's own examples gets NaN, since it was no chance find.
    """
    if trials is not None and whole_number("trials", trials, 1) > MAX_TRIALS:
        raise ShapegrepError(f"`trials` is limited to {MAX_TRIALS:,}")
    whole_number("seed", seed, 0)
    result = np.full(len(matches), np.nan)
    if not matches:
        return result
    is_find = ~_are_examples(matches, experiment)
    if not is_find.any():
        return result

    scores = np.array([match.score for match in matches])[is_find]
    runner = _TrialRunner(experiment, seed)
    affordable_trials = max(_ROWS_OF_ALL_TRIALS // experiment.rows, _FEWEST_TRIALS)
    if trials is not None:
        chance_scores = runner.scores(range(trials), 1, float(scores.min()), report)
        result[is_find] = _p_value(_count_as_good(chance_scores, scores), trials)
    elif affordable_trials < USUAL_TRIALS:
        result[is_find] = _extrapolated_p_values(runner, scores, affordable_trials, report)
    else:
        result[is_find] = _sequential_p_values(runner, scores, report)
    return result


def _count_as_good(chance_scores: Array, scores: Array) -> Array:
    """For each score, how many of the sorted `chance_scores` reach it."""
    return len(chance_scores) - np.searchsorted(chance_scores, scores)


def _p_value(trials_as_good: Array, trials: Array | int) -> Array:
    """The real data counts as one more trial, so no p-value is 0."""
    return np.asarray((1 + trials_as_good) / (1 + trials))


def _sequential_p_values(runner: "_TrialRunner", scores: Array, report: Report) -> Array:
    """P-values from the usual number of trials, or from fewer for those that are clearly large."""
    trials_as_good = np.zeros(len(scores))
    trials_run = np.zeros(len(scores))
    for first in range(0, USUAL_TRIALS, _TRIALS_PER_ROUND):
        is_open = trials_as_good < _ENOUGH_TRIALS_AS_GOOD
        if not is_open.any():
            break
        numbers = range(first, first + _TRIALS_PER_ROUND)
        report_round = part_of(report, first / USUAL_TRIALS, len(numbers) / USUAL_TRIALS)
        chance_scores = runner.scores(numbers, 1, float(scores[is_open].min()), report_round)
        trials_as_good[is_open] += _count_as_good(chance_scores, scores[is_open])
        trials_run[is_open] += len(numbers)
    report(1.0)
    return _p_value(trials_as_good, trials_run)


def _extrapolated_p_values(
    runner: "_TrialRunner", scores: Array, trials: int, report: Report
) -> Array:
    """P-values from few trials, which can still be as small as those of the usual number.

    Above the best trial, the p-value falls as if the trials' scores had an exponential tail. Scores
    are bounded, so their true tail is lighter, and that errs on the safe side.
    """
    chance_scores = runner.scores(range(trials), 1, -math.inf, report)
    counted = _p_value(_count_as_good(chance_scores, scores), trials)
    if len(chance_scores) <= _TAIL_TRIALS:
        return counted
    total_excess = np.sum(chance_scores[-_TAIL_TRIALS:] - chance_scores[-_TAIL_TRIALS - 1])
    if total_excess == 0:
        return counted
    leads = np.maximum(scores - chance_scores[-1], 0)
    # This is the chance of such a lead, allowing for the error in the tail's fitted scale.
    chance_of_lead = (1 + leads / total_excess) ** -_TAIL_TRIALS
    return np.asarray(np.maximum(counted * chance_of_lead, 1 / (1 + USUAL_TRIALS)))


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
    chance_scores = _TrialRunner(experiment, seed).scores(range(trials), top, -math.inf, report)

    allowed_alarms = math.floor(alarms_per_trial * trials + 1e-9)
    if len(chance_scores) <= allowed_alarms:
        raise ShapegrepError(
            "chance gives fewer matches than that at any score: allow fewer `false_alarms`"
        )
    best_to_exclude = chance_scores[-1 - allowed_alarms]
    just_above = math.floor(best_to_exclude * 1e4 + 1) / 1e4
    return min(just_above, 1.0)


def _periods_in(members: Iterable[Series], per: Duration) -> float:
    """How many times the length `per` fits into all the series together."""
    period = parse_length("per", per)

    def periods_in(series: Series) -> float:
        extent = series.elapsed[-1] if period.is_time("per", series) else len(series)
        return float(extent) / period.in_units_of(series.time_unit).amount

    return sum(periods_in(series) for series in members)


class _TrialRunner:
    """Runs an experiment's trials. Each trial's data depends only on the seed and its number."""

    def __init__(self, experiment: Experiment, seed: int) -> None:
        from .surrogates import Surrogates  # This import loads Numba.

        self._experiment = experiment
        self._seed = seed
        self._surrogates = {key: Surrogates(series) for key, series in experiment.series.items()}

    def scores(self, numbers: range, top: int, min_score: float, report: Report) -> Array:
        """The `top` scores of each of some trials that reach `min_score`, all in rising order."""
        threads = self._experiment.threads
        batches = np.array_split(numbers, _batch_count(self._experiment, len(numbers)))
        calls = (partial(self._scores_of_batch, batch, top, min_score) for batch in batches)
        scores: list[float] = []
        for done, batch_scores in enumerate(Pool(threads).in_order(calls, threads), 1):
            scores += batch_scores
            report(done / len(batches))
        return np.sort(scores)

    def _scores_of_batch(self, numbers: Array, top: int, min_score: float) -> list[float]:
        rngs = [np.random.default_rng([self._seed, number]) for number in numbers.tolist()]
        data_by_trial: list[dict[str | None, Series]] = [{} for _ in rngs]
        for key, surrogates in self._surrogates.items():
            for data, surrogate in zip(data_by_trial, surrogates.draw(rngs), strict=True):
                data[key] = surrogate
        return self._experiment.best_scores(data_by_trial, top, min_score)


def _batch_count(experiment: Experiment, trials: int) -> int:
    """Into how many batches to divide the trials, so that every thread gets the same number."""
    if not experiment.can_batch:
        return trials
    rows = trials * experiment.rows
    batches_per_thread = math.ceil(rows / experiment.threads / _ROWS_PER_BATCH)
    return min(experiment.threads * batches_per_thread, trials)
