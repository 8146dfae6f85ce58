"""Named patterns."""

import itertools

import numpy as np
import pytest
from cases import ROOT, shared, spans, walk

import shapegrep as sg
from shapegrep.io.catalogues import as_toml

NAMES = list(sg.catalogue())
REVERSALS = [name for name in NAMES if name.endswith(("shoulders", "-top", "-bottom"))]


def drawing(name, size=241):
    pattern = sg.catalogue()[name]
    return np.interp(np.linspace(0, pattern.offsets[-1], size), pattern.offsets, pattern.values)


def planted(name, sizes, heights, trend=1.0):
    """The shape in noise, each time after a stretch that moves as its first leg does."""
    rng = np.random.default_rng(NAMES.index(name))
    pieces = []
    places = []
    level = 0.0
    for size, height in itertools.product(sizes, heights):
        shape = drawing(name, size)
        shape = height * (shape - shape[0]) / np.ptp(shape)
        lead = np.linspace(0, trend * height * np.sign(shape[1]) * (name in REVERSALS), size)
        pieces += [np.full(200, level), level + lead, level + lead[-1] + shape]
        level = pieces[-1][-1]
        stop = sum(map(len, pieces))
        places.append((stop - size, stop - 1))
    values = np.concatenate([*pieces, np.full(200, level)])
    return values + rng.normal(0, 0.15, len(values)), places


def found(matches, places):
    """How many of the places have a match that covers most of them."""
    return sum(
        any(
            2 * (min(last, b) - max(first, a)) >= max(last, b) - min(first, a)
            for a, b in spans(matches)
        )
        for first, last in places
    )


@pytest.mark.parametrize("name", NAMES)
def test_each_is_found_at_any_height_length_and_level_with_no_other_option(name):
    sizes = (16, 28, 40) if name.endswith("-flag") else (40, 90, 240)
    values, places = planted(name, sizes, (10, 25, 60))
    for scale, level in ((1, 0), (1e-3, -500)):
        matches = sg.search(values * scale + level, name, top=None)
        assert found(matches, places) == len(places)


@pytest.mark.parametrize("name", REVERSALS)
def test_a_reversal_needs_a_trend_to_reverse(name):
    for trend in (0, -1):
        values, places = planted(name, (60,), (25,), trend)
        matches = sg.search(values, name, duration=(50, 70))
        assert not found(matches, places)
    assert "the nearest fails 'before.count" in matches.notes[-1]


@pytest.mark.parametrize(("width", "rest"), [(60, 140), (50, 50), (60, 40), (5, 30), (8, 8)])
def test_every_square_pulse_is_found(width, rest):
    values = np.r_[np.tile(np.repeat([0.0, 1], [rest, width]), 20), np.zeros(rest)]
    values += np.random.default_rng(0).normal(0, 0.01, len(values))
    edges = sorted(match.at_row for match in sg.search(values, "pulse", top=None))
    assert edges == list(range(rest, len(values) - rest, width + rest))


def test_an_entry_has_its_usual_lengths_unless_the_search_gives_others():
    values = np.r_[drawing("bull-flag", 600), np.full(50, 13.0)]
    assert not any(len(match.window) > 41 for match in sg.search(values, "bull-flag"))
    assert spans(sg.search(values, "bull-flag", duration="500rows.."))[0][1] > 550
    days = np.datetime64("2000-01-03") + np.arange(30_000)
    days = days[np.is_busday(days)]
    flags = sg.search(walk(len(days)), "bull-flag", time=days, max_gap="4d", top=None)
    assert len(flags) > 5
    assert all(12 <= (match.end - match.start).days <= 40 for match in flags)


@pytest.mark.parametrize("name", NAMES)
def test_each_passes_its_own_rules_but_not_upside_down(name):
    shape = drawing(name)
    for method in (sg.DTW(), sg.PIP()):
        assert sg.search(shape, name, duration=len(shape), method=method)[0].score > 0.99
        assert not sg.search(-shape, name, duration=len(shape), method=method)


