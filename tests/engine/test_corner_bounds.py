"""Windows are dropped before their corners are found only if they would fail the rule."""

import pytest
from cases import HEAD_AND_SHOULDERS, walk

import shapegrep as sg
from shapegrep.engine import user_tests

RULES = [
    "p3 - p0 > 18",
    "p6 > p0 + 2 and p3 > p1",
    "abs(p1 - p5) < 1 or p3 - p6 > 20",
    "not (p3 - p2 < 12)",
    "(p3 - p0) / (t3 - t0) > 0.5",
    "t6 - t0 > 100 and t1 < 30",
]


@pytest.mark.parametrize("rule", RULES)
def test_bounds_change_no_match(rule, monkeypatch):
    def found():
        pattern = sg.sketch(HEAD_AND_SHOULDERS)
        matches = sg.search(walk(20_000, 5), pattern, duration=(40, 160), rules=rule, top=30)
        return [(match.start_row, match.end_row, match.score) for match in matches]

    monkeypatch.setattr(user_tests, "_LEAST_SHARE_RULED_OUT", 2)
    without_bounds = found()
    monkeypatch.setattr(user_tests, "_LEAST_SHARE_RULED_OUT", 0)
    monkeypatch.setattr(user_tests, "_SAMPLE_STRIDE", 1)
    assert without_bounds
    assert found() == without_bounds
