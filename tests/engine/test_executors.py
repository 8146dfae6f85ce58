"""Where the work runs never changes the result."""

import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from cases import EXACT, HEAD_AND_SHOULDERS, SUNSPOTS, use_chunks_of, walk
from distributed import Client, LocalCluster, get_task_stream

import shapegrep as sg
from shapegrep.cli import run

SKETCH = sg.sketch(HEAD_AND_SHOULDERS)
SIZE = 6000
TIMES = np.random.default_rng(0).choice([1, 1, 1, 2], SIZE).cumsum()
TABLE = pl.DataFrame({"t": TIMES, "id": np.arange(SIZE) // 500, "v": walk(SIZE)})
SEARCHES = [
    {"duration": (20, 70), "prefilter": "std > 1"},
    {"duration": 40, "method": EXACT, "rules": lambda window, pips: window.rows[0] % 2},
    {"duration": (30, 40), "method": sg.PIP(), "rules": "p3 > p1"},
]

# Python warns of any fork from a process with threads, and Dask of ports that are in use.
pytestmark = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning", "ignore::ResourceWarning", "ignore:Port 8787"
)


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module", params=["threads", "spawn", "fork", "dask"])
def executor(request):
    if request.param == "dask":
        yield request.getfixturevalue("client")
    elif request.param == "threads":
        with ThreadPoolExecutor(2) as threads:
            yield threads
    else:
        if request.param not in multiprocessing.get_all_start_methods():
            pytest.skip(f"this system cannot {request.param}")
        with ProcessPoolExecutor(2, multiprocessing.get_context(request.param)) as processes:
            yield processes


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    TABLE.drop("id").write_parquet(folder / "whole.parquet", row_group_size=1000)
    np.save(folder / "whole.npy", TABLE["v"].to_numpy())
    for (number,), part in TABLE.head(1500).group_by("id"):
        part.drop("id").write_csv(folder / f"part{number}.csv")
    return folder


@pytest.mark.parametrize("options", SEARCHES, ids=["default", "exact", "pip"])
def test_searches(executor, folder, monkeypatch, options):
    sources = [(TABLE.drop("id"), {}), (TABLE, {"by": "id"})]
    sources += [(folder / name, {}) for name in ("whole.parquet", "whole.npy", "part*.csv")]
    expected = [sg.search(data, SKETCH, **options, **more) for data, more in sources]
    use_chunks_of(monkeypatch, 1500)
    for (data, more), alone in zip(sources, expected, strict=True):
        matches = sg.search(data, SKETCH, executor=executor, **options, **more)
        assert len(matches) == 10
        assert (matches, matches.skipped) == (alone, alone.skipped)


def test_failures_of_a_prefilter_are_counted_wherever_it_runs(executor, folder):
    for data in (TABLE.drop("id"), folder / "part*.csv"):
        with pytest.raises(sg.ShapegrepError, match="failed on every window"):
            sg.search(
                data,
                SKETCH,
                duration=30,
                prefilter=lambda window: 1 / 0,
                min_score=0.5,
                executor=executor,
            )


def test_pairwise(executor):
    xs = [walk(20 + seed % 3, seed) for seed in range(40)]
    for ys, options in (
        (None, {"window": 4}),
        (None, {"open_end": True}),
        (xs[:3], {"cost": lambda a, b: a != b}),
    ):
        expected = sg.dtw.pairwise(xs, ys, **options)
        assert np.array_equal(sg.dtw.pairwise(xs, ys, executor=executor, **options), expected)


def test_a_worker_that_dies_in_the_middle_changes_nothing(client, folder, tmp_path, monkeypatch):
    here, witness = os.getpid(), tmp_path / "died"

    def fatal_once(window, pips):
        if os.getpid() != here and window.rows[0] > SIZE / 2 and not witness.exists():
            witness.touch()
            os._exit(1)
        return True

    options = {"duration": (20, 70), "rules": fatal_once}
    expected = sg.search(folder / "whole.parquet", SKETCH, **options)
    use_chunks_of(monkeypatch, 500)
    assert sg.search(folder / "whole.parquet", SKETCH, executor=client, **options) == expected
    assert witness.exists()


def test_the_command_takes_a_schedulers_address(client, capsys):
    command = ["search", "0,1,0", str(SUNSPOTS), "--duration", "9y..14y"]
    assert run(command) == 0
    expected = capsys.readouterr().out
    with get_task_stream(client) as stream:
        assert run([*command, "--scheduler", client.scheduler.address]) == 0
    assert (capsys.readouterr().out, bool(stream.data)) == (expected, True)


def test_sequences(executor, folder):
    text = "peak then fall within 50rows"
    for data, more in [(TABLE, {"by": "id"}), (folder / "whole.parquet", {})]:
        alone = sg.search(data, text, rules="after.mean < mean", **more)
        assert len(alone) >= 3
        assert sg.search(data, text, rules="after.mean < mean", executor=executor, **more) == alone


def test_what_cannot_be_used(monkeypatch, capsys):
    with pytest.raises(sg.ShapegrepError, match="`executor` must be"):
        sg.search(TIMES, SKETCH, executor="tcp://127.0.0.1:1")
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert run(["search", "0,1,0", str(SUNSPOTS), "--scheduler", "tcp://127.0.0.1:1"]) == 2
    assert "pip install distributed" in capsys.readouterr().err


def search_everything(_=None):
    found = [
        sg.search(data, SKETCH, duration="20..60rows")
        for data in (SUNSPOTS, TABLE["t", "v"], TIMES % 7)
    ]
    return [list(matches) for matches in found], found[0].to_pandas()["end"].tolist()


def test_whole_searches_from_threads_and_processes(executor):
    expected = search_everything()
    futures = [executor.submit(search_everything, number) for number in range(4)]
    assert [future.result(timeout=120) for future in futures] == [expected] * 4
