"""Live streams."""

import json
import subprocess
import sys
import tracemalloc
from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np
import pytest
from cases import EXACT, HEAD_AND_SHOULDERS, Q, T, drawn, walk

import shapegrep as sg
from shapegrep.cli import run
from shapegrep.engine import scanner
from shapegrep.engine.selector import verdicts_on
from shapegrep.kernels.settle import KEPT, settling_points
from shapegrep.live import selectors
from shapegrep.model.windows import candidates
from shapegrep.sources import stream_buffer
from shapegrep.sources.noise_floor import fit_noise_floors
from shapegrep.sources.source import MemorySource

SKETCH = sg.sketch(HEAD_AND_SHOULDERS)
WATCHES = {
    "default": {"duration": (20, 50), "min_score": 0.6},
    "wide": {"duration": (8, 150), "min_score": 0.75, "rules": "p3 > p1"},
    "before": {"duration": (20, 50), "min_score": 0.6, "rules": "before.count > 0.8 * count"},
    "exact": {"duration": 30, "min_score": 0.3, "method": EXACT},
    "pip": {"duration": (20, 50), "min_score": 0.5, "method": sg.PIP()},
}


def recording(seed, size=1500):
    rng = np.random.default_rng(seed)
    values, times = walk(size, seed), None
    if seed % 2:
        values[rng.integers(size, size=30)] = np.nan
        steps = rng.choice([1, 2, 70], size, p=[0.85, 0.147, 0.003])
        times = np.append(np.ones(20), steps[20:]).cumsum()
    return values, times


def watched(values, times, cuts, pattern=SKETCH, close=True, **options):
    """Each match, with how many samples had been pushed when it came."""
    watcher, found = sg.Watcher(pattern, **options), []
    for first, stop in zip([0, *cuts], [*cuts, len(values)], strict=True):
        matches = watcher.push(values[first:stop], None if times is None else times[first:stop])
        found += [(match, stop) for match in matches]
    return found + [(match, None) for match in (watcher.close() if close else [])]


def windows(matches):
    return sorted((m.start_row, m.end_row, m.score) for m in matches)


def assert_nearly_same(found, searched):
    """The same windows. The scores differ a little, as a watch knows only the past's noise."""
    assert np.array(windows(found)) == pytest.approx(np.array(windows(searched)), abs=0.005)


@pytest.mark.parametrize("options", WATCHES.values(), ids=WATCHES)
@pytest.mark.parametrize("seed", range(4))
def test_blocks_change_nothing_and_nothing_is_known_early(options, seed):
    values, times = recording(seed, 800)
    singly = watched(values, times, range(1, len(values)), **options)
    assert len(singly) > 1
    for cuts in ([], np.sort(np.random.default_rng(seed).integers(len(values), size=25))):
        assert [match for match, _ in watched(values, times, cuts, **options)] == [
            m for m, _ in singly
        ]

    places, longest = (
        np.arange(len(values)) if times is None else times,
        np.max(options["duration"]),
    )
    present = places[np.isfinite(values)]
    for match, pushed in singly:
        assert match.known_at == places[(pushed or 0) - 1]
        earlier, before = present[present < match.known_at][-2:]
        before = earlier if before - earlier > 4 else before  # A leap waits for the next sample.
        assert before <= places[match.end_row] + 2.5 * longest + 5
    spans = windows(match for match, _ in singly)
    assert all(one[1] < other[0] for one, other in pairwise(spans))


@pytest.mark.parametrize("options", WATCHES.values(), ids=WATCHES)
@pytest.mark.parametrize("seed", range(4))
def test_without_its_deadline_a_watch_is_the_search(monkeypatch, options, seed):
    monkeypatch.setattr(selectors, "PATIENCE", 1000)
    values, times = recording(seed)
    whole = MemorySource.of(sg.Series(values))  # Both get the noise floor of the whole recording.
    monkeypatch.setattr(scanner, "fit_noise_floors", lambda *_: fit_noise_floors(whole))
    found = watched(values, times, range(100, len(values), 100), **options)
    assert windows(m for m, _ in found) == windows(
        sg.search(values, SKETCH, time=times, top=None, **options)
    )


def test_shapes_that_stand_apart_are_those_of_the_search():
    values = np.random.default_rng(0).normal(0, 0.1, 3000)
    for start, size in ((100, 30), (700, 45), (745, 25), (2960, 40)):
        values[start : start + size] += drawn(HEAD_AND_SHOULDERS, size)
    times = np.datetime64("2024-01-01T00:00") + np.arange(3000)
    options = {"duration": "20min..50min", "min_score": 0.95}
    found = [match for match, _ in watched(values, times, [1000], **options)]
    assert_nearly_same(found, sg.search(values, SKETCH, time=times, top=None, **options))
    assert [m.known_at - m.end < timedelta(minutes=140) for m in found] == [True] * 4


