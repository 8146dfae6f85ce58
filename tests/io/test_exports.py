"""XML, and what Prometheus and InfluxDB export."""

import gzip
import json

import numpy as np
import pytest
from cases import read_text, shared, stamps

import shapegrep as sg
from shapegrep.cli import run
from shapegrep.io.formats import xml_elements
from shapegrep.support import memory

LEVELS = [3.5, 1, 4, 1.5, 5, 9]
SECONDS = [1_747_474_200 + 60 * step for step in range(len(LEVELS))]


def minute(number):
    return f"2025-05-17T09:{number:02}:00Z"


def values_by_key(tmp_path, text, **options):
    (tmp_path / "data").write_text(text, newline="")
    groups = sg.read_groups(tmp_path / "data", **options)
    return {key: series.values.tolist() for key, series in groups.members}


def readings(form, levels=LEVELS):
    return "\n".join(form.format(t=minute(step), v=level) for step, level in enumerate(levels))


POINTS = readings('<p time="{t}" level="{v}"/>')


# XML


def test_the_meter_feed():
    series = sg.read(shared("data/cases/meter_feed.xml"), value="value")
    assert (len(series), series.values[0], series.values[-1]) == (60, 331, 805)
    assert series.times[[0, -1]].astype("M8[m]").astype(str).tolist() == [
        "2025-05-17T09:30",
        "2025-05-18T00:15",
    ]


@pytest.mark.parametrize(
    "text",
    [
        f"<log>{POINTS}</log>",
        f"<!-- A remark. -->\n<log><made>2020-01-01</made><size>6</size><in>{POINTS}</in></log>",
        "<log>" + readings("<p><time>{t}</time><level> {v} </level></p>") + "</log>",
        "<log>" + readings('<level time="{t}"><![CDATA[{v}]]></level>') + "</log>",
        '<a:log xmlns:a="urn:a">' + readings('<a:p a:time="{t}" a:level="{v}"/>') + "</a:log>",
        f"<log><times>{readings('<t>{t}</t>')}</times>{'<in>' + readings('<level>{v}</level>')}"
        "</in></log>",
    ],
    ids=["attributes", "nested", "elements", "text", "namespace", "parallel lists"],
)
def test_the_ways_to_write_records(tmp_path, text):
    series = read_text(tmp_path, text)
    assert (series.values.tolist(), series.names) == (LEVELS, ("level",))
    assert stamps(series)[-1].startswith("2025-05-17 09:05:00")


def test_a_row_of_like_values_has_numbered_columns(tmp_path):
    rows = readings("<row><t>{t}</t><v>7</v><v>{v}</v></row>").replace("<v>7</v>", "<v/>", 1)
    assert read_text(tmp_path, f"<data>{rows}</data>", value="v_2").values.tolist() == LEVELS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "iso-8859-1"])
def test_xml_in_the_encoding_that_it_declares(tmp_path, encoding):
    text = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?><log>{POINTS}</log>'
    (tmp_path / "data").write_bytes(gzip.compress(text.replace("level", "höhe").encode(encoding)))
    assert sg.read(tmp_path / "data").names == ("höhe",)


def test_an_encoding_that_expat_lacks(tmp_path):
    text = f'<?xml version="1.0" encoding="Shift_JIS"?><log>{POINTS}</log>'
    (path := tmp_path / "data").write_bytes(text.replace("level", "水位").encode("shift_jis"))
    with pytest.raises(sg.ShapegrepError, match="`encoding`"):
        sg.read(path)
    assert sg.read(path, encoding="shift_jis").names == ("水位",)


@pytest.mark.parametrize(
    "above",
    [
        "<TICKER>,<DATE>,<CLOSE>",
        "<TICKER>\t<DATE>\t<CLOSE>",
        "<TABLE> <DATE> <CLOSE>",
        "<title>Prices</title>\nticker,date,close",
        "<html><body><pre>\nticker,date,close",
    ],
)
def test_text_that_starts_with_a_tag_is_not_xml(tmp_path, above):
    separator = above[-8] if above.endswith(">") else ","
    rows = readings(separator.join(["A", "{t}", "{v}"]))
    assert read_text(tmp_path, f"{above}\n{rows}\n").values.tolist() == LEVELS


