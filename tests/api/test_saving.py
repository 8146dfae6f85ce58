"""Saved patterns."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from cases import SUNSPOTS, uneven_times, walk
from pydantic import ValidationError

import shapegrep as sg
from shapegrep.model import decoding, saving

VERSION_1 = Path(__file__).parent.parent / "fixtures" / "cycle-version-1.shape"


@pytest.mark.parametrize("features", [decoding.FEATURES_VERSION, decoding.FEATURES_VERSION + 1])
def test_a_file_of_version_1_always_loads_and_can_be_fitted_again(features, monkeypatch):
    """Never write this fixture again: users hold files like it."""
    monkeypatch.setattr(decoding, "FEATURES_VERSION", features)
    pattern = sg.load_pattern(VERSION_1)
    assert [len(one) for one in pattern.like + pattern.unlike] == [127, 164, 143]
    assert pattern.rules == ("height > 100",)
    assert (pattern.model is None) == (features != 1)
    found = sg.search(SUNSPOTS, VERSION_1, top=5)
    assert {match.start.year for match in found if match.is_example} == {1784, 1954}
    assert all(match.height > 100 and 9 <= len(match.window) / 12 <= 14.1 for match in found)


@pytest.mark.parametrize("times", [None, "dates", "numbers"])
@pytest.mark.parametrize("channels", [1, 2])
def test_a_saved_pattern_finds_the_same_matches(tmp_path, times, channels):
    values, rng = walk((3000, channels), seed=1), np.random.default_rng(0)
    values[[130, 2500]] = np.nan
    days = np.datetime64("2020-01-01") + np.arange(3000)
    time = {
        None: None,
        "dates": days,
        "numbers": np.minimum(np.diff(uneven_times(rng, 3001)), 3).cumsum(),
    }[times]
    pattern = sg.learn(
        values, ["100..170rows", "900..960rows"], ["2000..2060rows"], time=time, min_score=0.1
    )
    pattern.save(tmp_path / "any name")
    expected = sg.search(values, pattern, time=time, top=None)
    assert len(expected) > 5
    assert sg.search(values, tmp_path / "any name", time=time, top=None) == expected


@pytest.mark.parametrize(
    "options",
    [
        {"method": sg.PIP(0.8), "duration": "30..60rows"},
        {"method": sg.DTW(0.2, shape_only=True), "rules": "p1 > p0", "prefilter": ["var > 1"]},
        {"duration": "40rows..", "max_gap": 3, "min_score": "auto"},
    ],
)
def test_it_keeps_its_settings(tmp_path, options):
    values = walk(1500, seed=2)
    sg.learn(values, ["0,3,1,2"], **options).save(tmp_path / "a.shape")
    found = sg.search(values, str(tmp_path / "a.shape"))
    assert found == sg.search(values, "0,3,1,2", top=10, **options)


@pytest.mark.parametrize("sketch", [sg.catalogue()["valley"], sg.sketch([0, 5, 1], ["4y", "7y"])])
def test_a_sketch_is_saved_the_same_way(tmp_path, sketch):
    sketch.save(tmp_path / "a.shape")
    assert sg.search(SUNSPOTS, tmp_path / "a.shape") == sg.search(SUNSPOTS, sketch)
    assert len(sg.search(SUNSPOTS, sketch))


def test_more_examples_may_be_added_to_it():
    found = sg.search(SUNSPOTS, sg.examples([VERSION_1, "1976-03..1987-04"]), top=3)
    assert sorted(match.start.year for match in found if match.is_example) == [1784, 1954, 1976]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_editor_may_have_saved_it_again(tmp_path, encoding):
    text = json.dumps(json.loads(VERSION_1.read_text()), indent=2, sort_keys=True)
    (tmp_path / "a.shape").write_text(text, encoding, newline="\r\n")
    assert sg.search(SUNSPOTS, tmp_path / "a.shape") == sg.search(SUNSPOTS, VERSION_1)


def leaves(value, path=()):
    """The path to each part of a document, but only to the first of a list."""
    parts = (
        value.items()
        if isinstance(value, dict)
        else enumerate(value[:1])
        if isinstance(value, list)
        else ()
    )
    for key, part in parts:
        yield (*path, key)
        yield from leaves(part, (*path, key))


@pytest.mark.parametrize("damage", [None, "x", -1, 1e300, [], {}, [[1]]])
def test_damage_anywhere_gives_a_clear_error_or_a_search(tmp_path, damage):
    sunspots, refused = sg.read(SUNSPOTS).between(2400, 2700), 0
    for path in leaves(json.loads(VERSION_1.read_text())):
        owner = document = json.loads(VERSION_1.read_text())
        for key in path[:-1]:
            owner = owner[key]
        owner[path[-1]] = damage
        (tmp_path / "a.shape").write_text(json.dumps(document))
        try:
            sg.search(sunspots, tmp_path / "a.shape", top=1)
        except sg.ShapegrepError:
            refused += 1
    assert refused > 20


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:900], "damaged"),
        (lambda text: text.replace('"version": 1', '"version": 3'), "later shapegrep"),
        (lambda _: "[1, 2]", "not saved by shapegrep"),
    ],
)
def test_errors_name_the_file_and_the_cause(tmp_path, change, message):
    (tmp_path / "a.shape").write_text(change(VERSION_1.read_text()))
    with pytest.raises(sg.ShapegrepError, match=rf"a\.shape.*{message}"):
        sg.search(SUNSPOTS, tmp_path / "a.shape")


HUGE = pytest.param(10**400, id="too large for a float")


def written_with(tmp_path, path, value):
    """A copy of the fixture with one value replaced."""
    document = json.loads(VERSION_1.read_text())
    owner = document
    for key in path[:-1]:
        owner = owner[key]
    owner[path[-1]] = value
    (tmp_path / "a.shape").write_text(json.dumps(document))
    return tmp_path / "a.shape"


@pytest.mark.parametrize("damage", [None, "x", -1, 1e300, HUGE, True, [], {}, [[1]]])
def test_a_refusal_is_one_line_that_names_the_file_and_the_field(tmp_path, damage):
    refusals = {}
    for path in leaves(json.loads(VERSION_1.read_text())):
        try:
            sg.load_pattern(written_with(tmp_path, path, damage))
        except sg.ShapegrepError as error:
            refusals[path] = str(error)
    assert "not saved by shapegrep" in refusals.pop(("format",))
    assert len(refusals) > 20
    for path, message in refusals.items():
        file, _, cause = message.partition("a.shape': ")
        assert file.startswith("cannot read the pattern")
        assert path[0] in cause
        assert "\n" not in cause


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("cut",), 2, "cut must be a number up to 1, not 2"),
        (("like", 1, "values", 7), "7", "like[1].values[7] must be a number, not '7'"),
        (("like", 0, "times", 1), -9681, "in like[0], times must rise"),
        (("like", 0, "time_type"), "V999999999", "in like[0], time_type must be a type of time"),
        (("unlike", 0, "last"), 10**6, "in unlike[0], first and last must lie"),
        (("duration", 1), {"amount": 1, "slack": 0}, "lacks 'duration[1].kind'"),
        (("model", "like"), [[0.0] * 131], "model.like must hold 2 by 131 number(s)"),
        (("model", "weights", 3), -1, "model.weights has a number that is out of range"),
        (("model", "strays"), [0, 1], "model.strays leaves out every example"),
        (("rejected",), [1], "rejected names an example that is not there"),
    ],
)
def test_an_error_says_where_the_damage_is(tmp_path, path, value, message):
    with pytest.raises(sg.ShapegrepError, match=re.escape(message)):
        sg.load_pattern(written_with(tmp_path, path, value))


def test_an_error_names_the_one_of_several_patterns(tmp_path):
    path = tmp_path / "a.shape"
    pattern = sg.load_pattern(VERSION_1)
    sg.any_of(**{"fine": pattern, "sun spots": replace(pattern, cut=7)}).save(path)
    with pytest.raises(sg.ShapegrepError, match=re.escape("patterns['sun spots'].cut must be")):
        sg.load_pattern(path)


MANY = 10_000


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (("like",), [{}] * MANY),
        (("rejected",), ["x"] * MANY),
        (("like", 0, "values"), [["x"] * 100] * 100),
        (("model", "like"), [["x"] * 100] * 100),
        (("model",), {f"key{number}": 0 for number in range(MANY)}),
    ],
)
def test_checking_stops_at_the_first_of_many_faults(tmp_path, path, value):
    document = json.loads(written_with(tmp_path, path, value).read_text())
    del document["format"], document["version"]
    with pytest.raises(ValidationError) as refusal:
        decoding.PatternEntry.model_validate(document)
    assert refusal.value.error_count() == 1


def test_too_much_is_refused_unread(tmp_path, monkeypatch):
    path = tmp_path / "a.shape"
    patterns = {str(number): "damaged" for number in range(101)}
    path.write_text(json.dumps({"format": saving.FORMAT, "version": 2, "patterns": patterns}))
    with pytest.raises(sg.ShapegrepError, match="from 1 to 100 patterns"):
        sg.load_pattern(path)
    monkeypatch.setattr(saving, "MAX_FILE_BYTES", 100)
    with pytest.raises(sg.ShapegrepError, match="over 256 MB"):
        sg.load_pattern(path)


def test_nanoseconds_survive_and_saving_again_changes_nothing(tmp_path):
    times = np.datetime64("2024-01-01", "ns") + 1001 * np.arange(600)
    sg.learn(walk(600), "100..170rows", time=times).save(tmp_path / "a.shape")
    loaded = sg.load_pattern(tmp_path / "a.shape")
    assert np.array_equal(loaded.like[0].times, times[100:171])
    assert saving.as_json(loaded) == (tmp_path / "a.shape").read_bytes()


def test_pydantic_is_not_imported_at_start_up():
    code = "import sys, shapegrep.cli; sys.exit('pydantic' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_saving_loses_nothing(tmp_path):
    (tmp_path / "data.csv").write_text("1\n2\n")
    with pytest.raises(sg.ShapegrepError, match="not a saved pattern"):
        sg.sketch([0, 1]).save(tmp_path / "data.csv")
    with pytest.raises(sg.ShapegrepError, match="function cannot be saved"):
        sg.learn(walk(300), ["0,1,0"], rules=lambda *_: True).save(tmp_path / "a.shape")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["1\n2\n"]
