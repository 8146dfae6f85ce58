"""Files that hold other things among their samples: labels, status rows and other records."""

import json

import numpy as np
import pytest
from cases import ROOT, read_text, stamps

import shapegrep as sg
from shapegrep.cli import run


def groups_of(tmp_path, text, **options):
    (tmp_path / "data").write_text(text)
    return dict(sg.read_groups(tmp_path / "data", **options).members)


@pytest.mark.parametrize(
    "text",
    [
        "0.8,0.9,0.87:a\n1,2,3,4:b\n",
        "# A remark, with 2 commas, here.\n@problemName Made\n@classLabel true a b\n@data\n"
        "0.8,0.9,0.87:a\r\n1,2,3,4:b\r\n",
        "0.8,0.9,0.87:1\n1,2,3,4:2\n",
        "@relation Made\n@attribute series_name string\n@data\nT1:0.8,0.9,0.87\nT2:1,2,3,4\n",
        "@attribute start date\n@data\n"
        "T1:1979-01-01 00-00-00:0.8,0.9,0.87\nT2:1980-01-01 00-00-00:1,2,3,4\n",
        "@dimensions 2\n@data\n0.8,0.9,0.87:1,2,3,4:a\n",
    ],
)
def test_a_label_after_a_colon_takes_no_sample(tmp_path, text):
    groups = groups_of(tmp_path, text, across=True)
    assert [series.values.tolist() for series in groups.values()] == [
        [0.8, 0.9, 0.87],
        [1, 2, 3, 4],
    ]
    assert not any("0.87" in key or "0.8" in key for key in groups)


def test_a_clock_after_numbers_is_no_label(tmp_path):
    series = read_text(tmp_path, "1.5,7,12:30\n2.5,8,12:31\n", value="column_1")
    assert (series.values.tolist(), stamps(series)) == ([1.5, 2.5], ["12:30:00", "12:31:00"])


SECONDS = [1_747_474_200 + 300 * step for step in range(4)]
LEVELS = {"a": [1.5, 2.5, 0.5, 4], "b": [7, 5.5, 6, 8]}


def pairs(key, pair):
    return [pair(second, level) for second, level in zip(SECONDS, LEVELS[key], strict=True)]


@pytest.mark.parametrize(
    "document",
    [
        {
            "data": {
                "result": [
                    {"metric": {"job": key}, "values": pairs(key, lambda t, v: [t + 0.0, str(v)])}
                    for key in LEVELS
                ]
            }
        },
        {
            "from_date": 1000 * SECONDS[0],
            "series": [
                {
                    "unit": [{"family": "bytes", "scale_factor": 1.0}, None],
                    "metric": "load",
                    "tag_set": [f"host:{key}"],
                    "scope": f"host:{key}",
                    "pointlist": pairs(key, lambda t, v: [1000.0 * t, v]),
                }
                for key in LEVELS
            ],
        },
        {
            "data": {
                "attributes": {
                    "series": [{"group_tags": [f"host:{key}"]} for key in LEVELS],
                    "times": [1000 * second for second in SECONDS],
                    "values": list(LEVELS.values()),
                }
            }
        },
        [{"target": key, "datapoints": pairs(key, lambda t, v: [v, t])} for key in LEVELS],
        [{"values": pairs(key, lambda t, v: [t, v])} for key in LEVELS],
    ],
    ids=["Prometheus", "Datadog", "Datadog 2", "Graphite", "no names"],
)
def test_several_series_in_json_keep_their_times(tmp_path, document):
    groups = groups_of(tmp_path, json.dumps(document), by="series")
    assert [series.values.tolist() for series in groups.values()] == list(LEVELS.values())
    for series in groups.values():
        assert series.times.astype("M8[s]").astype(int).tolist() == SECONDS


@pytest.mark.parametrize("status", ["$RT_OFF$;10:00:03;0", "$RT_ERR$;10:00:02;0", "$RT_COUNT$;9;"])
@pytest.mark.parametrize("place", range(5))
def test_a_status_row_is_no_sample(tmp_path, status, place):
    rows = [f"tank;10:00:0{2 * step};{level}" for step, level in enumerate([5, 6, 0, 7])]
    rows.insert(place, status)
    text = "\n".join(["VarName;TimeString;VarValue", *rows]) + "\n"
    series = read_text(tmp_path, text, value="VarValue")
    assert (series.values.tolist(), series.elapsed.tolist()) == ([5, 6, 0, 7], [0, 2, 4, 6])
    assert list(groups_of(tmp_path, text, by="VarName", value="VarValue")) == ["tank"]


