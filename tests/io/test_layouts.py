"""Layouts that people bring: made-up files with their right readings, and others of each kind."""

import codecs
import json
from datetime import date, datetime, time, timedelta

import numpy as np
import openpyxl
import pytest
from cases import ROOT, read_text, stamps, walk

import shapegrep as sg
from shapegrep.cli import run
from shapegrep.io.formats.charsets import guess_encoding

FOLDER = ROOT / "tests" / "io" / "layouts"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


def assert_as_expected(series, expected):
    assert len(series) == expected["samples"]
    for sample, end in ((0, expected["first"]), (-1, expected["last"])):
        moment = series.time_at(sample)
        if isinstance(moment, datetime):
            moment = moment.replace(tzinfo=None).isoformat()
        moment = moment.total_seconds() if isinstance(moment, timedelta) else moment
        assert (moment, series[sample]) == (end["time"], end["value"])


@pytest.mark.parametrize("name", EXPECTED)
def test_made_up_files(name):
    expected = EXPECTED[name]
    path = FOLDER / name
    if "groups" not in expected:
        series = sg.read(path, **expected["read"])
        assert_as_expected(series, expected)
        assert not any("cp1252" in note for note in series.notes)
        return
    members = sg.read_groups(path, **expected["read_groups"]).members
    for (_, series), expected_member in zip(members, expected["groups"].values(), strict=True):
        assert_as_expected(series, expected_member)
    with pytest.raises(sg.ShapegrepError, match=expected.get("error_or_note_names", "`across`")):
        sg.read(path)


@pytest.mark.parametrize("name", ["phone_speed.csv", "heater_changes.csv"])
def test_searches_of_made_up_files(name):
    expected = EXPECTED[name]
    assert len(sg.search(FOLDER / name, **expected["search"])) >= expected["matches_at_least"]


DAYS = ["2024-03-07", "2024-03-08", "2024-03-09"]
LEVELS = [1.125, 2.375, 3]
RECORDS = [{"date": day, "level": level} for day, level in zip(DAYS, LEVELS, strict=True)]
ROWS = [list(record.values()) for record in RECORDS]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "document",
    [
        RECORDS,
        ROWS,
        {str(1_709_769_600_000 + 86_400_000 * i): level for i, level in enumerate(LEVELS)},
        [[1_709_769_600 + 86_400 * i, str(level)] for i, level in enumerate(LEVELS)],
        dict(ROWS),
        {"status": 200, "data": {"items": RECORDS}, "units": ["m", "s"]},
        {"meta": {"n": 3}, "daily": {"time": DAYS, "level": LEVELS}},
        {"level": dict(ROWS)},
        {"date": dict(enumerate(DAYS)), "level": dict(enumerate(LEVELS))},
        {"columns": ["level"], "index": DAYS, "data": [[level] for level in LEVELS]},
        {"dataset": {"column_names": ["Date", "Level"], "data": ROWS}},
        {"result": [{"date": DAYS, "indicators": {"quote": [{"close": LEVELS}]}}]},
        {"result": [{"metric": {"job": "a"}, "values": ROWS}]},
        [
            {"dt": r["date"], "main": {"level": r["level"]}, "sky": [{"is": "grey"}]}
            for r in RECORDS
        ],
        [{"page": 1, "total": 3}, RECORDS],
        [*RECORDS[:2], {"date": DAYS[2], "level": "3,0"}],
    ],
)
def test_json_in_any_nesting(tmp_path, document, indent):
    series = read_text(tmp_path, json.dumps(document, indent=indent))
    assert (series.values.tolist(), [stamp[:10] for stamp in stamps(series)]) == (LEVELS, DAYS)


@pytest.mark.parametrize(
    "document",
    [
        {"a": RECORDS, "b": RECORDS[:2]},
        {"sites": [{"name": "a", "values": RECORDS}, {"name": "b", "values": RECORDS}]},
    ],
)
def test_json_with_several_series_is_a_long_table(tmp_path, document):
    with pytest.raises(sg.ShapegrepError, match=r"'series'.*`by`"):
        read_text(tmp_path, json.dumps(document))
    groups = dict(sg.read_groups(tmp_path / "data.csv", by="series").members)
    assert (list(groups), groups["a"].values.tolist()) == (["a", "b"], LEVELS)


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("Year;Q1;Q2;Q3;Q4;Sum\n2001;0,5;1;2;3;6\n2002;4;5;6;7;22\n", "2002-10-01 00:00:00"),
        (
            "YEAR January February March April\n2001 0.5 1 2 3\n2002 4 5 6 7\n",
            "2002-04-01 00:00:00",
        ),
        (
            "day,00:00,06:00,12:00,18:00\n2024-03-07,0.5,1,2,3\n2024-03-08,4,5,6,7\n",
            "2024-03-08 18:00:00",
        ),
        ("name," + ",".join(f"200{i}" for i in range(8)) + "\nA,0.5,1,2,3,4,5,6,7\n", "2007"),
        (
            "place,lat," + ",".join(f"1/{i}/20" for i in range(22, 30)) + "\nA,9,0.5,1,2,3,4,5,6,7",
            "2020-01-29 00:00:00",
        ),
    ],
)
def test_times_across_the_page(tmp_path, text, last):
    series = read_text(tmp_path, text)
    assert (series.values.tolist(), stamps(series)[-1]) == ([0.5, *range(1, 8)], last)


