"""The explorer's answers and guards, without a browser."""

import http.client
import json
import re
import shlex
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
import pandas as pd
import polars as pl
import pytest
from cases import SUNSPOTS, drawn, spans, uneven_times, walk
from exploring import explorer

import shapegrep as sg
from shapegrep.cli import run
from shapegrep.explorer import session as session_module
from shapegrep.explorer import tabs
from shapegrep.explorer.chart import Chart
from shapegrep.explorer.dataset import Dataset
from shapegrep.explorer.results import result_of
from shapegrep.explorer.session import ACTIONS, Session
from shapegrep.explorer.slots import Catalogue
from shapegrep.explorer.tabs import Superseded

NAMED = {"column": "sunspots", "key": "", "like": [{"name": "peak"}]}
OF_A_PATTERN = ("like", "shortest", "longest", "min_score", "own_score", "rules")


def asking(fields):
    """A request for one pattern, whose fields are given among the others."""
    pattern = {name: fields[name] for name in OF_A_PATTERN if name in fields}
    return {"patterns": [pattern]} | {name: fields[name] for name in fields.keys() - pattern.keys()}


def rejected(stretch):
    return stretch | {"verdict": "no"}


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


def test_no_action_is_taken_without_the_token(send):
    statuses = {send(f"/api/{action}", {}, **{"X-Token": "old"})[0] for action in ACTIONS}
    assert statuses == {403}


def test_it_serves_only_its_page_and_its_data(send):
    assert send("/static/main.js")[0] == 200
    for path in ("/static/../server.py", "/static/%2e%2e/server.py", "/examples/README.md"):
        assert send(path)[0] == 404
    assert send("/api/cancel", {})[0] == 404
    for member in (
        {"name": str(SUNSPOTS)},
        str(SUNSPOTS),
        {"key": str(SUNSPOTS), "start": 0, "stop": 1},
        {"file": str(SUNSPOTS)},
    ):
        assert send("/api/search", asking(NAMED | {"like": [member]}))[0] == 400


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"shortest": "60"}, "duration"),
        ({"shortest": "9y", "longest": "2y"}, "duration"),
        ({"min_score": "high"}, "min_score"),
        ({"min_score": "nan"}, "min_score"),
        ({"top": "20001"}, "top"),
        ({"rules": "p9 > p1"}, "rules"),
        ({"rules": ["p1"]}, "rules"),
        ({"method": ["dtw"]}, "method"),
        ({"method": "pip", "answers": [rejected({"key": "", "start": 0, "stop": 3e8})]}, "method"),
        ({"like": []}, "like"),
        ({"like": [{"points": [{"x": 0, "y": 1e999}] * 2}]}, "y"),
        ({"like": [{"name": "spike"}] * 101}, None),
        ({"column": ["sunspots"]}, None),
        ({"patterns": [{"name": "spike"}]}, "like"),
        ({"patterns": [{"like": [{"name": "spike"}], "name": "twin"}] * 2}, None),
        ({"answers": [{"key": "", "start": 0, "stop": 3e8, "verdict": 4}]}, None),
        ({"more_columns": [{}]}, None),
        ({"since": "soon"}, "since"),
        ({"log": True}, "log"),
    ],
)
def test_an_error_names_its_field(send, fields, field):
    status, text = send("/api/search", asking(NAMED | fields))
    assert (status, json.loads(text)["field"]) == (400, field)
    assert not re.search("`|^duration|min_score", json.loads(text)["error"])


def test_requests_are_capped(send):
    assert send("/api/search", asking(NAMED | {"rules": " " * 70_000}))[0] == 413
    assert send("/api/keep", {"name": "0" * 8, "state": {"rules": " " * 2**20}})[0] == 413
    assert [send("/api/search", body)[0] for body in ("[", "[" * 9000, "1", b"\xff")] == [400] * 4
    line = send("/api/line", NAMED | {"start": -1e200, "stop": 1e200, "pixels": 10**12})
    assert len(json.loads(line[1])["x"]) == 3126


