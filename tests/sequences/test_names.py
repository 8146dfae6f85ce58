"""Sequences in catalogues, and on the command line beside them."""

import numpy as np
import pytest

import shapegrep as sg
from shapegrep.cli import run

CATALOGUE = """
version = 1

[patterns.long-batch]
description = "A hold of 300 rows or more"
sequence = "rise then flat then fall"
rules = ["part2.duration > 300"]

[patterns.stuck-on]
sequence = "on then no step-down within 200rows"

[patterns.on]
points = [0, 0, 1, 1]
spacing = [10, 1, 10]
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A folder with a catalogue, and a recording that is high from rows 300 and 900."""
    levels = np.interp(
        np.arange(2000), [300, 302, 400, 402, 900, 902, 1400, 1402], [0, 99, 99, 0] * 2
    )
    np.save(tmp_path / "pump.npy", levels + np.random.default_rng(0).normal(size=2000))
    (tmp_path / "mine.toml").write_text(CATALOGUE)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("name", ["long-batch", "stuck-on"])
def test_a_catalogue_names_a_sequence(name, folder):
    [match] = sg.search("pump.npy", sg.catalogue("mine.toml")[name])
    assert abs(match.start_row - 900) <= 5


@pytest.mark.parametrize("pattern", ["stuck-on", "on then no step-down within 200rows"])
def test_a_command_takes_the_names_of_a_catalogue(pattern, folder, capsys):
    assert run(["search", pattern, "pump.npy", "--catalogue", "mine.toml", "--count"]) == 0
    assert capsys.readouterr().out == "1\n"


def test_the_list_of_patterns_has_sequences_and_flat(folder, capsys):
    assert run(["patterns", "--catalogue", "mine.toml", "--plot", "all.png"]) == 0
    rows = {line.split()[0]: line for line in capsys.readouterr().out.splitlines()}
    assert "rise then flat then fall" in rows["long-batch"]
    assert "stuck sensor" in rows["flat"]
    assert (folder / "all.png").stat().st_size > 0


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('sequence = "rise then fal"', "did you mean 'fall'"),
        ('sequence = "rise then fall"\npoints = [0, 1]', "has no points"),
        ("sequence = 3", "a sequence is text"),
        ('sequence = "10..20rows then fall"', "not a name or a sketch"),
        ('sequence = "rise then fall"\nrules = ["p9 > 0"]', "p9"),
    ],
)
def test_a_bad_sequence_in_a_catalogue_is_named(lines, message, tmp_path):
    (tmp_path / "bad.toml").write_text(f"version = 1\n[patterns.mine]\n{lines}\n")
    with pytest.raises(sg.ShapegrepError, match=f"pattern 'mine'.*{message}"):
        sg.catalogue(tmp_path / "bad.toml")


def test_the_command_learns_a_sequence(folder, capsys):
    assert run(["learn", "280..320rows then fall within 200rows", "pump.npy", "-o", "a.shape"]) == 0
    assert "saved the sequence as a.shape" in capsys.readouterr().err
    [match] = sg.search("pump.npy", "a.shape")
    assert abs(match.end_row - 402) <= 5
