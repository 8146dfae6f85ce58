"""How often the same search does as well in surrogate data."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from .durations import Duration, parse_length
from .errors import ShapegrepError, number_within, whole_number
from .origin import Members, Origin
from .pool import Pool
from .progress import Report
from .series import Array

MAX_TRIALS = 100_000
_ALARMS_TO_COUNT = 40  # So that the rate is known to about a sixth.
_MOST_TRIALS_FOR_A_RATE = 4000


def p_values(
    origin: Origin, scores: Sequence[float], trials: int, seed: int, report: Report
) -> Array:
    if whole_number("trials", trials, 1) > MAX_TRIALS:
        raise ShapegrepError(f"`trials` is limited to {MAX_TRIALS:,}")
    whole_number("seed", seed, 0)
    if not scores:
        return np.empty(0)
    found = _trials(origin, origin.members(), trials, seed, 1, min(scores), report)
    beaten = len(found) - np.searchsorted(np.sort(found), scores)
    return np.asarray((1 + beaten) / (1 + trials))


def score_for_rate(
    origin: Origin, false_alarms: float, per: Duration | None, seed: int, report: Report
) -> float:
    if not number_within("false_alarms", false_alarms, 0, 1e9):
        raise ShapegrepError("`false_alarms` must be above 0: any score can be reached by chance")
    members = origin.members()
    expected = false_alarms * (1 if per is None else _periods_in(members, per))
    if expected * _MOST_TRIALS_FOR_A_RATE < _ALARMS_TO_COUNT:
        raise ShapegrepError(
            f"at that rate the data would hold {expected:.2g} false alarms, too few to measure: "
            "allow more `false_alarms`, or give more data"
        )
    trials = max(math.ceil(_ALARMS_TO_COUNT / expected), 2)
    top = math.ceil(expected + 5 * math.sqrt(expected)) + 2
    found = _trials(origin, members, trials, whole_number("seed", seed, 0), top, -math.inf, report)
    allowed = math.floor(expected * trials + 1e-9)
    if len(found) <= allowed:
        raise ShapegrepError(
            "chance gives fewer matches than that at any score: allow fewer `false_alarms`"
        )
    return min(math.floor(sorted(found, reverse=True)[allowed] * 1e4 + 1) / 1e4, 1.0)


def _periods_in(members: Members, per: Duration) -> float:
    from .engine.lengths import is_time

    length = parse_length("per", per)
    extents = (s.elapsed[-1] if is_time("per", length, s) else len(s) for _, s in members)
    return float(sum(extents)) / length.amount


def _trials(
    origin: Origin, members: Members, trials: int, seed: int, top: int, floor: float, report: Report
) -> list[float]:
    """The best scores of each, all in one list."""
    from .engine.surrogates import Surrogates

    if origin.repeat is None:
        raise ShapegrepError(
            "these matches were pickled without their search's functions: ask before pickling"
        )
    best_scores = origin.repeat(members)
    makers = [(key, Surrogates(series)) for key, series in members]

    def trial(number: int) -> list[float]:
        rng = np.random.default_rng([seed, number])
        return best_scores([(key, maker.draw(rng)) for key, maker in makers], top, floor)

    found, calls = [], (partial(trial, number) for number in range(trials))
    for done, scores in enumerate(Pool(origin.threads).in_order(calls, origin.threads), 1):
        found += scores
        report(done / trials)
    return found