@pytest.mark.parametrize("size", [5, 700, 30_000, 900_000])
@pytest.mark.parametrize("is_uneven", [False, True])
def test_a_line_keeps_each_pixel_s_extremes(size, is_uneven):
    rng = np.random.default_rng(size)
    values, times = rng.normal(size=size), uneven_times(rng, size) if is_uneven else None
    values[rng.integers(size, size=size // 50)] = np.inf
    view = Chart(sg.Series(values, times))
    start, stop = np.quantile(view.places, [0.11, 0.93])
    x, y = view.line(start, stop, 300)
    assert len(x) <= 1000
    assert np.all(np.diff(x) >= 0)
    values, is_drawn = np.where(np.isinf(values), np.nan, values), np.isfinite(y)
    assert np.array_equal(y[is_drawn], values[view.places.searchsorted(x[is_drawn])])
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
        ("long.csv", {}, {"everywhere": True, "since": "2024-05-01", "top": "7"}),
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
    sketch = {"points": [{"x": 0, "y": 0}, {"x": 21.5, "y": 100}, {"x": 100, "y": 3}]}
    fields |= {"like": [stretches[0], sketch], "top": fields.get("top", "10")}
    repeated(session, asking(fields), capsys)
    answer = repeated(session, asking(fields | {"answers": [rejected(stretches[1])]}), capsys)
    card = answer["best"][-1]
    again = session.search(asking(fields | {"like": [card]}))["best"][0]
    assert (again["start"], again["stop"], again["score"]) == (
        card["start"],
        card["stop"],
        "1.0000",
    )


def repeated(session, fields, capsys, **extras):
    """The answer, once its command, its code and its CSV have been seen to agree."""
    answer = session.search(fields)
    assert answer["spans"]
    texts, names = session.repeat({"id": answer["id"], **extras}), {}
    with chdir(Path(session.data.file).parent):
        if texts["file"]:
            Path(texts["file"]).write_text(session.pattern(answer)["text"])
        assert run([*shlex.split(texts["command"])[1:], "--format", "csv"]) == 0
        exec(texts["code"], names)
    assert capsys.readouterr().out == session.csv({"id": answer["id"], **extras})["text"]
    assert names["matches"] == session.latest.matches
    return answer


@pytest.fixture
def plant(tmp_path):
    """Two keys and two channels, each with the same shape in it six times."""
    values = 500 + walk((2400, 2))
    for first in range(100, 2400, 200):
        values[first : first + 40] += 25 * drawn([0, 3, -2, 1, 0], 40)[:, None]
    table = {"site": np.repeat(["x", "y"], 1200), "a": values[:, 0], "b": values[:, 1]}
    pl.DataFrame(table | {"on": np.arange(2400) // 600 % 2 * 1.0}).write_csv(tmp_path / "plant.csv")
    return tmp_path / "plant.csv"


SHAPE = {"key": "x", "start": 100, "stop": 139}
NEXT_SHAPE = {"key": "x", "start": 300, "stop": 339}
QUESTIONS = [
    {"like": [SHAPE]},
    {"like": [SHAPE], "answers": [rejected(NEXT_SHAPE)], "min_score": "0.8"},
    {"like": [SHAPE], "answers": [NEXT_SHAPE | {"verdict": 0}], "top": "5"},
    {"like": [{"name": "peak"}], "method": "pip", "shortest": "20", "longest": "40", "top": "5"},
    {"like": [{"sequence": "rise then fall"}], "top": "5"},
    {"patterns": [{"like": [SHAPE]}, {"like": [{"name": "valley"}], "min_score": "0.95"}]},
    {"patterns": [{"like": [SHAPE]}, {"like": [{"sequence": "(value > 520) for 20rows.."}]}]},
    {"like": [SHAPE], "more_columns": ["b"], "log": True, "until": "2000rows"},
    {"like": [SHAPE], "everywhere": False, "key": "y", "shortest": "30", "method": "shape"},
    {"like": [{"name": "peak"}], "longest": "30rows", "rules": "on.min > 0"},
    {"like": [{"points": [{"x": 0, "y": 9}, {"x": 5, "y": 0}, {"x": 9, "y": 7}]}], "top": "5"},
]


@pytest.mark.parametrize("fields", QUESTIONS)
def test_a_saved_pattern_finds_the_same_from_the_command_line(fields, plant, capsys):
    session, file = session_on(plant, by=["site"]), plant.with_name("mine.shape")
    question = asking({"column": "a", "key": "x", "everywhere": True} | fields)
    answer = repeated(session, question, capsys)
    file.write_text(session.pattern(answer)["text"])
    words = [
        "search",
        file,
        plant,
        "--by",
        "site",
        "--value",
        "a",
        "--top",
        "all",
    ]
    words += ["--value", "b", "--until", "2000rows"] * ("until" in fields)
    words += ["--only", "y"] * ("everywhere" in fields)
    assert run([*map(str, words), "--format", "csv"]) == 0
    assert capsys.readouterr().out == session.csv(answer)["text"]


def test_several_patterns_a_screen_and_what_is_shown_beside_the_matches(plant, capsys):
    session = session_on(plant, by=["site"])
    fields = {"column": "a", "key": "x", "everywhere": True, "like": [SHAPE]}
    patterns = [{"like": [SHAPE]}, {"number": 2, "like": [SHAPE | {"start": 200, "stop": 229}]}]
    answer = repeated(session, fields | {"patterns": patterns, "top": "30"}, capsys)
    assert {span["of"] for span in answer["spans"]} == {0, 2}
    answer = repeated(session, asking(fields | {"ending": True, "top": "2"}), capsys)
    assert all(span["stop"] % 1200 >= 1194 for span in answer["spans"])
    named = asking(fields | {"like": [{"name": "peak"}], "top": "3", "longest": "20"})
    answer = repeated(session, named, capsys, chance=True, horizon="5rows", percent=True)
    assert ",key,chance,next," in session.csv(answer | {"chance": True, "horizon": "5"})["text"]


def test_a_motif_becomes_the_question(plant):
    session, fields = (
        session_on(plant, by=["site"]),
        {"column": "a", "key": "x", "everywhere": True},
    )
    card = session.motifs(fields)["cards"][0]
    answer = session.search(asking(fields | card["pattern"]))
    assert len(answer["spans"]) == card["count"] == 12
    answer = session.search(asking(fields | card["pattern"] | {"min_score": "0.9999"}))
    doubts = session.doubts(answer)
    under = [window["score"] for window in doubts["windows"] if window["rank"] is None]
    assert len(answer["spans"]) + len(under) == 12
    assert max(under) < float(answer["patterns"][0]["cut"]) + 1e-4
    assert [card["rank"] for card in doubts["cards"]] == [None] * len(under)


@pytest.mark.parametrize("is_event", [True, False])
def test_the_page_asks_and_learns_as_a_review_does(is_event):
    session = session_on(SUNSPOTS)
    places = session.data.chart("sunspots", "").places
    fields = asking(NAMED | {"like": [{"key": "", "start": places[2463], "stop": places[2589]}]})
    review = sg.Review(SUNSPOTS, ["2463..2589rows"])

    cards = session.doubts(session.search(fields))["cards"]
    [card] = [card for card in cards if card["turn"] == 0]
    assert card["start"] == places[review.question().start_row]

    review.answer(review.question(), is_event)
    session.search(fields | {"answers": [card | {"verdict": 0 if is_event else "no"}]})
    assert spans(session.latest.matches) == spans(review.matches)


def test_a_sketch_saved_in_a_catalogue_finds_the_same(tmp_path):
    session = session_on(SUNSPOTS)
    points = [{"x": x, "y": y} for x, y in ((0, 0), (30.1, 100), (100, 0))]
    fields = {
        "like": [{"points": points}],
        "rules": "p1 > p0",
        "min_score": "0.96",
        "shortest": "9y",
    }
    answer = session.search(asking(NAMED | fields))
    (tmp_path / "mine.toml").write_text(session.entry(answer | {"name": "élan"})["text"], "utf-8")
    saved = sg.search(SUNSPOTS, sg.catalogue(tmp_path / "mine.toml")["élan"], top=None)
    assert spans(saved) == spans(session.latest.matches)
    with pytest.raises(sg.ShapegrepError, match="`name` starts with a letter"):
        session.entry(answer | {"name": "a]\n[b"})


def test_tabs_keep_their_own_answers():
    session = session_on(SUNSPOTS)
    answer = session.search(asking(NAMED | {"tab": "first"})) | {"tab": "first"}
    for _ in range(5):
        session.search(asking(NAMED | {"tab": "second", "top": "1"}))
    assert len(session.csv(answer)["text"].splitlines()) == len(answer["spans"]) + 1
    session.clear({"tab": "a page that has just opened"})
    assert len(session.latest.matches) == 1
    session.clear({"tab": "second"})
    assert session.latest is None


def test_a_download_does_not_cancel_the_chance_that_is_under_way(monkeypatch):
    session, both = session_on(SUNSPOTS), threading.Barrier(2)

    def chance(matches, progress):
        both.wait(30)
        progress(0.5)
        return np.full(len(matches), 0.25)

    monkeypatch.setattr(sg.Matches, "chance", chance)
    answer = session.search(asking(NAMED)) | {"chance": True}
    with ThreadPoolExecutor() as threads:
        shown, saved = (threads.submit(ask, answer) for ask in (session.chance, session.csv))
    assert shown.result()["p"][0] == 0.25
    assert ",0.25," in saved.result()["text"]


TIMES = np.arange(400).astype("M8[h]").astype("M8[ms]")
GIVEN = {
    "array": lambda v: (v, {}),
    "list with times": lambda v: (v.tolist(), {"time": TIMES}),
    "channels": lambda v: (np.column_stack([v, -v]), {}),
    "series": lambda v: (sg.Series(v, TIMES), {}),
    "frame": lambda v: (pl.DataFrame({"time": TIMES, "level": v}), {}),
    "pandas": lambda v: (pd.Series(v, TIMES), {}),
    "groups": lambda v: (sg.read_groups({"k": np.arange(400) // 200, "v": v}, by="k"), {}),
}


@pytest.mark.parametrize("kind", GIVEN)
def test_it_opens_from_python_and_gives_back_what_was_found(kind):
    data, options = GIVEN[kind](walk(400))
    with sg.explore(data, browser=False, **options) as explored:
        assert explored.matches is explored.pattern is None
        [column, *_] = post(explored.url, "about", {})["columns"]
        fields = {"column": column["name"], "key": column["keys"][0], "like": [{"name": "peak"}]}
        answer = post(explored.url, "search", asking(fields | {"everywhere": True}))
        texts, names = post(explored.url, "repeat", {"id": answer["id"]}), {"data": data}
    assert len(explored.matches) == len(answer["spans"]) > 0
    assert explored.pattern.min_score == float(answer["patterns"][0]["cut"])
    assert explored.url in explored._repr_html_()
    assert texts["command"] is None
    exec(texts["code"], names)
    assert spans(names["matches"]) == spans(explored.matches)


def post(url, action, fields):
    base, _, token = url.partition("?token=")
    request = Request(f"{base}api/{action}", json.dumps(fields).encode(), {"X-Token": token})
    with build_opener(ProxyHandler({})).open(request) as response:
        return json.load(response)


def test_a_newer_search_cancels_an_older_one_and_a_long_one_is_stopped(monkeypatch):
    session, begun = session_on(SUNSPOTS), threading.Event()

    def endless(question, progress, earlier):
        while question.top:
            begun.set()
            result_of(question, progress, earlier)
        return result_of(question, progress, earlier)

    monkeypatch.setattr(session_module, "result_of", endless)
    with ThreadPoolExecutor() as threads:
        older = threads.submit(session.search, asking(NAMED | {"top": "1"}))
        begun.wait()
        assert session.search(asking(NAMED))["spans"]
        assert isinstance(older.exception(), Superseded)
    monkeypatch.setattr(tabs, "MOST_SECONDS", 0.2)
    with pytest.raises(sg.ShapegrepError, match="stopped after"):
        session.search(asking(NAMED | {"top": "1"}))


def test_a_bad_file_or_port_is_one_line(capsys):
    assert (
        run(["explore", "missing.csv"]) == run(["explore", str(SUNSPOTS), "--port", "99999"]) == 2
    )
    assert len(capsys.readouterr().err.splitlines()) == 2
