"""Damaged caches, full disks, signals and other trouble from outside."""

import errno
import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from cases import SUNSPOTS, walk

import shapegrep as sg
from shapegrep.api import search as searching
from shapegrep.cli import run
from shapegrep.output.exports import as_json
from shapegrep.support import memory

PROGRAM = [sys.executable, "-m", "shapegrep"]
SMALL_KERNEL = (
    "import numpy as np; from shapegrep.kernels.autoregression import accumulate; "
    "accumulate(x := np.ones((1, 3)), 0.5); print(x[0, -1])"
)
on_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX")


def compiles(cache, **settings):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache), **settings}
    done = subprocess.run(
        [sys.executable, "-c", SMALL_KERNEL], env=environment, capture_output=True, text=True
    )
    assert done.stdout == "1.75\n", done.stderr
    return "compiling" in done.stderr


def test_a_damaged_cache_entry_is_compiled_again(tmp_path):
    assert (compiles(tmp_path), compiles(tmp_path)) == (True, False)
    (entry,) = (path for path in tmp_path.rglob("*") if path.is_file())
    whole = entry.read_bytes()
    for damaged in (whole[: len(whole) // 2], whole[:999] + bytes(50) + whole[1049:]):
        entry.write_bytes(damaged)
        assert compiles(tmp_path)
    assert compiles(tmp_path, NUMBA_CPU_NAME="generic")
    assert not compiles(tmp_path)
    assert len(list(entry.parent.parent.iterdir())) == 2


def test_a_cache_that_cannot_be_written(tmp_path):
    (tmp_path / "file").touch()
    assert compiles(tmp_path / "file")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("words", [["patterns"], ["patterns", "--format", "csv"], ["--version"]])
def test_a_full_output_device(words):
    with open("/dev/full", "w") as full:
        done = subprocess.run([*PROGRAM, *words], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "No space left" in done.stderr


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (MemoryError(), "out of memory"),
        (FileNotFoundError(2, "No such file", "a.csv"), "'a.csv': No such file"),
        (EOFError("short"), "EOFError('short')"),
    ],
)
def test_any_failure_exits_with_2(monkeypatch, capsys, error, message):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(searching, "search", fail)
    assert run(["search", "0,1,0", str(SUNSPOTS)]) == 2
    (line,) = capsys.readouterr().err.strip().splitlines()
    assert message in line


def test_an_unknown_keyword():
    with pytest.raises(sg.ShapegrepError, match=r"no keyword 'durtion'.*'duration'"):
        sg.search(walk(50), "0,1,0", durtion=9)
    with pytest.raises(sg.ShapegrepError, match=r"no keyword 'penality'.*'penalty'"):
        sg.dtw.align([1, 2], [1, 2], penality=1)


def test_csv_is_utf_8_on_any_console(tmp_path):
    (tmp_path / "a.csv").write_text("city,v\n東京,0\n東京,5\n東京,0\n", "utf-8")
    words = ["search", "0,1,0", tmp_path / "a.csv", "--by", "city", "--format", "csv"]
    out = subprocess.check_output(
        [*PROGRAM, *words], env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert "東京" in out.decode()


@pytest.mark.parametrize(
    ("line", "folder", "names"),
    [
        ("0::/pod/app", "pod", ("memory.max", "memory.current", "inactive_file")),
        (
            "4:memory:/hidden",
            "memory",
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_active_file"),
        ),
    ],
)
def test_a_containers_memory_limit(tmp_path, monkeypatch, line, folder, names):
    (tmp_path / "own").write_text(f"1:cpu:/\n{line}\n")
    (tmp_path / "pod" / "app").mkdir(parents=True)
    (tmp_path / "pod" / "app" / "memory.max").write_text("max")
    (tmp_path / folder).mkdir(exist_ok=True)
    (tmp_path / folder / names[0]).write_text("500000000")
    (tmp_path / folder / names[1]).write_text("400000000")
    (tmp_path / folder / "memory.stat").write_text(f"anon 5\n{names[2]} 150000000\n")
    monkeypatch.setattr(memory, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_CGROUP_ROOT", tmp_path)
    with pytest.raises(sg.ShapegrepError, match=r"needs 0\.3 GB of memory, and 0\.2 GB"):
        sg.dtw.matrix(np.zeros(6000), np.zeros(6000))


@on_posix
@pytest.mark.parametrize("files", [["-"], ["-", str(SUNSPOTS)]])
@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT"])
def test_a_signal_leaves_no_temporary_files(tmp_path, files, name):
    with subprocess.Popen(
        [*PROGRAM, "search", "0,1,0", *files],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        stdin=subprocess.PIPE,
    ) as job:
        while not list(tmp_path.glob("*/*")) and job.poll() is None:
            time.sleep(0.02)
        job.send_signal(getattr(signal, name))
        assert job.wait(60) == {"SIGTERM": -signal.SIGTERM, "SIGINT": 130}[name]
    assert not list(tmp_path.iterdir())


def test_a_notebook_shows_a_picture_once():
    script = """
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
shell = InteractiveShell.instance()
shell.enable_gui = lambda gui: None
shell.enable_matplotlib("inline")
shell.run_cell("import shapegrep as sg; found = sg.search([0, 5, 1, 4, 0], '0,1,0')")
for cell in ("display(found.plot())", "figure = found.plot()"):
    with capture_output() as shown:
        shell.run_cell(cell)
    print(sum("image/png" in output.data for output in shown.outputs))
"""
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"1", b"1"]


def test_a_disabled_compiler_is_named():
    done = subprocess.run(
        [*PROGRAM, "search", "peak", SUNSPOTS],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "NUMBA_DISABLE_JIT is set" in done.stderr


@on_posix
@pytest.mark.parametrize("form", ["table", "csv", "json"])
@pytest.mark.parametrize("errors", ["", "2>&1"])
def test_a_watch_whose_reader_leaves_has_still_found_something(tmp_path, form, errors):
    np.savetxt(tmp_path / "a.txt", np.tile([0, 0, 1, 2, 3, 2, 1, 0, 0], 9000))
    watch = f"{' '.join(PROGRAM)} watch 0,1,0 --duration 7rows --min-score 0.8 --format {form}"
    command = f"set -o pipefail; {watch} < a.txt {errors} | head -2"
    assert (
        subprocess.run(["bash", "-c", command], cwd=tmp_path, capture_output=True).returncode == 0
    )


def test_on_windows_a_closed_pipe_is_an_invalid_argument(monkeypatch, capsys):
    def refuse(_):
        raise OSError(errno.EINVAL, "Invalid argument")

    with monkeypatch.context() as patch:
        patch.setattr(sys.stdout, "write", refuse)
        assert run(["patterns"]) == 2
        patch.setattr(sys, "platform", "win32")
        assert run(["patterns"]) == 0


def test_json_holds_no_infinity(tmp_path, capsys):
    np.savetxt(path := tmp_path / "a.txt", np.tile([-4.2e307, -4.1e307, -4e307, -4.1e307], 5))
    run(["search", "0,1,0", str(path), "--duration", "5rows", "--format", "json", "--top", "1"])
    match = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    assert match["mean"] == pytest.approx(-4.12e307)
    assert (
        as_json({"score": -np.inf, "max": (np.nan, 1.0)}) == '{"score": null, "max": [null, 1.0]}'
    )
