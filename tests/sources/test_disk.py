"""Files that are searched in pieces give what they give in memory."""

import tempfile

import numpy as np
import polars as pl
import pytest
from cases import EXACT, HEAD_AND_SHOULDERS, drawn, use_chunks_of, walk

import shapegrep as sg
from shapegrep.io import copying, stored
from shapegrep.io.formats import text_tables
from shapegrep.io.tables import table as tables
from shapegrep.sources import axis, disk
from shapegrep.support import memory

SIZE = 3000
SKETCH = sg.sketch(HEAD_AND_SHOULDERS)
SEARCHES = [
    {"duration": "20min..70min"},
    {"duration": "40rows", "method": EXACT, "rules": "last > first"},
    {
        "duration": "30min..45min",
        "method": sg.PIP(),
        "rules": lambda window, pips: window.rows[0] % 2,
    },
]


@pytest.fixture
def in_pieces(monkeypatch, tmp_path):
    """A function after whose call even these small files are searched in pieces."""

    def switch():
        monkeypatch.setattr(stored, "LARGE_ROWS", 100)
        monkeypatch.setattr(stored, "LARGE_TEXT_BYTES", 100)
        monkeypatch.setattr(copying, "STAMP_FIT_ROWS", 500)
        monkeypatch.setattr(stored, "_SURVEY_ROWS", 400)
        monkeypatch.setattr(text_tables, "PIECE_BYTES", 20_000)
        monkeypatch.setattr(tables, "PIECE_ROWS", 701)
        monkeypatch.setattr(disk, "PIECE_ROWS", 900)
        monkeypatch.setattr(axis, "_MARK_STRIDE", 37)
        monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
        use_chunks_of(monkeypatch, 250)

    yield switch
    assert not list(tmp_path.glob("shapegrep-*"))


def recording(kind):
    rng = np.random.default_rng(1)
    values = walk(SIZE)
    values[680:720] = values[680] + 5 * drawn(HEAD_AND_SHOULDERS, 40)  # Across two pieces.
    values[rng.integers(800, SIZE, size=20)] = np.nan
    steps = np.ones(SIZE, int)
    if kind != "even":
        shortest = 0 if kind == "repeats" else 1
        steps[800:] = rng.choice([1, 2, 90, shortest], SIZE - 800, p=[0.8, 0.1, 0.002, 0.098])
        steps[1402] = shortest  # This is the first row of a piece.
    times = (28_000_000 + steps.cumsum()).astype("M8[m]").astype("M8[us]")
    table = pl.DataFrame({"time": times, "remark": "two\nlines", "level": values})
    return table.reverse() if kind == "reversed" else table


def assert_same_matches(matches, expected):
    assert len(matches) > 3
    assert (matches, matches.skipped) == (expected, expected.skipped)
    for match, other in zip(matches, expected, strict=True):
        np.testing.assert_array_equal(match.window.values, other.window.values)
        np.testing.assert_array_equal(match.window.times, other.window.times)


@pytest.mark.parametrize("options", SEARCHES, ids=["default", "exact", "pip"])
@pytest.mark.parametrize("kind", ["even", "uneven", "repeats", "reversed"])
@pytest.mark.parametrize("write", ["write_parquet", "write_csv"])
def test_tables(tmp_path, in_pieces, write, kind, options):
    getattr(recording(kind), write)(path := tmp_path / "data")
    expected = sg.search(path, SKETCH, **options)
    in_pieces()
    matches = sg.search(path, SKETCH, **options)
    assert_same_matches(matches, expected)
    assert matches.notes == expected.notes
    assert (len(matches.series) == 0) == (kind != "reversed")


def test_shuffled_float_times_are_sorted(tmp_path, in_pieces):
    rng = np.random.default_rng(0)
    times = rng.uniform(0.5, 1.5, SIZE).cumsum()
    # The ends stay in order, so only a survey of all the times shows that they do not rise.
    rng.shuffle(times[1:-1])
    assert np.median(np.diff(times)) < 0  # A usual step cannot be worked out from this.
    pl.DataFrame({"time": times, "level": walk(SIZE)}).write_parquet(path := tmp_path / "data")
    expected = sg.search(path, SKETCH, duration="40rows")
    in_pieces()
    assert_same_matches(sg.search(path, SKETCH, duration="40rows"), expected)


def test_arrays_with_channels_and_markers(tmp_path, in_pieces):
    values = walk((SIZE, 2)).astype(np.float32)
    values[::97] = -200
    np.save(path := tmp_path / "a.npy", values)
    expected = sg.search(path, "880..930", missing=-200)
    in_pieces()
    matches = sg.search(path, "880..930", missing=-200)
    assert_same_matches(matches, expected)
    assert (len(matches.series), matches[0].start_row) == (0, 880)
    assert len(matches.plot(tmp_path / "a.png").axes) == 10


