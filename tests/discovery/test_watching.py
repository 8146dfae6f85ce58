"""Anomalies as they happen."""

import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from discovering import with_notches

import shapegrep as sg
from shapegrep.cli import run
from shapegrep.discovery.anomalies import online


def noise(size=4000, seed=0):
    return np.random.default_rng(seed).normal(size=size)


def faulty():
    values = noise()
    values[[500, 1200]] += 40
    values[2000:2060] -= 30
    values[3000:] += 20
    values[3500] += 40
    return values


def known(matches):
    return [match.known_at for match in matches]


def test_each_fault_gives_one_prompt_alert():
    alerts = sg.Watcher("anomaly").push(faulty())
    assert known(alerts) == [500, 1200, 2000, 3000, 3500]
    assert [match.end_row for match in alerts] == known(alerts)
    assert alerts[2].description.startswith("drops to -")
    assert min(match.score for match in alerts) >= 0.5


def test_blocks_change_nothing_and_a_backtest_is_the_same():
    values = faulty()[:1300]
    whole = sg.Watcher("anomaly").push(values)
    assert len(whole) == 2
    assert sg.backtest(values, "anomaly").matches == whole
    for size in (1, 37):
        watcher = sg.Watcher("anomaly")
        blocks = values.tolist() if size == 1 else np.split(values, range(size, 1300, size))
        assert whole == [match for block in blocks for match in watcher.push(block)]


def test_the_future_changes_no_alert():
    values = faulty()
    assert (
        sg.backtest(values[:2001], "anomaly").matches == sg.backtest(values, "anomaly").matches[:3]
    )


def test_a_new_shape_is_an_alert():
    [alert] = sg.backtest(with_notches([3000], 4000), "anomaly").matches
    assert 3005 <= alert.known_at <= 3040


def test_a_new_level_becomes_normal_in_bounded_memory(monkeypatch):
    monkeypatch.setattr(online, "MAX_PAST", 1000)
    values = noise(6000)
    values[1500:5000] += 20
    watcher = sg.Watcher("anomaly")
    # The old level has been forgotten, so the return to it is news.
    alerts = watcher.push(values)
    assert known(alerts) == [1500, 5000]
    assert min(alerts[1].normal.rows) > 3500


def test_many_series_and_channels():
    watcher = sg.Watcher("anomaly")
    times = np.datetime64("2024-01-01T00:00") + np.arange(600)
    values = noise((600, 2, 3))
    values[400, 1, 2] = 30
    alerts = []
    for time, samples in zip(times, values, strict=True):
        alerts += watcher.push(samples[0], time, "a")
        alerts += watcher.push(samples[1], time, "b")
    assert [(match.key, match.channel, match.start_row) for match in alerts] == [("b", 2, 400)]
    assert str(alerts[0].known_at) == "2024-01-01 06:40:00"
    with pytest.raises(sg.ShapegrepError, match="the first had 3"):
        watcher.push(np.zeros((1, 2)), times[-1:] + 1, "a")


def test_missing_samples_are_no_alerts():
    values = with_notches([], 3000)
    values[[700, 1301]] = np.nan
    values[2000:2130] = np.nan
    assert not sg.backtest(values, "anomaly").matches


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"duration": 20}, "leave out `duration`"),
        ({"rules": "height > 1"}, "leave out `rules`"),
        ({"min_score": 0}, "raise `min_score`"),
        ({"min_score": 2}, "`min_score`"),
    ],
)
def test_what_a_watch_for_anomalies_cannot_take(options, message):
    with pytest.raises(sg.ShapegrepError, match=message):
        sg.Watcher("anomaly", **options)


def test_the_commands(tmp_path, capsys):
    file = tmp_path / "data.csv"
    pl.DataFrame({"value": faulty()[:1300]}).write_csv(file)
    assert run(["backtest", "anomaly", str(file), "--format", "json"]) == 0
    tested = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    command = [sys.executable, "-m", "shapegrep", "watch", "anomaly", "--format", "json"]
    lines = subprocess.run(command, input=file.read_bytes(), capture_output=True, check=True).stdout
    watched = [json.loads(line) for line in lines.splitlines()]
    assert [alert["known_at"] for alert in watched] == [500, 1200]
    assert [alert["description"] for alert in watched] == [alert["description"] for alert in tested]
