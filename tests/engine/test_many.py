"""Many series: one ranking, the same as searching each alone."""

import json

import numpy as np
import polars as pl
import pytest
from cases import (
    EXACT,
    HEAD_AND_SHOULDERS,
    TEXTURES,
    Q,
    T,
    shared,
    textured,
    uneven_times,
    use_chunks_of,
    walk,
)

import shapegrep as sg
from shapegrep.cli import run
from shapegrep.engine.scan import Scan

SKETCH = sg.sketch(HEAD_AND_SHOULDERS)
SEARCHES = [
    {"duration": (20, 60)},
    {"duration": "15..40rows", "rules": "p3 > p1 and duration > 18"},
    {"duration": 25, "method": EXACT, "prefilter": "std > 0.5"},
    {"duration": (20, 45), "method": sg.PIP()},
    {"duration": (20, 30), "rules": lambda window, pips: window.times[0] % 2 < 1},
    {"method": sg.DTW(normalize="center")},
]


def random_tables(rng):
    tables = {}
    for number in range(9):
        size = rng.choice([1, 12, 50, 150, 150, 150, 300])
        values = textured(rng, rng.choice(TEXTURES), size)[:, 0]
        values[rng.integers(size, size=rng.choice([0, 0, 9]))] = np.nan
        steps = rng.choice([1, 1, 1, 2], size) if rng.random() < 0.4 else np.ones(size)
        times = uneven_times(rng, size) if rng.random() < 0.2 else steps.cumsum() + number
        tables[f"s{number}"] = pl.DataFrame({"id": f"s{number}", "t": times * 1.0, "v": values})
    tables["twin"] = tables["s3"].with_columns(id=pl.lit("twin"))
    tables["void"] = tables["s4"].with_columns(id=pl.lit("void"), v=np.nan)
    return tables


def essentials(matches):
    return [(m.key, m.start, m.end, m.score, m.distance, m.rho) for m in matches]


def merged(tables, top, each=None, **options):
    found, skipped = [], {}
    for key, table in tables.items():
        matches = sg.search(table, SKETCH, top=each or top, **options)
        found += [(key, *rest) for _, *rest in essentials(matches)]
        skipped = {
            why: skipped.get(why, 0) + matches.skipped.get(why, 0)
            for why in {*skipped, *matches.skipped}
        }
    return sorted(found, key=lambda match: -match[3])[:top], skipped


@pytest.mark.parametrize("options", SEARCHES, ids=range(len(SEARCHES)))
@pytest.mark.parametrize("seed", range(3))
def test_a_long_table_gives_the_best_of_its_series(monkeypatch, options, seed):
    tables = random_tables(np.random.default_rng(seed))
    long = pl.concat(tables.values())
    expected, skipped = merged(tables, 12, **options)
    matches = sg.search(long, SKETCH, by="id", top=12, **options)
    assert (essentials(matches), matches.skipped) == (expected, skipped)

    use_chunks_of(monkeypatch, 160)
    firsts = long.group_by("id", maintain_order=True).head(1)
    shuffled = pl.concat(
        [
            firsts,
            long.join(firsts, on=["id", "t"], how="anti").sample(
                fraction=1, shuffle=True, seed=seed
            ),
        ]
    )
    matches = sg.search(shuffled, SKETCH, by="id", top=12, workers=3, **options)
    assert essentials(matches) == expected
    assert [shuffled.row(m.end_row)[:2] for m in matches] == [(m.key, m.end) for m in matches]


def test_no_match_runs_from_one_series_into_the_next():
    table = {"id": ["a"] * 6 + ["b"] * 5, "v": T}
    for method in (sg.DTW(), EXACT):
        assert [
            (m.start_row, m.end_row)
            for m in sg.search(table, Q, by="id", duration=5, method=method)
            if m.start_row < 6 <= m.end_row
        ] == []
        assert (
            sg.search({"id": ["a"] * 3 + ["b"] * 8, "v": T}, Q, by="id", duration=5, method=method)[
                0
            ].score
            == 1
        )