def test_a_text_file_with_everything(tmp_path, in_pieces):
    lines = (
        recording("uneven").drop("remark").write_csv(separator=";", decimal_comma=True).split("\n")
    )
    lines[2000:2000] = ["", "# restart", ";7"]
    (path := tmp_path / "a.csv").write_text("\n".join(["Site 4", *lines, "Total;5"]))
    span = "2023-03-28 21:07..2023-03-28 21:46"
    expected = sg.search(path, span, timezone="Asia/Tokyo")
    in_pieces()
    matches = sg.search(path, span, timezone="Asia/Tokyo")
    assert_same_matches(matches, expected)
    assert len(matches.series) == 0
    assert {note for note in expected.notes if note.startswith("left out")} <= set(matches.notes)


def test_what_has_to_be_read_whole_is_refused_if_it_does_not_fit(tmp_path, in_pieces, monkeypatch):
    recording("even").write_parquet(tmp_path / "even")
    recording("reversed").write_parquet(tmp_path / "reversed")
    expected = sg.search(tmp_path / "even", SKETCH)
    in_pieces()
    monkeypatch.setattr(disk, "LONGEST_WINDOW", 500)
    assert_same_matches(sg.search(tmp_path / "even", SKETCH), expected)
    monkeypatch.setattr(memory, "_SURELY_FITS", 0)
    monkeypatch.setattr(memory, "_available_bytes", lambda: 1000)
    with pytest.raises(sg.ShapegrepError, match="`duration` of at most 500"):
        sg.search(tmp_path / "even", SKETCH)
    with pytest.raises(sg.ShapegrepError, match="not in time order"):
        sg.search(tmp_path / "reversed", SKETCH, duration="1h")


@pytest.mark.parametrize("write", ["write_parquet", "write_csv"])
def test_a_large_long_table_is_not_mixed(tmp_path, in_pieces, write):
    table = pl.DataFrame(
        {"t": np.arange(SIZE) // 2, "id": ["a", "b"] * (SIZE // 2), "v": walk(SIZE)}
    )
    getattr(table, write)(tmp_path / "long")
    in_pieces()
    with pytest.raises(sg.ShapegrepError, match=r"'id'.*`by`"):
        sg.search(tmp_path / "long", SKETCH, duration=30)


@pytest.mark.parametrize("write", ["write_parquet", "write_csv"])
@pytest.mark.parametrize("kind", ["even", "repeats", "coarse"])
def test_codes_and_coarse_stamps_in_pieces(tmp_path, in_pieces, write, kind):
    table = recording("even" if kind == "coarse" else kind).drop("remark")
    table = table.with_columns(table["level"].scatter(range(1390, 2200), -9999))
    if kind == "coarse":
        table = table.with_columns(pl.col("time").dt.truncate("1h"))
    getattr(table, write)(path := tmp_path / "data")
    expected = sg.search(path, SKETCH, duration="20min..70min")
    in_pieces()
    matches = sg.search(path, SKETCH, duration="20min..70min")
    assert_same_matches(matches, expected)
    assert (len(matches.series), sorted(matches.notes)) == (0, sorted(expected.notes))


def test_a_rate_and_a_rejected_span_in_pieces(tmp_path, in_pieces):
    np.save(path := tmp_path / "a.npy", walk(SIZE))
    pattern = sg.examples(["88..93"], unlike=["120..125"])
    expected = sg.search(path, pattern, rate=10)
    in_pieces()
    assert_same_matches(sg.search(path, pattern, rate=10), expected)


@pytest.mark.parametrize("change", ["replace", "rewrite", "remove"])
@pytest.mark.parametrize("name", ["a.npy", "a.parquet"])
def test_a_file_that_changes_during_the_search(tmp_path, in_pieces, name, change):
    def write(path, seed):
        values = walk(SIZE, seed)
        if "npy" in name:
            np.save(path, values)
        else:
            pl.DataFrame({"v": values}).write_parquet(path)

    def meddle(done):
        if change == "replace":
            write(other := tmp_path / f"new{name}", 1)
            other.replace(path)
        elif change == "rewrite":
            write(path, 1)
        else:
            path.unlink(missing_ok=True)

    write(path := tmp_path / name, 0)
    in_pieces()
    with pytest.raises(sg.ShapegrepError, match=f"{name}.*(changed while|No such file)"):
        sg.search(path, SKETCH, duration=40, progress=meddle, workers=1)


@pytest.mark.parametrize("write", ["write_parquet", "write_ipc"])
@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
@pytest.mark.parametrize("status_rows", [[], [5], [1500, 1501, 2300, SIZE - 1]])
def test_only_status_rows_call_for_a_copy(
    tmp_path, in_pieces, monkeypatch, write, dtype, status_rows
):
    tags = pl.Series("tag", ["$ per tank"] * SIZE).scatter(status_rows, "$RT_OFF$").cast(dtype)
    table = recording("even").drop("remark").insert_column(0, tags)
    getattr(table, write)(path := tmp_path / "data")
    expected = sg.search(path, SKETCH, duration="20min..70min")
    assert len(expected.series) == SIZE - len(status_rows)
    in_pieces()
    if not status_rows:
        monkeypatch.delattr(stored, "copy_table")
    matches = sg.search(path, SKETCH, duration="20min..70min")
    assert_same_matches(matches, expected)
    assert (len(matches.series), matches.notes) == (0, expected.notes)