def test_a_watch_learns_the_noise_floor_and_keeps_it_up_to_date(monkeypatch):
    monkeypatch.setattr(stream_buffer, "FIT_SAMPLES", 1024)
    quiet = np.r_[np.zeros(200), drawn(HEAD_AND_SHOULDERS, 43), np.zeros(200)]
    values = np.r_[quiet, 100 * walk(3000), quiet, walk(3000) / 100, quiet]
    options = {"duration": 43, "min_score": 0.45}
    found = [match for match, _ in watched(values, None, [], **options)]
    assert found == [m for m, _ in watched(values, None, range(77, len(values), 77), **options)]
    scores = {match.start_row: match.score for match in found}
    assert [scores[row] for row in (200, 3643, 7086)] == pytest.approx([1, 0.5, 1], abs=0.01)


def test_a_chain_of_ever_better_windows_cannot_hold_up_the_watch():
    values = np.log(np.arange(50, 3000))  # Each window is straighter than the last.
    found = watched(
        values, None, [], sg.sketch([0, 1]), False, duration=20, min_score=0.9, method=EXACT
    )
    assert len(found) > 50
    assert max(match.known_at - match.end_row for match, _ in found) <= 2.25 * 20 + 3


@pytest.mark.parametrize("seed", range(5))
def test_a_settling_point_is_the_first_at_which_a_verdict_is_safe(seed):
    rng = np.random.default_rng(seed)
    starts = rng.integers(60, size=14).astype(float)
    ends = starts + rng.integers(1, 12, size=14)
    kept = np.flatnonzero(verdicts_on(candidates(starts, ends, ends, ends)) == KEPT)
    settling_points(starts, ends, kept, points := np.empty(14))

    def verdicts(frontier):
        sure = []
        for start, end in zip(starts, ends, strict=True):
            over = [
                v for v, s, e in zip(sure, starts, ends, strict=False) if s <= end and e >= start
            ]
            sure.append(
                False if True in over else None if None in over or end >= frontier else True
            )
        return sure

    assert kept.tolist() == [i for i, verdict in enumerate(verdicts(np.inf)) if verdict]
    for frontier in range(75):
        assert [v is not None for v in verdicts(frontier)] == (points < frontier).tolist()


@pytest.mark.parametrize("cuts", [[], range(1, 406), [18, 104, 105, 302]])
def test_late_untimed_and_stray_samples_are_counted_and_left_out(cuts):
    values, times = walk(400), np.arange(400.0)
    clean = windows(m for m, _ in watched(values, times, [], **WATCHES["default"]))
    places = [3, 100, 100, 200, 300, 400]
    values, times = (
        np.insert(values, places, 99),
        np.insert(times, places, [2, 50, 99, np.nan, 1e9, 1e9]),
    )
    watcher, found = sg.Watcher(SKETCH, **WATCHES["default"]), []
    for some, when in zip(np.split(values, cuts), np.split(times, cuts), strict=True):
        found += watcher.push(some, when)
    found += watcher.close()
    assert sorted((m.start, m.end, m.score) for m in found) == clean
    assert [times[m.end_row] for m in found] == [m.end for m in found]
    assert watcher.skipped == {"late": 3, "no time": 1, "far ahead": 2}


def test_single_samples_channels_and_a_reused_buffer():
    values = walk((300, 2))
    watcher, buffer, found = sg.Watcher(values[100:130], min_score=0.999), np.empty(2), []
    for row, sample in enumerate(values):
        buffer[:] = sample
        found += watcher.push(buffer, datetime(2024, 1, 1) + timedelta(days=row))
    assert [(m.start, m.end_row) for m in found] == [(datetime(2024, 4, 10), 129)]
    watcher = sg.Watcher(Q, min_score=0.999)
    assert not any(watcher.push(value) for value in T)
    assert watcher.close().to_polars().select("start_row", "known_at").rows() == [(3, 10)]


def test_memory_is_flat():
    watcher, values = sg.Watcher(SKETCH, duration=(40, 80), min_score=0.9), walk(600_000)
    watcher.push(values[:100_000])
    tracemalloc.start()
    for block in np.split(values[100_000:], 100):
        watcher.push(block)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 500_000


