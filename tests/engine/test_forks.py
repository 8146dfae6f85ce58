"""Forked children, each in a fresh interpreter, since what the parent did before matters."""

import os
import subprocess
import sys
from textwrap import dedent, indent

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")


def output_of_child(tmp_path, in_parent, in_child):
    for name, level in (("a.csv", 1), ("b.csv", 2)):
        (tmp_path / name).write_text(f"t,v\n0,{level}\n1,5\n2,3\n")
    script = "\n".join(
        [
            "import os, signal",
            dedent(in_parent),
            "if os.fork() == 0:",
            "    signal.alarm(60)  # A child that hangs ends with no output.",
            indent(dedent(in_child), "    "),
            "    os._exit(0)",
            "os.wait()",
        ]
    )
    return subprocess.check_output([sys.executable, "-uc", script], cwd=tmp_path, text=True)


def test_a_timeout_spoils_no_later_reading(tmp_path):
    in_child = """
        import threading
        def time_out(*_):
            raise TimeoutError
        signal.signal(signal.SIGUSR1, time_out)
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGUSR1)).start()
        try:
            sg.read("a.csv")  # Its helper takes longer than that to start.
        except Exception:
            print(sg.read("b.csv")[0], sg.read("a.csv")[0])
    """
    assert output_of_child(tmp_path, "import shapegrep as sg; sg.read('a.csv')", in_child) == (
        "2.0 1.0\n"
    )


def test_a_child_that_alone_imports_shapegrep(tmp_path):
    in_parent = "import polars as pl; pl.read_csv('a.csv').sort('v')"
    in_child = "import shapegrep as sg; print(sg.read('b.csv')[0])"
    assert output_of_child(tmp_path, in_parent, in_child) == "2.0\n"


def test_a_child_that_is_forked_while_another_thread_compiles(tmp_path):
    in_parent = """
        import threading, time
        import shapegrep as sg
        from numba.core.compiler_lock import global_compiler_lock
        sg.dtw.distance
        has_started = threading.Event()
        def compile_for_a_while():
            with global_compiler_lock:
                has_started.set()
                time.sleep(0.5)
        threading.Thread(target=compile_for_a_while).start()
        has_started.wait()
    """
    assert output_of_child(tmp_path, in_parent, "print(sg.dtw.distance([1], [3]))") == "2.0\n"
