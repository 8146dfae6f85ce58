"""Anomalies whose place, ends and kind anyone can see in a plot."""

import numpy as np
import polars as pl
import pytest
from discovering import spans, wave

import shapegrep as sg

SPIKES = [131, 420, 515, 980, 1333, 1402, 1890, 2211, 2750, 3008, 3555, 3871]


def noise(size=4000, seed=0):
    return np.random.default_rng(seed).normal(size=size)


def with_spikes(rows):
    values = noise()
    values[rows] = 50
    return values


def test_spikes_do_not_hide_each_other():
    [alone] = sg.anomalies(with_spikes([980]))
    together = sg.anomalies(with_spikes(SPIKES))
    assert spans(together) == [(row, row) for row in SPIKES]
    assert all(match.score == pytest.approx(alone.score, abs=0.05) for match in together)
    assert alone.description.startswith("rises to 50.0, where ")
    assert (alone.oddity, alone.channel, alone.at_row) == ("level", None, 980)


def test_shapes_that_are_alike_do_not_hide_each_other():
    cycle, hiss = wave()
    firsts = [250, 1100, 1450, 2600, 3950, 4300, 5500]
    for first in firsts:
        cycle[first : first + 50] = np.sin(4 * np.pi * np.arange(50) / 50)
    middles = sorted(sum(span) / 2 for span in spans(sg.anomalies(cycle + hiss)))
    assert middles == pytest.approx(np.add(firsts, 25), abs=25)


def test_the_top_changes_no_score_and_no_order():
    values = with_spikes(SPIKES[:5])
    ten = sg.anomalies(values, top=10)
    assert len(ten) == 10
    assert sg.anomalies(values, top=3) == ten[:3]
    assert sg.anomalies(values) == ten[:5]


@pytest.mark.parametrize("ground", ["noise", "walk", "slope", "cycle"])
def test_faults_have_their_true_ends(ground):
    values = noise(8000)
    values = {
        "noise": values,
        "walk": values.cumsum(),
        "slope": values + np.linspace(0, 200, 8000),
        "cycle": values + 30 * wave(8000, period=70)[0],
    }[ground]
    values[1000] += 150
    values[3000:3040] -= 150
    values[5000:5150] = values[5000]
    values[7000:7080] += 20 * noise(80, 1)
    found = sorted(sg.anomalies(values), key=lambda match: match.start_row)
    assert spans(found)[:3] == [(1000, 1000), (3000, 3039), (5000, 5149)]
    assert spans(found)[3:] == [pytest.approx((7000, 7079), abs=5)]
    openings = [match.description.split(":")[0].split(" at ")[0] for match in found[1:]]
    assert openings == ["is low", "is stuck", "is noisier"]


@pytest.mark.parametrize(
    ("change", "oddity", "slack"),
    [
        (lambda later: later + 3, "level", 3),
        (lambda later: later * 4, "rougher", 20),
        (lambda later: later + np.linspace(0, 12, len(later)), "level", 60),
    ],
)
@pytest.mark.parametrize("onset", [2000, 3100])
def test_a_lasting_change_starts_at_its_onset(change, oddity, slack, onset):
    values = noise()
    values[onset:] = change(values[onset:])
    [found] = sg.anomalies(values)
    assert found.score > 0.5
    assert found.oddity == oddity
    assert (found.start_row, found.end_row) == pytest.approx((onset, 3999), abs=slack)


def test_a_shift_does_not_swallow_a_spike():
    values = noise()
    values[2500:] += 8
    values[3300] += 60
    assert spans(sg.anomalies(values)) == [(2500, 3299), (3300, 3300), (3301, 3999)]


def test_a_step_in_a_walk_is_one_jump():
    values = noise().cumsum()
    values[2500:] += 40
    first = sg.anomalies(values)[0]
    assert (first.start_row, first.end_row) == (2500, 2500)
    assert first.description.startswith("jumps up by ")


@pytest.mark.parametrize("kind", ["square", "nightly", "counts", "rounded"])
def test_what_is_normal_for_its_series(kind):
    rows = np.arange(4000)
    values = {
        "square": 75.0 * (rows // 10 % 2) + 0.2 * noise(),
        "nightly": noise() + 40 * (rows % 288 == 100),
        "counts": np.random.default_rng(0).poisson(0.1, 4000),
        "rounded": np.round(0.4 * noise()),
    }[kind]
    assert not sg.anomalies(values, min_score=0.5)


def test_a_dated_spike_is_one_row_long():
    found = sg.anomalies(with_spikes([980]), time=np.arange(4000).astype("M8[m]"))
    assert " 1 row " in repr(found)


def test_a_spike_between_missing_samples():
    values = with_spikes([1051])
    values[1000:1050] = np.nan
    values[1053:1100] = np.nan
    assert spans(sg.anomalies(values)) == [(1051, 1051)]


def test_the_oddest_channel_is_named_and_drawn(tmp_path):
    values = noise((3000, 13))
    values[1000:1060, 9] += 6
    table = pl.DataFrame(values, [f"metric {number}" for number in range(13)])
    found = sg.anomalies(table, value=table.columns)
    assert spans(found) == [(1000, 1059)]
    assert found.to_polars()["channel"].to_list() == ["metric 9"]
    assert "metric 9" in [axes.get_ylabel() for axes in found.plot(tmp_path / "odd.png").axes]
    assert sg.anomalies(values)[0].channel == 9