def pushed(*blocks, **options):
    watcher = sg.Watcher(Q, **{"min_score": 0.9} | options)
    for block in blocks:
        watcher.close() if block is None else watcher.push(*block)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sg.Watcher(SKETCH, duration=30, method=EXACT), "`min_score`"),
        (lambda: sg.Watcher("double-top"), "`duration`"),
        (lambda: sg.Watcher("1..5rows", min_score=0.9), "no span"),
        (lambda: pushed(rules="p9 > 1"), "`rules`"),
        (lambda: pushed(([1],), duration="1h"), "no time column"),
        (lambda: pushed(([1], [1]), ([2],)), "every push"),
        (lambda: pushed(([1], [1]), ([2], ["2024-01-01"])), "same kind"),
        (lambda: pushed(([1, 2], [1])), "one for each"),
        (lambda: pushed((np.ones((3, 2)),)), "channel"),
        (lambda: pushed(None, ([1],)), "closed"),
    ],
)
def test_bad_calls(call, message):
    with pytest.raises(sg.ShapegrepError, match=message):
        call()


LEVELS = [0.5, -0.25] * 12 + [20 * level for level in Q] + [0.5, -0.25] * 12
WATCH = ["watch", "1,4,2,6,3", "--duration", "5rows", "--min-score", "0.95"]


@pytest.fixture
def watch(tmp_path, monkeypatch, capsys):
    def feed(text, *options):
        (tmp_path / "input").write_text(text)
        with (tmp_path / "input").open() as file:
            monkeypatch.setattr(sys, "stdin", file)
            return run([*WATCH, *options]), *capsys.readouterr()

    return feed


def test_malformed_and_late_lines_do_not_end_the_watch(watch):
    start = datetime(2024, 1, 13)
    lines = [
        f"{start + timedelta(hours=i):%d.%m.%Y %H:%M};{v}".replace("0.5", "0,5").replace(
            "0.25", "0,25"
        )
        for i, v in enumerate(LEVELS)
    ]
    lines[9:9] = [
        "garbage",
        '"unclosed;1',
        "99.99.2024 00:00;1",
        "13.01.2024 01:00;1",
        "a;b;c",
        "13.01.2024 08:30;oops",
    ]
    code, out, error = watch("\n".join(["Site 4", "time;level", *lines]), "--format", "json")
    assert out, error
    match = json.loads(out)
    assert (code, match["start"], match["start_row"]) == (0, "2024-01-14T00:00:00", 30)
    assert match["end"] < match["known_at"] < "2024-01-15"
    assert error.splitlines()[-3:] == [
        "shapegrep: skipped 1 line with no readable value",
        "shapegrep: skipped 4 lines with no readable time",
        "shapegrep: skipped 1 line out of time order",
    ]


def test_the_commands_formats_and_exit_codes(watch):
    text = "\n".join(map(str, LEVELS * 2))
    assert [line.split()[1] for line in watch(text)[1].splitlines()] == ["rows", "24..28", "77..81"]
    assert [line.split(",")[2] for line in watch(text, "--format", "csv")[1].splitlines()] == [
        "start_row",
        "24",
        "77",
    ]
    assert watch("1\n2\n3\n")[:2] == (1, "")
    assert watch("")[0] == 2
    assert "--day-first" in watch("".join(f"01/01/2024 0{i}:00,1\n" for i in range(9)))[2]


