"""Compiling in a second process."""

import os
import subprocess
import sys

import numpy as np
import pytest

import shapegrep as sg
from shapegrep.kernels import background
from shapegrep.kernels.signatures import LAST_IN_A_SEARCH
from shapegrep.support.pool import thread_count

FIRST_SEARCH = """
import numpy as np
import shapegrep as sg
from shapegrep.kernels.signatures import LAST_IN_A_SEARCH

walk = np.random.default_rng(0).normal(size=500).cumsum()
print(sg.search(walk, "0,2,1,3")[0].start_row)
print(sum(len(kernel.stats.cache_hits) for kernel in LAST_IN_A_SEARCH))
"""


def search_a_walk():
    return sg.search(np.random.default_rng(0).normal(size=500).cumsum(), "0,2,1,3")


def test_the_declared_types_are_those_of_a_search():
    search_a_walk()
    for kernel, signature in LAST_IN_A_SEARCH.items():
        assert signature in kernel.signatures, kernel.__name__


@pytest.mark.skipif(thread_count(None) == 1, reason="there is no second core")
def test_a_first_search_loads_its_last_kernels_from_the_second_process(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-W", "error", "-c", FIRST_SEARCH]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    start_row, loaded = map(int, done.stdout.split())
    assert start_row == search_a_walk()[0].start_row
    assert loaded == len(LAST_IN_A_SEARCH)
    assert done.stderr.count("\n") == 1


@pytest.mark.parametrize("executable", ["/opt/plotter/plotter", "/nowhere/python", "", None])
def test_no_process_is_started_without_a_python_to_run(executable, monkeypatch):
    monkeypatch.setattr(sys, "executable", executable)
    assert background.start_in_background(search_a_walk) is None
