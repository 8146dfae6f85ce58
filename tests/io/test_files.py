"""Damaged files, limits, and what is written."""

import gzip
import io
import pickle
import subprocess
import sys
import tempfile
import zipfile

import numpy as np
import openpyxl
import polars as pl
import pytest
from cases import SUNSPOTS, walk
from test_dialects import as_records, as_workbook, zipped

import shapegrep as sg
from shapegrep.cli import run
from shapegrep.io.formats import unpack

TABLE = pl.DataFrame({"t": np.arange(400), "level": walk(400)})
WRITERS = [
    pl.DataFrame.write_parquet,
    pl.DataFrame.write_ipc,
    pl.DataFrame.write_ipc_stream,
    pl.DataFrame.write_ndjson,
    as_workbook,
    as_records,
    lambda table, path: path.write_bytes(gzip.compress(table.write_csv().encode())),
    lambda table, path: path.write_bytes(zipped(table.write_csv())),
]


@pytest.fixture
def refusal(capfd):
    def refuse(path, *options):
        assert run(["pips", str(path), *options]) == 2
        out, error = capfd.readouterr()
        assert (out, error.count("\n")) == ("", 1)
        return error

    return refuse


@pytest.mark.parametrize("write", WRITERS)
@pytest.mark.parametrize("share", [0.02, 0.5, 0.97])
def test_a_file_that_is_cut_short(tmp_path, refusal, write, share):
    write(TABLE, path := tmp_path / "data")
    content = path.read_bytes()
    path.write_bytes(content[: int(share * len(content))])
    assert "cut short" in refusal(path)


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a pickle was loaded",)


def saved(array):
    np.save(content := io.BytesIO(), array)
    return content.getvalue()


def two_files():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("a.csv", "1")
        archive.writestr("b.csv", "2")
    return content.getvalue()


def stray_cell():
    book = openpyxl.Workbook()
    book.active["A1"] = 1
    book.active["XFD1048576"] = 1
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: np.random.default_rng(0).bytes(5000), "binary"),
        (lambda: walk(500).tobytes(), "binary"),
        (lambda: bytes(5000), "binary"),
        (lambda: pickle.dumps(Trap()), "it is a pickle"),
        (lambda: saved(np.array([Trap()])), "never loaded"),
        (lambda: saved(np.zeros((2, 2, 2))), "not 3 dimensions"),
        (lambda: saved(np.array(["a"])), "not a number"),
        (lambda: gzip.compress(b""), "empty"),
        (two_files, "2 files ('a.csv', 'b.csv')"),
        (stray_cell, "1,048,576 rows by 16,384 columns"),
        (lambda: b"1," * 9_000_000, "more than 16 MB"),
        (lambda: b"a," * 30_000 + b"\n" + b"1," * 30_000, "20,000 is the limit"),
        (lambda: b"t,v\n1," + b"2" * 200_000 + b"\n", "131,072 characters"),
        (lambda: b'{"v": ' + b"[" * 100_000 + b"]" * 100_000 + b"}", "nested too deeply"),
    ],
)
def test_what_is_no_table_or_past_a_limit(tmp_path, refusal, content, message):
    (tmp_path / "data.csv").write_bytes(content())
    assert message in refusal(tmp_path / "data.csv")


def test_a_missing_file_and_an_empty_folder(tmp_path, refusal):
    assert "No such file" in refusal(tmp_path / "absent.csv")
    assert "it holds no file of data" in refusal(tmp_path)


@pytest.mark.parametrize("pack", [gzip.compress, zipped])
def test_unpacking_stops_at_its_limit_and_leaves_nothing(tmp_path, refusal, monkeypatch, pack):
    monkeypatch.setattr(unpack, "_ANY_RATIO_BYTES", 2_000_000)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "data").write_bytes(pack(b"1\n" * 2_000_000))
    assert "more than 2 MB" in refusal(tmp_path / "data")
    assert [path.name for path in tmp_path.iterdir()] == ["data"]


def test_sheets_by_name_and_number(tmp_path, refusal):
    book = openpyxl.Workbook()
    for name, values in (("Small", [1, 2]), ("Large", [3, 4, 5])):
        sheet = book.create_sheet(name)
        for value in values:
            sheet.append([value])
    book.save(path := tmp_path / "book.xlsx")
    assert sg.read(path).notes == ("reading sheet 'Large'; `sheet` chooses another",)
    assert (
        sg.read(path, sheet="small").values.tolist()
        == sg.read(path, sheet=2).values.tolist()
        == [1, 2]
    )
    assert "'Sheet', 'Small', 'Large'" in refusal(path, "--sheet", "Other")


def test_arrays_and_their_columns(tmp_path):
    np.save(tmp_path / "a.npy", values := walk((50, 3)).astype(">f4"))
    assert np.array_equal(sg.read(tmp_path / "a.npy").values, values)
    assert np.array_equal(sg.read(tmp_path / "a.npy", value="column_2").values, values[:, 1])


def test_packed_standard_input():
    command = [sys.executable, "-m", "shapegrep", "pips", "-", "-k", "2", "--format", "csv"]
    out = subprocess.check_output(command, input=gzip.compress(SUNSPOTS.read_bytes()))
    assert out.split() == [b"row,time,value", b"0,1749-01-01,58.0", b"3125,2009-06-01,2.6"]


@pytest.mark.parametrize(
    "command",
    [
        "search 0,1,0",
        "query 0,1,0 --window 3rows",
        "pips -k 3",
        "variance --window 2",
        "align 1,2 --drop-missing",
    ],
)
def test_every_command_takes_the_reading_options(tmp_path, capsys, command):
    rows = "".join(f"0{day}/02/2024;{v}\n" for day, v in enumerate([1, 5, 2, -7, 3, 4], 1))
    (tmp_path / "a.csv").write_text("date;v\n" + rows)
    arguments = [*command.split(), str(tmp_path / "a.csv"), "--missing", "-7"]
    assert run(arguments) == 2
    assert "--day-first" in capsys.readouterr().err
    assert run([*arguments, "--day-first", "--timezone", "UTC"]) == 0
    assert "1 value of 'v' marked as missing" in capsys.readouterr().err


def test_a_picture_never_replaces_an_input(tmp_path, refusal):
    (tmp_path / "data.svg").write_text("1\n5\n2\n")
    (tmp_path / "link.png").symlink_to(tmp_path / "data.svg")
    for target in ("data.svg", "link.png"):
        assert "is an input" in refusal(tmp_path / "data.svg", "--plot", str(tmp_path / target))
    assert (tmp_path / "data.svg").read_text() == "1\n5\n2\n"
