"""Finds the stretches of a tape that are least like the rest, and the normal one most like each."""

import math
from contextlib import closing
from functools import partial
from typing import NamedTuple

import numpy as np

from .. import constants as K
from ..model.series import Array
from ..support.errors import ShapegrepError
from ..support.pool import Pool
from ..support.progress import Report
from .frames import Frames
from .lengths import lengths_to_try
from .oddness import NEIGHBOURLY, VIEWS, Views
from .tape import Tape
from .votes import Votes, elect

_WINDOWS_AT_ONCE = 1 << 14


class Anomaly(NamedTuple):
    firsts: Array  # Its first sample in the tape's block, and then that of the normal stretch.
    lasts: Array
    score: float
    oddity: str


def sliding_frames(tape: Tape, is_later: Array) -> list[Frames]:
    """The frames of each length. No window holds both earlier and later samples."""
    cuts, every = np.flatnonzero(is_later[1:] > is_later[:-1]), []
    for length in lengths_to_try(tape, K.ODD_RATIO, K.SHORTEST_ODD, K.ODD_ROOM, K.LEAST_ODD_ROOM):
        lasts = np.union1d(tape.pieces(length)[1], cuts)
        firsts = np.append(0, lasts[:-1] + 1)
        every.append(Frames.within(tape.block, firsts, lasts, length, K.ODD_BINS, K.ODD_BINS))
    return every


def find_anomalies(
    tape: Tape, every: list[Frames], is_later: Array, top: int, pool: Pool, report: Report
) -> list[Anomaly]:
    """The oddest of the windows that start at a sample that `is_later`, oddest first."""
    every = _with_both_sides(tape, every, is_later)
    votes = _votes(tape, every, is_later, top, pool, report)
    scores, found = elect(votes, top), {}
    shown = np.array([*scores], np.int64)
    odd = shown[np.array([*scores.values()]) >= K.ODD_SCORE]
    barred = np.sort([votes.firsts[odd], votes.lasts[odd]])
    for length in np.unique(votes.lengths[shown]).tolist():
        views, own = _views(tape, every[length], is_later), shown[votes.lengths[shown] == length]
        windows = votes.peaks["window"][own]
        normals = _most_alike(tape, views, windows, barred)
        for vote, pair in zip(own.tolist(), np.column_stack([windows, normals]), strict=True):
            view = VIEWS[votes.peaks["view"][vote]]
            word = views.difference(pair) if view in NEIGHBOURLY else view
            firsts, lasts = views.frames.samples(tape.block, pair)
            found[vote] = Anomaly(firsts, lasts, scores[vote], word)
    return [found[vote] for vote in scores]


def _with_both_sides(tape: Tape, every: list[Frames], is_later: Array) -> list[Frames]:
    """The frames with windows to judge and, if some samples are earlier, enough to judge by."""
    sides = [np.bincount(_later_cells(tape, one, is_later), minlength=2) for one in every]
    fewest = 0 if is_later.all() else 2
    if not any(later for _, later in sides):
        raise ShapegrepError("too little data lies after `since` to hold a window: make it earlier")
    if not (kept := [one for one, n in zip(every, sides, strict=True) if n[0] >= fewest and n[1]]):
        raise ShapegrepError(
            "too little data lies before `since` to show what is normal: make it later"
        )
    return kept


def _later_cells(tape: Tape, frames: Frames, is_later: Array) -> Array:
    return np.asarray(is_later[frames.samples(tape.block, frames.offsets)[1]][frames.cells.runs])


def _views(tape: Tape, frames: Frames, is_later: Array) -> Views:
    values, roughness, squares = map(frames.averaged, (tape.block, tape.roughness, tape.squares))
    return Views(frames, values, roughness, squares, _later_cells(tape, frames, is_later))


def _votes(
    tape: Tape, every: list[Frames], is_later: Array, top: int, pool: Pool, report: Report
) -> Votes:
    cancelled, columns = np.zeros(1, np.int64), []
    calls = (partial(_views(tape, one, is_later).peaks, top, cancelled) for one in every)
    shares = np.cumsum([one.runs.sizes.sum() for one in every])
    try:
        with closing(pool.in_order(calls, pool.size - 1)) as results:
            for index, (frames, peaks) in enumerate(zip(every, results, strict=True)):
                firsts, lasts = frames.samples(tape.block, peaks["window"])
                own = firsts, lasts, tape.block.parts(firsts), np.full(len(peaks), index), peaks
                columns.append([column[_has_samples(firsts, lasts)] for column in own])
                report(shares[index] / shares[-1])
    finally:
        cancelled[0] = 1
    return Votes(*map(np.concatenate, zip(*columns, strict=True)))


def _has_samples(firsts: Array, lasts: Array) -> Array:
    """Where times are uneven, a short window may hold too few."""
    return np.asarray(lasts + 1 - firsts >= K.FEWEST_DISCOVERED - 1)


def _most_alike(tape: Tape, views: Views, windows: Array, barred: Array) -> Array:
    """The nearest normal window to each. It overlaps none of the `barred` (2, spans) if it can."""
    frames, describe = views.frames, views.describer("heights")
    own, best, found = describe(windows), np.full(len(windows), math.inf), windows.copy()
    is_normal = ~views.is_later | views.is_later.all()
    for cells in frames.batches(_WINDOWS_AT_ONCE):
        if not len(others := frames.windows(cells)[is_normal[cells]].ravel()):
            continue
        theirs = describe(others)
        distances = np.einsum("ij,ij->i", theirs, theirs) - 2 * (own @ theirs.T)
        firsts, lasts = frames.samples(tape.block, others)
        is_odd = barred[0].searchsorted(lasts, "right") > barred[1].searchsorted(firsts)
        distances += np.where(_has_samples(firsts, lasts), 1e30 * is_odd, math.inf)
        distances[np.abs(others - windows[:, None]) < frames.span] = math.inf
        is_nearer = (least := distances.min(axis=1)) < best
        best[is_nearer], found[is_nearer] = (
            least[is_nearer],
            others[distances.argmin(axis=1)][is_nearer],
        )
    return found
