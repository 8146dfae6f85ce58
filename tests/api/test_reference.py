"""The results of the R package TSPatternQuery 0.1.0 (Joshua Marsh), with its faults corrected."""

import json
import math

import numpy as np
import pytest
from cases import shared

import shapegrep as sg

EXPRESSIONS = {
    "variance_gt": "var > {value}",
    "mean_diff_gt_zero": "last > first",
    "middle_peak_higher": "p3 > p1 and p3 > p5",
}


def cases(name):
    found = json.loads(shared(f"data/tspatternquery/{name}.json").read_text())
    assert found
    return [(case, case["expected"]) for case in found]


def time_axes(case):
    return case["t"], (np.array(case["t"]) * 1000).astype("M8[ms]")


def test_match():
    for case, expected in cases("match"):
        arguments = case["y"], case["template"]
        if "error" in expected:
            with pytest.raises(sg.ShapegrepError):
                sg.matches_template(*arguments, case["threshold"])
            continue
        rho = math.nan if expected["rho"] is None else expected["rho"]
        assert sg.spearman(*arguments) == pytest.approx(rho, nan_ok=True), case["name"]
        assert sg.matches_template(*arguments, case["threshold"]) is expected["match"], case["name"]


def test_pips():
    for case, expected in cases("pips"):
        for times in time_axes(case):
            if "error" in expected:
                with pytest.raises(sg.ShapegrepError):
                    sg.pips(case["y"], case["k"], time=times)
            else:
                rows = sg.pips(case["y"], case["k"], time=times)
                assert rows.tolist() == expected["indices"], case["name"]


def test_query():
    for case, expected in cases("query"):
        prefilter, rules = (
            test and EXPRESSIONS[test["kind"]].format(**test)
            for test in (case["distinctive_feature"], case["ruleset"])
        )
        for times in time_axes(case):
            matches = sg.query(
                case["y"],
                sg.sketch(case["template"], case["template_intervals"]),
                time=times,
                window=case["window_length"],
                rho=case["threshold"],
                prefilter=prefilter,
                rules=rules,
            )
            found = [
                {
                    "start": m.start_row,
                    "end": m.end_row,
                    "pips": list(m.pip_rows),
                    "rho": pytest.approx(m.rho),
                }
                for m in matches
            ]
            assert found == expected["matches"], case["name"]


def test_variance_density():
    for case, expected in cases("pdf"):
        density = sg.variance_density(case["y"], case["window_length"])
        assert density.variances == pytest.approx(expected["variances"])
        assert density.bandwidth == pytest.approx(expected["bandwidth"])
        assert density.x == pytest.approx(expected["x"])
        assert density.mode == pytest.approx(expected["max_prob_var"])
        # R bins the variances first; ours is the exact sum.
        assert density.density == pytest.approx(
            expected["density"], abs=0.005 * density.density.max()
        )