def test_head_and_shoulders_in_oil_prices_keep_to_the_textbook():
    oil = sg.read(shared("data/markets/wti_oil_daily.csv"))
    matches = sg.search(oil, "head-and-shoulders", method=sg.PIP(), min_score=0.3)
    assert len(matches) == 10
    for match in matches:
        start, left, dip, head, other_dip, right, end = oil.values[list(match.pip_rows)]
        assert head > max(left, right)
        assert left > max(start, dip)
        assert right > max(other_dip, end)


def test_a_searchs_own_min_score_replaces_the_entrys():
    values = walk(400)
    assert len(sg.search(values, "step-up", min_score=0)) > len(sg.search(values, "step-up"))


def test_version_1_opens_whole(tmp_path):
    (tmp_path / "mine.toml").write_text(
        '\ufeffversion = 1\n[patterns.saw]\ndescription = "A tooth"\npoints = [0, 1, 0]\n'
        'spacing = [4, 1]\nmin_score = 0.5\nrules = ["p1 > 5"]\n',
        "utf-8",
    )
    saw = sg.catalogue(tmp_path / "mine.toml")["saw"]
    assert (saw.description, saw.min_score, saw.rules) == ("A tooth", 0.5, ("p1 > 5",))
    assert (saw.values.tolist(), saw.offsets.tolist(), saw.intervals) == (
        [0, 1, 0],
        [0, 4, 5],
        None,
    )
    assert spans(sg.search([0, 1, 2, 3, 4, 0, 0, 2, 4, 6, 8, 0], saw)) == [(6, 11)]


@pytest.mark.parametrize("duration", ['"6..7rows"', '["6rows", "7rows"]', "[6, 7]", "6"])
def test_an_entry_of_ones_own_has_lengths(tmp_path, duration):
    path = tmp_path / "mine.toml"
    path.write_text(f"version = 1\n[patterns.a]\npoints = [0, 1]\nduration = {duration}")
    pattern = sg.catalogue(path)["a"]
    assert {len(match.window) for match in sg.search(walk(300), pattern)} <= {6, 7}
    path.write_text(as_toml("a", pattern))
    assert sg.catalogue(path)["a"].duration == pattern.duration


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[patterns.a]\npoints = [0, 1]", "version = 1"),
        ("version = 2", "later shapegrep"),
        ("version = 1\n[pattern.a]\npoints = [0, 1]", r"\[patterns.NAME\]"),
        ("version = 1\n[patterns.a]\npoint = [0, 1]", "pattern 'a'.*did you mean 'points'"),
        ("version = 1\n[patterns]\na = 5", "points ="),
        ("version = 1\n[patterns.a]\npoints = [0, 'x']", "not a number"),
        ("version = 1\n[patterns.a]\npoints = [0, 1]\nspacing = [1, 2]", "spacing has 2"),
        ("version = 1\n[patterns.a]\npoints = [0, 1]\nmin_score = 90", "min_score"),
        ("version = 1\n[patterns.a]\npoints = [0, 1]\nrules = ['p2 > 0']", "unknown name 'p2'"),
        ("version = 1\n[patterns.'1,2']\npoints = [0, 1]", "starts with a letter"),
        ("version = 1\n[patterns.a]\npoints = [0, 1]\nduration = 'long'", "duration 'long' is not"),
        ("version = ", "TOML"),
        ("#" * 2**21, "over 1 MB"),
    ],
    ids=lambda text: text[-20:],
)
def test_a_bad_file_is_explained(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(sg.ShapegrepError, match=message):
        sg.catalogue(tmp_path / "mine.toml")


def test_the_manual_lists_them_all():
    page = (ROOT / "docs" / "catalogue.md").read_text("utf-8")
    assert [name for name in NAMES if f"\n{name} " not in page] == []
