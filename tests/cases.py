"""Seeded inputs, and ways to look at results."""

import os
from pathlib import Path

import numpy as np
import pytest

from shapegrep.api.patterns import as_examples
from shapegrep.api.queries import checked_query
from shapegrep.api.reading import read
from shapegrep.fit.fit import Fit
from shapegrep.io.inputs import as_series
from shapegrep.model.methods import DTW
from shapegrep.model.query import QuerySet
from shapegrep.scoring.lengths import choose_axis
from shapegrep.scoring.plan import Plan
from shapegrep.sources import chunks
from shapegrep.sources.source import MemorySource
from shapegrep.support.pool import Pool

ROOT = Path(__file__).resolve().parent.parent
SUNSPOTS = ROOT / "examples" / "sunspots_monthly.csv"
Q = [1, 4, 2, 6, 3]
T = [5, 5.5, 0, 1, 4, 2, 6, 3, 7, 2.5, 2]
HEAD_AND_SHOULDERS = [0, 4, 2, 6, 2, 4, 0]
EXACT = DTW(resolution=None)
TEXTURES = ("walk", "noise", "few levels", "repeats", "spiky", "plateaus")

both_modes = pytest.mark.parametrize("method", [DTW(), EXACT], ids=["default", "exact"])


def shared(name):
    path = Path(os.environ.get("SHAPEGREP_SHARED", ROOT.parent / "shared")) / name
    if not path.exists():
        pytest.skip(f"needs {name} in the folder that SHAPEGREP_SHARED names")
    return path


def walk(size, seed=0):
    return np.random.default_rng(seed).normal(size=size).cumsum(axis=0)


def drawn(knots, size):
    return np.interp(np.linspace(0, len(knots) - 1, size), range(len(knots)), knots)


def textured(rng, texture, size, channels=1):
    """Series that are hard on bounds, ties or rounding."""
    values = rng.normal(size=(size, channels))
    if texture == "few levels":
        return rng.integers(3, size=values.shape).astype(float)
    if texture == "repeats":
        return np.resize(rng.integers(9, size=(rng.integers(5, 40), channels)), values.shape) * 1.0
    if texture != "noise":
        values = values.cumsum(axis=0)
    if texture == "spiky":
        values[rng.integers(size, size=2)] += 1e9
        values[rng.integers(size) :] += 3000
    if texture == "plateaus":
        for first in rng.integers(size, size=3):
            values[first : first + size // 6] = values[first]
    return values


def uneven_times(rng, size):
    steps = rng.choice(
        [0.3, 1, 1, 1, 2.5, 9, 400], size, p=[0.2, 0.3, 0.2, 0.15, 0.1, 0.045, 0.005]
    )
    return np.cumsum(steps * rng.choice([1, 1, 1.07], size))


def planned(data, pattern, time=None, **options):
    """A search's plan, and its source."""
    series = as_series(data, time)
    asked = QuerySet((checked_query(as_examples(pattern, series), options),))
    source = MemorySource.of(series)
    queries = Fit(asked, [(None, source)], [source], Pool(1)).queries
    source = source.along(choose_axis(queries, series).by_time)
    return Plan.of(queries.first, series, source.axis), source


def use_chunks_of(monkeypatch, rows):
    monkeypatch.setattr(chunks, "MAX_CHUNK_ROWS", rows)
    monkeypatch.setattr(chunks, "MIN_CHUNK_WINDOWS", 0.3)


def spans(matches):
    return [(match.start_row, match.end_row) for match in matches]


def assert_same(matches, expected):
    """`expected` holds (first row, last row, score)."""
    assert spans(matches) == [(first, last) for first, last, _ in expected]
    assert [match.score for match in matches] == pytest.approx([e[2] for e in expected], abs=1e-9)


def read_text(tmp_path, text, **options):
    (tmp_path / "data.csv").write_bytes(text.encode())
    return read(tmp_path / "data.csv", **options)


def stamps(series):
    return [str(series.time_at(i)) for i in range(len(series))]


def column_of(name, cells, separator="\t"):
    return f"{name}{separator}v\n" + "".join(f"{c}{separator}{i}\n" for i, c in enumerate(cells))
