"""Work survives a restart, and what is kept of it is the user's alone."""

import os
import stat
import time
from urllib.parse import urlsplit

import pytest
from browsing import PATIENCE_MS, answer, downloaded, enter, members, opened, pick, settle
from cases import walk
from playwright.sync_api import expect
from recording import event

import shapegrep as sg
from shapegrep.explorer.dataset import Dataset
from shapegrep.explorer.kept_work import MOST_PIECES, KeptWork, digest_of

NAME = "0123abcd"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The folder under which work is kept."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return tmp_path / "state"


def work_on(values):
    return KeptWork(Dataset.read(values, None, [], [], {}))


def all_kept(folder):
    return "".join(path.read_text() for path in folder.glob("*/*/*/[!.]*"))


def wait_until_kept(page, folder, text):
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while text not in all_kept(folder):
        assert time.monotonic() < deadline
        page.wait_for_timeout(50)


def test_a_new_run_offers_to_carry_on_and_refuses_the_old_token(browser, recording, folder):
    with sg.explore(recording, browser=False) as first, opened(browser, first.url) as page:
        pick(page, *event("swing", 2))
        answer(page, page.locator("#cards li").last, "n")
        page.set_input_files("#labels-file", recording.with_name("labels.csv"))
        expect(page.locator("#agreement")).to_contain_text("F1")
        enter(page, "#patterns .name", "my-swings")
        shown = downloaded(page, "#download")
        wait_until_kept(page, folder, "my-swings")
        first.close()

        old = urlsplit(first.url)
        assert old.query.removeprefix("token=") not in all_kept(folder)
        with sg.explore(recording, port=old.port, browser=False) as second:
            page.fill("#top", "3")
            expect(page.locator("#general-error")).to_contain_text("from an earlier run")
            page.goto(second.url)
            expect(page.locator("#pieces li")).to_contain_text("my-swings1 answer")
            page.click("text=Carry on")
            settle(page)
            assert members(page) == ["Like", "Not"]
            assert downloaded(page, "#download") == shown
            expect(page.locator("#agreement")).to_contain_text("F1")

            page.click("#clear")
            page.click("text=Forget")
            expect(page.locator("#earlier")).to_be_hidden()
    assert all_kept(folder) == ""


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_only_the_user_can_read_it():
    work = work_on(walk(100))
    umask = os.umask(0)
    try:
        work.keep(NAME, {"file": digest_of(b"labels")}, {digest_of(b"labels"): b"labels"})
    finally:
        os.umask(umask)
    paths = [work.folder.parent, work.folder, *work.folder.iterdir()]
    assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == [0o700, 0o700, 0o600, 0o600]


def test_it_is_offered_only_for_the_same_data():
    values = walk(100)
    work_on(values).keep(NAME, {}, {})
    assert len(work_on(values.copy()).pieces()) == 1
    values[50] += 1
    assert work_on(values).pieces() == []


def test_work_with_answers_outlasts_newer_work_with_none():
    work = work_on(walk(100))
    work.keep(NAME, {"answers": [{}]}, {})
    for number in range(MOST_PIECES + 2):
        work.keep(f"{number:08}", {}, {})
    assert len(work.pieces()) == MOST_PIECES
    assert work.pieces()[-1]["name"] == NAME


@pytest.mark.parametrize("content", ["{", "[]", '{"version": 99}'])
def test_damaged_work_is_passed_over(content):
    work = work_on(walk(100))
    work.keep(NAME, {}, {})
    (work.folder / "ffffffff.json").write_text(content)
    assert [piece["name"] for piece in work.pieces()] == [NAME]


@pytest.mark.parametrize("name", ["", "../0123abcd", "0123abcd\n"])
def test_a_name_cannot_be_a_path(name):
    with pytest.raises(sg.ShapegrepError, match="such a name"):
        work_on(walk(100)).keep(name, {}, {})


def test_a_folder_that_cannot_be_written_is_a_warning(browser, recording, folder):
    folder.write_text("")
    with sg.explore(recording, browser=False) as explored, opened(browser, explored.url) as page:
        pick(page, *event("swing", 2))
        expect(page.locator("#keep-warning")).to_contain_text("will not survive a restart")
        assert len(explored.matches) == 10
