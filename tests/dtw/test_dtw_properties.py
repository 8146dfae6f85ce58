"""Every alignment kernel against its naive twin, under random rules."""

import naive_dtw as naive
import numpy as np
import pytest
from cases import textured

from shapegrep import dtw
from shapegrep.dtw import all_pairs, backtracking, cost_table, knn, pair

LENGTHS = (1, 2, 3, 5, 15, 16, 17, 31, 32, 33, 47, 48, 49, 70, 100)  # Around each strip's edge.
SEEDS = range(12)


def random_series(rng, channels, length=None):
    texture = rng.choice(["walk", "walk", "noise", "few levels", "plateaus"])
    return textured(rng, texture, length or rng.choice(LENGTHS), channels)


def random_options(rng):
    options = {"cost": str(rng.choice(list(naive.COSTS)))}
    if rng.random() < 0.5:
        options["window"] = [0, 1, 2, 7, 20, 40, "10%", "35%"][rng.integers(8)]
    if rng.random() < 0.25:
        options["itakura"] = rng.choice([1, 1.25, 2, 3.5])
    elif rng.random() < 0.3:
        options |= {"open_begin": rng.random() < 0.7, "open_end": rng.random() < 0.7}
    if rng.random() < 0.2:
        options["step"] = "symmetric2"
    if rng.random() < 0.2:
        options["penalty"] = rng.choice([0.25, 3])
    return options


def random_pairs(seed, count=25):
    rng = np.random.default_rng(seed)
    for _ in range(count):
        channels = rng.choice([1, 1, 1, 2, 3])
        x = random_series(rng, channels)
        y = random_series(rng, channels, len(x) if rng.random() < 0.4 else None)
        if x.shape == y.shape and rng.random() < 0.3:
            y = x + rng.choice([0, 1e-9, 0.1]) * y
        yield rng, x, y, random_options(rng)


def close(expected):
    return pytest.approx(expected, rel=1e-11, abs=0)


@pytest.fixture(params=["whole", "in pieces"])
def pieces(request, monkeypatch):
    """Short series go the ways that long ones do."""
    if request.param == "in pieces":
        monkeypatch.setattr(backtracking, "most_words", lambda _: 1)
        monkeypatch.setattr(backtracking, "PARTS", 2)
        monkeypatch.setattr(pair, "LENGTH_FOR_TIGHTER_BOUND", 1)
        for module in (cost_table, pair, all_pairs, knn):
            monkeypatch.setattr(module, "CELLS_PER_CALL", 600)
    return request.param


