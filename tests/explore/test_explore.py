"""The explorer's answers and guards, without a browser."""

import http.client
import json
import shlex
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import numpy as np
import polars as pl
import pytest
from cases import SUNSPOTS, spans, uneven_times, walk
from exploring import explorer

import shapegrep as sg
from shapegrep.cli import run
from shapegrep.explore import session as sessions
from shapegrep.explore.dataset import Dataset
from shapegrep.explore.question import Catalogue, Question
from shapegrep.explore.session import Session, Superseded
from shapegrep.explore.view import View

NAMED = {"column": "sunspots", "key": "", "like": [{"name": "double-top"}]}


def session_on(file, by=(), **reading):
    return Session(Dataset.read(str(file), None, [], list(by), reading), Catalogue(sg.catalogue()))


@pytest.fixture(scope="module")
def send():
    with explorer(SUNSPOTS) as url:
        parts = urlsplit(url)

        def request(path, body=None, **headers):
            headers = {"X-Token": parts.query.removeprefix("token=")} | headers
            connection = http.client.HTTPConnection(parts.netloc)
            body = json.dumps(body) if isinstance(body, dict) else body
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            result = response.status, response.read().decode()
            connection.close()
            return result

        assert parts.hostname == "127.0.0.1"
        yield request


@pytest.mark.parametrize(("path", "body"), [("/", None), ("/api/about", {})])
def test_only_its_own_page_with_the_token_is_answered(send, path, body):
    assert send(path, body)[0] == 200
    wrong = [
        {"X-Token": ""},
        {"X-Token": "é"},
        {"Host": "example.org"},
        {"Origin": "http://example.org"},
        {"Origin": "null"},
    ]
    assert [send(path, body, **headers)[0] for headers in wrong] == [403] * len(wrong)


def test_it_serves_only_its_page_and_its_data(send):
    assert send("/static/main.js")[0] == 200
    for path in ("/static/../server.py", "/static/%2e%2e/server.py", "/examples/README.md"):
        assert send(path)[0] == 404
    assert send("/api/cancel", {})[0] == 404
    for member in (
        {"name": str(SUNSPOTS)},
        str(SUNSPOTS),
        {"key": str(SUNSPOTS), "start": 0, "stop": 1},
    ):
        assert send("/api/search", NAMED | {"like": [member]})[0] == 400


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"shortest": "60"}, "duration"),
        ({"shortest": "9y", "longest": "2y"}, "duration"),
        ({"min_score": "high"}, "min_score"),
        ({"min_score": "nan"}, "min_score"),
        ({"top": "201"}, "top"),
        ({"rules": "p9 > p1"}, "rules"),
        ({"rules": ["p1"]}, "rules"),
        ({"method": ["dtw"]}, "method"),
        ({"method": "pip", "unlike": [{"name": "spike"}]}, "method"),
        ({"like": []}, "like"),
        ({"like": [{"points": [{"x": 0, "y": 1e999}] * 2}]}, "y"),
        ({"like": [{"name": "spike"}] * 21}, None),
        ({"column": ["sunspots"]}, None),
    ],
)
def test_an_error_names_its_field(send, fields, field):
    status, text = send("/api/search", NAMED | fields)
    assert (status, json.loads(text)["field"]) == (400, field)


def test_requests_are_capped(send):
    assert send("/api/search", NAMED | {"rules": " " * 70_000})[0] == 413
    assert [send("/api/search", body)[0] for body in ("[", "[" * 9000, "1", b"\xff")] == [400] * 4
    line = send("/api/line", NAMED | {"start": -1e200, "stop": 1e200, "pixels": 10**12})
    assert len(json.loads(line[1])["x"]) == 3126


