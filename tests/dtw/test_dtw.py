"""`sg.dtw` on worked examples, awkward inputs and published results."""

import csv
import json
import math
import pickle
import subprocess
import sys
import tracemalloc

import naive_dtw as naive
import numpy as np
import pandas as pd
import polars as pl
import pytest
from cases import SUNSPOTS, Q, T, shared, walk
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import euclidean, squareform

import shapegrep as sg
from shapegrep import dtw
from shapegrep.cli import run
from shapegrep.dtw import knn

INF = np.inf
X, Y = [1, 2, 3, 3, 7], [1, 2, 2, 2, 2, 2, 2, 4]
METHODS = ["exact", "pruned", "fast", "multiscale", "sparse"]


def test_the_articles_two_matrices():
    assert dtw.matrix([1, 2, 3], [2, 2, 2, 3, 4]).tolist() == [
        [0, INF, INF, INF, INF, INF],
        [INF, 1, 2, 3, 5, 8],
        [INF, 1, 1, 1, 2, 4],
        [INF, 2, 2, 2, 1, 2],
    ]
    assert dtw.matrix([1, 2, 3, 3, 5], Y, window=3).tolist() == [
        [0, INF, INF, INF, INF, INF, INF, INF, INF],
        [INF, 0, 1, 2, 3, INF, INF, INF, INF],
        [INF, 1, 0, 0, 0, 0, INF, INF, INF],
        [INF, 3, 1, 1, 1, 1, 1, INF, INF],
        [INF, 5, 2, 2, 2, 2, 2, 2, INF],
        [INF, INF, 5, 5, 5, 5, 5, 5, 3],
    ]


@pytest.mark.parametrize(
    "cost",
    ["abs", "euclidean", euclidean, lambda a, b: math.fabs(a - b), lambda a, b: abs(a[:1] - b)],
)
def test_the_articles_fastdtw_call(cost):
    found = dtw.align(np.array(X), np.array(Y), method="fast", cost=cost)
    assert found.distance == sum(abs(X[i] - Y[j]) for i, j in found.path) == 5
    assert dtw.distance(X, Y, cost=cost) == dtw.matrix(X, Y, cost=cost)[-1, -1] == 5


@pytest.mark.parametrize(
    ("x", "y", "options", "expected"),
    [
        (X, Y, {"step": "symmetric2"}, 6),
        (X, Y, {"cost": "squared"}, 11),
        ([3], [5], {"step": "symmetric2"}, 2),
        ([0, 0, 4, 0], [0, 4, 0, 0], {"window": 1}, 0),
        ([0, 0, 4, 0], [0, 4, 0, 0], {"window": 0}, 8),
        ([0, 0, 4, 0], [0, 4, 0, 0], {"window": "1%"}, 0),
        ([0, 0, 4, 0], [0, 4, 0, 0], {"penalty": 1.5}, 3),
        ([0, 0, 4, 0], [0, 4, 0, 0], {"itakura": 1}, 8),
        ([1, 2, 3], [1, 1, 2, 2, 3, 3], {"window": 1}, 0),
        ([0, 0, 0], [1, 1, 1], {"method": "pruned"}, 3),
        ([3, 5, 4, 4, 0, 3], [1, 3, 1, 2, 5, 4], {}, 10),
        ([0, 2, 0, 3], [0, 0, 3], {"cost": "squared"}, 4),
        ([0, 2, 0, 3], [0, 0, 3], {"cost": "squared", "method": "sparse"}, 10),
        (np.int16([300, 0]), np.int16([0, 0]), {"cost": "squared"}, 90000),
        (np.uint8([1]), np.uint8([3]), {}, 2),
        ([[0, 0]], [[3, 4]], {}, 7),
        ([[0, 0]], [[3, 4]], {"cost": "euclidean"}, 5),
        ([[0, 0]], [[3, 4]], {"cost": euclidean}, 5),
    ],
)
def test_worked_values(x, y, options, expected):
    assert dtw.align(x, y, **options).distance == expected


def test_open_ends_find_one_series_in_another():
    found = dtw.align(Q, T, open_begin=True, open_end=True)
    assert (found.distance, found.path[:, 1].tolist()) == (0, [3, 4, 5, 6, 7])


@pytest.mark.parametrize("method", METHODS)
def test_only_methods_that_are_sure_claim_to_be_exact(method):
    x, y = walk(300, 1), walk(260, 2)
    found = dtw.align(x, y, method=method)
    assert found.exact == (method in ("exact", "pruned"))
    assert ("approximate" in repr(found)) != found.exact
    assert pickle.loads(pickle.dumps(found)).distance == found.distance


