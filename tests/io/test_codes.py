"""Codes like -9999 are missing only where they cannot be measurements."""

import numpy as np
import pytest
from cases import walk

import shapegrep as sg
from shapegrep.io.tables.codes import CodeFilter


def column(low, high, code, rows):
    """300 values from low to high, of which that many are the code."""
    rng = np.random.default_rng(0)
    values = rng.uniform(low, high, 300).round(1)
    values[rng.choice(300, rows, replace=False)] = code
    return values


@pytest.mark.parametrize("code", [-9999, -999, -999.9, -32768, 65535, 9999, 9.99e37, -99.99])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_codes_far_outside_the_rest_are_missing(tmp_path, code, dtype):
    values = (20 + walk(200) / 3).astype(dtype)
    values[[0, 70]] = code
    np.save(tmp_path / "a.npy", values)
    for series in (sg.read({"v": values}), sg.read(tmp_path / "a.npy")):
        assert np.flatnonzero(np.isnan(series.values)).tolist() == [0, 70]
        assert "took 2 values" in series.notes[0]
    for missing in ([], -1):
        assert np.array_equal(sg.read({"v": values}, missing=missing).values, values)


@pytest.mark.parametrize(
    "values",
    [
        [900, 999, 1100],
        [-1500, -999, 20],
        [0, 65535, 0, 65535],
        [-32768, -31000, 30000, 32767],
        [3, -200, 7],
    ],
)
def test_codes_that_may_be_values_stay(values):
    assert sg.read({"v": values}).values.tolist() == values


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("low", "high", "code", "rows", "is_noted"),
    [
        (899, 899, 999, 260, True),
        (899, 899, 999, 2, True),
        (898, 902, 999, 3, True),
        (10, 30, 99, 90, True),
        (2, 5, 99, 3, True),
        (2, 5, 99.9, 3, True),
        (10, 20, 999, 100, True),
        (0, 5000, 99999, 100, True),
        (0, 3000, 9999, 1, True),
        (0, 0, 65535, 10, True),
        (0, 5000, -99, 3, True),
        (-300, 300, -999, 3, True),
        (-62, -60, -99, 3, True),
        *((1, 5000, 10**power, 1, False) for power in range(5, 11)),
        (1, 5000, 2**32, 1, False),
        (1e29, 9e29, 1e30, 5, False),
    ],
)
def test_what_can_be_a_measurement_is_kept(low, high, code, rows, is_noted, dtype):
    values = column(low, high, code, rows).astype(dtype)
    series = sg.read({"v": values})
    assert np.array_equal(series.values, values)
    assert any("`missing`" in note for note in series.notes) == is_noted


@pytest.mark.parametrize(
    ("low", "high", "code", "rows"),
    [
        (0, 50, 9.96921e36, 200),
        (-1e6, 1e6, -(2**31), 100),
        (0, 1e6, -9999, 1),
        (0, 0, -9999, 100),
        (-30, 40, -999, 100),
        (-2, 45, -200, 30),
        (2, 1479, -200, 50),
        (990, 1030, 9999.9, 5),
        (15, 25, 65535, 1),
    ],
)
def test_what_cannot_be_a_measurement_is_missing(low, high, code, rows):
    values = column(low, high, code, rows)
    assert np.array_equal(np.isnan(sg.read({"v": values}).values), values == code)


def test_one_large_payment_is_an_anomaly():
    amounts = column(10, 5000, 100_000, 1)
    best = sg.anomalies({"amount": amounts})[0]
    assert best.start_row <= amounts.argmax() <= best.end_row


@pytest.mark.parametrize("seed", range(10))
def test_a_stream_is_judged_by_its_past_however_it_is_cut(seed):
    rng = np.random.default_rng(seed)
    values = np.abs(walk(400, seed)) ** rng.uniform(1, 3)
    values[rng.integers(400, size=40)] = rng.choice([-9999, -200, 99, 999, 9999, 1e30], 40)
    at_once = CodeFilter(values)(values)
    without_codes = CodeFilter(values)
    pieces = map(without_codes, np.split(values, np.sort(rng.integers(400, size=30))))
    np.testing.assert_array_equal(np.concatenate(list(pieces)), at_once)
    assert np.isnan(at_once[values == 1e30]).all()
    assert not np.isnan(at_once[values == 99]).any()
