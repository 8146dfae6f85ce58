"""How the default search scales with threads and with data, in time and in memory."""

import re
from pathlib import Path

from common import HEAD_AND_SHOULDERS, best_time, finish, judge, one_core, random_walk

import shapegrep as sg

PROCESS = Path("/proc/self")


def search(data, workers, duration=(40, 160)):
    return sg.search(data, sg.sketch(HEAD_AND_SHOULDERS), duration=duration, workers=workers)


def megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", (PROCESS / "status").read_text())[1]) / 1024


large = random_walk(50_000_000, seed=4)
small = large[:5_000_000]
search(small[:1000], workers=1)  # Loads the kernels, which take the same memory at any size.

if PROCESS.exists():
    before = megabytes("VmRSS")
    print(
        f"resident with the kernels loaded, less the input: {before - large.nbytes / 2**20:.0f} MB"
    )
    for name, duration in (("40 to 160 rows", (40, 160)), ("every length", None)):
        (PROCESS / "clear_refs").write_text("5")  # Resets the peak.
        search(large, workers=2, duration=duration)
        judge(f"MB added by searching 50M points, {name}", megabytes("VmHWM") - before, at_most=200)
else:
    print("skipped: memory is measured on Linux only")

with one_core():
    one, expected = best_time(search, small, workers=1, repeats=7)
    tenfold, _ = best_time(search, large, workers=1)
two, matches = best_time(search, small, workers=2, repeats=7)
tenfold_on_two, _ = best_time(search, large, workers=2)
if matches != expected:
    raise SystemExit("two threads gave other matches than one")
print(f"5M points: {one:.2f} s on one thread, {two:.2f} s on two; 50M points: {tenfold:.2f} s")
judge("speed of two threads over one, 5M points", one / two, at_least=1.7)
judge("speed of two threads over one, 50M points", tenfold / tenfold_on_two, at_least=1.7)
judge("time of ten times the data", tenfold / one, at_most=11)
finish()
