"""Formats that are named but not read, and the lines of Python that hand them over."""

import ast
import gzip
import io
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.orc
import pytest
from cases import read_text

import shapegrep as sg
from shapegrep.cli import run

LEVELS = [3.5, 1, 4, 1.5, 5, 9]
FRAME = pd.DataFrame({"level": LEVELS})

# Each of these starts as a file of its format does.
STARTS = {
    "R data": b"RDX3\nX\n\0\0\0\x03\0\x04\x03\x01",
    "a SAS data set": bytes(12) + bytes.fromhex("c2ea8160b31411cfbd920800"),
    "a SAS transport file": b"HEADER RECORD*******LIBRARY HEADER RECORD!!!!!!!000",
    "an SPSS data set": b"$FL2" + b"@(#) SPSS DATA FILE".ljust(60) + b"\x02\0\0\0",
    "an Avro table": b"Obj\x01\x04\x14avro.codec\x08null",
    "MP3 sound": b"ID3\x04\0\0\0\0\0\x23",
    "Ogg sound": b"OggS\0\x02\0\0",
    "AIFF sound": b"FORM\0\0\x3e\xaeAIFFCOMM",
    "a FITS file": (b"SIMPLE  =" + b"T".rjust(21)).ljust(80) + b"BITPIX  =",
    "a GRIB file": b"GRIB\xff\xff\0\x02\0\0\0\0",
    "a miniSEED recording": b"000001D RJOB   EHZBW\x07\xd9\0\xec",
    "an MDF recording": b"MDF     4.10    amdf8.0\0",
    "a FIT activity": b"\x0e\x10\x64\0\xb0\x04\0\0.FIT",
    "a DICOM file": bytes(128) + b"DICM\x02\0\0\0",
    "a PDF document": b"%PDF-1.4\n%\xac\xdc \xab\xba\n1 0 obj",
    "an HTML page": b"<!DOCTYPE html>\n<html><body>Sign in</body></html>",
    "a PNG image": b"\x89PNG\r\n\x1a\n",
    "a JPEG image": b"\xff\xd8\xff\xe0\0\x10JFIF",
    "a GIF image": b"GIF89a\x80\x02\xe0\x01",
    "a TIFF image": b"II*\0\x08\0\0\0",
    "a BMP image": b"BM\x36\x10\x0e\0\0\0\0\0\x36\0\0\0",
    "a WebP image": b"RIFF\x10\x20\0\0WEBPVP8 ",
    "packed by zstd": b"\x28\xb5\x2f\xfd\x60",
    "packed by LZ4": b"\x04\x22\x4d\x18\x68",
    "a 7z archive": b"7z\xbc\xaf\x27\x1c\0\x04",
}


def refusal(path):
    with pytest.raises(sg.ShapegrepError) as error:
        sg.read(path)
    return str(error.value)


def code_in(message):
    return message[message.index(": import ") + 2 :]


@pytest.mark.parametrize("name", STARTS)
def test_a_format_is_named_with_a_line_of_python(tmp_path, name):
    (path := tmp_path / "data.csv").write_bytes(STARTS[name])
    message = refusal(path)
    assert f"it is {name}, " in message
    assert str(path) in ast.dump(ast.parse(code_in(message)))


@pytest.mark.parametrize(
    ("root", "name"),
    [
        ('<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet">', "save it as xlsx"),
        ('<svg xmlns="urn:svg">', "an SVG image"),
        ("<html><body>", "an HTML page"),
    ],
)
def test_markup_that_holds_no_records(tmp_path, root, name):
    (path := tmp_path / "data").write_text(f'<?xml version="1.0"?>\n<?style a?>\n{root}')
    assert name in refusal(path)


@pytest.mark.parametrize(
    "write",
    [
        FRAME.to_pickle,
        lambda file: FRAME.to_stata(file, write_index=False),
        lambda file: FRAME.to_stata(file, write_index=False, version=118),
        lambda file: pyarrow.orc.write_table(pa.table(FRAME), file),
        lambda file: np.savez(file, level=LEVELS, other=[1]),
        lambda file: np.savez_compressed(file, level=LEVELS, other=[1]),
    ],
)
def test_the_line_hands_the_data_over_and_the_name_stays_text(tmp_path, capsys, write):
    path = tmp_path / "a'); raise SystemExit(' `by` FILE {x}\x1b\n"
    with path.open("wb") as file:
        write(file)
    assert run(["search", "peak", str(path)]) == 2
    (printed,) = capsys.readouterr().err.splitlines()
    exec(code_in(printed), names := {})
    assert sg.search(names["data"], [1, 4, 1.5], top=1)[0].start_row == 1


@pytest.mark.skipif(not hasattr(tarfile, "data_filter"), reason="needs Python 3.11.4")
def test_the_line_for_a_packed_file_names_no_temporary_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FRAME.to_csv("levels.csv", index=False)
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w") as archive:
        archive.add("levels.csv")
    Path("data.tgz").write_bytes(gzip.compress(content.getvalue()))
    exec(code_in(refusal("data.tgz")), {"path": "data.tgz"})
    assert sg.read("unpacked/levels.csv").values.tolist() == LEVELS


def test_an_archive_of_one_array_is_read(tmp_path):
    np.savez(tmp_path / "data.npz", LEVELS)
    assert sg.read(tmp_path / "data.npz").values.tolist() == LEVELS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be"])
def test_text_is_never_refused_for_its_first_letters(tmp_path, encoding):
    names = [
        *("ORC", "Obj", "ID3", "OggS", "GRIB", "MDF     4.10", "BM", "II*", "MM", "GIF89a", "7z"),
        *(
            "RDX2",
            "X",
            "$FL2",
            "%PDF-1.4",
            "FORM1234AIFF",
            "RIFF1234WEBP",
            "000001D RJOB",
            "<html>",
        ),
        *("SIMPLE  =" + "T".rjust(21), "HEADER RECORD", "12345678.FIT", "<table>", "<svg>"),
        *("a" * 128 + "DICM", "a" * 257 + "ustar"),
    ]
    for name in names:
        text = f"{name},level\n" + "".join(f"a,{level}\n" for level in LEVELS)
        (tmp_path / "data").write_bytes(text.encode(encoding))
        assert sg.read(tmp_path / "data").values.tolist() == LEVELS, name


def test_a_page_that_only_wraps_text_is_read(tmp_path):
    rows = "".join(f"2024-01-0{day} {level}\n" for day, level in enumerate(LEVELS, 1))
    text = f"<html><body><pre>\ndate level\n{rows}</pre></body></html>\n"
    assert read_text(tmp_path, text).values.tolist() == LEVELS