def test_a_match_is_written_while_the_input_is_still_open():
    command = [sys.executable, "-m", "shapegrep", *WATCH, "--format", "json"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        start = datetime(2024, 1, 1, 23, 59, 50)
        for i, level in enumerate(LEVELS):
            process.stdin.write(f"{start + timedelta(seconds=i):%H:%M:%S},{level}\n")
            process.stdin.flush()
        assert json.loads(process.stdout.readline())["start"] == 86_414
        process.stdin.close()
    assert process.returncode == 0


def planted(size=700):
    values = np.random.default_rng(0).normal(0, 0.05, size)
    for start in (30, 200, 500):
        values[start : start + 40] += drawn(HEAD_AND_SHOULDERS, 40)
    return values


def starts_found(values, times, cuts, **options):
    watcher, found = sg.Watcher(SKETCH, **{"duration": "30s..50s", "min_score": 0.95} | options), []
    for some, when in zip(np.split(values, cuts), np.split(times, cuts), strict=True):
        found += watcher.push(some, when)
    found += watcher.close()
    assert all(match.end <= match.known_at for match in found) or watcher.restarts
    return found, watcher


SECONDS = np.datetime64("2024-01-01T00:00:00") + np.arange(700)


@pytest.mark.parametrize(
    ("rows", "shift", "skipped", "restarts"),
    [
        ([220], 86_400, {"far ahead": 1}, 0),
        ([220], 20, {"far ahead": 1}, 0),
        ([5], 86_400, {"far ahead": 1}, 0),
        ([1], 86_400, {"far ahead": 1}, 0),
        ([0], 86_400, {"far ahead": 1}, 0),
        ([0], -1_700_000_000, {"late": 1}, 0),
        ([1], -1_700_000_000, {"late": 1}, 0),
        (range(300, 303), 86_400, {}, 1),
        (range(4), 86_400, {}, 1),
        (range(400, 700), -3600, {}, 1),
    ],
)
def test_bad_stamps_cost_no_later_match(rows, shift, skipped, restarts):
    times = SECONDS.copy()
    times[list(rows)] += shift
    found, watcher = starts_found(planted(), times, [])
    assert [match.start_row for match in found] == pytest.approx([30, 200, 500], abs=2)
    watcher_skipped = {why: n for why, n in watcher.skipped.items() if why in ("late", "far ahead")}
    assert (watcher_skipped, watcher.restarts) == (skipped, restarts)
    assert starts_found(planted(), times, range(1, 700))[0] == found


def test_samples_that_are_sent_again_give_no_second_match():
    found, watcher = starts_found(np.tile(planted(), 2), np.tile(SECONDS, 2), [600, 750])
    assert (len(found), watcher.skipped["late"]) == (3, 700)


@pytest.mark.parametrize("skipped", [0, 30])
def test_a_watch_keeps_every_row_of_a_coarse_stamp(skipped):
    times = SECONDS[(np.arange(700) + skipped) // 50]
    options = {"duration": "0.6s..1s", "min_score": 0.95}
    found, watcher = starts_found(planted(), times, [], **options)
    assert (len(found), watcher.skipped) == (3, {})
    assert_nearly_same(found, sg.search(planted(), SKETCH, time=times, top=None, **options))
    assert all(match.known_at.microsecond == 0 for match in found[:2])
    assert starts_found(planted(), times, range(1, 700), **options)[0] == found


def test_a_watch_takes_a_rate_and_holds_values():
    watcher = sg.Watcher(SKETCH, duration="3s..5s", min_score=0.95, rate=10)
    found = [match for value in planted() for match in watcher.push(value)]
    assert [match.start.total_seconds() for match in found] == pytest.approx([3, 20, 50], abs=0.2)
    times, values = SECONDS[0] + 60 * np.cumsum([20, 5] * 20), np.array([9.0, 0] * 20)
    options = {"duration": "15min", "min_score": 0.9, "hold": True, "step": "20s"}
    pulse = sg.sketch([0, 0, 1, 1, 0, 0], [30, 1, 30, 1, 30])
    at_once, singly = (
        [m for m, _ in watched(values, times, cuts, pulse, **options)]
        for cuts in ([], range(1, 40))
    )
    assert (len(at_once), at_once) == (18, singly)


def test_the_command_reads_codes_quotes_and_a_wrapping_clock(watch):
    levels = [*LEVELS[:26], -9999, *LEVELS[26:]]
    lines = [f"'{(3590 + i) // 60 % 60:02}:{(50 + i) % 60:02}.5',{v}" for i, v in enumerate(levels)]
    code, out, error = watch(
        "\n".join(["'t','v'", *lines]),
        "--duration",
        "6rows",
        "--min-score",
        "0.8",
        "--format",
        "json",
    )
    assert (code, json.loads(out)["start"]) == (0, 3614.5)
    assert "skipped 1 line with no readable value" in error


def test_the_command_tells_its_delay_unless_one_is_given(watch):
    text = "\n".join(map(str, LEVELS))
    assert "reported about 6 rows after its end; --delay 0" in watch(text)[2]
    code, out, error = watch(text, "--delay", "0", "--format", "json")
    assert (code, json.loads(out)["known_at"], error) == (0, 28, "")


def test_the_command_follows_many_series_and_other_columns(watch):
    lines = [
        f"{hour},{key},{level * gain},{on}"
        for hour, level in enumerate(LEVELS)
        for key, gain, on in (("a", 1, 1), ("b", 2, 0), ("", 1, 1), ("c", 3, 1))
    ]
    options = "--by", "site", "--value", "level", "--rule", "on.min == 1", "--delay", "0"
    _, out, error = watch("\n".join(["time,site,level,on", *lines]), *options, "--format", "json")
    found = [json.loads(line) for line in out.splitlines()]
    assert [(m["key"], m["start_row"], m["known_at"]) for m in found] == [
        ("a", 96, 28),
        ("c", 99, 28),
    ]
    assert "skipped 53 lines with nothing in the --by column" in error
    wide = "\n".join(["x,y", *(f"{-level},{level}" for level in LEVELS)])
    assert json.loads(watch(wide, "--each", "--format", "json")[1])["key"] == "y"
