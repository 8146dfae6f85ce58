"""The evidence that windows of one length are odd, in each of several views.

    shape, heights, texture     the distance from the nearest neighbours: with the size scaled
                                away, with it half scaled away, and in roughness from bin to bin
    rougher, smoother, taller,  the window's own roughness, size or mean, in each channel
    flatter, level

A view's *profile* has a number for each window. Every series has a furthest window, so a peak's
evidence is its lead over the profile's other peaks, in standard deviations of the profile.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from .. import constants as K
from ..model.series import Array
from .frames import Averages, Frames
from .neighbours import Describe, Profile, remoteness
from .units import tame_means

NEIGHBOURLY = ("shape", "heights", "texture")
VIEWS = (*NEIGHBOURLY, "rougher", "smoother", "taller", "flatter", "level")
PEAK = np.dtype([("window", "i8"), ("view", "i8"), ("evidence", "f8"), ("clarity", "f8")])

_USUAL_WINDOWS = 1 << 14


@dataclass(frozen=True)
class Views:
    """The windows of one length, with all that is needed to judge them on any worker."""

    frames: Frames
    values: Averages
    roughness: Averages
    squares: Averages
    is_later: Array  # Which cells may be odd. Any others are known to be normal.

    def peaks(self, top: int, cancelled: Array) -> Array:
        """The highest peaks of every view, as a table of `PEAK`."""
        count = max(top, K.RIVAL_RANKS[-1]) + 1
        later, earlier = np.flatnonzero(self.is_later), np.flatnonzero(~self.is_later)
        sides = [(later, [earlier, later] if len(earlier) else [later])]
        sides += [(earlier, [np.arange(len(self.is_later))])] * bool(len(earlier))
        tables = []
        for view in NEIGHBOURLY:
            describe = self.describer(view)
            profiles = [
                _smoothed(
                    remoteness(self.frames, describe, *side, K.CELLS_PER_PEAK * count, cancelled)
                )
                for side in sides
            ]
            tables.append(self._judged(view, [cells for cells, _ in sides], profiles, count))
        windows = [self.frames.windows(cells) for cells, _ in sides]
        for view, amounts in self._amounts():
            profiles = [Profile(amounts.take(own), np.arange(len(own))) for own in windows]
            tables.append(self._judged(view, [cells for cells, _ in sides], profiles, count))
        return np.concatenate(tables)

    def describer(self, view: str) -> Describe:
        values, floor = self.values, K.FEATURE_FLOOR * self._usual_sizes[0] + K.ROUNDING
        unit = 1 / np.sqrt(len(values.values) * values.bins)
        if view == "texture":
            logs = np.log(self.roughness.values + K.TEXTURE_FLOOR)
            texture, channels = Averages(logs, values.bins, 1), len(logs)
            return lambda w: texture.features(
                w, np.full(len(w), unit), np.zeros((channels, len(w)))
            )
        if view == "shape":
            return lambda w: values.features(w, unit / (values.sizes(w) + floor))
        usual = self._usual_sizes[1] + K.ROUNDING
        return lambda w: values.features(w, unit / np.sqrt((values.sizes(w) + floor) * usual))

    def difference(self, pair: Array) -> str:
        """In a word, how the first of two windows differs from the second."""
        means, squares, rough = (
            one.moments[0][:, pair] for one in (self.values, self.squares, self.roughness)
        )
        sizes = np.sqrt(np.maximum(squares - means * means, 0).mean(axis=0))
        taller = -np.diff(np.log(sizes + K.FEATURE_FLOOR * self._usual_sizes[0] + K.ROUNDING))[0]
        rougher = -np.diff(np.log(rough.mean(axis=0) + K.FEATURE_FLOOR))[0]
        clear = math.log(K.NAMING_RATIO)
        if abs(rougher) > max(clear, 2 * abs(taller)):
            return "rougher" if rougher > 0 else "smoother"
        if abs(taller) > clear:
            return "taller" if taller > 0 else "flatter"
        return "shape"

    @cached_property
    def _some(self) -> Array:
        """Windows from all over, to say what is usual."""
        stride = 1 + len(self.is_later) * self.frames.cell_size // _USUAL_WINDOWS
        return self.frames.windows(slice(None, None, stride)).ravel()

    @cached_property
    def _usual_sizes(self) -> tuple[float, float]:
        sizes = self.values.sizes(self._some)
        mean = float(tame_means(sizes[None])[0])
        return float(np.median(sizes)) or mean, mean

    def _amounts(self) -> Iterator[tuple[str, Array]]:
        """The views in which one number describes a window."""
        every = (one.moments[0] for one in (self.values, self.squares, self.roughness))
        for means, squares, rough in zip(*every, strict=True):
            sizes = np.sqrt(np.maximum(squares - means * means, 0), dtype=np.float32)
            usual = float(np.median(sizes[self._some]) or sizes[self._some].mean()) + K.ROUNDING
            logs = np.log(rough + K.FEATURE_FLOOR, dtype=np.float32)
            yield from (("rougher", logs), ("smoother", -logs))
            logs = np.log(sizes + np.float32(K.FEATURE_FLOOR * usual))
            yield from (("taller", logs), ("flatter", -logs))
            levels = means.astype(np.float32)
            yield from (("level", levels), ("level", -levels))

    def _judged(self, view: str, sides: list[Array], profiles: list[Profile], count: int) -> Array:
        """The peaks on the first side, which is the later one, with their evidence."""
        found = [self._peaks(*side, count) for side in zip(sides, profiles, strict=True)]
        (windows, heights), every = found[0], np.sort(np.concatenate([h for _, h in found]))[::-1]
        rivals = every.take(K.RIVAL_RANKS, mode="clip")
        expected = _expected_leads(len(self.is_later))
        values = [own.values for own in profiles]

        def evidence(deviation: float) -> Array:
            leads = (heights[:, None] - rivals) / (deviation + K.LEAST_DEVIATION)
            least = K.LEAST_LEAD * (heights - every[-1]) / (deviation + K.LEAST_DEVIATION)
            return np.asarray(np.maximum(leads - expected, 0).mean(axis=1) + least)

        table = np.zeros(len(windows), PEAK)
        table["window"], table["view"] = windows, VIEWS.index(view)
        table["evidence"] = evidence(_deviation(values))
        some = [own[:: 1 + own.size // _USUAL_WINDOWS] for own in values]
        most = every[: K.TAMED_PEAKS + 1][-1]
        table["clarity"] = evidence(_deviation([np.minimum(own, most) for own in some]))
        if found[1:]:  # However often something new recurs, it leads all that is normal.
            leads = (heights - found[1][1][0]) / (_deviation(values[1:]) + K.LEAST_DEVIATION)
            novelty = K.NOVELTY_WEIGHT * np.log(np.maximum(leads / K.NOVEL_LEAD, 1))
            table["evidence"] = np.maximum(table["evidence"], novelty)
        return table[table["evidence"] > 0]

    def _peaks(self, cells: Array, profile: Profile, count: int) -> tuple[Array, Array]:
        """The highest windows that beat all those near them, and their heights."""
        values, settled = profile
        highs = values.max(axis=1)[settled]
        best = _highest(highs, 8 * count)
        rows, highs = settled[best], highs[best]
        windows = self.frames.cells.firsts[cells[rows]]
        windows += np.minimum(values[rows].argmax(axis=1), self.frames.cells.sizes[cells[rows]] - 1)
        runs, reach = self.frames.cells.runs[cells[rows]], K.PEAKS_APART * self.frames.span
        kept, is_free = list[int](), np.ones(len(rows), bool)
        while len(kept) < count and is_free.any():
            kept.append(at := int(is_free.argmax()))
            is_free &= (np.abs(windows - windows[at]) > reach) | (runs != runs[at])
        return windows[kept], highs[kept].astype(float)


def _expected_leads(cells: int) -> Array:
    """How far the highest peak of a profile may lead those of the rival ranks by chance."""
    highs = [
        NormalDist().inv_cdf(max(1 - (r + 1) / (2 * cells + 2), 0.02)) for r in (0, *K.RIVAL_RANKS)
    ]
    return np.subtract(highs[0], highs[1:]) * K.CHANCE_LEAD


def _smoothed(profile: Profile) -> Profile:
    """Each value as the mean over half a length, since one odd start alone is luck."""
    values, settled = profile
    size = values.shape[1] // 4 * 2 + 1
    padded = np.pad(values.ravel(), size // 2, mode="edge")
    means = np.convolve(padded, np.full(size, 1 / size, np.float32), "valid")
    return Profile(means.reshape(values.shape), settled)


def _highest(values: Array, count: int) -> Array:
    some = np.sort(np.argpartition(-values, min(count, len(values) - 1))[:count])
    return np.asarray(some[np.argsort(-values[some], kind="stable")])


def _deviation(parts: list[Array]) -> float:
    size = sum(part.size for part in parts)
    mean = sum(part.sum(dtype=float) for part in parts) / size
    return float(np.sqrt(sum(np.square(part - np.float32(mean)).sum() for part in parts) / size))
