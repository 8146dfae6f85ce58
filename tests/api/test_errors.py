"""Bad arguments get one line that names them."""

import numpy as np
import pytest
from cases import EXACT, SUNSPOTS, Q, T, walk

import shapegrep as sg

DAYS = np.datetime64("2020-01-01") + np.arange(len(T))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"data": []}, "the data has no samples"),
        ({"data": 5}, "the data must be a list"),
        ({"data": None}, "the data must be a list"),
        ({"data": [1, "a", 3]}, "row 1 of the data is 'a'"),
        ({"data": [[1, 2], [3]]}, "differ in length"),
        ({"data": [1j, 2j]}, "real numbers"),
        ({"data": np.ones((2, 2, 2))}, "3 dimensions"),
        ({"data": np.ones((2, 1000))}, "time along the first axis"),
        ({"data": np.ones((20, 2))}, r"1 channel\(s\) and the data has 2"),
        (
            {"data": {"a": range(20), "b": range(20)}, "value": ["a", "b"]},
            "choose one of 'a', 'b' with `value`",
        ),
        ({"data": "no such file.csv"}, "cannot read 'no such file.csv'"),
        ({"data": SUNSPOTS.parent}, "there is no column 'sunspots' in 'co2_mauna_loa_weekly.csv'"),
        ({"data": SUNSPOTS, "value": "sunpsots"}, "did you mean 'sunspots'"),
        ({"data": SUNSPOTS, "value": "date"}, "'date' holds text that is not a number"),
        ({"data": SUNSPOTS, "value": 3}, "`value` must be"),
        ({"data": SUNSPOTS, "time": "when"}, "`time` 'when' is not a column"),
        ({"data": SUNSPOTS, "pattern": "2020..2021"}, "holds 0 samples.*1749-01-01 to 2009-06-01"),
        ({"data": SUNSPOTS, "pattern": "1900-13-01..1910"}, "write it like 2008-01-01"),
        ({"pattern": [1]}, "at least 2 samples"),
        ({"pattern": [np.nan, np.nan, 1]}, "at least 2 samples"),
        ({"pattern": []}, "the pattern has no samples"),
        ({"pattern": "1,2,x"}, "a sketch"),
        ({"value": "price"}, "`value` names a column"),
        ({"time": [1, 2]}, "`time` has 2 entries for 11 samples"),
        ({"time": 5}, "`time` must be"),
        ({"time": ["a"] * 11}, "neither times nor numbers"),
        ({"time": DAYS, "duration": 60}, "try 60d or 60rows"),
        ({"time": DAYS, "duration": "6M"}, "6min or 6mo"),
        ({"time": DAYS, "duration": ("5d", "9rows")}, "mixes kinds"),
        ({"time": DAYS, "duration": "4d", "max_gap": "3rows"}, "`max_gap` in time"),
        ({"time": DAYS, "duration": "4d", "max_gap": "1h"}, "less than the usual step"),
        ({"duration": "5d"}, "no time column"),
        ({"duration": "5 parsecs"}, "not a length"),
        ({"duration": (9, 5)}, "shortest first"),
        ({"duration": (1, 2, 3)}, "one length or"),
        ({"duration": 0}, "above 0"),
        ({"duration": np.nan}, "above 0"),
        ({"duration": 1}, "2 or more"),
        ({"duration": 4.5}, "whole number"),
        ({"top": 0}, "`top`"),
        ({"top": 2.5}, "`top`"),
        ({"top": True}, "`top`"),
        ({"min_score": 90}, "`min_score` must be a number up to 1"),
        ({"min_score": np.nan}, "`min_score`"),
        ({"workers": 0}, "`workers`"),
        ({"method": "dtw"}, "`method`"),
        ({"progress": "yes"}, "`progress`"),
        ({"data": walk(5000), "pattern": "0,1,0", "method": EXACT}, "exact mode is limited"),
    ],
)
def test_search(arguments, message):
    with pytest.raises(ValueError, match=message) as caught:
        sg.search(**({"data": T, "pattern": Q} | arguments))
    assert caught.type is sg.ShapegrepError
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: sg.DTW(warp=10), "`warp` must be a number from 0 to 1"),
        (lambda: sg.DTW(resolution=2), "`resolution`"),
        (lambda: sg.DTW(resolution=10**9), "limited to"),
        (lambda: sg.DTW(resolution="full"), "`resolution`"),
        (lambda: sg.DTW(normalize="Z"), "'z', 'center', 'none'"),
        (lambda: sg.DTW(shape_only="no"), "`shape_only` must be True or False, not 'no'"),
        (lambda: sg.sketch([1]), "at least 2 points"),
        (lambda: sg.sketch([1, np.nan]), "point 1"),
        (lambda: sg.sketch([1, 2, 3], [5]), "needs 2"),
        (lambda: sg.sketch([1, 2, 3], [5, -1]), "above 0"),
        (lambda: sg.sketch([1, 2], 5), "must be a list"),
        (lambda: sg.PIP(rho=1.5), "`rho` must be a number from 0 to 1"),
        (lambda: sg.PIP(distance="manhattan"), "'vertical'"),
        (lambda: sg.query(T, [1, 1, 1]), "template is flat"),
        (lambda: sg.query(T, Q, rho=-0.1), "`rho`"),
        (lambda: sg.query(T, Q, window="5d"), "no times"),
        (lambda: sg.query(T, "spike"), "give `window`"),
        (lambda: sg.query(np.ones((9, 2)), Q), "one channel"),
        (lambda: sg.search(T, [1, 1, 1], method=sg.PIP()), "flat"),
        (lambda: sg.search(walk((9, 2)), walk((3, 2)), rules="var > 1"), "one channel"),
        (lambda: sg.search(T, Q, rules=5), "`rules` must be"),
        (lambda: sg.pips(T, 12), "`k` is 12, but the data has 11"),
        (lambda: sg.pips(T, 1), "`k` must be"),
        (lambda: sg.spearman(T, Q), "11 points and the template 5"),
        (lambda: sg.matches_template(Q, Q, 2), "`rho`"),
        (lambda: sg.variance_density(T, 11), "make it shorter"),
        (lambda: sg.read([1, 2]), "must be a path or a table"),
    ],
)
def test_other_calls(make, message):
    with pytest.raises(sg.ShapegrepError, match=message):
        make()


@pytest.mark.parametrize("method", [sg.DTW(), EXACT])
@pytest.mark.parametrize("values", [np.full(50, np.nan), np.zeros(50), [np.nan] * 49 + [1]])
def test_data_with_nothing_to_find_says_why(method, values):
    matches = sg.search(values, Q, method=method)
    assert not matches
    assert matches.notes