@pytest.mark.parametrize("size", [5, 700, 30_000, 900_000])
@pytest.mark.parametrize("is_uneven", [False, True])
def test_a_line_keeps_each_pixel_s_extremes(size, is_uneven):
    rng = np.random.default_rng(size)
    values, times = rng.normal(size=size), uneven_times(rng, size) if is_uneven else None
    values[rng.integers(size, size=size // 50)] = np.inf
    view = View(sg.Series(values, times))
    start, stop = np.quantile(view.places, [0.11, 0.93])
    x, y = view.line(start, stop, 300)
    assert len(x) <= 1000
    assert np.all(np.diff(x) >= 0)
    values = np.where(np.isinf(values), np.nan, values)
    for left, right in np.linspace(start, stop, 301)[np.arange(1, 299)[:, None] + [0, 1]]:
        real, shown = (v[(p >= left) & (p < right)] for p, v in ((view.places, values), (x, y)))
        for extreme in (np.fmin, np.fmax):
            assert str(extreme.reduce(shown, initial=np.nan)) == str(
                extreme.reduce(real, initial=np.nan)
            )


def awkward_files(folder):
    rng, values = np.random.default_rng(0), walk((1200, 2))
    minutes = np.datetime64("2024-04-30T12:00", "us") + np.arange(1200) * np.timedelta64(7, "m")
    frame = pl.DataFrame({"time": minutes, "it's $a": values[:, 0], "-b": values[:, 1]})
    frame.reverse().write_csv(folder / "newest first.csv")
    frame.sample(fraction=1, shuffle=True, seed=0).write_parquet(folder / "shuffled.parquet")
    frame.with_columns(time=np.arange(1200) * 0.1 - 90).write_csv(folder / "numbers.csv")
    frame.with_columns(time=(10**18 + 3 * np.arange(1200)).astype("M8[ns]")).write_parquet(
        folder / "fine.parquet"
    )
    frame.with_columns(key=rng.choice(["x: y", "-z"], 1200)).write_csv(folder / "long.csv")
    np.save(folder / "bare.npy", values)
    np.save(folder / "one.npy", values[:, 0])


@pytest.mark.parametrize(
    ("name", "options", "fields"),
    [
        (
            "newest first.csv",
            {"timezone": "Europe/Berlin", "day_first": False},
            {"rules": "last > -9e9\n\ncount > 3"},
        ),
        ("shuffled.parquet", {"missing": ["-200"]}, {"method": "shape"}),
        ("numbers.csv", {}, {"shortest": "3", "longest": "9", "min_score": "-1"}),
        ("fine.parquet", {}, {"top": "3"}),
        ("long.csv", {"by": ["key"]}, {"everywhere": True}),
        ("long.csv", {"by": ["key"]}, {"everywhere": False}),
        ("bare.npy", {}, {}),
        ("one.npy", {}, {"shortest": "50rows"}),
    ],
)
def test_the_command_and_the_call_give_the_same_matches(name, options, fields, tmp_path, capsys):
    awkward_files(tmp_path)
    session = session_on(tmp_path / name, **options)
    column = session.about({})["columns"][-1]
    fields = fields | {"column": column["name"], "key": column["keys"][0]}
    low, high = session.series(fields)["extent"]
    stretches = [
        {
            "key": column["keys"][-1],
            "start": low + at * (high - low),
            "stop": low + (at + 0.05) * (high - low),
        }
        for at in (0.2, 0.7)
    ]
    drawn = {"points": [{"x": 0, "y": 0}, {"x": 21.5, "y": 100}, {"x": 100, "y": 3}]}
    fields |= {"like": [stretches[0], drawn], "unlike": stretches[1:]}
    answer = session.search(fields)
    assert answer["matches"]

    assert run([*shlex.split(answer["command"])[1:], "--format", "csv"]) == 0
    assert capsys.readouterr().out == session.csv(answer)["text"]
    names = {}
    exec(answer["code"], names)
    assert names["matches"] == Question(fields, session.data, session.catalogue).answer(
        lambda _: None
    )

    card = answer["matches"][-1]
    again = session.search(fields | {"like": [card], "unlike": []})["matches"][0]
    assert (again["start"], again["stop"], again["score"]) == (
        card["start"],
        card["stop"],
        "1.0000",
    )


def test_a_saved_sketch_finds_the_same(tmp_path):
    session = session_on(SUNSPOTS)
    points = [{"x": x, "y": y} for x, y in ((0, 0), (30.1, 100), (100, 0))]
    fields = NAMED | {"like": [{"points": points}], "rules": "p1 > p0", "min_score": "0.96"}
    (tmp_path / "mine.toml").write_text(session.entry(fields | {"name": "élan"})["text"], "utf-8")
    saved = sg.search(SUNSPOTS, sg.catalogue(tmp_path / "mine.toml")["élan"])
    assert spans(saved) == spans(Question(fields, session.data, session.catalogue).answer(print))
    with pytest.raises(sg.ShapegrepError, match="`name` starts with a letter"):
        session.entry(fields | {"name": "a]\n[b"})


def test_a_newer_search_cancels_an_older_one_and_a_long_one_is_stopped(monkeypatch):
    session, begun, answer = session_on(SUNSPOTS), threading.Event(), Question.answer

    def endless(question, progress):
        while "top" in question.options:
            begun.set()
            answer(question, progress)
        return answer(question, progress)

    monkeypatch.setattr(Question, "answer", endless)
    with ThreadPoolExecutor() as threads:
        older = threads.submit(session.search, NAMED | {"top": "1"})
        begun.wait()
        assert session.search(NAMED)["matches"]
        assert isinstance(older.exception(), Superseded)
    monkeypatch.setattr(sessions, "MOST_SECONDS", 0.2)
    with pytest.raises(sg.ShapegrepError, match="stopped after"):
        session.search(NAMED | {"top": "1"})


def test_a_bad_file_or_port_is_one_line(capsys):
    assert (
        run(["explore", "missing.csv"]) == run(["explore", str(SUNSPOTS), "--port", "99999"]) == 2
    )
    assert len(capsys.readouterr().err.splitlines()) == 2
