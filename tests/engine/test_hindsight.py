"""A back-test of a file gives what the watch command gives on the same lines."""

import json
import sys
from datetime import datetime, timedelta

import numpy as np
import pytest
from cases import drawn

import shapegrep as sg
from shapegrep.cli import run

OPTIONS = ["--duration", "20..40rows", "--min-score", "0.9", "--value", "v", "--format", "json"]


def clean_rows():
    values = 20 + np.random.default_rng(0).normal(0, 0.05, 600)
    for start in range(40, 560, 70):
        values[start : start + 30] += drawn([0, 5, 0], 30)
    moments = (datetime(2024, 1, 1) + timedelta(seconds=second) for second in range(600))
    return [[str(t), f"{v:.4f}", "ok"] for t, v in zip(moments, values, strict=True)]


def late_repeat(rows):
    rows.insert(500, [rows[55][0], "-40", "late"])


def late_row(rows):
    rows.insert(300, rows.pop(125))


def code_that_later_values_explain(rows):
    rows[120][1] = "999"
    rows[590][1] = "900"


def code_that_only_later_rows_make_rare(rows):
    for row in rows[8:16]:
        row[1] = "9999"


def quoted_line_breaks(rows):
    rows[2][2] = '"first\n\nsecond, 2"'
    rows[100][2] = '"a ""b""\r\nc 3\nd"'


def status_and_empty_rows(rows):
    rows.insert(100, ["", "", ""])
    rows.insert(200, [""])


def coarse_stamps(rows):
    for row in rows:
        row[0] = row[0][:-1] + "0"


def far_ahead(rows):
    rows[200][0] = "2024-01-02 00:00:00"


def alerts(capsys, arguments):
    assert run(arguments) == 0
    found = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    return [{name: alert[name] for name in alert if name != "next"} for alert in found]


@pytest.mark.parametrize(
    ("spoil", "more"),
    [
        (late_repeat, []),
        (late_repeat, ["--delay", "auto"]),
        (late_row, []),
        (code_that_later_values_explain, []),
        (code_that_only_later_rows_make_rare, []),
        (quoted_line_breaks, []),
        (status_and_empty_rows, []),
        (coarse_stamps, []),
        (coarse_stamps, ["--rate", "1"]),
        (far_ahead, []),
        (late_row, ["--hold", "--step", "1s"]),
    ],
)
def test_a_backtest_of_a_file_is_a_watch_of_its_lines(tmp_path, capsys, monkeypatch, spoil, more):
    spoil(rows := clean_rows())
    path = tmp_path / "log.csv"
    path.write_bytes("\n".join(["time,v,note", *map(",".join, rows), ""]).encode())
    options = [*OPTIONS, "--delay", "0", *more]
    with path.open() as lines:
        monkeypatch.setattr(sys, "stdin", lines)
        watched = alerts(capsys, ["watch", "0,1,0", *options])
    assert len(watched) >= 6
    assert alerts(capsys, ["backtest", "0,1,0", str(path), *options]) == watched


def test_a_stray_quote_does_not_swallow_the_stream(tmp_path, capsys, monkeypatch):
    rows = clean_rows()
    rows[20][2] = '"never closed'
    (path := tmp_path / "log.csv").write_text("\n".join(["time,v,note", *map(",".join, rows)]))
    with path.open() as lines:
        monkeypatch.setattr(sys, "stdin", lines)
        watched = alerts(capsys, ["watch", "0,1,0", *OPTIONS])
    assert [alert["at_row"] for alert in watched] == pytest.approx(range(55, 560, 70), abs=1)


@pytest.mark.parametrize(
    "order", [slice(None, None, -1), np.random.default_rng(0).permutation(600)]
)
def test_a_file_in_another_order_is_replayed_oldest_first(order):
    times, values, _ = np.array(clean_rows()).T
    options = {"duration": "20..40rows", "min_score": 0.9, "since": "2024-01-01 00:01:30"}
    expected = sg.backtest({"time": times, "v": values}, "0,1,0", **options)
    found = sg.backtest({"time": times[order], "v": values[order]}, "0,1,0", **options)
    assert len(expected.matches) == 7
    assert [m.known_at for m in found.matches] == [m.known_at for m in expected.matches]
    assert found.matches.outcomes("5s", wait=1).edge == expected.matches.outcomes("5s", wait=1).edge
