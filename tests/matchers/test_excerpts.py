"""Screening for copies by an excerpt changes the speed of a search, and not its matches."""

import numpy as np
import polars as pl
import pytest

import shapegrep as sg
from shapegrep.matchers import excerpts, finder

ROWS = 300
SIZE = 12_000


def burst(rng, channels):
    """A damped burst of narrow-band noise in each channel."""
    at = np.arange(ROWS)
    resonance = np.sin(at / 3) * np.exp(-at / 30)
    envelope = at * np.exp(-at / 50)
    noise = rng.normal(size=(channels, 2 * ROWS - 1))
    bursts = np.array([np.convolve(row, resonance, "valid") * envelope for row in noise]).T
    return bursts / np.abs(bursts).max(axis=0)


def tone(rng, channels):
    """A few sine waves that last throughout."""
    speeds = rng.uniform(0.2, 0.4, (4, 1, channels))
    return np.sin(speeds * np.arange(ROWS)[:, None]).mean(axis=0)


def with_copies(example, times, rng):
    """Faint noise with copies of other lengths and heights, two of them at its very ends."""
    values = rng.normal(0, 0.002, (SIZE, example.shape[1]))
    spans = [(0, 299), (SIZE - 350, SIZE - 1)]
    spans += [(first, first + rng.integers(230, 420)) for first in range(1000, 11_000, 1250)]
    for first, last in spans:
        at = times[first : last + 1]
        places = (at - at[0]) / (at[-1] - at[0]) * (ROWS - 1)
        copy = np.column_stack([np.interp(places, np.arange(ROWS), row) for row in example.T])
        values[first : last + 1] += 10 ** rng.uniform(0, 3) * copy
    return values, spans


@pytest.mark.parametrize("make", [burst, tone])
@pytest.mark.parametrize("layout", ["plain", "channels", "uneven", "holes", "many series"])
def test_the_matches_are_those_of_a_search_with_no_screen(make, layout, monkeypatch):
    rng = np.random.default_rng(len(layout))
    example = make(rng, channels=2 if layout == "channels" else 1)
    times = rng.uniform(0.5, 1.5, SIZE).cumsum() if layout == "uneven" else np.arange(SIZE)
    values, spans = with_copies(example, times, rng)
    if layout == "holes":
        values[rng.integers(SIZE, size=200)] = np.nan
    data = values.squeeze()
    if layout == "many series":
        table = pl.DataFrame({"key": np.arange(SIZE) // 4000, "value": data})
        data = sg.read_groups(table, by="key")

    def found():
        time = times if layout == "uneven" else None
        matches = sg.search(data, example.squeeze(), time=time, duration=(200, 450), top=len(spans))
        return [(match.key, match.start_row, match.end_row, match.score) for match in matches]

    screened_chunks = []
    places = excerpts.ExcerptScreen.places

    def counted(*arguments):
        screened_chunks.append(arguments[1])
        return places(*arguments)

    monkeypatch.setattr(excerpts.ExcerptScreen, "places", counted)
    with_screen = found()
    assert screened_chunks
    assert sum(score > 0.9 for *_, score in with_screen) >= len(spans) - 2

    monkeypatch.setattr(finder, "FEWEST_SCREENED_BINS", 10**9)
    assert with_screen == found()