def test_a_closing_count_is_no_sample(tmp_path):
    rows = "".join(f"a,2024-01-0{day},{day}\n" for day in range(1, 9))
    assert read_text(tmp_path, f"tag,time,v\n{rows}END,8,\n").values.tolist() == list(range(1, 9))


def test_records_that_never_hold_the_value_leave_its_clock_alone(tmp_path):
    rows = ["10:00,0,5,", "10:15,0,,", "10:30,0,7,", "10:45,0,8,", "10:00,1,,9", "10:20,1,,3"]
    text = "\n".join(["time,type,history,scan", *rows, "10:07,6,,\n"])
    history = read_text(tmp_path, text, value="history")
    np.testing.assert_array_equal(history.values, [5, np.nan, 7, 8])
    assert "left out 3 rows of other kinds" in history.notes[-1]
    scans = read_text(tmp_path, text, value="scan")
    assert (scans.values.tolist(), scans.rows.tolist()) == ([9, 3], [4, 5])
    both = groups_of(tmp_path, text, each=True, value=["history", "scan"])
    assert [len(series) for series in both.values()] == [4, 2]


def day_record(date, level, quality="A", readings=96):
    return f"300,{date},{f'{level},' * readings}{quality},,,20250525000000,"


@pytest.mark.parametrize("separator", [",", ";", ", "])
def test_a_meter_file_has_a_series_for_each_channel(tmp_path, separator):
    lines = [
        "200,METER1,E1B1,1,E1,N1,M0,kWh,15,",
        day_record(20250517, 1.5),
        day_record(20250518, 2.5, "V"),
        "400,1,90,A,,",
        "400,91,96,N,,",
        "200,METER1,E1B1,2,B1,N1,M0,kWh,30,",
        day_record(20250517, 0.5, readings=48),
        "900",
    ]
    groups = groups_of(tmp_path, "\n".join(lines).replace(",", separator), by="series")
    np.testing.assert_array_equal(
        groups["METER1 E1"].values, [1.5] * 96 + [2.5] * 90 + [np.nan] * 6
    )
    assert stamps(groups["METER1 B1"])[-1] == "2025-05-17 23:30:00"
    with pytest.raises(sg.ShapegrepError, match=r"'series'.*`by`"):
        sg.read(tmp_path / "data")
    with pytest.raises(sg.ShapegrepError, match=r"'300,20250517.*NEM12"):
        read_text(tmp_path, f"{lines[0]}\n{day_record(20250517, 1, readings=48)}\n")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize(
    ("control", "rows"),
    [("\x1b", 2), ("\x1b[0m", 2), ("\x01", 2), ("\x1a", 2), ("\x1b", 50), ("\x00", 50)],
)
def test_a_control_character_does_not_make_a_file_binary(tmp_path, encoding, control, rows):
    lines = ["t,température,note", *(f"{row},{row}.5,ok" for row in range(rows))]
    (tmp_path / "a.csv").write_bytes(("\n".join(lines) + control + "\n").encode(encoding))
    series = sg.read(tmp_path / "a.csv")
    assert (series.names, len(series)) == (("température",), rows)


def test_dates_that_fit_either_order_are_offered_both(capsys):
    path = ROOT / "tests" / "io" / "layouts" / "wrist_rate.json"
    assert run(["search", "peak", str(path), "--value", "bpm"]) == 2
    error = capsys.readouterr().err
    assert "--day-first or --month-first" in error
    assert "%y" not in error


@pytest.mark.parametrize("inner", [1, 0, 2.5, False, "a"])
def test_a_json_field_called_series_becomes_part_of_the_key(tmp_path, inner):
    document = {
        key: [{"series": inner, "v": level} for level in levels]
        for key, levels in {"p": [0, 1, 2], "q": [5, 4, 3]}.items()
    }
    groups = groups_of(tmp_path, json.dumps(document), by="series")
    found = {key: series.values.tolist() for key, series in groups.items()}
    assert found == {f"p: {inner}": [0, 1, 2], f"q: {inner}": [5, 4, 3]}