def gpx(*segments):
    def point(step):
        rate = f"<extensions><x:Point><x:hr>{90 + step}</x:hr></x:Point></extensions>"
        return (
            f'<trkpt lat="48.{step}" lon="11.5"><ele>{500 + step}</ele>'
            f"<time>{minute(step)}</time>{rate if step != 1 else ''}</trkpt>"
        )

    parts = "".join(f"<trkseg>{''.join(map(point, steps))}</trkseg>" for steps in segments)
    return (
        f'<gpx version="1.1" xmlns="urn:gpx" xmlns:x="urn:x"><metadata><time>{minute(59)}</time>'
        '</metadata><wpt lat="1" lon="2"/><wpt lat="3" lon="4"/>'
        f"<trk><name>Run</name>{parts}</trk></gpx>"
    )


@pytest.mark.parametrize("last_segment", [range(5, 30), range(4, 30)], ids=["apart", "touching"])
def test_the_segments_of_a_track_are_one_series(tmp_path, last_segment):
    series = read_text(tmp_path, gpx([0, 1, 2, 3], [], [4], last_segment), value="hr")
    np.testing.assert_array_equal(series.values, [90, np.nan, *range(92, 120)])
    assert "reading 'trkpt', and not 'wpt'; `sheet` chooses another" in series.notes


def test_segments_by_number_and_another_list_by_name(tmp_path):
    text = gpx([0, 1, 2], [3, 4])
    assert values_by_key(tmp_path, text, by="series", value="ele") == {
        "1": [500, 501, 502],
        "2": [503, 504],
    }
    assert read_text(tmp_path, text, sheet="wpt", value="lat").values.tolist() == [1, 3]
    with pytest.raises(sg.ShapegrepError, match="choose from 'wpt', 'trkpt'"):
        read_text(tmp_path, text, sheet="rtept")


@pytest.mark.parametrize(
    ("holder", "by"),
    [
        ('<tank id="{0}" size="9.5" built="2020-01-01">{1}</tank>', "series"),
        ('<tank id="{0}">{1}</tank>', "id"),
        ("<tank><name>{0}</name><points>{1}</points></tank>", "name"),
        ("<{0}>{1}</{0}>", "series"),
    ],
)
def test_series_side_by_side_are_never_mixed(tmp_path, holder, by):
    other_points = readings('<p time="{t}" level="{v}"/>', LEVELS[::-1])
    text = f"<log>{holder.format('north', POINTS)}{holder.format('south', other_points)}</log>"
    with pytest.raises(sg.ShapegrepError, match="several series"):
        read_text(tmp_path, text)
    assert values_by_key(tmp_path, text, by=by) == {"north": LEVELS, "south": LEVELS[::-1]}


def test_the_number_of_a_series_is_no_measurement(tmp_path):
    text = f"<log><part>{POINTS}</part><part>{POINTS.replace('T09', 'T10')}</part></log>"
    assert read_text(tmp_path, text).values.tolist() == LEVELS + LEVELS


def test_records_take_the_time_of_the_element_around_them(tmp_path):
    days = readings('<c time="{t}"><c currency="USD" rate="{v}"/><c currency="JPY" rate="7"/></c>')
    (tmp_path / "data").write_text(f"<rates>{days}</rates>")
    dollars = dict(sg.read_groups(tmp_path / "data", by="currency").members)["USD"]
    assert dollars.values.tolist() == LEVELS
    assert stamps(dollars)[-1].startswith("2025-05-17 09:05:00")


def health_record(kind, step, value, source="Watch", inner=""):
    return (
        f'<Record type="HK{kind}" sourceName="{source}" sourceVersion="10.1" '
        f'device="&lt;&lt;HKDevice: 0x{step % 2}&gt;&gt;" creationDate="2025-05-18 00:00:00 +0200" '
        f'startDate="2025-05-17 09:{step:02}:00 +0200" endDate="2025-05-17 09:{step:02}:30 +0200" '
        f'value="{value}">{inner}</Record>'
    )


