"""`sg.dtw` on groups and dicts, and with `normalize`."""

import json

import numpy as np
import pytest
from cases import walk
from scipy.spatial.distance import squareform
from scipy.stats import zscore

import shapegrep as sg
from shapegrep import dtw
from shapegrep.cli import run

BATCHES = {"b7": walk(30, 1), "a2": walk(41, 2), "c5": walk(35, 3)}
SERIES = list(BATCHES.values())


@pytest.fixture(params=["dict", "groups"])
def batches(request):
    if request.param == "dict":
        return BATCHES
    keys = np.repeat(list(BATCHES), list(map(len, SERIES)))
    return sg.read_groups({"batch": keys, "level": np.concatenate(SERIES)}, by="batch")


def test_pairwise_keeps_the_keys(batches):
    table = dtw.pairwise(batches)
    assert table.rows == table.columns == list(BATCHES)
    assert table["a2", "c5"] == dtw.distance(BATCHES["a2"], BATCHES["c5"])
    assert table.to_dict()["a2"]["c5"] == table.to_pandas().loc["a2", "c5"] == table["a2", "c5"]
    np.testing.assert_array_equal(squareform(table), squareform(dtw.pairwise(SERIES)))


def test_a_list_beside_keys_goes_by_position(batches):
    table = dtw.pairwise(batches, [BATCHES["c5"]])
    assert (table.columns, table["c5", 0]) == ([0], 0)
    assert dtw.pairwise([BATCHES["c5"]], batches)[0, "c5"] == 0


def test_nearest_keeps_the_keys(batches):
    keys, distances = dtw.nearest(batches, batches, k=2, cutoff=0)
    assert keys == {key: [key, None] for key in BATCHES}
    assert distances == {key: [0, np.inf] for key in BATCHES}
    assert dtw.nearest(BATCHES["a2"], batches) == ([["a2"]], [[0]])
    assert dtw.nearest(batches, SERIES)[0] == {"b7": [0], "a2": [1], "c5": [2]}


def test_average_takes_keys(batches):
    np.testing.assert_array_equal(dtw.average(batches), dtw.average(SERIES))


def test_lists_still_give_arrays():
    results = [dtw.pairwise(SERIES), *dtw.nearest(SERIES, SERIES)]
    assert [type(result) for result in results] == [np.ndarray] * 3


def test_a_large_table_prints_its_corner_and_keys_stay_text():
    lines = repr(dtw.pairwise({f"\x1b{number}": [number] for number in range(30)})).splitlines()
    assert lines[2].split()[:3] == ["\\x1b1", "1", "0"]
    assert (len(lines), lines[-1]) == (22, "the first of 30 by 30 distances")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dtw.pairwise({"a": [1, 2], "b": [1, np.nan]}), r"xs\['b'\]\[1\] is nan"),
        (lambda: dtw.average({"a": [1, 2], "b": [[1, 2]]}), r"xs\['a'\] has 1 channel and xs\['b'"),
        (lambda: dtw.nearest({"a": 1, "b": 2}, SERIES), r"queries\['a'\]"),
        (lambda: dtw.pairwise({}), "xs is empty"),
        (lambda: dtw.pairwise(BATCHES)["a2", "zz"], "no column has the key 'zz'"),
        (lambda: dtw.pairwise(BATCHES)["a2"], "a row and a column"),
        (lambda: dtw.distance([1], [2], normalize=True), "`normalize` must be one of"),
    ],
)
def test_errors_name_the_key(call, message):
    with pytest.raises(sg.ShapegrepError, match=message):
        call()


@pytest.mark.parametrize("channels", [(), (2,)])
@pytest.mark.parametrize(
    ("normalize", "by_hand"), [("z", zscore), ("center", lambda x: x - x.mean(axis=0))]
)
def test_every_function_normalizes(normalize, by_hand, channels):
    given = [50 * seed + seed * walk((30, *channels), seed) for seed in (1, 2, 3)]
    copies = np.array(given)
    prepared = list(map(by_hand, given))
    calls = [
        lambda xs, **options: dtw.distance(xs[0], xs[1], **options),
        lambda xs, **options: dtw.matrix(xs[0], xs[1], **options),
        lambda xs, **options: dtw.align(xs[0], xs[1], **options).distance,
        lambda xs, **options: dtw.pairwise(xs, **options),
        lambda xs, **options: dtw.pairwise(xs, xs[:2], **options),
        lambda xs, **options: dtw.nearest(xs[:1], xs[1:], k=2, **options)[1],
        lambda xs, **options: dtw.average(xs, start=xs[0], **options),
    ]
    for call in calls:
        for form in (given, copies):
            np.testing.assert_allclose(call(form, normalize=normalize), call(prepared), atol=1e-9)
    np.testing.assert_array_equal(given, copies)
    assert given[0].mean() > 20


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_z_holds_at_any_scale_and_a_constant_becomes_zero(scale):
    assert dtw.distance(scale * SERIES[0], SERIES[0], normalize="z") == pytest.approx(0, abs=1e-9)
    assert dtw.distance([0.1 * scale] * 7, [-1, 1], normalize="z") == 7


@pytest.mark.parametrize("normalize", ["none", "center", "z"])
def test_the_command_agrees(capsys, normalize):
    assert run(["align", "1,5,2", "10,90,30,20", "--normalize", normalize, "--format", "json"]) == 0
    expected = dtw.distance([1, 5, 2], [10, 90, 30, 20], normalize=normalize)
    assert json.loads(capsys.readouterr().out)["distance"] == expected
