"""Learns a model from a query's examples and a sample of the data.

The first model knows only the examples. It searches the sample, and is fitted again with its own
best matches as further examples, which is *self-training*.

The constants were chosen on the "tune" and "more" splits of `benchmarks/examples.py`.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..engine.filters import Filters
from ..engine.places import places_of
from ..engine.scan import scan
from ..engine.scanner import Scanner
from ..matchers.learned import LearnedMatcher
from ..model.arrays import read_only
from ..model.learned_pattern import Model
from ..model.series import Array
from ..scoring.dtw import never_cancelled
from ..scoring.learned_model.background import Background, background_of, invented_background
from ..scoring.learned_model.features import (
    VIEWS,
    Describer,
    bins_for,
    looks_around,
    units_of,
    views_of,
)
from ..scoring.learned_model.fitting import Fitter, squared_distances
from ..scoring.learned_model.strays import stray_examples
from ..scoring.learned_model.terms import (
    LEAST_DISTANCE,
    FeatureScorer,
    length_factors,
    scores_of,
    with_warping,
)
from ..scoring.learned_model.training import (
    TrainingSet,
    TrainingWindows,
    most_deceptive,
    training_set,
)
from ..scoring.plan import Plan
from ..scoring.shape import BASE_RESOLUTION
from ..scoring.shape_cost import PatternScorer
from ..sources.sample import Sample, spread_over
from ..support.pool import Pool

# Self-training chooses among this many of the first model's best matches.
SHORTLIST = 100
# Each round of self-training takes this many of the best matches as further examples.
ROUNDS = (8, 16)
# Together, the matches of a round count for at most this many examples.
MOST_TRUST = 3.0
# At most this many examples are held out in turn, to show how well unseen occurrences will score.
MOST_HELD_OUT = 8


def learned_model(plan: Plan, sample: Sample | None, windows: TrainingWindows, pool: Pool) -> Model:
    """The model of a plan's examples. With too small a sample or none, random walks stand in."""
    bins = bins_for(float(np.exp(np.log(plan.own_lengths).mean())))
    background = background_of(sample, plan, bins) if sample and not plan.is_too_short else None
    if sample is None or background is None:
        averages = invented_background(windows.like, plan.by_time, bins)
        trainer = SelfTrainer(plan, windows, averages, bins, ignored={"level"})
        return replace(trainer.first_model, has_background=False)

    trainer = SelfTrainer(plan, windows, background.averages, bins, background.drifting)
    shortlist = trainer.shortlist(sample, background, pool)
    foreign = trainer.foreign_views(shortlist) if windows.is_from_elsewhere else set()
    if foreign:
        ignored = background.drifting | foreign
        trainer = SelfTrainer(plan, windows, background.averages, bins, ignored)
        shortlist = trainer.shortlist(sample, background, pool)
    return trainer.trained(shortlist)


class Shortlist(NamedTuple):
    """The best matches of the first model, apart from the examples themselves."""

    features: Array
    # The part of each one's cost that no model changes, which is for its warping and its length.
    fixed_factors: Array