def health_export():
    details = '<MetadataEntry key="Motion" value="1"/><MetadataEntry key="Version" value="2"/>'
    records = [
        *(health_record("HeartRate", step, 60 + step, inner=details) for step in range(10)),
        *(health_record("Sleep", step, "HKCategoryValueAsleep") for step in range(30)),
        *(health_record("Steps", step, step, "Phone") for step in range(30, 50, 2)),
        *(health_record("Steps", step, step) for step in range(30, 50)),
    ]
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE HealthData [
<!-- HealthKit Export Version: 13 -->
<!ELEMENT HealthData (ExportDate,Me,(Record|Correlation|Workout)*)>
<!ATTLIST Record type CDATA #REQUIRED value CDATA #IMPLIED>
]>
<HealthData locale="en_GB"><ExportDate value="2025-06-01 10:00:00 +0200"/>
{"".join(records)}
<Correlation type="HKPressure">{records[0]}{records[1]}</Correlation>
</HealthData>"""


def test_apple_health_has_a_series_for_each_type(tmp_path):
    assert values_by_key(tmp_path, health_export(), by="type") == {
        "HKHeartRate": list(range(60, 70)),
        "HKSteps": list(range(30, 50)),
    }
    groups = sg.read_groups(tmp_path / "data", by=["type", "sourceName"])
    assert len(groups.members) == 3
    assert stamps(groups.members[0][1])[1] == "2025-05-17 09:01:00+02:00"
    assert "left out 30 records without a number, such as of sleep" in groups.notes
    with pytest.raises(sg.ShapegrepError, match=r"column 'type'.*'HKHeartRate', 'HKSteps'"):
        sg.read(tmp_path / "data")


def test_xml_is_the_same_in_blocks_of_any_size(tmp_path, monkeypatch):
    monkeypatch.setattr(xml_elements, "_BLOCK_BYTES", 7)
    series = read_text(tmp_path, gpx([0, 1, 2], [3, 4]), value="hr")
    np.testing.assert_array_equal(series.values, [90, np.nan, 92, 93, 94])


@pytest.mark.parametrize(
    "doctype",
    [
        '[<!ENTITY a "1111"><!ENTITY b "&a;&a;&a;&a;">]',
        '[<!ENTITY b SYSTEM "{other}">]',
        '[<!ENTITY % c SYSTEM "{other}"> %c;]',
        'SYSTEM "{other}"',
    ],
)
def test_no_entity_is_expanded(tmp_path, doctype):
    (other := tmp_path / "other.dtd").write_text('<!ENTITY b "7">')
    text = f"<!DOCTYPE log {doctype.format(other=other.as_uri())}><log><v>1</v><v>&b;</v></log>"
    with pytest.raises(sg.ShapegrepError, match="never expanded"):
        read_text(tmp_path, text)


def test_a_dtd_is_not_opened_and_adds_nothing(tmp_path):
    (other := tmp_path / "other.dtd").write_text("This would be an error.")
    doctype = f'<!DOCTYPE log SYSTEM "{other.as_uri()}" [<!ATTLIST p value CDATA "7">]>'
    assert read_text(tmp_path, f"{doctype}<log>{POINTS}</log>").values.tolist() == LEVELS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"<log>{POINTS}", "cut short"),
        (f"<log>{POINTS}</gol>", "mismatched tag: line 6"),
        ("<note><to>Ann</to><to>Bo</to></note>", "no list of samples"),
        ("<?xml version='1.0'?>" + "<a>" * 1000, "nested too deeply"),
        ("<a>" + "".join(f"<b{number}/>" for number in range(6000)), "5,000 different"),
        (
            "<a>" + "".join(f"<b c{number}='1'/>" for number in range(2000)) + "</a>",
            "2,000 columns",
        ),
        ("<?xml version='1.0'?><a b='" + "1" * 100_000, "a tag of more than"),
    ],
    ids=lambda text: text[:20],
)
def test_xml_that_is_damaged_or_past_a_limit(tmp_path, monkeypatch, text, message):
    monkeypatch.setattr(memory, "_available_bytes", lambda: 10**7)
    monkeypatch.setattr(xml_elements, "MAX_LINE_BYTES", 50_000)
    with pytest.raises(sg.ShapegrepError, match=message):
        read_text(tmp_path, text)


# Prometheus


def range_query(*series):
    results = [
        {"metric": labels, "values": [[t, str(v)] for t, v in zip(SECONDS, levels, strict=False)]}
        for labels, levels in series
    ]
    return json.dumps({"status": "success", "data": {"resultType": "matrix", "result": results}})


def test_labels_are_columns(tmp_path):
    text = range_query(
        ({"pod": "a", "code": "200"}, LEVELS),
        ({"pod": "b", "code": "200", "value": "7"}, [2]),
        ({"code": "500"}, [5, 6]),
        ({"pod": "c"}, []),
    )
    assert values_by_key(tmp_path, text, by="pod") == {"a": LEVELS, "b": [2], "(none)": [5, 6]}
    keys = list(values_by_key(tmp_path, text, by=["code", "pod"], value="column_2"))
    assert keys == ["200, a", "200, b", "500, (none)"]
    assert sg.read_groups(tmp_path / "data", by="pod").notes[:-1] == ()


def test_series_that_a_label_does_not_part_are_never_mixed(tmp_path):
    text = range_query(*(({"pod": "a", "container": name}, LEVELS) for name in ("app", "proxy")))
    for options in ({"each": True}, {"by": "pod"}):
        with pytest.raises(sg.ShapegrepError, match="several series"):
            values_by_key(tmp_path, text, **options)


def test_values_that_are_not_numbers_are_missing(tmp_path):
    series = read_text(tmp_path, range_query(({}, ["NaN", 987, "1.044", "+Inf"])))
    assert series.is_present.tolist() == [False, True, True, False]
    assert series.values[1:3].tolist() == [987, 1.044]
    assert series.times.astype("M8[s]").astype(int).tolist() == SECONDS[:4]
    with pytest.raises(sg.ShapegrepError, match="not a time and a number"):
        read_text(tmp_path, range_query(({}, [1, "high"])))


def test_by_pod_on_the_command_line(tmp_path, capsys):
    text = range_query(({"pod": "a"}, [0, 1, 2, 3, 4, 5]), ({"pod": "b"}, [0, 2, 5, 2, 0, 0]))
    (tmp_path / "data").write_text(text)
    assert run(["search", "peak", str(tmp_path / "data"), "--by", "pod", "--format", "json"]) == 0
    assert json.loads(capsys.readouterr().out.splitlines()[0])["key"] == "b"


# InfluxDB


def influx_block(tags, levels=LEVELS, result="_result", annotated=True):
    annotations = [
        "#group,false,false,true,false,false" + ",true" * len(tags),
        "#datatype,string,long,dateTime:RFC3339,dateTime:RFC3339,double" + ",string" * len(tags),
        f"#default,{result},,,," + "," * len(tags),
    ]
    header = ",result,table,_start,_time,_value," + ",".join(tags)
    rows = readings(f",,0,{minute(0)},{{t}},{{v}}," + ",".join(tags.values()), levels)
    lines = [*annotations, header, rows] if annotated else [header, rows]
    return "\n".join([*lines, "\n"]).replace("\n", "\r\n")


@pytest.mark.parametrize(
    "text",
    [
        influx_block({"_field": "load"}),
        influx_block({"_field": "load"}).replace(",", ";"),
        "#constant measurement,m\n#datatype tag,double,dateTime\nhost,_value,_time\n"
        + readings("a,{v},{t}"),
    ],
    ids=["query", "spreadsheet", "upload"],
)
def test_annotations_are_not_names(tmp_path, text):
    series = read_text(tmp_path, text)
    assert (series.names, series.time_name) == (("_value",), "_time")
    assert series.values.tolist() == LEVELS


def test_a_header_may_start_like_an_annotation(tmp_path):
    assert read_text(tmp_path, "#group,level\na,1\na,2\n").names == ("level",)


@pytest.mark.parametrize("annotated", [True, False])
def test_blocks_are_stacked_by_their_names(tmp_path, annotated):
    text = (
        influx_block({"_field": "load", "host": "a"}, annotated=annotated)
        + influx_block({"_field": "uptime", "host": "a"}, ['"1 day, 2:03"'] * 6, "", annotated)
        + influx_block({"disk": "sda", "host": "b", "_field": "used"}, [7, 8, 9], "", annotated)
        + influx_block({"_field": "users"}, [1, 2], annotated=annotated)
    )
    assert values_by_key(tmp_path, text, by=["_field", "host"]) == {
        "load, a": LEVELS,
        "used, b": [7, 8, 9],
        "users, (none)": [1, 2],
    }
    notes = sg.read_groups(tmp_path / "data", by="_field").notes
    assert "left out 6 rows of fields that hold no numbers" in notes
    with pytest.raises(sg.ShapegrepError, match="several series"):
        sg.read(tmp_path / "data")


def test_a_default_fills_its_column(tmp_path):
    text = influx_block({"host": "a"}, result="mean") + influx_block({"host": "a"}, [8, 9], "max")
    assert values_by_key(tmp_path, text, by="result") == {"mean": LEVELS, "max": [8, 9]}


def test_an_answer_that_is_cut_short(tmp_path):
    text = influx_block({"host": "a"}) + influx_block({"host": "b"}, [1.25, 2.25])
    with pytest.raises(sg.ShapegrepError, match="cut short"):
        read_text(tmp_path, text[: text.rindex("5,b")])


def test_a_query_that_failed_partway(tmp_path):
    text = influx_block({"host": "a"}) + "#datatype,string,long\n,error,reference\n,timeout,576\n"
    with pytest.raises(sg.ShapegrepError, match=r"failed partway \('timeout'\)"):
        read_text(tmp_path, text)