@pytest.mark.parametrize("method", ["fast", "multiscale"])
def test_a_wide_radius_finds_the_best_path(method):
    x, y = walk(300, 1), walk(260, 2)
    for radius in (150, 10**30):
        assert dtw.align(x, y, method=method, radius=radius).distance == dtw.distance(x, y)


def read_only(values):
    values.flags.writeable = False
    return values


@pytest.mark.parametrize(
    "form",
    [
        tuple,
        np.float32,
        np.ma.array,
        pl.Series,
        lambda v: read_only(np.array(v, float)),
        lambda v: np.repeat(np.array(v, float), 2)[::2],
        lambda v: np.array(v, ">f8"),
        lambda v: np.array(v)[:, None],
        lambda v: pd.Series(v[::-1])[::-1],
        lambda v: pd.Series(v, index=range(10, 10 + len(v))),
        lambda v: pd.DataFrame({"level": v}),
        lambda v: sg.Series(np.array(v)),
    ],
)
def test_every_form_of_a_series_is_read_by_position(form):
    assert dtw.distance(form(X), form(Y)) == dtw.align(form(X), Y).distance == 5
    assert dtw.pairwise([form(X)], (form(one) for one in (Y, X))).tolist() == [[5, 0]]


@pytest.mark.parametrize(
    "form", [np.asfortranarray, np.ndarray.tolist, pd.DataFrame, np.ma.array, np.atleast_3d]
)
def test_a_table_holds_a_series_in_each_row(form):
    rows = walk((4, 9))
    assert dtw.pairwise(form(rows))[1, 3] == dtw.distance(rows[1], rows[3])


def test_an_alignment_does_not_change_with_its_input():
    x = np.array(X, float)
    found = dtw.align(x, Y)
    x[:] = 0
    assert found.x.ravel().tolist() == X