def test_a_column_of_such_a_table_can_still_be_named(tmp_path):
    assert sg.read(FOLDER / "anomaly_by_month.csv", value="Jan").times.tolist()[:2] == [2001, 2002]
    by_year = read_text(tmp_path, "site,2021,2022,2023\na,1,2,3\nb,4,5,6\n", value="2022")
    assert by_year.values.tolist() == [2, 5]


def test_rows_as_series_in_a_search(capsys):
    path = FOLDER / "indicators_wide.csv"
    best = sg.search(path, "Eastmark:1990..2010", across=True, duration="20y")[0]
    assert (best.key, best.start, best.end, best.start_row) == ("Eastmark", 1990, 2010, 10)
    assert run(["search", "0,1,0", str(path), "--across", "--duration", "10y..20y"]) == 0
    assert "Northland" in capsys.readouterr().out
    with pytest.raises(sg.ShapegrepError, match=r"'Eastmark'.*`value`.*`across`"):
        sg.read(path)
    rows = walk((300, 4)).T
    assert sg.search(rows, rows[2, 50:90], across=True)[0].key == "2"


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("0.5,1.5,2.5\n3.5,4.5,\n", ["0", "1"]),
        ("7,0.5,1.5,2.5\n7,3.5,4.5,NaN\n", ["7 #0", "7 #1"]),
        ("0.5,1.5,2.5,1.0\n3.5,4.5,,2.0\n", ["1.0", "2.0"]),
        ("id,t0,t1,t2,weight\na,0.5,1.5,2.5,70.5\nb,3.5,4.5,,80.5\n", ["a", "b"]),
    ],
)
def test_a_rows_label_is_no_sample(tmp_path, text, keys):
    (tmp_path / "rows.csv").write_text(text)
    members = sg.read_groups(tmp_path / "rows.csv", across=True).members
    assert {key: series.values.tolist() for key, series in members} == dict(
        zip(keys, [[0.5, 1.5, 2.5], [3.5, 4.5]], strict=True)
    )