def test_the_top_of_each_series():
    tables = {
        name: pl.DataFrame({"id": name, "v": walk(300, seed)})
        for seed, name in enumerate("abcdefg")
    }
    long, options = pl.concat(tables.values()), {"duration": (20, 40)}
    expected = merged(tables, None, each=2, **options)[0]
    assert essentials(sg.search(long, SKETCH, by="id", top_per_series=2, **options)) == expected
    assert len(expected) == 14
    assert (
        essentials(sg.search(long, SKETCH, by="id", top_per_series=2, top=10, **options))
        == expected[:10]
    )


def ragged_tables(count):
    """Series of many sizes, with no two steps alike."""
    rng = np.random.default_rng(count)
    sizes = rng.integers(5, 260, count)
    return {
        f"s{i}": pl.DataFrame(
            {"id": f"s{i}", "t": rng.gamma(3, 20, size).cumsum(), "v": walk(size, i)}
        )
        for i, size in enumerate(sizes)
    }


@pytest.mark.parametrize("duration", [None, (900, 3000), "20..50rows"])
def test_ragged_series_with_uneven_times_share_a_few_scans(monkeypatch, duration):
    tables, scans, scan = ragged_tables(60), [], Scan.run
    expected = merged(tables, 30, duration=duration)
    monkeypatch.setattr(Scan, "run", lambda *a, **k: scans.append(1) or scan(*a, **k))
    matches = sg.search(pl.concat(tables.values()), SKETCH, by="id", top=30, duration=duration)
    assert (essentials(matches), matches.skipped) == expected
    assert 0 < len(scans) < 15


@pytest.mark.parametrize("each", [1, 3])
@pytest.mark.parametrize("options", [{}, {"min_score": 0.8}, {"rules": "p1 > p0 + 2"}])
def test_a_guess_at_the_top_of_each_series_costs_only_time(each, options):
    tables, options = ragged_tables(70), {"duration": "20..50rows"} | options
    expected, skipped = merged(tables, None, each=each, **options)
    for top in (None, 5, 60):
        long = pl.concat(tables.values())
        matches = sg.search(long, SKETCH, by="id", top_per_series=each, top=top, **options)
        assert (essentials(matches), matches.skipped) == (expected[:top], skipped)


def test_each_column_of_a_wide_table(tmp_path):
    values = walk((1500, 3))
    values[:1200, 2] = np.nan
    wide = pl.DataFrame(values, schema=list("xyz"), nan_to_null=True).with_row_index("t")
    wide.with_columns(unused=None).write_csv(tmp_path / "wide.csv")
    expected = merged({name: wide["t", name] for name in "xyz"}, 30, duration=(20, 40))[0]
    assert (
        essentials(sg.search(tmp_path / "wide.csv", SKETCH, each=True, top=30, duration=(20, 40)))
        == expected
    )
    some = sg.search(wide, "z:1300..1330", each=True, value=["x", "z"])
    assert (some[0].key, some[0].start, {m.key for m in some}) == ("z", 1300, {"x", "z"})
    assert sg.search(values, values[100:140, 1], each=True)[0].key == "column_2"


def test_two_keys():
    table = pl.DataFrame({"site": list("aabb"), "probe": [1, 2, 1, 2]}).join(
        pl.DataFrame({"t": range(11), "v": T}, strict=False), how="cross"
    )
    assert [m.key for m in sg.search(table, Q, by=["site", "probe"], top=4)] == [
        "a, 1",
        "a, 2",
        "b, 1",
        "b, 2",
    ]
    with pytest.raises(sg.ShapegrepError, match="told apart by column 'probe'"):
        sg.search(table, Q, by="site", value="v")
    with pytest.raises(sg.ShapegrepError, match=r"start with its own, as in 'a, 1:3\.\.7'"):
        sg.search(table, "3..7", by=["site", "probe"])


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tables = {
        f"{name}.csv": pl.DataFrame({"t": range(400), "v": walk(400, seed)})
        for seed, name in enumerate("abc")
    }
    for name, table in tables.items():
        table.write_csv(name)
    return tables


def test_files_and_globs(files):
    expected = merged(files, 10, duration=(20, 60))[0]
    for data in (list(files), "*.csv", ["[ab].csv", "b.csv", "c.csv"]):
        assert essentials(sg.search(data, SKETCH, duration=(20, 60))) == expected
    assert essentials(sg.search("*.csv", "b.csv:100..150"))[0][:4] == ("b.csv", 100, 150, 1)
    with pytest.raises(sg.ShapegrepError, match=r"'\*\.txt': No such file"):
        sg.search("*.txt", SKETCH)