class SelfTrainer:
    """Holds the first model, and improves it with its own best matches."""

    def __init__(
        self, plan: Plan, windows: TrainingWindows, background: Array, bins: int, ignored: set[str]
    ) -> None:
        """`background` holds the averages of its windows. The `ignored` views do not count."""
        channels = len(background)
        if "size" in ignored:
            ignored = ignored | {"heights", "energy"}
        is_usable = ~np.isin(views_of(bins, channels), [VIEWS.index(view) for view in ignored])
        if windows.is_from_elsewhere:
            is_usable &= ~looks_around(bins, channels)

        self._plan = plan
        self._describer = Describer(units_of(background, bins, "size" not in ignored), bins)
        self._background = self._describer.features(background)
        self._fitter = Fitter(self._background, self._describer.units, bins, is_usable)
        self._training = training_set(windows, plan.by_time, self._describer)
        self._trusted = np.arange(len(windows.like))
        self.first_model = self._fit_first_model()

    def _fit_first_model(self) -> Model:
        """Fit the examples alone. That also settles which of the training windows are kept."""
        no_windows = self._background[:0]

        def fitted(training: TrainingSet) -> Model:
            return self._fitter.model(training, no_windows, np.empty(0))

        def fitted_to_examples() -> Model:
            return fitted(TrainingSet(self._training.copies, no_windows, no_windows, no_windows))

        model = fitted_to_examples()
        is_stray = stray_examples(model, self._background)
        if is_stray.any():
            self._trusted = np.flatnonzero(~is_stray)
            self._training = self._training.with_only(self._trusted)
            model = fitted_to_examples()

        copies, *to_avoid = self._training
        if not any(map(len, to_avoid)):
            return model
        costs_of = FeatureScorer(model).costs_of
        framings = [most_deceptive(framed, costs_of(framed)) for framed in to_avoid]
        self._training = TrainingSet(copies, *framings)
        return fitted(self._training)

    def shortlist(self, sample: Sample, background: Background, pool: Pool) -> Shortlist:
        """Search the sample with the first model."""
        query = replace(self._plan.query, model=self.first_model, min_score=-np.inf)
        matcher = LearnedMatcher(replace(self._plan, query=query), is_thorough=False)
        scanner = Scanner((matcher,), (Filters(),))
        table = scan(scanner, sample.source, SHORTLIST + len(query.like), -np.inf, pool).table

        examples = places_of(query.like, sample.source)
        middles = np.sort(examples["first"] + examples["last"]) / 2
        holds_example = middles.searchsorted(table["first"]) < middles.searchsorted(table["last"])
        table = table[~holds_example]

        features = self._describer.features(background.averages_of(table, self.first_model.bins))
        costs = 1 / np.maximum(table["score"], 1e-9) - 1
        return Shortlist(features, costs / FeatureScorer(self.first_model).costs_of(features))

    def foreign_views(self, shortlist: Shortlist) -> set[str]:
        """The views in which the examples resemble nothing in the data, such as their units."""
        seen = np.concatenate([self._background, shortlist.features])
        foreign = self._fitter.foreign_views(self._training.like, seen) - {"shape", "slopes"}
        # In other units the level says nothing either, and the other views may be sound after all.
        return {"size", "level"} if "size" in foreign else foreign

    def trained(self, shortlist: Shortlist) -> Model:
        """The model after all rounds of self-training."""
        model = self.first_model
        for count in ROUNDS:
            costs = shortlist.fixed_factors * FeatureScorer(model).costs_of(shortlist.features)
            matches = shortlist.features[np.argsort(costs, kind="stable")[:count]]
            trust = MOST_TRUST / count * _reciprocity(model, matches, shortlist.features)
            model = self._fitter.model(self._training, matches, trust)
        strays = np.setdiff1d(np.arange(len(self._plan.like)), self._trusted)
        held_out = self._held_out_scores(matches, trust)
        return replace(model, held_out=held_out, strays=tuple(strays.tolist()))

    def _held_out_scores(self, matches: Array, trust: Array) -> Array:
        """The scores of some of the examples, each under a model of the others."""
        examples = [self._plan.like[index] for index in self._trusted]
        if len(examples) == 1:
            return np.empty(0)
        lengths = self._plan.own_lengths[self._trusted]
        shapes = read_only(np.hstack([shape.averaged(BASE_RESOLUTION) for shape, _ in examples]))
        costs = []
        for index in spread_over(len(examples), MOST_HELD_OUT):
            others = np.delete(np.arange(len(examples)), index)
            model = self._fitter.model(self._training.with_only(others), matches, trust)
            dtw = PatternScorer(self._plan, examples[index], BASE_RESOLUTION).dtw
            warp = dtw.costs(shapes, others * dtw.points, never_cancelled()).min() / dtw.score_unit
            cost = FeatureScorer(model).costs_of(self._training.like[[index]])
            cost *= length_factors(lengths[[index]], lengths[others])
            costs.append(with_warping(model, cost, warp))
        return scores_of(np.concatenate(costs))


def _reciprocity(model: Model, matches: Array, shortlist: Array) -> Array:
    """A weight from 0 to 1 for each match, which is low if a peer is nearer than any example.

    The best matches of a rare example are of some common kind. They are far nearer to each other
    than to the example, and training on them would turn the model to their kind.
    """
    if len(shortlist) < 2:
        return np.zeros(len(matches))
    to_example = squared_distances(matches, model.like, model.weights).min(axis=1)
    # Column 0 of the sorted distances is each match's distance from itself.
    to_peer = np.sort(squared_distances(matches, shortlist, model.weights), axis=1)[:, 1]
    ratios = (to_peer + LEAST_DISTANCE) / (to_example + LEAST_DISTANCE)
    return np.asarray(np.minimum(ratios, 1) ** 2)
