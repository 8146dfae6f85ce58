"""Fits a model to the features of examples and of their recording's background.

A feature counts by how far the background lies from the examples, over how far they lie from each
other, and so does its view. Those weights give a distance. They also say how far to trust each
feature in Fisher's linear discriminant, which sees what the background's features have in common.

The constants were chosen on the "tune" and "more" splits of `benchmarks/examples.py`.
"""

import numpy as np

from ...kernels.feature_tiles import Units
from ...model.learned_pattern import Model
from ...model.series import Array
from .features import VIEWS, view_scales, views_of
from .training import KEPT_FRAMINGS, TrainingSet

# A few examples seem more alike than their kind is, so this share of the background's variance is
# added to theirs.
LEAST_SPREAD = 0.2
# The ridge of the discriminant, as a multiple of the background's variance.
SHRINKAGE = 2.0
# A view is foreign if no window is within this many of the background's variances of any example.
FOREIGN = 0.5
# In the discriminant, a rejected window weighs this share of the whole background.
REJECTED_WEIGHT = 0.2


class Fitter:
    """Fits models against one background.

    It works on *standard* features: those that count, centred on the background and scaled so that
    each view has an equal share of the background's variance.
    """

    def __init__(self, background: Array, units: Units, bins: int, is_usable: Array) -> None:
        """Prepare all that depends on the background alone.

        Args:
            background: The features of a window in each row.
            units: The units in which those features were measured.
            bins: How many bins a window is cut into.
            is_usable: A mask of the features that the model may use.
        """
        self._units = units
        self._bins = bins
        self._feature_count = len(is_usable)
        self._centre = background.mean(axis=0, dtype=float)

        views = views_of(bins, len(units.sizes))
        variances = background.var(axis=0, dtype=float) * is_usable
        scales = view_scales(views, variances)
        self._used = np.flatnonzero(is_usable & (scales > 0))
        self._views = views[self._used]
        self._scales = scales[self._used]
        self._variances = variances[self._used] * self._scales**2

        # The rows are scaled so that their outer products add up to the covariance.
        self._background = self._standard(background) / np.sqrt(len(background))
        has_enough_windows = len(background) >= len(self._used)
        self._covariance = self._background.T @ self._background if has_enough_windows else None

    def model(self, training: TrainingSet, matches: Array, trust: Array) -> Model:
        """The model of the examples, and of some matches that serve as further examples.

        Args:
            training: The features of the examples, and of the windows to avoid.
            matches: The features of a match in each row.
            trust: How much each match counts, where an example counts 1.
        """
        mean, deviations = self._positive_class(training, matches, trust)

        # These are the mean squares from the examples to the background, and among the examples.
        view_variances = self._mean_of_view(self._variances)
        between = self._variances + mean**2
        within = (deviations**2).sum(axis=0) + LEAST_SPREAD * view_variances

        # A feature that is the same everywhere keeps some relevance, as the ridge divides by it.
        relevance = np.maximum(between, LEAST_SPREAD * view_variances) / within
        weights = relevance * self._mean_of_view(between) / self._mean_of_view(within)
        weighted_variance = weights @ self._variances
        if weighted_variance:
            weights /= weighted_variance

        ridge = SHRINKAGE * view_variances * (relevance @ self._variances) / relevance
        direction = self._discriminant(training, mean, deviations, ridge)
        return Model(
            bins=self._bins,
            levels=self._units.levels,
            level_spreads=self._units.level_spreads,
            sizes=self._units.sizes,
            energies=self._units.energies,
            is_sized=self._units.is_sized,
            direction=direction,
            offset=-float(direction @ self._centre),
            weights=self._for_all_features(weights * self._scales**2),
            like=training.like,
            unlike=np.concatenate([training.unlike, training.rivals]),
            rejected=training.rejected,
        )

    def foreign_views(self, examples: Array, windows: Array) -> set[str]:
        """The views in which none of the windows is near any of the examples."""
        examples = self._standard(examples)
        windows = self._standard(windows)
        foreign = set()
        for view in np.unique(self._views).tolist():
            is_in_view = self._views == view
            distances = squared_distances(examples[:, is_in_view], windows[:, is_in_view])
            if distances.min() > FOREIGN * self._variances[is_in_view].sum():
                foreign.add(VIEWS[view])
        return foreign

    def _positive_class(
        self, training: TrainingSet, matches: Array, trust: Array
    ) -> tuple[Array, Array]:
        """The weighted mean of the examples and the matches, and their deviations from it.

        The deviations are scaled so that their outer products add up to the covariance.
        """
        example_count, framing_count, _ = training.copies.shape
        positives = self._standard(np.concatenate([*training.copies, matches]))
        shares = np.append(np.full(example_count * framing_count, 1 / framing_count), trust)
        shares /= shares.sum()
        mean = shares @ positives
        return mean, (positives - mean) * np.sqrt(shares)[:, None]

    def _discriminant(
        self, training: TrainingSet, mean: Array, deviations: Array, ridge: Array
    ) -> Array:
        """Fisher's direction for raw features, along which the examples lie 1 from the background.

        It is to give 0 for rivals and rejected windows, as it does for the background.
        """
        # All rivals together weigh as much as the background does.
        rivals = self._standard(training.rivals) / np.sqrt(max(len(training.rivals), 1))
        rejected = self._standard(training.rejected) * np.sqrt(REJECTED_WEIGHT / KEPT_FRAMINGS)
        direction = self._solve(np.concatenate([deviations, rivals, rejected]), ridge, mean)
        separation = direction @ mean
        if separation:
            direction = direction / separation
        return self._for_all_features(direction * self._scales)

    def _standard(self, features: Array) -> Array:
        return np.asarray((features - self._centre)[:, self._used] * self._scales)

    def _for_all_features(self, values: Array) -> Array:
        """A value for every feature, with 0 for those that do not count."""
        full = np.zeros(self._feature_count, np.float32)
        full[self._used] = values
        return full

    def _mean_of_view(self, values: Array) -> Array:
        """For each feature, the mean of `values` over the features of its view."""
        totals = np.bincount(self._views, values)
        sizes = np.bincount(self._views)
        return np.asarray(totals[self._views] / sizes[self._views])

    def _solve(self, rows: Array, ridge: Array, mean: Array) -> Array:
        """Solve (the background's covariance + rows.T @ rows + diag(ridge)) x = mean."""
        if self._covariance is not None:
            return np.linalg.solve(self._covariance + rows.T @ rows + np.diag(ridge), mean)
        # With many channels there are fewer windows than features, so Woodbury's identity is used.
        rows = np.concatenate([self._background, rows])
        scaled = rows / ridge
        inner = np.linalg.solve(scaled @ rows.T + np.eye(len(rows)), scaled @ mean)
        return np.asarray(mean / ridge - inner @ scaled)


def squared_distances(rows: Array, columns: Array, weights: Array | float = 1.0) -> Array:
    """The weighted squared distance of each window in `rows` from each in `columns`."""
    rows = rows * np.sqrt(weights, dtype=float)
    columns = columns * np.sqrt(weights, dtype=float)
    squares = (rows**2).sum(axis=1)[:, None] + (columns**2).sum(axis=1)
    return np.asarray(np.maximum(squares - 2 * rows @ columns.T, 0))
