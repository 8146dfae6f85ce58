"""Learns a model from a query's examples and a sample of the data.

The first model knows only the examples. It searches the sample, and is fitted again with its own
best matches as further examples, which is *self-training*.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .. import constants as K
from ..matchers.learned import LearnedMatcher
from ..model.arrays import read_only
from ..model.learned import Model
from ..model.series import Array
from ..scoring.background import Background, background_of, invented_background
from ..scoring.default import PatternScorer
from ..scoring.features import (
    VIEWS,
    Describer,
    bins_for,
    looks_around,
    units_of,
    views_of,
    window_averages,
)
from ..scoring.fitting import Fitter
from ..scoring.learned import LearnedScorer, length_factors, misfit_factors, scores_of, with_warping
from ..scoring.lessons import Teaching, lesson_of, most_deceptive
from ..scoring.plan import Plan
from ..sources.noise import noise_like
from ..sources.sample import Sample, spread_over
from ..support.pool import Pool
from .cut import beyond_noise
from .filters import Filters
from .places import places_of
from .scan import Scanner


def learned_model(plan: Plan, sample: Sample | None, teaching: Teaching, pool: Pool) -> Model:
    """The model of a plan's examples. With too small a sample or none, random walks stand in."""
    length = float(np.exp(np.log(plan.own_lengths).mean()))
    bins = bins_for(length)
    background = background_of(sample, plan, bins) if sample and not plan.is_too_short else None
    if sample is None or background is None:
        averages = invented_background(teaching.like, plan.by_time, bins)
        return replace(
            _Pupil(plan, teaching, averages, bins, {"level"}).model, has_background=False
        )

    pupil = _Pupil(plan, teaching, background.averages, bins, background.drifting)
    found = pupil.search(sample, background, pool)
    if teaching.is_from_elsewhere:
        seen = pupil.describer.features(np.hstack([background.averages, found.averages]))
        if foreign := pupil.fitter.foreign_views(pupil.lesson.like, seen) - {"shape", "slopes"}:
            if "size" in foreign:  # In other units, the views that rest on the size say nothing.
                foreign = {"size", "level"}
            pupil = _Pupil(plan, teaching, background.averages, bins, background.drifting | foreign)
            found = pupil.search(sample, background, pool)
    noise = noise_like(sample, length, keeps_levels=True)
    theirs = pupil.best(noise, K.POOL_MATCHES, pool)["score"]
    return pupil.trained(found, beyond_noise(found.scores, theirs, 1 / noise.share))


class _Found(NamedTuple):
    """The best matches of the first model, but for the examples themselves."""

    averages: Array
    scores: Array


class _Pupil:
    """The first model, with what it needs to learn more."""

    def __init__(
        self, plan: Plan, teaching: Teaching, background: Array, bins: int, ignored: set[str]
    ) -> None:
        """`background` holds the averages of its windows. The `ignored` views do not count."""
        self._plan, channels = plan, len(background)
        self.describer = Describer(units_of(background, bins, "size" not in ignored), bins)
        if "size" in ignored:
            ignored = ignored | {"heights", "energy"}
        count = ~np.isin(views_of(bins, channels), [VIEWS.index(view) for view in ignored])
        if teaching.is_from_elsewhere:
            count &= ~looks_around(bins, channels)
        self.fitter = Fitter(self.describer.features(background), self.describer.units, bins, count)
        self.lesson = lesson = lesson_of(teaching, plan.by_time, self.describer)
        none, no_trust = lesson.like[:0], np.empty(0)
        self.model = self.fitter.model(lesson._replace(unlike=none, rivals=none), none, no_trust)
        if teaching.unlike or teaching.rivals:
            costs_of = LearnedScorer(self.model).costs_of
            unlike, rivals = (most_deceptive(side, costs_of(side)) for side in lesson[2:])
            self.lesson = lesson._replace(unlike=unlike, rivals=rivals)
            self.model = self.fitter.model(self.lesson, none, no_trust)

    def best(self, sample: Sample, top: int, pool: Pool) -> Array:
        scanner = Scanner((self._matcher(),), (Filters(),))
        return scanner.scan(sample.source, top, -np.inf, pool).table

    def _matcher(self) -> LearnedMatcher:
        query = replace(self._plan.query, model=self.model, min_score=-np.inf)
        return LearnedMatcher(replace(self._plan, query=query), is_thorough=False)

    def search(self, sample: Sample, background: Background, pool: Pool) -> _Found:
        """The best matches, which also show the model how closely the shape repeats."""
        like, block = self._plan.query.like, background.block
        table = self.best(sample, K.POOL_MATCHES + len(like), pool)
        places = places_of(like, sample.source)
        middles = np.sort(places["first"] + places["last"]) / 2
        table = table[middles.searchsorted(table["first"]) == middles.searchsorted(table["last"])]
        rows = block.rows(np.arange(len(block)))
        firsts, lasts = rows.searchsorted(table["first"]), rows.searchsorted(table["last"])
        warps = self._matcher().warps(block, firsts, lasts, np.zeros(1, np.int64)).min(axis=0)
        usual = float(np.median(warps[: K.SELF_TRAINING[0]])) if len(warps) else 1.0
        tolerance = K.LEAST_TOLERANCE + K.TOLERANCE_RATIO * min(usual, 1.0)
        self.model = replace(self.model, tolerance=tolerance)
        costs = (1 / np.maximum(table["score"], 1e-9) - 1) * misfit_factors(warps, tolerance)
        order = np.argsort(costs, kind="stable")
        averages = window_averages(block, firsts[order], lasts[order], self.model.bins)
        return _Found(averages, scores_of(costs[order]))

    def trained(self, found: _Found, most: int) -> Model:
        """The model, fitted again in rounds with at `most` so many of the matches."""
        model, features = self.model, self.describer.features(found.averages)
        first_costs, best, trust = 1 / np.maximum(found.scores, 1e-9) - 1, np.arange(0), np.empty(0)
        factors = first_costs / LearnedScorer(model).costs_of(features)  # For warping and length.
        belief = 1 / (1 + (first_costs / K.DOUBTFUL_COST) ** 4)
        for count in K.SELF_TRAINING if most else ():
            costs = factors * LearnedScorer(model).costs_of(features)
            best = np.argsort(costs, kind="stable")[: min(count, most)]
            trust = K.FOUND_TRUST / count * belief[best]
            model = self.fitter.model(self.lesson, features[best], trust)
        held_out = self._held_out(features[best], trust) if len(model.like) > 1 else np.empty(0)
        return replace(model, held_out=held_out, tolerance=self.model.tolerance)

    def _held_out(self, found: Array, trust: Array) -> Array:
        """The scores of some of the examples, each under a model of the others."""
        like, lengths, costs = self._plan.like, self._plan.own_lengths, []
        shapes = read_only(np.hstack([one.shape.averaged(K.BASE_RESOLUTION) for one in like]))
        for index in spread_over(len(like), K.MOST_HELD_OUT):
            others = np.delete(np.arange(len(like)), index)
            model = self.fitter.model(self.lesson.without(index), found, trust)
            dtw = PatternScorer(self._plan, like[index], K.BASE_RESOLUTION).dtw
            warps = dtw.costs(shapes, others * dtw.points, np.zeros(1, np.int64))
            own = LearnedScorer(model).costs_of(self.lesson.like[[index]])
            own *= length_factors(lengths[[index]], lengths[others])
            costs.append(with_warping(self.model, own, warps.min() / (2 * dtw.size)))
        return scores_of(np.concatenate(costs))