@pytest.mark.parametrize("seed", SEEDS)
def test_tables_large_enough_for_four_strips_at_once(seed, monkeypatch):
    monkeypatch.setattr(backtracking, "most_words", lambda _: 1)
    monkeypatch.setattr(backtracking, "PARTS", 2)
    rng = np.random.default_rng(seed)
    for _ in range(12):
        x = random_series(rng, 1, rng.choice([79, 80, 81, 144, 209, 400]))
        y = random_series(rng, 1, rng.choice([108, 109, 110, 127, 333]))
        options = {"cost": str(rng.choice(["abs", "squared"]))}
        options |= [{}, {}, {"window": 300}, {"open_begin": True}, {"open_end": True}][
            rng.integers(5)
        ]
        expected = naive.corner(dtw.matrix(x, y, **options), **options)  # Made a strip at a time.
        assert dtw.distance(x, y, **options) == expected
        assert dtw.distance(x, y, cutoff=expected, **options) == expected
        assert naive.path_cost(x, y, dtw.align(x, y, **options).path, **options) == close(expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_distance_path_and_matrix_agree_to_the_bit(seed, pieces):
    for _, x, y, options in random_pairs(seed):
        cells, distance = dtw.matrix(x, y, **options), dtw.distance(x, y, **options)
        np.testing.assert_allclose(cells, naive.matrix(x, y, **options), rtol=1e-11)
        exact, pruned = (dtw.align(x, y, method=m, **options) for m in ("exact", "pruned"))
        assert distance == naive.corner(cells, **options) == exact.distance == pruned.distance
        assert naive.path_cost(x, y, exact.path, **options) == close(distance)
        assert naive.path_cost(x, y, pruned.path, **options) == close(distance)
        if pieces == "whole" and options.keys() <= {"cost", "window", "itakura"}:
            assert np.array_equal(exact.path, naive.best_path(cells))
        if not options.keys() & {"open_begin", "open_end"}:
            assert dtw.distance(y, x, **options) == distance


@pytest.mark.usefixtures("pieces")
@pytest.mark.parametrize("seed", SEEDS)
def test_a_cutoff_is_inclusive_and_hides_only_what_is_above_it(seed):
    for rng, x, y, options in random_pairs(seed):
        cells, distance = dtw.matrix(x, y, **options), dtw.distance(x, y, **options)
        for cutoff in (distance, np.nextafter(distance, 0), 2 * rng.random() * distance):
            cut = dtw.align(x, y, cutoff=cutoff, **options)
            expected = distance if distance <= cutoff else np.inf
            assert dtw.distance(x, y, cutoff=cutoff, **options) == cut.distance == expected
            cost = naive.path_cost(x, y, cut.path, **options) if len(cut.path) else np.inf
            assert cost == close(expected)
            hidden = np.where(cells <= cutoff, cells, np.inf)
            assert np.array_equal(dtw.matrix(x, y, cutoff=cutoff, **options), hidden)


@pytest.mark.usefixtures("pieces")
@pytest.mark.parametrize("method", ["exact", "pruned", "fast", "multiscale", "sparse"])
def test_a_function_gives_what_the_named_cost_does(method):
    for _, x, y, options in random_pairs(0, 12):
        named = dtw.align(x, y, method=method, **options | {"cost": "abs"})
        options["cost"] = lambda a, b: np.abs(a - b).sum()
        called = dtw.align(x, y, method=method, **options)
        assert called.distance == named.distance
        assert np.array_equal(called.path, named.path)


@pytest.mark.usefixtures("pieces")
@pytest.mark.parametrize("seed", SEEDS)
def test_approximate_paths_are_legal_and_cost_what_they_say(seed):
    for rng, x, y, options in random_pairs(seed):
        least = dtw.distance(x, y, **options)
        factors = rng.integers(2, 9, size=rng.integers(1, 4))
        for method in (
            {"method": "fast", "radius": rng.integers(3)},
            {"method": "multiscale", "radius": rng.integers(3), "factors": factors},
            {"method": "sparse", "res": rng.choice([0.05, 0.5])},
        ):
            found = dtw.align(x, y, **method, **options)
            assert naive.path_cost(x, y, found.path, **options) == close(found.distance)
            assert found.distance >= least
            assert not found.exact


@pytest.mark.parametrize("seed", SEEDS)
def test_coarse_to_fine_methods_are_the_defined_ones(seed):
    rng = np.random.default_rng(seed)
    for radius in (0, 1, 3):
        x, y = (rng.normal(size=(rng.integers(1, 120), 2)).cumsum(axis=0) for _ in "xy")
        fast = dtw.align(x, y, method="fast", radius=radius, cost="squared")
        assert fast.distance == close(
            naive.coarse_to_fine(x, y, [2] * 9, radius, "squared")[-1, -1]
        )
        for factors in ([2] * 9, [5, 3], [8]):
            found = dtw.align(x, y, method="multiscale", radius=radius, factors=factors)
            expected = naive.coarse_to_fine(x, y, factors, radius, "abs")
            assert np.array_equal(found.path, naive.best_path(expected))


@pytest.mark.parametrize("seed", SEEDS)
def test_the_sparse_method_is_the_defined_one(seed):
    for rng, x, y, options in random_pairs(seed, 10):
        res = rng.choice([0.1, 0.3, 0.5, 1])
        expected = naive.distance(x, y, naive.sparse_cells(x, y, res, **options), **options)
        assert dtw.align(x, y, method="sparse", res=res, **options).distance == close(expected)


def random_collections(seed, count=6):
    rng = np.random.default_rng(seed)
    for _ in range(count):
        channels, lengths = rng.choice([1, 1, 2]), rng.choice(LENGTHS, rng.choice([1, 1, 2, 9]))
        xs, ys = (
            [random_series(rng, channels, rng.choice(lengths)) for _ in range(rng.choice(sizes))]
            for sizes in ([1, 5, 18], [1, 15, 16, 17, 50])
        )
        yield rng, xs, [*ys, ys[0], xs[0]], random_options(rng)


def one_by_one(xs, ys, **options):
    return np.array([[dtw.distance(x, y, **options) for y in ys] for x in xs])


@pytest.mark.usefixtures("pieces")
@pytest.mark.parametrize("seed", SEEDS)
def test_pairwise_is_distance_for_each_pair(seed):
    for rng, xs, ys, options in random_collections(seed):
        expected = one_by_one(xs, ys, **options)
        assert np.array_equal(dtw.pairwise(xs, ys, workers=2, **options), expected)
        assert np.array_equal(dtw.pairwise(xs, **options), one_by_one(xs, xs, **options))
        cutoff = rng.choice(expected.ravel())
        hidden = np.where(expected <= cutoff, expected, np.inf)
        assert np.array_equal(dtw.pairwise(xs, ys, cutoff=cutoff, **options), hidden)


@pytest.mark.usefixtures("pieces")
@pytest.mark.parametrize("seed", SEEDS)
def test_nearest_is_the_head_of_each_sorted_row(seed):
    for rng, xs, ys, options in random_collections(seed):
        everything = one_by_one(xs, ys, **options)
        for k, cutoff in ((1, np.inf), (3, np.inf), (len(ys), rng.choice(everything.ravel()))):
            order = np.argsort(everything, axis=1, kind="stable")[:, :k]
            expected = np.take_along_axis(everything, order, axis=1)
            indices, distances = dtw.nearest(xs, ys, k=k, cutoff=cutoff, **options)
            assert np.array_equal(indices, np.where(expected <= cutoff, order, -1))
            assert np.array_equal(distances, np.where(expected <= cutoff, expected, np.inf))


@pytest.mark.parametrize("cost", ["squared", "abs"])
@pytest.mark.parametrize("seed", range(4))
def test_a_round_of_averaging_moves_each_sample_to_the_centre_of_its_partners(seed, cost):
    rng = np.random.default_rng(seed)
    start, *xs = (rng.normal(size=(rng.integers(20, 40), 2)).cumsum(axis=0) for _ in range(7))
    partners = [[] for _ in start]
    for x in xs:
        for i, j in naive.best_path(naive.matrix(start, x, cost=cost, window=12)):
            partners[i].append(x[j])
    expected = [(np.mean if cost == "squared" else np.median)(some, axis=0) for some in partners]
    rounds = [dtw.average(xs, cost=cost, window=12, start=start, iterations=n) for n in range(6)]
    np.testing.assert_allclose(rounds[1], expected)
    totals = dtw.pairwise(rounds, xs, cost=cost, window=12).sum(axis=1)
    assert (np.diff(totals) <= 1e-9).all()
