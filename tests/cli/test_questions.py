"""Counts and back-tests on the command line."""

import json

import numpy as np
import polars as pl
import pytest
from cases import SUNSPOTS

import shapegrep as sg


@pytest.fixture
def peaks(tmp_path):
    """Site a has six peaks on each of its first two days, and site b has none."""
    rows = np.arange(3 * 240)
    bumps = np.maximum(0, 5 - abs(rows % 40 - 20)) * (rows < 480)
    times = np.datetime64("2024-01-01", "ms") + 360_000 * rows
    sites = {"a": bumps, "b": rows}
    tables = [pl.DataFrame({"time": times, "site": k, "level": v}) for k, v in sites.items()]
    pl.concat(tables).write_csv(tmp_path / "peaks.csv")
    return "search", "0,1,0", tmp_path / "peaks.csv", "--by", "site", "--duration", "9..13rows"


def test_a_count_is_of_every_occurrence_and_not_the_top_ten(shapegrep, peaks):
    assert shapegrep(*peaks, "--count")[:2] == (0, "12\n")
    assert shapegrep(*peaks, "--count", "--top", "3")[:2] == (0, "3\n")
    assert shapegrep(*peaks, "--count", "--rule", "height > 99")[:2] == (1, "0\n")
    assert json.loads(shapegrep(*peaks, "--count", "--format", "json")[1]) == {"count": 12}


def test_counts_list_the_days_and_keys_that_have_none(shapegrep, peaks):
    def lines(by):
        return shapegrep(*peaks, "--count-by", by, "--format", "csv")[1].splitlines()

    assert lines("day") == ["day,count", "2024-01-01,6", "2024-01-02,6", "2024-01-03,0"]
    assert lines("key") == ["key,count", "a,12", "b,0"]
    code, _, error = shapegrep(*peaks, "--count-by", "colour")
    assert code == 2
    assert "colour" in error


def test_a_backtest_gives_the_librarys_alerts(shapegrep):
    options = "--duration 9y..14y --min-score 0.95 --delay 1y --horizon 2y --format json"
    code, out, error = shapegrep("backtest", "0,3,1,0", SUNSPOTS, *options.split())
    test = sg.backtest(
        SUNSPOTS, "0,3,1,0", duration="9y..14y", min_score=0.95, delay="1y", horizon="2y"
    )
    alerts = [(one["end_row"], one["known_at"]) for one in map(json.loads, out.splitlines())]
    assert code == 0
    assert alerts == [(m.end_row, m.known_at.date().isoformat()) for m in test.matches]
    assert str(test.outcomes) in error
