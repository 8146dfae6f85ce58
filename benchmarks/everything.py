"""Times every public function and command, on a small input and a large one.

Each time is given in units: those of one `stumpy.match` on as many values. A job fails if it takes
over twice as long for each value on the large input as on one a tenth of the size. Arguments choose
jobs by the start of their names.
"""

import os

os.environ["NUMBA_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import contextlib
import io
import sys
import tempfile
from functools import cache, partial
from pathlib import Path
from unittest import mock

import matplotlib.pyplot as plt
import numpy as np
import polars as pl
import stumpy
from common import best_time, finish, judge, one_core

import shapegrep as sg
from shapegrep.cli import run

SIZES = (3_000, 30_000, 300_000)
KNOTS = [0, 6, 2, 5, 1]
SKETCH, ROWS = sg.sketch(KNOTS), (30, 120)
FOLDER = tempfile.TemporaryDirectory()


@cache
def signal(size, channels=1):
    """A wandering level, a rhythm that comes and goes, heavy tails and noise."""
    rng, at = np.random.default_rng(channels), np.arange(size // channels)[:, None]
    shape = (len(at), channels)
    values = rng.standard_t(4, shape).cumsum(axis=0) + rng.normal(0, 0.7, shape)
    values += 6 * np.sin(at / 9 + np.arange(channels)) * np.sin(at / 400) ** 8
    return 5000 + (values if channels > 1 else values[:, 0])


@cache
def weekdays(size):
    return np.busday_offset("1900-01-01", np.arange(size), roll="forward")


@cache
def arrivals(size):
    return np.random.default_rng(0).exponential(size=size).cumsum()


@cache
def table(size, rows=300):
    at = np.arange(size)
    columns = {"key": at // rows, "date": weekdays(rows)[at % rows], "close": signal(size)}
    return pl.DataFrame(columns)


@cache
def saved(size, suffix="csv"):
    frame, path = table(size, size).drop("key"), Path(FOLDER.name, f"{size}.{suffix}")
    getattr(frame, f"write_{suffix}")(path)
    return str(path)


@cache
def files(size):
    for (key,), frame in table(size).group_by("key"):
        frame.drop("key").write_csv(Path(FOLDER.name, f"part-{size}-{key}.csv"))
    return str(Path(FOLDER.name, f"part-{size}-*.csv"))


def examples(size, count, channels=1):
    values = signal(size, channels)
    return [values[at : at + 60] for at in np.linspace(0, len(values) - 60, count, dtype=int)]


def search(size, pattern=SKETCH, channels=1, **options):
    return sg.search(signal(size, channels), pattern, **{"duration": ROWS, "workers": 1} | options)


@cache
def matches(size):
    return search(size, top=None, min_score=0.7, time=weekdays(size), duration="30..120rows")


def fresh(size):
    """Matches that have worked out nothing yet."""
    for match in matches(size):
        vars(match).pop("at_sample", None)
        vars(match).pop("window", None)
    return matches(size)


@cache
def learned():
    return sg.learn(signal(SIZES[0]), examples(SIZES[0], 3))


def watch(size, block, pattern=SKETCH, **options):
    watcher = sg.Watcher(pattern, **{"duration": ROWS, "min_score": 0.9} | options)
    values = signal(size)
    for push in values.tolist() if block == 1 else np.split(values, range(block, size, block)):
        watcher.push(push)


def review(size):
    reviewed = sg.Review(signal(size), sg.examples(examples(size, 2)), workers=1)
    for _ in range(5):
        question = reviewed.question()
        if question is not None:
            reviewed.answer(question, question.score > 0.5)


def command(*words, stdin=os.devnull):
    with (
        open(stdin) as lines,
        mock.patch("sys.stdin", lines),
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()) as errors,
    ):
        if run(list(words)) > 1:
            raise SystemExit(errors.getvalue())


def drawn(draw):
    draw(Path(FOLDER.name, "picture.png"))
    plt.close("all")


def rows(size):
    return signal(size).reshape(-1, 100)


SHAPE_ONLY, EXACT = sg.DTW(shape_only=True), sg.DTW(resolution=None)
ALL = {"top": None, "min_score": 0.7}
JOBS = {
    "search": search,
    "search, all": partial(search, **ALL),
    "search, any length": partial(search, duration=None),
    "search, automatic cut": partial(search, min_score="auto"),
    "search, a ramp, all": partial(search, pattern="0,1", **ALL),
    "search, a detailed sketch": partial(search, pattern=sg.sketch([0, 3, 1, 2] * 6)),
    "search, a name": partial(search, pattern="double-top", duration=None, top=None),
    "search, 16 names": lambda n: search(n, sg.any_of(*list(sg.catalogue())[:16]), duration=None),
    "search, centred": partial(search, method=sg.DTW(normalize="center")),
    "search, wide warp": partial(search, method=sg.DTW(warp=0.4)),
    "search, PIPs": partial(search, method=sg.PIP()),
    "search, PIPs, all": partial(search, method=sg.PIP(), **ALL),
    "search, exact": partial(search, method=EXACT, duration=60),
    "search, exact, all": partial(search, method=EXACT, duration=60, **ALL),
    "search, exact, uneven": lambda n: search(n, method=EXACT, duration="84d", time=weekdays(n)),
    "search, weekdays": lambda n: search(n, time=weekdays(n), duration="42d..168d"),
    "search, weekdays, all": lambda n: search(n, time=weekdays(n), duration="42d..168d", **ALL),
    "search, random times": lambda n: search(n, time=arrivals(n)),
    "search, random times, any length": lambda n: search(n, time=arrivals(n), duration=None),
    "search, prefilter": partial(search, prefilter="var > 90"),
    "search, rule": partial(search, rules="p3 > p1 + 3 and before.slope > 0"),
    "search, function prefilter": partial(search, prefilter=lambda w: w[0] < w[-1]),
    "search, function rule": partial(search, rules=lambda w, p: p[3] > p[1] + 3),
    "search, an example": lambda n: search(n, examples(n, 1)[0]),
    "search, an example, its shape": lambda n: search(n, examples(n, 1)[0], method=SHAPE_ONLY),
    "search, 20 examples": lambda n: search(n, sg.examples(examples(n, 20))),
    "search, 20 shapes": lambda n: search(n, sg.examples(examples(n, 20)), method=SHAPE_ONLY),
    "search, counter-examples": lambda n: search(
        n, sg.examples(examples(n, 6)[:3], examples(n, 6)[3:]), min_score="auto"
    ),
    "search, counter-sketch": partial(search, pattern=sg.examples([SKETCH], ["0,6,5,6,0"])),
    "search, 10 channels": lambda n: search(n, examples(n, 1, 10)[0], 10),
    "search, 10 channels, shape": lambda n: search(n, examples(n, 1, 10)[0], 10, method=SHAPE_ONLY),
    "search, a learned pattern": lambda n: search(n, learned(), duration=None),
    "search, many series": lambda n: sg.search(table(n), "double-top", by="key", workers=1),
    "search, many series, each": lambda n: sg.search(
        table(n), SKETCH, by="key", top_per_series=2, workers=1
    ),
    "search, many series, function": lambda n: sg.search(
        table(n), SKETCH, by="key", rules=lambda w, p: p[3] > p[1], workers=1
    ),
    "search, many series, example": lambda n: sg.search(
        table(n), signal(n)[:60], by="key", workers=1
    ),
    "search, many files": lambda n: sg.search(files(n), "double-top", workers=1),
    "search, a range": lambda n: search(n, since=n // 2, rules="before.slope > 0"),
    "search, logarithms": partial(search, log=True),
    "search, another column": lambda n: sg.search(
        table(n, n), SKETCH, value="close", rules="key.max == 0", duration="30..120rows", workers=1
    ),
    "search, a screen": lambda n: sg.search(
        table(n), "double-top", by="key", ending="5rows", forming=0.6, workers=1
    ),
    "sequence, phases": partial(search, pattern="rise then flat then fall", duration=None),
    "sequence, events": partial(
        search, pattern="spike then no valley within 99rows", duration=None
    ),
    "sequence, repeats": partial(search, pattern="peak 3.. times within 500rows", duration=None),
    "sequence, a condition": partial(search, pattern="(value > 5000) for 9rows..", duration=None),
    "sequence, many series": lambda n: sg.search(table(n), "rise then fall", by="key", workers=1),
    "sequence, a watch": lambda n: watch(n, 5000, "rise then fall", duration=None, min_score=None),
    "review, five answers": review,
    "backtest": lambda n: sg.backtest(signal(n), "double-top", duration=ROWS, workers=1),
    "backtest, a learned pattern": lambda n: sg.backtest(signal(n), learned(), workers=1),
    "backtest, many series": lambda n: sg.backtest(table(n), "double-top", by="key", workers=1),
    "learn": lambda n: sg.learn(signal(n), examples(n, 5), workers=1),
    "motifs": lambda n: sg.motifs(signal(n), ROWS, workers=1),
    "motifs, any length": lambda n: sg.motifs(signal(n), workers=1),
    "anomalies": lambda n: sg.anomalies(signal(n), ROWS, workers=1),
    "anomalies, any length": lambda n: sg.anomalies(signal(n), workers=1),
    "anomalies, periods": lambda n: sg.anomalies(signal(n), every="48rows", workers=1),
    "matches, text": lambda n: repr(fresh(n)),
    "matches, to_polars": lambda n: fresh(n).to_polars(),
    "matches, to_numpy": lambda n: fresh(n).to_numpy(),
    "matches, labels": lambda n: fresh(n).labels(),
    "matches, counts": lambda n: fresh(n).counts("year"),
    "matches, corners": lambda n: fresh(n).to_polars(corners=True),
    "matches, measure": lambda n: fresh(n).measure("p3 - p1"),
    "matches, evaluate": lambda n: fresh(n).evaluate(matches(n).to_polars()["start", "end"]),
    "matches, plot": lambda n: drawn(fresh(n).plot),
    "matches, outcomes": lambda n: fresh(n).outcomes("20rows"),
    "matches, chance, 10 trials": lambda n: fresh(n).chance(10),
    "matches, suggest_min_score": lambda n: fresh(n).suggest_min_score(10),
    "watch, single samples": partial(watch, block=1),
    "watch, blocks of 20": partial(watch, block=20),
    "watch, blocks of 5,000": partial(watch, block=5000),
    "watch, no delay, blocks of 200": partial(watch, block=200, delay=0),
    "watch, a low score": partial(watch, block=5000, min_score=0.5),
    "watch, a learned pattern": lambda n: watch(n, 5000, learned(), duration=None),
    "query": lambda n: sg.query(signal(n), KNOTS, window=60),
    "query, function rule": lambda n: sg.query(
        signal(n), KNOTS, window=60, rules=lambda w, p: p[3] > p[1]
    ),
    "pips": lambda n: sg.pips(signal(n), 200),
    "plot_pips": lambda n: drawn(partial(sg.plot_pips, signal(n), 20)),
    "spearman": lambda n: sg.spearman(signal(n), signal(n)[::-1]),
    "variance_density": lambda n: sg.variance_density(signal(n), 50),
    "read, CSV": lambda n: sg.read(saved(n)),
    "read, Parquet": lambda n: sg.read(saved(n, "parquet")),
    "read_groups": lambda n: sg.read_groups(table(n), by="key"),
    "dtw.distance": lambda n: sg.dtw.distance(signal(n), signal(n)[::-1], window=50),
    "dtw.align": lambda n: sg.dtw.align(signal(n), signal(n)[::-1], method="fast"),
    "dtw.matrix": lambda n: sg.dtw.matrix(signal(n), signal(n)[:20]),
    "dtw.pairwise": lambda n: sg.dtw.pairwise(rows(n)[:10], rows(n), workers=1),
    "dtw.nearest": lambda n: sg.dtw.nearest(rows(n)[:10] + 1, rows(n), window=10, workers=1),
    "dtw.average": lambda n: sg.dtw.average(rows(n)),
    "command, search": lambda n: command("search", "double-top", saved(n)),
    "command, search, all as CSV": lambda n: command(
        "search", "0,6,2,5,1", saved(n), "--duration=30..120rows", "--top=all", "--format=csv"
    ),
    "command, search, all as a table": lambda n: command(
        "search", "0,6,2,5,1", saved(n), "--duration=30..120rows", "--top=all"
    ),
    "command, learn": lambda n: command("learn", "0..60rows", saved(n), "-o", f"{saved(n)}.shape"),
    "command, watch": lambda n: command(
        "watch", "double-top", "--duration=30..120rows", stdin=saved(n)
    ),
    "command, search, a sequence": lambda n: command("search", "rise then fall", saved(n)),
    "command, backtest": lambda n: command("backtest", "double-top", saved(n)),
    "command, motifs": lambda n: command("motifs", saved(n), "--duration=30..120rows"),
    "command, anomalies": lambda n: command("anomalies", saved(n), "--duration=30..120rows"),
    "command, query": lambda n: command("query", "0,6,2,5,1", saved(n), "--window=60rows"),
    "command, pips": lambda n: command("pips", saved(n), "-k", "50"),
    "command, variance": lambda n: command("variance", saved(n), "--window=50"),
    "command, align": lambda n: command("align", saved(n), saved(n), "--window=50"),
    "command, patterns": lambda _: command("patterns"),
}

if __name__ == "__main__":
    with FOLDER, one_core():
        query = np.interp(np.linspace(0, 4, 60), range(5), KNOTS)
        units = [best_time(stumpy.match, query, signal(n), max_matches=10)[0] for n in SIZES]
        print(f"{'values':34}" + "".join(f"{size:>21,}" for size in SIZES))
        for name, job in JOBS.items():
            if name.startswith(tuple(sys.argv[1:] or [""])):
                seconds = [best_time(job, size, repeats=2)[0] for size in SIZES]
                cells = (
                    f"{1e3 * s:10.1f} ms {s / u:7.2f}" for s, u in zip(seconds, units, strict=True)
                )
                print(f"{name:34}" + "".join(cells), flush=True)
                if (growth := seconds[2] / seconds[1] / 10) > 2:
                    judge(f"{name}, growth of the time for each value", growth, at_most=2)
    finish()