ONES, HUGE = np.ones(3), np.array([1e200, -1e200])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dtw.distance(ONES, np.array([1, 2, np.nan])), r"y\[2\] is nan"),
        (lambda: dtw.distance(np.array([1, INF]), ONES, cutoff=1), r"x\[1\] is inf"),
        (lambda: dtw.align([[1, 2], [3, None]], [[1, 2]]), r"x\[1, 1\] is nan"),
        (lambda: dtw.matrix(np.ma.array([1.0, 2], mask=[0, 1]), ONES), r"x\[1\] is nan"),
        (lambda: dtw.distance(ONES, np.ones(0)), "y is empty"),
        (lambda: dtw.distance(np.ones((4, 2)), ONES), "x has 2 channels and y has 1"),
        (lambda: dtw.distance("a.csv", ONES), "x must be a list of numbers"),
        (lambda: dtw.distance(HUGE, -HUGE, cost="squared"), "too large for a float"),
        (lambda: dtw.align(HUGE, -HUGE, cost="squared", method="pruned"), "too large"),
        (lambda: dtw.matrix(HUGE, -HUGE, cost="squared"), "too large"),
        (lambda: dtw.nearest([HUGE], [-HUGE], cost="squared"), "too large"),
        (lambda: dtw.distance(ONES, ONES, window=0.1), "or a share like '10%'"),
        (lambda: dtw.distance(ONES, ONES, window=-1), "`window`"),
        (lambda: dtw.distance(ONES, ONES, window=[1]), "`window`"),
        (lambda: dtw.distance(ONES, ONES, cost="l2"), "'euclidean' or a function"),
        (lambda: dtw.distance([1], [2], cost=lambda a, b: a - b), r"-1.0\)? for x\[0\] and y\[0\]"),
        (lambda: dtw.distance([[1, 2]], [[2, 3]], cost=np.add), "one finite number"),
        (lambda: dtw.distance(ONES, ONES, penalty=-1), "`penalty`"),
        (lambda: dtw.distance(ONES, ONES, cutoff=np.nan), "`cutoff`"),
        (lambda: dtw.distance(ONES, ONES, itakura=0.5), "`itakura`"),
        (lambda: dtw.distance(ONES, ONES, itakura=2, open_end=True), "fixes both ends"),
        (lambda: dtw.distance(ONES, ONES, step="asymmetric"), "`step`"),
        (lambda: dtw.align(ONES, ONES, method="quick"), "`method`"),
        (lambda: dtw.align(ONES, ONES, radius=2), "`radius` goes with"),
        (lambda: dtw.align(ONES, ONES, method="multiscale", factors=4), "list like"),
        (lambda: dtw.align(ONES, ONES, method="multiscale", factors=[2, 0]), "`factors`"),
        (lambda: dtw.align(ONES, ONES, method="sparse", res=0), "`res`"),
        (lambda: dtw.pairwise(ONES), "put it in a list"),
        (lambda: dtw.pairwise([]), "xs is empty"),
        (lambda: dtw.pairwise([ONES], [ONES, []]), r"ys\[1\] is empty"),
        (lambda: dtw.pairwise(np.array([[1, 2], [3, INF]])), r"xs\[1\]\[1\] is inf"),
        (lambda: dtw.pairwise([ONES, np.ones((3, 2))]), r"1 channel and xs\[1\] has 2"),
        (lambda: dtw.pairwise(np.ones((10**5, 1))), "use nearest"),
        (lambda: dtw.nearest([ONES], [ONES], k=2), "only 1 series"),
        (lambda: dtw.average([ONES], cost="euclidean"), "`cost`"),
        (lambda: dtw.matrix(np.ones(10**5), np.ones(10**5)), "needs 80.0 GB"),
        (lambda: dtw.align(np.ones(10**6), np.ones(10**6), method="sparse"), "GB"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(sg.ShapegrepError, match=message):
        call()


def peak_bytes(call):
    call()
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_memory_follows_the_lengths_and_not_their_product():
    x, y = walk(20_000, 1), walk(20_000, 2)
    assert peak_bytes(lambda: dtw.distance(x[:1500], y[:1500], window=5)) < 150e3
    assert peak_bytes(lambda: dtw.align(x, y)) < 8e6


def test_a_narrow_window_takes_time_in_proportion_to_its_band():
    x = walk(10**6)  # The whole table would take minutes.
    assert dtw.distance(x, np.append(x[0], x[:-1]), window=5) == abs(x[-1] - x[-2])


def test_a_long_path_is_the_one_that_the_matrix_gives():
    x, y = walk(2600, 1), walk(2300, 2)
    expected = naive.best_path(dtw.matrix(x, y, cost="squared"))
    for method in ("exact", "pruned"):
        assert np.array_equal(dtw.align(x, y, method=method, cost="squared").path, expected)


def warped_copies(shape, count, seed):
    rng = np.random.default_rng(seed)
    paces = (np.cumsum(rng.uniform(0.2, 2, rng.integers(50, 70))) for _ in range(count))
    return [shape(pace / pace[-1]) + rng.normal(0, 0.02, len(pace)) for pace in paces]


def test_pairwise_feeds_scipys_clustering():
    series = warped_copies(lambda t: np.sin(9 * t), 6, 1) + warped_copies(np.square, 5, 2)
    groups = fcluster(linkage(squareform(dtw.pairwise(series)), "average"), 2, "maxclust")
    assert (groups == groups[0]).tolist() == [True] * 6 + [False] * 5


@pytest.mark.parametrize(
    "options", [{}, {"cost": "squared", "window": 5}, {"penalty": 0.3}, {"open_end": True}]
)
@pytest.mark.parametrize("channels", [1, 2])
def test_float32_keeps_five_digits_at_any_level(options, channels):
    xs = [1e9 + walk((40 if seed % 9 else 33, channels), seed) for seed in range(70)]
    exact = dtw.pairwise(xs[:9], xs, **options)
    table = dtw.pairwise(xs[:9], xs, dtype=np.float32, **options)
    found, distances = dtw.nearest(xs[:9], xs, k=3, dtype="float32", **options)
    assert (table.dtype, distances.dtype) == (np.float32, np.float32)
    assert table == pytest.approx(exact, rel=1e-5)
    assert np.array_equal(found, np.argsort(exact)[:, :3])
    assert distances == pytest.approx(np.sort(exact)[:, :3], rel=1e-5)
    assert xs[0][0, 0] > 1e8  # The caller's arrays are untouched.


def test_float32_takes_a_cutoff_and_names_what_it_cannot_hold():
    xs = walk((30, 40)).T
    exact = dtw.pairwise(xs, cutoff=50)
    assert dtw.pairwise(xs, cutoff=50, dtype="f4") == pytest.approx(exact, rel=1e-5)
    assert 0 < np.isinf(exact).mean() < 1
    with pytest.raises(sg.ShapegrepError, match="too large"):
        dtw.pairwise(xs * 1e30, cost="squared", dtype="f4")
    with pytest.raises(sg.ShapegrepError, match="`dtype` must be float32 or float64"):
        dtw.pairwise(xs, dtype="int8")


def test_the_average_keeps_a_peak_that_the_mean_blurs():
    peaks = [np.exp(-(((np.arange(80) - at) / 3) ** 2)) for at in range(20, 60, 4)]
    assert np.mean(peaks, axis=0).max() < 0.2
    assert dtw.average(peaks).max() == pytest.approx(1, abs=0.01)


def test_lower_bounds_spare_most_distances(monkeypatch):
    started, find = [], knn.find_nearest
    monkeypatch.setattr(knn, "find_nearest", lambda *given: started.append(find(*given)))
    query, *corpus = walk((100, 1001)).T
    indices, _ = dtw.nearest(query, corpus, window=5)
    assert indices.tolist() == [[dtw.pairwise([query], corpus, window=5).argmin()]]
    assert sum(started) < 50


@pytest.mark.parametrize(
    "name", ["ArrowHead", "CBF", "ECG200", "GunPoint", "ItalyPowerDemand", "Trace"]
)
def test_the_ucr_archives_error_rates(name):
    with shared("data/ucr/published_1nn.csv").open() as file:
        published = next(row for row in csv.DictReader(file) if row["name"] == name)
    train, test = (np.loadtxt(shared(f"data/ucr/{name}/{name}_{p}.tsv")) for p in ("TRAIN", "TEST"))
    windows = {
        "euclidean": 0,
        "dtw_learned": published["learned_w_percent"] + "%",
        "dtw_full": None,
    }
    for column, window in windows.items():
        indices, _ = dtw.nearest(test[:, 1:], train[:, 1:], window=window, cost="squared")
        error = np.mean(train[indices[:, 0], 0] != test[:, 0])
        assert round(error, 4) == float(published[f"err_{column}"])


def test_the_picture_holds_the_links_the_costs_and_the_path(tmp_path):
    found = dtw.align([1, 2, 3, 3, 5], Y, window=3)
    links, costs = found.plot(tmp_path / "a.png", names=("$a^$", "b")).axes[:2]
    assert [
        link[:, 0].tolist() for link in links.collections[0].get_segments()
    ] == found.path.tolist()
    assert costs.lines[0].get_xydata()[:, ::-1].tolist() == found.path.tolist()
    assert costs.images[0].get_array()[0].tolist() == [0, 1, 1, 1, None, None, None, None]


@pytest.mark.parametrize(
    "found",
    [
        lambda: dtw.align([1], [1]),
        lambda: dtw.align(X, Y, cutoff=1, open_begin=True),
        lambda: dtw.align(walk((90, 6)), walk((70, 6), 1), cost=euclidean),
        lambda: dtw.align(walk(10**5), walk(10**5, 1), method="fast"),
    ],
)
def test_any_alignment_can_be_drawn(found, tmp_path):
    found().plot(tmp_path / "a.svg")
    assert (tmp_path / "a.svg").stat().st_size < 2e6


def test_dtw_loads_on_first_use():
    code = "import shapegrep as sg; print(sg.dtw.distance([1], [3]), hasattr(sg, 'other'))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "2.0 False\n"


def test_the_command_gives_the_librarys_alignment(capsys):
    options = "--cost squared --window 10% --step symmetric2 --penalty 2 --open-end --method fast"
    arguments = ["align", "-3,80,150,20", str(SUNSPOTS), "--format=json", "--radius", "3"]
    assert run(arguments + options.split()) == 0
    rules = {"cost": "squared", "window": "10%", "step": "symmetric2", "penalty": 2}
    found = dtw.align(
        [-3, 80, 150, 20], sg.read(SUNSPOTS), method="fast", radius=3, open_end=True, **rules
    )
    assert json.loads(capsys.readouterr().out) == {
        "distance": found.distance,
        "steps": len(found.path),
        "method": "fast",
        "exact": False,
        "path": found.path.tolist(),
    }


def test_the_command_reports_rows_as_they_stand_in_the_file(tmp_path, capsys):
    file = tmp_path / "rooms.csv"
    file.write_text("date,north,south\n2024-01-03,3,30\n2024-01-02,,10\n2024-01-01,1,10\n")
    command = ["align", str(file), str(file), "--value", "north", "--value-b", "south"]
    assert run(command) == 2
    assert "no value in row 1: fill the gaps, or give --drop-missing" in capsys.readouterr().err
    assert run([*command, "--drop-missing", "--normalize", "z", "--path", "--format", "csv"]) == 0
    assert capsys.readouterr().out.splitlines() == [
        "a_row,a_time,a_value,b_row,b_time,b_value",
        "2,2024-01-01,1.0,2,2024-01-01,10.0",
        "2,2024-01-01,1.0,1,2024-01-02,10.0",
        "0,2024-01-03,3.0,0,2024-01-03,30.0",
    ]


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        ("--cutoff 0.5", 1, "the distance is above --cutoff 0.5"),
        ("--window half", 2, "--window must be"),
        ("--res 0.5", 2, "--res goes with --method sparse"),
        (
            "--method multiscale --factors 2,x",
            2,
            "--factors must be a whole number, 2 or more, not 'x'",
        ),
    ],
)
def test_the_commands_exit_codes(options, code, message, capsys):
    assert run(["align", "1,2", "1,3", *options.split()]) == code
    assert message in capsys.readouterr().err
