"""Cases whose answer anyone can see in the plot."""

import numpy as np
import polars as pl
import pytest

import shapegrep as sg
from shapegrep.api import data
from shapegrep.scoring.overlay import overlay_of


def with_noise(levels, seed=0):
    return levels + np.random.default_rng(seed).normal(size=len(levels))


def through(corners, size):
    """Straight lines through some pairs of a row and a level."""
    rows, levels = zip(*corners, strict=True)
    return np.interp(np.arange(size), rows, levels)


def with_spikes(rows, size):
    levels = np.zeros(size)
    for row in rows:
        levels[row - 1 : row + 2] += [50, 100, 50]
    return with_noise(levels)


def starts(matches):
    return sorted(match.start_row for match in matches)


def test_heating_that_settles_slowly_is_a_rise_and_a_hold():
    time = np.arange(600)
    heating = 100 * (1 - np.exp(-time / 40))
    levels = np.concatenate([np.zeros(300), heating, 100 * np.exp(-time / 40)])
    [match] = sg.search(with_noise(levels), "rise then flat for 200rows.. then fall")
    assert abs(match.start_row - 300) <= 6
    assert abs(match.parts[2].start_row - 900) <= 6


def test_a_glitch_does_not_split_a_hold():
    levels = through([(300, 0), (340, 100), (800, 100), (840, 0)], 1200)
    levels[570] = 0
    [match] = sg.search(with_noise(levels), "rise then flat then fall")
    assert abs(match.parts[1].start_row - 340) <= 6
    assert abs(match.parts[1].end_row - 800) <= 6


def test_a_staircase_comes_down_in_one_fall():
    corners = [(200, 0), (220, 50), (400, 50), (420, 100), (600, 100), (620, 0)]
    values = with_noise(through(corners, 900))
    [match] = sg.search(values, "rise then flat then rise then flat then fall")
    assert np.allclose([part.start_row for part in match.parts], [200, 220, 400, 420, 600], atol=6)


def test_a_hold_is_within_any_time_of_its_move():
    values = with_noise(through([(300, 0), (340, 100), (800, 100), (840, 0)], 1200))
    assert starts(sg.search(values, "rise then flat within 20rows then fall")) == starts(
        sg.search(values, "rise then flat then fall")
    )
    assert len(sg.search(values, "rise then flat within 20rows then fall")) == 1


def test_a_condition_may_come_true_during_the_move_before_it():
    corners = [(300, 0), (340, 100), (500, 100), (540, 0), (900, 0), (940, 60), (1100, 60)]
    values = with_noise(through([*corners, (1140, 0)], 1500))
    [match] = sg.search(values, "rise then (value > 80) for 100rows..")
    assert abs(match.start_row - 300) <= 6


@pytest.mark.parametrize("spacing", [20, 40, 100])
def test_every_spike_of_a_train_is_counted(spacing):
    rows = 1000 + spacing * np.arange(5)
    [match] = sg.search(with_spikes([300, *rows], 2500), "spike 3.. times within 150rows")
    assert [part.at_row for part in match.parts] == rows.tolist()


def test_an_event_does_not_rule_itself_out():
    values = with_spikes([300, 1000, 1100], 2000)
    matches = sg.search(values, "spike then no spike within 200rows")
    assert sorted(match.parts[0].at_row for match in matches) == [300, 1100]


def test_an_outage_is_no_evidence_of_an_absence():
    values = with_noise(through([(300, 0), (301, 80)], 2000))
    text = "step-up then no step-down within 600rows"
    assert len(sg.search(values, text)) == 1
    values[400:850] = np.nan
    assert len(sg.search(values, text)) == 0


def test_a_length_may_have_only_an_upper_limit():
    values = np.zeros(500)
    values[100:110] = 1
    values[200:300] = 1
    assert starts(sg.search(values, "(value > 0) for ..30rows")) == [100]


def test_a_rule_sees_the_values_before_since():
    values = np.zeros(500)
    values[190:200] = -5
    values[200:220] = 1
    values[300:320] = 1
    matches = sg.search(values, "(value > 0)", rules="before.min < 0", since="200rows")
    assert starts(matches) == [200]


def test_no_flat_beside_a_move_is_refused():
    with pytest.raises(sg.ShapegrepError, match="flat"):
        sg.sequence("rise then no flat within 10rows")


def test_the_picture_joins_only_the_parts_that_it_shows():
    pressure = with_noise(through([(300, 100), (340, 0)], 900))
    temperature = with_noise(through([(380, 0), (420, 100)], 900), seed=1)
    frame = pl.DataFrame({"pressure": pressure, "temperature": temperature})
    [match] = sg.search(frame, "fall in pressure then rise in temperature within 100rows")
    overlay = overlay_of(match)
    assert len(overlay.corners) == 4
    assert np.allclose(overlay.values[:, 0], [100, 0], atol=6)


@pytest.mark.parametrize(
    "text", ["rise then flat then fall", "step-up then step-down within 600rows"]
)
def test_many_files_are_not_held_open_together(text, tmp_path, monkeypatch):
    paths = [str(tmp_path / f"{number}.npy") for number in range(20)]
    for number, path in enumerate(paths):
        np.save(path, with_noise(through([(300, 0), (302, 99), (700, 99), (702, 0)], 1000), number))
    (tmp_path / "0.npy").write_text("no numbers")
    held = set()
    open_file = data.SeveralFiles._file
    monkeypatch.setattr(
        data.SeveralFiles, "_file", lambda self, path: held.add(path) or open_file(self, path)
    )
    matches = sg.search(paths, text, top=None)
    assert sorted(match.key for match in matches) == sorted(paths[1:])
    assert len(matches.errors) == 1
    assert len(held) <= data.SAMPLE_FILES
