"""Anomalies in whole recordings, through `sg.anomalies`."""

import pickle
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest
from discovering import holds, overlap, spans, wave, with_notches

import shapegrep as sg


def ranking(found):
    return [(m.start_row, m.end_row, round(m.score, 3), m.oddity) for m in found]


@pytest.mark.parametrize("oddity", ["rougher", "smoother", "taller", "flatter", "level"])
def test_an_anomaly_is_found_once_and_named(oddity):
    cycle, noise = wave()
    odd = slice(3000, 3150)
    noise[odd] *= {"rougher": 4, "smoother": 0.05}.get(oddity, 1)
    cycle[odd] *= {"taller": 1.8, "flatter": 0.3}.get(oddity, 1)
    if oddity == "level":
        cycle[odd] += 1.5
    first, second = sg.anomalies(cycle + noise, top=2)
    assert first.oddity == oddity
    assert overlap((first.start_row, first.end_row), (3000, 3149)) > 0.3
    assert first.score > 0.5 > second.score


def test_an_odd_shape_comes_with_a_normal_stretch():
    cycle, noise = wave()
    cycle[3000:3050] = np.sin(4 * np.pi * np.arange(50) / 50)
    found = sg.anomalies(cycle + noise, duration=50)
    first = found[0]
    assert (first.oddity, len(first.window), len(first.normal.window)) == ("shape", 50, 50)
    assert 3000 <= first.at_row < 3050
    assert not 2950 < first.normal.start_row < 3050
    assert all(a[1] < b[0] for a, b in zip(spans(found), spans(found)[1:], strict=False))
    assert [m.score for m in found] == sorted((m.score for m in found), reverse=True)


def test_an_oddity_that_occurs_twice_is_found_twice():
    values = with_notches([1500])
    values[4450:4600] = values[1450:1600]
    found = sg.anomalies(values, min_score=0.5)
    assert len(found) == 2
    assert all(any(holds(match, row, 10) for match in found) for row in (1512, 4512))


def test_earlier_data_says_what_is_normal():
    new = range(3200, 6000, 100)
    found = sg.anomalies(with_notches(new), since=3000)
    assert found[0].score > 0.5
    assert any(holds(found[0], row + 12, 10) for row in new)
    assert min(m.start_row for m in found) >= 3000 > max(m.normal.end_row for m in found)
    assert not sg.anomalies(with_notches([1000, 4000]), since="3000rows", min_score=0.5)


@pytest.mark.parametrize("kind", ["white", "walk", "cycle", "clean cycle"])
def test_noise_scores_low(kind):
    cycle, noise = wave(seed=7)
    values = {"white": noise, "walk": noise.cumsum(), "cycle": cycle + noise}.get(kind, cycle)
    found = sg.anomalies(values)
    assert max((match.score for match in found), default=0) < 0.5
    assert "nothing stands out" in found.notes[-1]


@pytest.mark.parametrize(("gain", "level"), [(1e-200, 0), (1e200, 0), (1, 1e6), (-1, 0)])
def test_units_do_not_matter(gain, level):
    values = with_notches([2000], 4000)
    assert ranking(sg.anomalies(gain * values + level, top=1)) == ranking(
        sg.anomalies(values, top=1)
    )


def test_a_wild_value_hides_no_other_anomaly():
    values = with_notches([2000])
    values[5000] = 1e30
    found = sg.anomalies(values, min_score=0.5)
    assert all(any(holds(match, row, 10) for match in found) for row in (5000, 2012))


def test_gaps_are_not_anomalies():
    values = with_notches([2000])
    values[[500, 501, 502, 503, 3333]] = np.nan
    values[4000:4320] = np.nan
    present = np.flatnonzero(np.isfinite(values))
    timed = sg.anomalies(values[present], time=present.astype("M8[m]"), min_score=0.5)
    for found in (sg.anomalies(values, min_score=0.5), timed):
        assert len(found) == 1
        assert holds(found[0], 2010, 10)


def test_any_channel_may_be_the_odd_one():
    values = np.column_stack([1000 * sum(wave(seed=1)), with_notches([2000]), np.ones(6000)])
    assert holds(sg.anomalies(values)[0], 2012, 10)


