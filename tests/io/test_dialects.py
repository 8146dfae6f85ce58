"""One series, written in many ways, reads back the same."""

import bz2
import gzip
import io
import lzma
import zipfile
from datetime import datetime, timedelta

import numpy as np
import openpyxl
import polars as pl
import pytest

import shapegrep as sg

DAYS = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y%m%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%d-%m-%Y",
]
DAYS += ["%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y", "%m/%d/%y", "%d.%m.%y"]
CLOCKS = ["%H:%M:%S", "%H:%M", "%I:%M:%S %p", "%H.%M.%S", "%H:%M:%S.%f"]
NUMBERS = [
    "{:.2f}",
    "{:,.2f}",
    "{:.6e}",
    "${:.2f}",
    "{:,.2f} €",
    "{:+.2f}",
    "{:.2f} kWh",
    "{:.2f}%",
]
ABOVE = [[], [], [["Meter readings"], []], [["Exported", "2024-05-06"], ["Rate", "100"]], [[], []]]
ENCODINGS = ["utf-8", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]


def zipped(content):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("export/data.csv", content)
        archive.writestr("__MACOSX/export/._data.csv", "")
    return packed.getvalue()


def known_series(rng):
    """Long enough in time that the order of day and month shows."""
    step = timedelta(minutes=int(rng.choice([1440, 7 * 1440, 450])))
    first = datetime(int(rng.integers(1951, 2024)), int(rng.integers(1, 13)), 1)
    count = int(rng.integers(50, 90))
    return [first + i * step for i in range(count)], rng.normal(0, 1500, count).round(2)


def random_rows(rng, times, values, separator):
    def pick(choices):
        return choices[rng.integers(len(choices))]

    number = pick(NUMBERS)
    comma = rng.random() < 0.4
    marks = str.maketrans({".": ",", ",": pick([".", "\u00a0", "'"])} if comma else {})
    columns = {
        pick(["Température", "VALUE", "level "]): [
            number.format(v).translate(marks) for v in values
        ]
    }
    if times:
        day = pick(DAYS)
        clock = pick(CLOCKS) if times[1].time() != times[0].time() else ""
        if clock and rng.random() < 0.4:
            columns |= {
                "Date": [t.strftime(day) for t in times],
                "Time": [t.strftime(clock) for t in times],
            }
        else:
            columns[pick(["date", "Timestamp", "when"])] = [
                t.strftime(f"{day} {clock}".strip()) for t in times
            ]
        if rng.random() < 0.3:
            columns["remark"] = [pick(["ok", "", f"seen{separator} twice"]) for _ in values]
    names = list(rng.permutation(list(columns)))
    rows = [list(row) for row in zip(*(columns[name] for name in names), strict=True)]
    for _ in range(pick([0, 0, 3])):
        rows.insert(rng.integers(len(rows)), pick([[], [""] * len(names)]) if times else [])
    above = pick(ABOVE if times else ABOVE[:3])
    return [*above, names, *rows] if above or comma or rng.random() < 0.8 else rows


def random_file(rng, times, values):
    separator = str(rng.choice(list(",,;\t|")))
    quote_all = rng.random() < 0.2
    after = rng.choice(["", "", " "])
    lines = [
        (separator + after).join(
            f'"{c}"' if c and (quote_all or separator in c) else c for c in row
        )
        for row in random_rows(rng, times, values, separator)
    ]
    end = str(rng.choice(["\n", "\r\n", "\r"]))
    content = (end.join(lines) + end * rng.integers(3)).encode(rng.choice(ENCODINGS))
    return rng.choice([bytes, bytes, bytes, gzip.compress, zipped, bz2.compress, lzma.compress])(
        content
    )


@pytest.mark.parametrize("dated", [True, False], ids=["dated", "plain numbers"])
@pytest.mark.parametrize("seed", range(10))
def test_a_known_series_in_random_dialects(tmp_path, seed, dated):
    rng = np.random.default_rng(seed)
    for _ in range(8):
        times, values = known_series(rng)
        order = slice(None, None, -1 if dated and rng.random() < 0.3 else 1)
        (tmp_path / "data").write_bytes(
            random_file(rng, times[order] if dated else None, values[order])
        )
        series = sg.read(tmp_path / "data")
        assert series.values.tolist() == values.tolist()
        assert [series.row_at(i) for i in range(len(series))] == list(range(len(values)))[order]
        assert [series.time_at(i) for i in range(len(series))] == (
            times if dated else [None] * len(values)
        )


def as_workbook(table, path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on", 2024])
    sheet = book.create_sheet("Readings")
    for row in [["Site 4"], [], table.columns, *table.rows(), ["Total", 12.5]]:
        sheet.append(row)
    book.save(path)


def as_columns_of_text(table, path):
    lines = (f" {day:%Y-%m-%d %H:%M:%S}  {level!r:>24}\n" for day, level in table.rows())
    path.write_text("# time   level (mm)\n" + "".join(lines))


def as_records(table, path):
    with path.open("wb") as file:
        np.save(file, table.to_numpy(structured=True))


@pytest.mark.parametrize(
    "write",
    [
        pl.DataFrame.write_csv,
        pl.DataFrame.write_parquet,
        pl.DataFrame.write_ipc,
        pl.DataFrame.write_ipc_stream,
        pl.DataFrame.write_ndjson,
        pl.DataFrame.write_json,
        lambda table, path: table.to_pandas().to_csv(path),
        lambda table, path: table.to_pandas().set_index("day").rename_axis(None).to_csv(path),
        lambda table, path: table.to_pandas().set_index("day").to_parquet(path),
        lambda table, path: table.to_pandas().to_json(
            path, orient="records", lines=True, date_format="iso", double_precision=15
        ),
        as_workbook,
        as_columns_of_text,
        as_records,
    ],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_every_format_whatever_the_files_name(tmp_path, write, pack):
    times, values = known_series(np.random.default_rng(0))
    write(pl.DataFrame({"day": times, "level": values * 1e-9}), path := tmp_path / "[a].dat")
    path.write_bytes(pack(path.read_bytes()))
    series = sg.read(path)
    assert series.values == pytest.approx(values * 1e-9, rel=1e-7)
    assert np.array_equal(series.times, np.array(times, "M8[us]"))
