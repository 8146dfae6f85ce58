"""The demo search as a whole process, beside bare imports and one call of `stumpy.match`."""

import os
import subprocess
import sys
import tempfile
from functools import partial

from common import ROOT, best_time, best_times, finish, judge, one_core

SUNSPOTS = ROOT / "examples" / "sunspots_monthly.csv"
DEMO = ["-m", "shapegrep", "search", "0,3,10,8,5,3,1,0", SUNSPOTS, "--duration", "9y..14y"]
PEER = """
import sys, numpy as np, stumpy
values = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1, usecols=1)
query = np.interp(np.linspace(0, 7, 132), range(8), [0, 3, 10, 8, 5, 3, 1, 0])
print(stumpy.match(query, values, max_matches=10))
"""

with tempfile.TemporaryDirectory() as folder:

    def python(*arguments, kernels="kernels"):
        caches = {"NUMBA_CACHE_DIR": os.path.join(folder, kernels), "PYTHONPYCACHEPREFIX": folder}
        variables = os.environ | caches | {"NUMBA_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": ""}
        command = [sys.executable, *arguments]
        return subprocess.run(command, env=variables, capture_output=True, text=True, check=True)

    python("-c", "import shapegrep.cli, numba, polars")  # Installing leaves bytecode too.
    first, output = best_time(python, *DEMO, repeats=1)
    if "compiling" not in output.stderr:
        raise SystemExit("the first run did not say that it compiles")
    rest, _ = best_time(python, "-m", "shapegrep", "compile", repeats=1)
    with one_core():
        first_on_one_core, _ = best_time(python, *DEMO, kernels="other kernels", repeats=1)
        runs = {
            "later": partial(python, *DEMO),
            "imports": partial(python, "-c", "import numba, polars"),
        }
        later, imports = best_times(runs, 7).values()
    peer, _ = best_time(python, "-c", PEER, SUNSPOTS)

print(f"first run {first:.1f} s, and {first_on_one_core:.1f} s on one core")
print(f"later runs {later:.2f} s, stumpy script {peer:.1f} s")
print(f"importing Numba and Polars {imports:.2f} s, compiling all other kernels {rest:.1f} s")
judge("time of later runs over the imports'", later / imports, at_most=2)
judge("time of later runs over stumpy's", later / peer, at_most=1 / 3)
judge("time of the first run over stumpy's", first / peer)
judge("time of the first run over that on one core", first / first_on_one_core, at_most=0.5)
finish()
