"""A pattern finds its own columns by name, and a file that was edited is read as it was meant."""

import json

import numpy as np
import pytest
from cases import ROOT, drawn, spans

import shapegrep as sg
from shapegrep.cli import run

STARTS = [100, 300, 520, 700]


def recording():
    rng = np.random.default_rng(0)
    table = {name: rng.normal(0, 0.05, 900) for name in ("x", "y", "z", "value")}
    for start in STARTS:
        for name, shape in (("x", [0, 3, 0]), ("y", [0, -1, 2, 0]), ("z", [0, 0, 0, -2, 0])):
            table[name][start : start + 50] += drawn(shape, 50)
    return table


@pytest.mark.parametrize("columns", [["x"], ["x", "y", "z"]])
def test_a_saved_pattern_takes_its_columns_by_name(tmp_path, columns):
    table = recording()
    sg.learn(table, "100..149rows", value=columns).save(path := tmp_path / "a.shape")
    expected = sg.search(table, path, value=columns, top=4)
    assert sorted(match.start_row for match in expected) == pytest.approx(STARTS, abs=10)
    turned = dict(reversed(table.items()))
    series = sg.read(turned, value=list(turned))
    for data, options in (
        (turned, {}),
        (turned, {"value": columns[::-1]}),
        (series, {}),
        (sg.Groups([("a", series)], ()), {}),
        (turned | {"site": ["a"] * 900}, {"by": "site"}),
    ):
        assert spans(sg.search(data, path, top=4, **options)) == spans(expected)
    watcher = sg.Watcher(path)
    assert len([*watcher.push(series), *watcher.close()]) == 4
    assert len(sg.backtest(turned, path, delay=None).matches) == 4


def test_value_chooses_other_columns_than_the_patterns():
    pattern = sg.learn(recording(), "100..149rows", value="x")
    assert sg.search(recording(), pattern, value="y").series.names == ("y",)


def test_patterns_that_disagree_on_the_order_of_their_columns():
    both = [sg.learn(recording(), "100..149rows", value=v) for v in (["x", "y"], ["y", "x"])]
    with pytest.raises(sg.ShapegrepError, match="different orders"):
        sg.search(recording(), sg.any_of(*both))


@pytest.mark.parametrize(
    ("pairs", "advice"),
    [
        ([(362, 620), (1044, 1385)], "'362..620rows'"),
        ([[362, 620]], "'362..620rows'"),
        (np.array([[362, 620], [1044, 1385]]), "'362..620rows'"),
        ([("2008-01", "2009-06")], "'2008-01..2009-06'"),
    ],
)
def test_pairs_of_ends_are_not_taken_for_examples(pairs, advice):
    with pytest.raises(sg.ShapegrepError, match=advice):
        sg.examples(pairs)
    with pytest.raises(sg.ShapegrepError, match=advice):
        sg.learn(recording()["x"], "100..149rows", unlike=pairs)


def test_nor_is_one_pair_taken_for_a_pattern():
    with pytest.raises(sg.ShapegrepError, match=r"'362\.\.620rows'"):
        sg.search(recording()["x"], (362, 620))
    assert len(sg.search(recording()["x"], (0, 5), duration=25)) == 10


def edited(tmp_path, old, new):
    text = (ROOT / "tests" / "fixtures" / "cycle-version-1.shape").read_text()
    assert old in text
    (tmp_path / "a.shape").write_text(text.replace(old, new, 1))
    return tmp_path / "a.shape"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"cut"', '"min_scor": 0.9, "cut"', "unknown key 'min_scor' .*'min_score'"),
        ('"cut"', '"rules": ["height > 1"], "cut"', "'rules' twice"),
        ('"cut"', '"log": "yes", "cut"', "true or false"),
        ('"name"', '"normalise": "none", "name"', "unknown key 'normalise' .*'normalize'"),
        ('"first"', '"frist": 1, "first"', "unknown key 'frist'"),
        ('"bins"', '"bin": 1, "bins"', "unknown key 'bin'"),
        ('"rules": [', '"rules": [7, ', "list of texts"),
    ],
)
def test_a_mistake_in_an_edited_pattern_is_named(tmp_path, old, new, message):
    with pytest.raises(sg.ShapegrepError, match=message):
        sg.load_pattern(edited(tmp_path, old, new))


def test_one_rule_needs_no_brackets(tmp_path):
    sg.sketch([0, 1, 0]).save(path := tmp_path / "a.shape")
    document = json.loads(path.read_text()) | {"rules": "height>1", "prefilter": "var>0"}
    path.write_text(json.dumps(document, sort_keys=True))
    pattern = sg.load_pattern(path)
    assert (pattern.rules, pattern.prefilter) == (("height>1",), ("var>0",))
    pattern.save(path)  # It is still known for a pattern, and so may be replaced.


@pytest.mark.parametrize(
    "command",
    [
        "learn 1..4rows data.shape -o data.shape",
        "learn 1..4rows data.png -o data.shape",
        "search -e hill=data.png data.shape --plot data.png",
        "search -e data.png data.shape --plot ./data.png",
        "backtest -e hill=data.png data.shape --min-score 0.5 --plot data.png",
    ],
)
def test_no_command_overwrites_data_whatever_its_name(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    text = "v\n" + "1\n4\n2\n7\n3\n" * 9
    files = [tmp_path / "data.shape", tmp_path / "data.png"]
    for file in files:
        file.write_text(text)
    assert run(command.split()) == 2
    assert [file.read_text() for file in files] == [text, text]
