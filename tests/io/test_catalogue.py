"""Named patterns."""

import numpy as np
import pytest
from cases import ROOT, shared, spans, walk

import shapegrep as sg

NAMES = list(sg.catalogue())


def drawing(name, size=241):
    pattern = sg.catalogue()[name]
    return np.interp(np.linspace(0, pattern.offsets[-1], size), pattern.offsets, pattern.values)


@pytest.mark.parametrize("name", NAMES)
def test_each_is_found_at_any_level_with_no_other_option(name):
    shape = drawing(name)
    shape = 40 * (shape - shape[0]) / np.ptp(shape) + np.random.default_rng(0).normal(
        0, 0.3, len(shape)
    )
    values = np.r_[walk(200)[::-1], shape, shape[-1] + walk(200, seed=1)]
    for scale, level in ((1, 0), (1e-3, -500)):
        first, last = spans(sg.search(values * scale + level, name, top=1))[0]
        assert min(last, 440) - max(first, 200) > 0.5 * (max(last, 440) - min(first, 200))


@pytest.mark.parametrize("name", NAMES)
def test_each_passes_its_own_rules_but_not_upside_down(name):
    shape = drawing(name)
    for method in (sg.DTW(), sg.PIP()):
        assert sg.search(shape, name, duration=len(shape), method=method)[0].score > 0.99
        assert not sg.search(-shape, name, duration=len(shape), method=method)


def test_head_and_shoulders_in_oil_prices_keep_to_the_textbook():
    oil = sg.read(shared("data/markets/wti_oil_daily.csv"))
    matches = sg.search(oil, "head-and-shoulders", method=sg.PIP())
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