def workbook(tmp_path, rows, change=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


@pytest.mark.parametrize("options", [{}, {"decimal": ","}])
def test_a_workbooks_numbers_are_not_guessed_again(tmp_path, options):
    path = workbook(
        tmp_path,
        [["typed", "text", "both"], [1.125, "0,5", 1.125], [2.375, "1,5", "2,5"], [3, "2", "n/a"]],
    )
    series = sg.read(path, value=["typed", "text", "both"], **options)
    np.testing.assert_array_equal(series.values.T, [LEVELS, [0.5, 1.5, 2], [1.125, 2.5, np.nan]])
    mixed = sg.read({"v": [1.125, "2,5", np.float64(3.125)]}, **options)
    assert mixed.values.tolist() == [1.125, 2.5, 3.125]


@pytest.mark.parametrize("first", [timedelta(hours=23), time(23)])
def test_elapsed_times_past_a_day(tmp_path, first):
    path = workbook(
        tmp_path, [["t", "v"], [first, 1], [timedelta(hours=25.5), 2], [timedelta(70), 3]]
    )
    assert stamps(sg.read(path)) == ["23:00:00", "1 day, 1:30:00", "70 days, 0:00:00"]


def test_errors_merged_keys_and_a_styled_last_row(tmp_path):
    def change(sheet):
        sheet["C3"].data_type = "e"
        sheet.merge_cells("A2:A4")
        sheet.merge_cells("A5:A6")
        sheet.cell(1_048_576, 200).font = openpyxl.styles.Font(bold=True)

    keys = [7, None, None, 8, None]
    values = [1, "#SPILL!", 3, 4, 5]
    days = [date(2024, 1, day) for day in (1, 2, 3, 1, 2)]
    path = workbook(tmp_path, [["site", "day", "v"], *zip(keys, days, values, strict=True)], change)
    members = dict(sg.read_groups(path, by="site").members)
    np.testing.assert_array_equal(members["7"].values, [1, np.nan, 3])
    assert members["8"].rows.tolist() == [3, 4]


def test_an_empty_row_of_a_workbook_counts_unless_times_place_the_samples(tmp_path):
    path = workbook(tmp_path, [["a", "v"], [1, 5], [], [3, 6]])
    np.testing.assert_array_equal(sg.read(path, value="v").values, [5, np.nan, 6])
    assert sg.read(path, time="a").values.tolist() == [5, 6]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1.5x\n2.5\n3.5\n", [np.nan, 2.5, 3.5]),
        ("ERR\nBad Input\n2.5\n3.5\n", [np.nan, np.nan, 2.5, 3.5]),
        ("12x\n13\n15\n", [np.nan, 13, 15]),
        ("<0.5\n2.5\n3.5\n", [np.nan, 2.5, 3.5]),
        ("level\nERR\n2.5\n3.5\n", [np.nan, 2.5, 3.5]),
        ("ERR,1\n2.5,1\n3.5,1\n", [np.nan, 2.5, 3.5]),
        ("-\n2.5\n3.5\n", [np.nan, 2.5, 3.5]),
        ("name,v\na,\na,about 1.5\na,3.5\n", [np.nan, np.nan, 3.5]),
        ("name,v\n-,-\na,2.5\na,3.5\n", [2.5, 3.5]),
        ("PM 2.5\n2.5\n3.5\n", [2.5, 3.5]),
        ("error\n2.5\n3.5\n", [2.5, 3.5]),
        ("10m\n2.5\n3.5\n", [2.5, 3.5]),
        ("level\n-----\n2.5\n3.5\n", [2.5, 3.5]),
        ("a,b\n1,1\n,\n\n , \n4,1\n,\n,\n", [1, np.nan, np.nan, 4]),
        ("a;b\r\n;\r\n2;1\r\n3;1\r\n;\r\nTotal;5\r\n", [np.nan, 2, 3]),
        ("a\tb\n1\t1\n\t\n3\t1\n", [1, np.nan, 3]),
    ],
)
def test_without_times_no_lost_sample_shifts_the_rest(tmp_path, text, expected):
    (tmp_path / "a.csv").write_text(text)
    series = sg.read_groups(tmp_path / "a.csv", each=True).members[0][1]
    np.testing.assert_array_equal(series.values, expected)


@pytest.mark.parametrize(
    "cells",
    [
        ["1.044", "987", "1.090"],
        ["1.044", "987", "1.090", "12", "0", "3"],
        ["987"] * 3000 + ["1.044", "987", "1.090"],
    ],
)
def test_points_for_thousands_among_semicolons(tmp_path, cells):
    text = "t;v\n" + "".join(f"{i};{cell}\n" for i, cell in enumerate(cells))
    assert read_text(tmp_path, text).values.tolist() == [int(c.replace(".", "")) for c in cells]


@pytest.mark.parametrize("text", ["t;v\n0.5;1.044\n1.5;987\n2.5;1.090", "t;v\n1;1.120\n2;3\n"])
def test_a_point_that_could_be_either_is_refused(tmp_path, text):
    with pytest.raises(sg.ShapegrepError, match="`decimal`"):
        read_text(tmp_path, text)
    assert read_text(tmp_path, text, decimal=".")[0] < 2


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("place", [(1 << 17) - 1, 1 << 17, (1 << 24) - 1, 1 << 24, (1 << 25) + 7])
def test_an_encoding_is_found_at_the_edge_of_any_block(tmp_path, encoding, place):
    (path := tmp_path / "a.csv").write_bytes(b"1" * place + "ürich,2\nZärich,3\n".encode(encoding))
    assert codecs.lookup(guess_encoding(path)).name == encoding


def test_an_encoding_that_shows_only_far_down(tmp_path):
    rows = [f"{i},Bern,1" for i in range(40_000)] + ["1,Zürich,2", "2,Zärich,3"]
    (path := tmp_path / "a.csv").write_bytes("\n".join(["t,city,v", *rows]).encode("cp1252"))
    assert list(dict(sg.read_groups(path, by="city").members)) == ["Bern", "Zürich", "Zärich"]
    with pytest.raises(sg.ShapegrepError, match="`encoding`"):
        sg.read_groups(path, by="city", encoding="utf-8")


def test_single_quotes_and_the_start_of_a_name(tmp_path):
    text = "'t','Temp, inside','Tension','who'\n'1',1.5,7,'O'Neil'\n'2',2.5,8,'x'\n"
    assert read_text(tmp_path, text, value="temp").names == ("Temp, inside",)
    with pytest.raises(sg.ShapegrepError, match="fits several columns"):
        read_text(tmp_path, text, value="Te")