def test_an_unreadable_file_is_reported_and_the_rest_are_searched(files, capsys):
    with open("bad.csv", "wb") as file:
        file.write(bytes(50))
    assert (
        run(
            [
                "search",
                "0,4,2,6,2,4,0",
                "*.csv",
                "none.csv",
                "--duration",
                "20..60",
                "--format",
                "json",
            ]
        )
        == 2
    )
    out, error = capsys.readouterr()
    assert [json.loads(line)["key"] for line in out.splitlines()] == [
        m[0] for m in merged(files, 10, duration=(20, 60))[0]
    ]
    assert [line.split("'")[1] for line in error.splitlines() if ": error: " in line] == [
        "bad.csv",
        "none.csv",
    ]
    with pytest.raises(sg.ShapegrepError, match=r"bad.*1 more file failed"):
        sg.search(["bad.csv", "none.csv"], SKETCH)


def test_files_with_different_kinds_of_time(files):
    pl.DataFrame({"date": np.arange(11).astype("M8[D]"), "v": np.array(T)}).write_csv("d.csv")
    np.save("e.npy", T)
    matches = sg.search(["a.csv", "d.csv", "e.npy"], Q, duration="5rows", top=3)
    assert matches.to_polars()["start"].to_list()[:2] == ["1970-01-04 00:00:00", None]
    assert "d.csv  1970-01-04" in str(matches)
    matches.plot("all.png")


def test_a_time_of_zero_reads_like_any_other_among_different_kinds(tmp_path):
    values = [1.0, 4.0, 2.0, 6.0, 3.0]
    paths = [tmp_path / "floats.parquet", tmp_path / "lengths.parquet"]
    pl.DataFrame({"time": np.arange(5.0), "v": values}).write_parquet(paths[0])
    seconds = np.arange(0, 5000, 1000).astype("m8[ms]")
    pl.DataFrame({"time": seconds, "v": values}).write_parquet(paths[1])
    table = sg.search(paths, values, duration="5rows", top=2).to_polars()
    spans = table.sort("key").select("start", "end").rows()
    assert spans == [("0.0", "4.0"), ("0:00:00", "0:00:04")]


def test_keys_stay_text(tmp_path, capsys):
    keys = ["=1+1", "\x1b[31m<b>", r"$\frac$"]
    table = pl.DataFrame({"id": np.repeat(keys, len(T)), "v": np.tile(T, 3)})
    table.write_parquet(tmp_path / "a.parquet")
    command = ["search", "1,4,2,6,3", str(tmp_path / "a.parquet"), "--by", "id", "--top", "3"]
    assert run([*command, "--plot", str(tmp_path / "a.svg")]) == 0
    assert "\x1b" not in capsys.readouterr().out + (tmp_path / "a.svg").read_text()
    run([*command, "--format", "csv"])
    assert [line.split(",")[8] for line in capsys.readouterr().out.splitlines()[1:3]] == [
        "'=1+1",
        r"\x1b[31m<b>",
    ]
    assert "<b>" not in sg.search(table, Q, by="id")._repr_html_()


def test_real_long_tables():
    path = shared("data/markets/stocks20_long.parquet")
    best = sg.search(path, "double-top", by="ticker", duration="60d..1y")[0]
    alone = sg.search(
        pl.read_parquet(path).filter(ticker=best.key), "double-top", duration="60d..1y"
    )[0]
    assert (best.start, best.end, best.score) == (alone.start, alone.end, alone.score)
    rates = sg.search(
        shared("data/markets/fx_fed_daily_long.parquet"),
        "0,1,0",
        by="country",
        duration="1y",
        top_per_series=1,
    )
    assert len({match.key for match in rates}) == 22


def test_a_slice_of_matches_shows_its_own_series():
    columns = {f"s{seed}": walk(300, seed) for seed in range(8)}
    matches = sg.search(columns, "0,1,0", each=True, duration=50, top_per_series=1)
    rest = matches[5:7]
    assert list(rest.best_series) == [match.key for match in rest]
    assert np.array_equal(rest.series.values, columns[rest[0].key])
