"""Turns the matches of a shape into events.

The *core* of a sketch is what lies between the level stretches at its ends, such as a spike without
the rest on either side. An event is a match's core, so that the rests count for nothing.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..kernels.events import EVENT
from ..model.match import Match
from ..model.outline import Outline, PatternLine
from ..model.pattern import Sketch
from ..model.query import QuerySet
from ..model.series import Array
from .events import END_SLACK


def core_points(sketch: Sketch) -> tuple[int, int]:
    """The first and the last of a sketch's points that belong to its core."""
    heights = sketch.values.reshape(len(sketch.values), -1)
    moving_legs = np.flatnonzero(np.diff(heights, axis=0).any(axis=1))
    if not len(moving_legs):
        return 0, len(heights) - 1
    return int(moving_legs[0]), int(moving_legs[-1]) + 1


def sketch_with_rests(queries: QuerySet) -> Sketch | None:
    """The sketch that some queries seek, if it is alone and has more than its core."""
    sketch = queries.first.lone_sketch
    if sketch is None or core_points(sketch) == (0, len(sketch.values) - 1):
        return None
    return sketch


def shape_events(matches: Sequence[Match], firsts: Sequence[int], sketch: Sketch | None) -> Array:
    """The events of some matches, given the first sample of each. They have no positions yet.

    With a `sketch`, each event is just the core of its match.
    """
    events = np.zeros(len(matches), EVENT)
    events["index"] = np.arange(len(matches))
    events["count"] = 1
    events["score"] = [match.score for match in matches]
    sizes = np.array([match.context.size for match in matches], np.int64)
    cores = np.column_stack([np.zeros_like(sizes), sizes - 1])
    if sketch is not None:
        points = list(core_points(sketch))
        for core, match in zip(cores, matches, strict=True):
            if len(match.corner_samples) == len(sketch.values):
                core[:] = match.corner_samples[points]
    events["first"] = cores[:, 0] + firsts
    events["last"] = cores[:, 1] + firsts
    events["height"] = [_height_as_compared(match) for match in matches]
    core_sizes = cores[:, 1] - cores[:, 0] + 1
    # A neighbour may begin anywhere in the rest, which is taken to be alike on both sides.
    events["slack"] = 1 + END_SLACK * core_sizes + (sizes - core_sizes) / 2
    return events


def _height_as_compared(match: Match) -> float:
    values = match.outline.compared(match.window).columns[:, 0]
    return float(np.ptp(values[np.isfinite(values)]))


def core_outline(outline: Outline, sketch: Sketch | None) -> Outline:
    """The outline of a shape's core, with which its event is drawn and finds its corners."""
    if sketch is None:
        return outline
    first, last = core_points(sketch)
    offsets = sketch.offsets[first : last + 1] - sketch.offsets[first]
    heights = sketch.values.reshape(len(sketch.values), -1)[first : last + 1]
    return replace(outline, lines=(PatternLine(offsets / offsets[-1], heights, is_sketch=True),))
