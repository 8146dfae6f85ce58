"""The command line."""

import csv
import io
import json
import os
import signal
import subprocess
import sys
import threading

import numpy as np
import polars as pl
import pytest
from cases import SUNSPOTS, Q, T, spans

import shapegrep as sg
from shapegrep.model.schema import column_names

CYCLE = "0,3,10,8,5,3,1,0"
DEMO = ["search", CYCLE, str(SUNSPOTS), "--duration", "9y..14y"]
PROGRAM = [sys.executable, "-m", "shapegrep"]


def test_every_format_gives_the_librarys_matches(shapegrep):
    matches = sg.search(SUNSPOTS, CYCLE, duration="9y..14y")
    expected = [(m.start.date().isoformat(), m.start_row, m.score) for m in matches]
    more = "these are the best 10, and there may be more: --min-score auto lists them all"
    assert shapegrep(*DEMO) == (0, f"{matches[:]}\n", f"shapegrep: {more}\n")

    records = [json.loads(line) for line in shapegrep(*DEMO, "--format", "json")[1].splitlines()]
    assert [(r["start"], r["start_row"], r["score"]) for r in records] == expected
    assert list(records[0]) == column_names()
    rows = csv.DictReader(io.StringIO(shapegrep(*DEMO, "--format", "csv")[1]))
    assert [(r["start"], int(r["start_row"]), float(r["score"])) for r in rows] == expected


def test_options_reach_the_search(shapegrep):
    options = "--exact --warp 0.05 --normalize center --top all --min-score 0.7 --workers 1"
    _, out, _ = shapegrep("search", "100..230rows", SUNSPOTS, "--format=json", *options.split())
    method = sg.DTW(0.05, None, "center")
    matches = sg.search(SUNSPOTS, "100..230rows", method=method, top=None, min_score=0.7)
    assert len(matches) > 1
    assert [(r["start_row"], r["end_row"]) for r in map(json.loads, out.splitlines())] == spans(
        matches
    )


def test_a_sketch_may_start_with_a_minus_sign(shapegrep):
    assert shapegrep("search", "-5,-2,5,3,0,-2,-4,-5", *DEMO[2:]) == shapegrep(*DEMO)


def test_no_match_exits_with_1_and_says_why(shapegrep):
    code, out, err = shapegrep(*DEMO, "--min-score", "0.9999")
    assert (code, out) == (1, "")
    assert err == "shapegrep: no matches: no window scores 0.9999 or more (lower --min-score)\n"