def test_many_series_are_ranked_together(tmp_path):
    for name, firsts in {"a": [], "b": [1000], "c": []}.items():
        values = with_notches(firsts, 2000, ord(name)) * (1000 if name == "c" else 1)
        pl.DataFrame({"value": values}).write_csv(tmp_path / f"{name}.csv")
    (tmp_path / "d.csv").write_text("nothing\nto\nread\n")
    found = sg.anomalies(str(tmp_path / "*.csv"), min_score=0.5)
    assert [match.key for match in found] == [str(tmp_path / "b.csv")]
    assert holds(found[0], 1012, 10)
    assert len(found.errors) == 1


def test_whole_days_go_by_the_local_clock():
    zone = ZoneInfo("America/New_York")
    times = pl.datetime_range(
        pl.datetime(2024, 2, 1, 13), pl.datetime(2024, 4, 20), "1h", time_zone=zone.key, eager=True
    )
    hours = times.dt.hour().to_numpy()
    is_odd = (times.dt.ordinal_day() == 85).to_numpy()
    values = np.sin(np.pi * hours / 24 * (1 + is_odd)) + wave(len(times))[1]
    found = sg.anomalies(pl.DataFrame({"time": times, "value": values}), every="1d")
    assert str(found[0].start) == "2024-03-25 00:00:00-04:00"
    assert {(match.start.hour, match.end.hour) for match in found} == {(0, 23)}
    assert found.notes == ("left out 2 incomplete periods",)


@pytest.mark.parametrize(
    ("every", "starts"), [("1w", lambda day: day.weekday() == 0), ("1mo", lambda day: day.day == 1)]
)
def test_weeks_and_months_follow_the_calendar(every, starts):
    days = np.datetime64("2020-01-15") + np.arange(800)
    found = sg.anomalies(wave(800)[1], time=days, every=every)
    assert found
    assert all(starts(match.start) for match in found)


def test_workers_and_executors_give_one_answer():
    values = with_notches([2000], 4000)
    seen = []
    alone = sg.anomalies(values, (20, 80), workers=1, progress=seen.append)
    assert seen == sorted(seen)
    assert seen[-1] == 1
    assert sg.anomalies(values, (20, 80), workers=3) == alone
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        assert sg.anomalies(values, (20, 80), executor=executor) == alone


def test_results_are_matches(tmp_path):
    found = sg.anomalies(np.exp(with_notches([2000], 4000)), log=True, top=3)
    assert found.to_polars()["oddity"].to_list() == [match.oddity for match in found]
    assert found.labels()[found[0].at_row] == found[0].oddity
    assert min(found[0].min, found[0].normal.min) > 0
    assert pickle.loads(pickle.dumps(found)) == found
    assert found[0].oddity in repr(found[:1])
    titles = [axes.get_title("left") for axes in found.plot(tmp_path / "odd.png").axes]
    assert titles[0] == "3 anomalies"
    assert f"beside row {found[0].normal.start_row}" in titles[1]


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (np.arange(20.0), {}, "too short: it must hold 4 windows of 8 rows, and holds 2"),
        (np.ones(500), {}, "constant"),
        (np.full(500, np.nan), {}, "missing"),
        (np.resize([1, 2, np.nan, np.nan], 500), {"max_gap": 1}, "gaps cut the series"),
        (wave(500)[1], {"duration": 200}, "shorten `duration`"),
        (wave(500)[1], {"duration": 3}, "under 4 samples"),
        (wave(500)[1], {"duration": "1d"}, "no time column"),
        (wave(500)[1], {"every": 2}, "raise `every`"),
        (wave(500)[1], {"every": 200}, "2 whole periods"),
        (wave(500)[1], {"every": 20, "duration": 20}, "leave out `duration`"),
        (wave(500)[1], {"since": 3}, "before `since`"),
        (wave(500)[1], {"since": 900}, "after `since`"),
        (wave(500)[1], {"top": 10**6}, "limited to 1,000"),
        (wave(500)[1], {"min_score": 2}, "`min_score`"),
    ],
)
def test_what_cannot_be_answered_says_why(values, options, message):
    with pytest.raises(sg.ShapegrepError, match=message):
        sg.anomalies(values, **options)


def test_days_before_1970_go_by_their_zones_clock():
    values = np.sin(np.arange(24 * 40) * np.pi / 12) + wave(24 * 40)[1]
    values[24 * 20 : 24 * 21] *= -1
    times = np.datetime64("1950-01-01T00") + np.arange(len(values))
    found = sg.anomalies({"time": times, "v": values}, every="1d", timezone="Asia/Tokyo")
    assert found[0].start.isoformat() == "1950-01-21T00:00:00+09:00"
