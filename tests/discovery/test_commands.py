"""The commands `motifs` and `anomalies`."""

import csv
import json

import polars as pl
import pytest
from discovering import planted, spans, wave, with_notches

import shapegrep as sg
from shapegrep.cli import run


@pytest.fixture
def saved(tmp_path):
    def save(values):
        pl.DataFrame({"value": values}).write_csv(tmp_path / "data.csv")
        return str(tmp_path / "data.csv")

    return save


def test_motifs_are_listed_drawn_and_saved(saved, tmp_path, capsys):
    file = saved(planted(0)[0])
    folder = tmp_path / "patterns"
    picture = tmp_path / "motifs.png"
    asked = ["motifs", file, "--top", "1", "--duration", "80..120rows"]
    assert run([*asked, "-o", str(folder), "--plot", str(picture)]) == 0
    assert capsys.readouterr().out.splitlines()[1].split()[:2] == ["1", "8"]
    assert picture.read_bytes().startswith(b"\x89PNG")
    assert run([*asked, "--format", "csv"]) == 0
    rows = csv.DictReader(capsys.readouterr().out.splitlines())
    listed = sorted((int(row["start_row"]), int(row["end_row"])) for row in rows)
    assert listed == spans(sg.search(file, folder / "motif-1.shape", top=None))
    assert run([*asked, "-o", str(folder)]) == 2
    assert "holds motifs already" in capsys.readouterr().err


def test_anomalies_are_listed_with_their_oddity(saved, capsys):
    file = saved(with_notches([2000], 4000))
    assert run(["anomalies", file, "--min-score", "0.5", "--format", "json"]) == 0
    found = json.loads(capsys.readouterr().out)
    expected = sg.anomalies(file)[0]
    assert (found["start_row"], found["oddity"]) == (expected.start_row, expected.oddity)


@pytest.mark.parametrize("words", [["motifs"], ["anomalies", "--min-score", "0.5"]])
def test_noise_exits_with_1(saved, capsys, words):
    assert run([*words, saved(wave(2000)[1])]) == 1
    out, errors = capsys.readouterr()
    assert not out
    assert errors.startswith("shapegrep: no ")