def test_a_picture_is_saved(shapegrep, tmp_path):
    assert shapegrep(*DEMO, "--top", "2", "--plot", tmp_path / "found.png")[0] == 0
    assert (tmp_path / "found.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            [*DEMO, "--duration", "60"],
            "--duration 60 needs a unit on dated data: try 60d or 60rows",
        ),
        ([*DEMO, "--top", "many"], "--top must be a whole number or all"),
        ([*DEMO, "--min-score", "high"], "--min-score"),
        ([*DEMO, "--format", "xml"], "--format"),
        ([*DEMO, "--durration", "1y"], "--duration"),
        ([*DEMO, "--value", "\x1b[31m\n"], "'\\x1b[31m\\n' is not a column"),
        ([*DEMO, "--plot", "no/such/folder.png"], "folder does not exist"),
        ([*DEMO, "--plot", SUNSPOTS], "end it in .png"),
        ([*DEMO, "--exact", "--resolution", "40"], "leave out --resolution"),
        (["search", "1,1,1", SUNSPOTS], "use --normalize none"),
        (["search", CYCLE, "absent.csv"], "cannot read 'absent.csv'"),
        (["search", CYCLE], "FILE"),
        ([*DEMO, "--rule", "hieght > 1"], "--rule 'hieght > 1' uses the unknown name"),
        ([*DEMO, "--rho", "0.9"], "go with --method pip"),
        (["search", "doubel-top", SUNSPOTS], "did you mean 'double-top'"),
        (["query", "0,1,0", SUNSPOTS], "give --window"),
        (["query", "0,1,0", SUNSPOTS, "--intervals", "5"], "--intervals has 1 lengths"),
        (["pips", SUNSPOTS, "-k", "9999"], "--k is 9999"),
        (["variance", SUNSPOTS, "--window", "1"], "--window must be"),
        (["find"], "No such command"),
    ],
)
def test_bad_input_gets_one_line_and_exit_code_2(shapegrep, arguments, message):
    code, out, err = shapegrep(*arguments)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_standard_input_and_an_output_that_is_not_unicode():
    done = subprocess.run(
        [*PROGRAM, "search", ",".join(map(str, Q)), "-", "--top", "1"],
        input="\n".join(map(str, T)),
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert "1       5  3..7  0.9" in done.stdout


def test_a_closed_pipe_is_no_error():
    with subprocess.Popen([*PROGRAM, *DEMO], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as job:
        job.stdout.close()
        assert b"Error" not in job.stderr.read()
    assert job.returncode == 0


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", *PROGRAM[1:], "search", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "--duration" in done.stdout
    assert "typer" in loaded
    assert not loaded & {"numba", "polars", "matplotlib"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_exits_with_130_and_no_traceback(tmp_path):
    noise = np.random.default_rng(0).normal(size=200_000)
    pl.DataFrame({"value": noise}).write_parquet(tmp_path / "noise.parquet")
    hours_of_work = ["0..9999rows", tmp_path / "noise.parquet", "--exact", "--top", "all"]
    with subprocess.Popen(
        [*PROGRAM, "search", *hours_of_work, "--warp", "1", "--progress"],
        env=os.environ | {"FORCE_COLOR": "1", "TTY_INTERACTIVE": "1", "TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        stderr=subprocess.PIPE,
    ) as job:
        watchdog = threading.Timer(120, job.kill)
        watchdog.start()
        shown = b""
        while b"searching" not in shown and job.poll() is None:
            shown += job.stderr.read1()
        job.send_signal(signal.SIGINT)
        shown += job.stderr.read()
    watchdog.cancel()
    assert job.returncode == 130
    assert b"Traceback" not in shown


def records(output):
    return [json.loads(line) for line in output.splitlines()]


def test_search_by_name_with_pips_and_rules(shapegrep):
    options = ["--method", "pip", "--rho", "0.8", "--prefilter", "max > 100", "--rule", "p1 > p3"]
    code, out, _ = shapegrep(
        "search", "double-top", SUNSPOTS, *options, "--min-score=0.7", "--format", "json"
    )
    matches = sg.search(
        SUNSPOTS,
        "double-top",
        min_score=0.7,
        method=sg.PIP(0.8),
        prefilter="max > 100",
        rules="p1 > p3",
    )
    assert code == 0
    assert [tuple(r["pip_rows"]) for r in records(out)] == [m.pip_rows for m in matches]


def test_query(shapegrep, tmp_path):
    options = ["--intervals", "4y,7y", "--rule", "p1 > 150", "--plot", tmp_path / "q.png"]
    code, out, _ = shapegrep("query", "0,1,0", SUNSPOTS, *options, "--format", "csv")
    matches = sg.query(SUNSPOTS, sg.sketch([0, 1, 0], ["4y", "7y"]), rules="p1 > 150")
    found = [tuple(map(int, row["pip_rows"].split())) for row in csv.DictReader(io.StringIO(out))]
    assert (code, found) == (0, [match.pip_rows for match in matches])
    assert (tmp_path / "q.png").exists()


def test_pips_and_variance(shapegrep, tmp_path):
    _, out, _ = shapegrep(
        "pips", SUNSPOTS, "-k", "5", "--format", "json", "--plot", tmp_path / "p.png"
    )
    assert [record["row"] for record in records(out)] == sg.pips(SUNSPOTS, 5).tolist()
    assert records(out)[0] == {"row": 0, "time": "1749-01-01", "value": 58.0}
    options = ["--window", "12", "--pattern", "0,30,0", "--plot", tmp_path / "v.png"]
    [record] = records(shapegrep("variance", SUNSPOTS, *options, "--format", "json")[1])
    assert (record["mode"], record["pattern"]) == (sg.variance_density(SUNSPOTS, 12).mode, 300)
    assert {path.name for path in tmp_path.iterdir()} == {"p.png", "v.png"}


def test_a_users_catalogue_is_listed_as_text_and_searched(shapegrep, tmp_path):
    mine = tmp_path / "mine.toml"
    mine.write_text(
        f'version = 1\n[patterns.cycle]\npoints = [{CYCLE}]\ndescription = "=1+\\u001b"'
    )
    assert shapegrep("search", "cycle", *DEMO[2:], "--catalogue", mine) == shapegrep(*DEMO)
    assert shapegrep("patterns", "--catalogue", mine)[1].endswith("=1+\\x1b\n")
    assert shapegrep("patterns", "--catalogue", mine, "--format", "csv")[1].endswith(",'=1+\\x1b\n")
