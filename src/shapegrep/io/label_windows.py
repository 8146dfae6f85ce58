"""Finds the samples that labels mark.

A label that is a single moment has no length. Its window is where the series, laid over itself at
all moments of that kind, stands out from its surroundings.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import NamedTuple

import numpy as np

from ..model.durations import Durations, parse_durations
from ..model.label import Label, Position
from ..model.series import Array, Series
from ..support.errors import ShapegrepError, quoted
from .label_annotations import Annotation
from .times.spans import (
    Samples,
    UnfitSpanEnd,
    extent_of,
    first_within,
    numbered,
    samples_between,
    size_of,
)

# A moment's window reaches at most this many samples to each side.
_MOST_REACH = 2048
# A moment's window reaches at least this many samples to each side.
_LEAST_REACH = 8
# The event is where the series deviates by at least this share of its greatest deviation.
_ACTIVE_SHARE = 0.2
# The window adds a margin of this share of the event's length on each side.
_MARGIN_SHARE = 0.5


class _Moment(NamedTuple):
    """A label that marks a single sample of its series."""

    label: Label
    series: Samples
    sample: int


class _Reach(NamedTuple):
    """How many samples a window takes on each side of its moment."""

    before: int
    after: int


def samples_at(label: Label, series: Samples) -> tuple[int, int]:
    """A label's first sample, and the one after its last.

    A moment that falls between two samples takes the later one.
    """
    head = series.between(0, 0)
    start = _as_span_end(label.start, label, head)
    end = start if label.end is None else _as_span_end(label.end, label, head)
    try:
        first, stop = samples_between(start, end, series)
        if label.end is None and stop <= first:
            _, earlier_count = samples_between("", end, series)
            if earlier_count:  # Otherwise the moment lies before the data.
                first, stop = samples_between(start, "", series)
                stop = min(stop, first + 1)
    except UnfitSpanEnd:
        raise ShapegrepError(
            f"the label at {quoted(start)} does not fit the data, which has {extent_of(series)}"
        ) from None
    return first, stop


def _as_span_end(position: Position, label: Label, head: Series) -> str:
    """A position as the text for one end of a span.

    A plain number is a row if the label says so, or if the data has dates.
    """
    start = label.recording_start if isinstance(label, Annotation) else None
    if start is not None and isinstance(position, timedelta) and head.is_dated:
        position = start + position
    if isinstance(position, datetime | date):
        return position.isoformat()
    if isinstance(position, timedelta):
        return f"{position.total_seconds()!r}s"
    is_row = label.is_in_rows or head.is_dated
    return f"{position}rows" if is_row and position >= 0 else f"{position:+}"


def windows_at(
    labels: Sequence[Label], series: Sequence[Samples], duration: Durations | None
) -> list[Series]:
    """The window of each label of one kind, given the series that each lies in.

    The windows around single moments have the `duration`, if one is given.
    """
    spans = [samples_at(label, samples) for label, samples in zip(labels, series, strict=True)]
    moments: dict[int, _Moment] = {}
    for index, label in enumerate(labels):
        first, stop = spans[index]
        if stop <= first:
            raise ShapegrepError(
                f"the label at {label.start} lies outside the data, "
                f"which has {extent_of(series[index], label.is_in_rows)}"
            )
        if stop - first == 1:
            moments[index] = _Moment(label, series[index], first)

    if moments:
        reach = _window_reach(list(moments.values()), duration)
        for index, moment in moments.items():
            first = max(moment.sample - reach.before, 0)
            stop = min(moment.sample + reach.after + 1, size_of(moment.series))
            spans[index] = (first, stop)
    return [numbered(samples, *span) for samples, span in zip(series, spans, strict=True)]


def _window_reach(moments: list[_Moment], duration: Durations | None) -> _Reach:
    """The reach that all the moments' windows share. A duration scales it about the moment."""
    reach = _event_reach(moments, _room_around(moments))
    if duration is None:
        return reach
    scale = _samples_in(duration, moments[0].series) / (reach.before + reach.after + 1)
    # Half of the moment's own sample belongs to each side.
    before = round(scale * (reach.before + 0.5) - 0.5)
    after = round(scale * (reach.after + 0.5) - 0.5)
    return _Reach(before, after)


def _room_around(moments: list[_Moment]) -> int:
    """Half of the usual number of samples from a moment to the next label of any kind."""
    spacings = []
    for moment in moments:
        if moment.label.following is None:
            continue
        following = replace(moment.label, start=moment.label.following, end=None)
        first, stop = samples_at(following, moment.series)
        if moment.sample < first < stop:
            spacings.append(first - moment.sample)
    room = np.median(spacings) / 2 if spacings else _MOST_REACH
    return int(np.clip(room, _LEAST_REACH, _MOST_REACH))


def _event_reach(moments: list[_Moment], room: int) -> _Reach:
    """How far the event and its margins reach, within `room` samples on each side."""
    deviations = np.array([_deviations_around(moment, room) for moment in moments])
    # The median leaves out whatever else happens near only a few of the moments.
    profile = np.median(deviations, axis=0)
    profile -= np.median(profile)
    active_offsets = np.flatnonzero(profile >= _ACTIVE_SHARE * profile.max()) - room
    # The moment itself always belongs to the event.
    event = np.append(_connected_to_moment(active_offsets), 0)
    margin = _MARGIN_SHARE * np.ptp(event)
    before = np.clip(margin - event.min(), _LEAST_REACH, room)
    after = np.clip(margin + event.max(), _LEAST_REACH, room)
    return _Reach(int(before), int(after))


def _connected_to_moment(offsets: Array) -> Array:
    """The active offsets from the moment outwards, as far as they belong to one event.

    A quiet stretch that is longer than all that came before it ends the event.
    """
    nearest_first = offsets[np.argsort(np.abs(offsets), kind="stable")]
    distances = np.abs(nearest_first)
    precedes_gap = distances[1:] > 2 * distances[:-1] + 4 * _LEAST_REACH
    last = int(np.append(precedes_gap, True).argmax())
    return nearest_first[: last + 1]


def _deviations_around(moment: _Moment, room: int) -> Array:
    """How far each sample within `room` of a moment lies from their median.

    The channels are added up, each in units of its own mean deviation. A missing sample gets 0.
    """
    first = max(moment.sample - room, 0)
    last = min(moment.sample + room, size_of(moment.series) - 1)
    surroundings = moment.series.between(first, last)
    present = np.flatnonzero(surroundings.is_present)
    deviations = np.zeros(2 * room + 1)
    if not len(present):
        return deviations
    cut_off_before = first - (moment.sample - room)  # The room may reach before the data.
    places = present + cut_off_before
    for channel in surroundings.columns[present].T.astype(float):
        distances = np.abs(channel - np.median(channel))
        mean_distance = distances.mean()
        deviations[places] += distances / mean_distance if mean_distance else distances
    return deviations


def _samples_in(duration: Durations, series: Samples) -> float:
    """About how many samples a window of a duration holds. A range gives its geometric mean."""
    last = size_of(series) - 1
    sizes = []
    for length in parse_durations(duration):
        if length.kind in ("rows", "steps") or not length.is_time("duration", series.between(0, 0)):
            sizes.append(length.amount)
        elif np.isfinite(length.amount):
            sizes.append(last - first_within("duration", length, series, last) + 1)
    finite_sizes = [size for size in sizes if np.isfinite(size)]
    return float(np.exp(np.mean(np.log(finite_sizes))))
