"""A match's corners: as a field, in exports, as measures and in pictures."""

import csv
import io
import pickle
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest
from cases import HEAD_AND_SHOULDERS, SUNSPOTS, drawn, walk

import shapegrep as sg
from shapegrep.cli import run
from shapegrep.stats.measures import measured

HOURS_ON = [6, 7, 8, 9, 10]
START = datetime(2024, 7, 1, tzinfo=ZoneInfo("Europe/Berlin"))


def lights():
    """Five days, ten samples an hour. The lights go on at 7, and stay on longer each day."""
    hours = np.arange(240) / 10
    lux = np.concatenate([500.0 * ((hours >= 7) & (hours < 7 + on)) for on in HOURS_ON])
    times = [START + timedelta(minutes=6 * row) for row in range(len(lux))]
    return pl.DataFrame({"time": times, "lux": lux + np.random.default_rng(0).normal(size=1200)})


def in_time_order(matches):
    return matches[np.argsort([match.start_row for match in matches])]


def test_corners_have_rows_times_and_values():
    first = in_time_order(sg.search(lights(), "pulse"))[0]
    corners = first.corners
    assert corners.rows.tolist() == [first.start_row, 69, 70, 129, 130, first.end_row]
    assert corners.values == pytest.approx([0, 0, 500, 500, 0, 0], abs=4)
    assert corners.time_at(2) == START + timedelta(hours=7)
    assert pickle.loads(pickle.dumps(first)).corners.rows.tolist() == corners.rows.tolist()


@pytest.mark.parametrize("method", [sg.DTW(), sg.PIP()])
@pytest.mark.parametrize("log", [False, True])
def test_corners_are_those_that_rules_see(method, log):
    values = 200 + walk(2000)
    values[::37] = np.nan
    seen = {}

    def note(window, corners):
        seen[window.rows[0], window.rows[-1]] = corners.rows.tolist()
        return True

    matches = sg.search(values, "0,4,2,6,2,4,0", rules=note, method=method, log=log)
    assert len(matches) == 10
    for match in matches:
        assert match.corners.rows.tolist() == seen[match.start_row, match.end_row]
        assert match.corners.values.tolist() == values[match.corners.rows].tolist()


def test_a_measure_gives_how_long_the_lights_were_on():
    matches = in_time_order(sg.search(lights(), "pulse"))
    assert (matches.measure("t4 - t2") / 3600).tolist() == pytest.approx(HOURS_ON)
    assert matches.measure("p2 - p1") == pytest.approx(500, abs=6)
    assert matches[:0].measure("t4 - t2").tolist() == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p9", "p0 to p5"),
        ("p1 > p0", "where a number belongs"),
        ("lux.mean", "names a column"),
        ("t3 -", "like 't3 - t2'"),
        (3, "must be text"),
    ],
)
def test_a_bad_measure_is_refused(text, message):
    with pytest.raises(sg.ShapegrepError, match=message):
        sg.search(lights(), "pulse").measure(text)


def test_exports_have_corners_on_request_after_all_other_columns():
    matches = in_time_order(sg.search(lights(), "pulse"))
    plain = matches.to_polars()
    table = matches.to_polars(corners=True)
    added = [f"p{number}{kind}" for number in range(6) for kind in ("", "_at", "_row")]
    assert table.columns == [*plain.columns, *added]
    assert table["p2_at"].dtype == table["start"].dtype
    assert table["p2_at"].to_list() == [START + timedelta(days=day, hours=7) for day in range(5)]
    assert table["p2_row"].to_list() == [70 + 240 * day for day in range(5)]
    pytest.importorskip("pandas")
    assert matches.to_pandas(corners=True)["p2_at"].tolist() == table["p2_at"].to_list()


def test_a_corner_that_a_match_lacks_is_empty():
    values = np.r_[np.zeros(99), drawn(HEAD_AND_SHOULDERS, 61), np.zeros(99), np.hanning(60) * 6]
    both = sg.any_of(heads="0,4,2,6,2,4,0", hill="0,1,0")
    matches = in_time_order(sg.search(values, both, min_score="auto"))
    table = matches.to_polars(corners=True)
    assert table["pattern"].to_list() == ["heads", "hill"]
    assert table["p3_row"].to_list() == [129, None]
    assert table["p3_at"].to_list() == [None, None]
    assert np.isnan(matches.measure("p3")).tolist() == [False, True]


def test_a_plot_draws_a_measure_over_time(tmp_path):
    figure = sg.search(lights(), "pulse").plot(tmp_path / "drift.png", measure="t4 - t2")
    (axes,) = [axes for axes in figure.axes if axes.get_title("left") == "t4 - t2, in hours"]
    _, hours = zip(*sorted(axes.lines[0].get_xydata().tolist()), strict=True)
    assert hours == pytest.approx(HOURS_ON)


def test_the_command_adds_corners_and_measures(tmp_path, capsys):
    lights().write_parquet(path := tmp_path / "lights.parquet")
    run(["search", "pulse", str(path), "--corners", "--measure", "t4 - t2", "--format", "csv"])
    records = sorted(csv.DictReader(io.StringIO(capsys.readouterr().out)), key=lambda r: r["start"])
    assert [float(record["t4 - t2"]) / 3600 for record in records] == HOURS_ON
    assert records[0]["p2_at"] == "2024-07-01T07:00:00+02:00"
    run(["search", "pulse", str(path), "--corners", "--measure", "t4 - t2"])
    assert {"10h", "p5_row"} <= set(capsys.readouterr().out.split())


def test_a_table_of_the_top_ten_says_how_to_list_more():
    values = np.tile(np.r_[np.zeros(90), np.hanning(40)], 12)
    assert str(sg.search(values, "peak")).endswith("top=None lists them all")
    assert str(sg.search(values, "0,1,0")).endswith('min_score="auto" lists them all')
    for matches in (sg.search(values, "peak")[:5], sg.search(values, "peak", top=10)):
        assert "may be more" not in str(matches)
    assert "may be more" not in str(sg.search(values[:1000], "peak"))


def test_the_command_works_out_a_measure_once_for_its_table_and_picture(tmp_path, monkeypatch):
    expressions = []

    def recording(matches, expression):
        expressions.append(expression)
        return measured(matches, expression)

    monkeypatch.setattr("shapegrep.cli.meaning.measured", recording)
    monkeypatch.setattr("shapegrep.api.matches.measured", recording)
    picture = tmp_path / "drift.png"
    run(["search", "peak", str(SUNSPOTS), "--top", "1", "--measure", "p1", "--plot", str(picture)])
    assert picture.exists()
    assert expressions == ["p1"]
