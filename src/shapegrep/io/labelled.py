"""Finds the samples that labels mark.

A single moment has no length. Its window is where the labels of its kind, laid over each other,
stand out from their surroundings.
"""

from collections.abc import Sequence
from datetime import date, datetime, timedelta

import numpy as np

from ..model.durations import Durations, parse_durations
from ..model.labels import Label, Position
from ..model.series import Array, Series
from ..support.errors import ShapegrepError, quoted
from .times.spans import Samples, Unfit, extent_of, first_within, numbered, samples_between, size_of

# A moment's window reaches at most this many samples to each side.
MOST_REACH = 2048
# It reaches at least this many.
LEAST_REACH = 8
# The event is where the series strays by this share of its furthest, or more.
ACTIVE_SHARE = 0.2
# The window adds a margin of this share of the event's length on each side.
MARGIN_SHARE = 0.5


def samples_at(label: Label, series: Samples) -> tuple[int, int]:
    """A label's first sample, and the one after its last. A moment takes the next sample."""
    head = series.between(0, 0)
    start = _as_end(label.start, label, head)
    end = _as_end(label.start if label.end is None else label.end, label, head)
    try:
        first, after = samples_between(start, end, series)
        if label.end is None and after <= first and samples_between("", end, series)[1]:
            first, after = samples_between(start, "", series)
            return first, min(after, first + 1)
    except Unfit:
        raise ShapegrepError(
            f"the label at {quoted(start)} does not fit the data, which has {extent_of(series)}"
        ) from None
    return first, after


def windows_at(
    labels: Sequence[Label], series: Sequence[Samples], duration: Durations | None
) -> list[Series]:
    """The window of each label of one kind, given the series that each lies in."""
    ends = [samples_at(label, samples) for label, samples in zip(labels, series, strict=True)]
    moments = []
    for index, (label, (first, after)) in enumerate(zip(labels, ends, strict=True)):
        if after <= first:
            raise ShapegrepError(
                f"the label at {label.start} lies outside the data, "
                f"which has {extent_of(series[index], label.is_in_rows)}"
            )
        if after - first == 1:
            moments.append(index)

    if moments:
        places = [(series[index], ends[index][0]) for index in moments]
        reach = _room([labels[index] for index in moments], places)
        before, beyond = _event_around(places, reach)
        if duration is not None:
            scale = _samples_in(duration, places[0][0]) / (before + beyond + 1)
            before = round(scale * (before + 0.5) - 0.5)
            beyond = round(scale * (beyond + 0.5) - 0.5)
        for index, (samples, moment) in zip(moments, places, strict=True):
            ends[index] = max(moment - before, 0), min(moment + beyond + 1, size_of(samples))
    return [numbered(samples, *pair) for samples, pair in zip(series, ends, strict=True)]


def _as_end(position: Position, label: Label, head: Series) -> str:
    """A position as one end of a span. Plain numbers are times only where the times are numbers."""
    if isinstance(position, datetime | date):
        return position.isoformat()
    if isinstance(position, timedelta):
        return f"{position.total_seconds()!r}s"
    is_row = label.is_in_rows or head.is_dated
    return f"{position}rows" if is_row and position >= 0 else f"{position:+}"


def _room(labels: Sequence[Label], places: Sequence[tuple[Samples, int]]) -> int:
    """Half of the usual number of samples from a label to the next one of any kind."""
    spacings = []
    for label, (series, moment) in zip(labels, places, strict=True):
        if label.following is not None:
            first, after = samples_at(Label(label.following, is_in_rows=label.is_in_rows), series)
            if after > first > moment:
                spacings.append(first - moment)
    usual = np.median(spacings) / 2 if spacings else MOST_REACH
    return int(np.clip(usual, LEAST_REACH, MOST_REACH))


def _event_around(places: Sequence[tuple[Samples, int]], reach: int) -> tuple[int, int]:
    """How many samples the event takes before its moment, and how many after."""
    strayings = np.array([_straying(series, moment, reach) for series, moment in places])
    # The median leaves out whatever else happens near only a few of the moments.
    profile = np.median(strayings, axis=0)
    profile -= np.median(profile)
    active = np.flatnonzero(profile >= ACTIVE_SHARE * profile.max()) - reach
    # A quiet stretch that is longer than all that came before it ends the event.
    active = active[np.argsort(np.abs(active), kind="stable")]
    distances = np.abs(active)
    is_cut_off = distances[1:] > 2 * distances[:-1] + 4 * LEAST_REACH
    connected = 1 + int(np.append(is_cut_off, True).argmax())
    event = np.append(active[:connected], 0)  # The moment itself always belongs to it.
    margin = MARGIN_SHARE * np.ptp(event)
    before = np.clip(margin - event.min(), LEAST_REACH, reach)
    beyond = np.clip(margin + event.max(), LEAST_REACH, reach)
    return int(before), int(beyond)


def _straying(series: Samples, moment: int, reach: int) -> Array:
    """How far each sample round a moment lies from their median. A missing one gets 0."""
    first = max(moment - reach, 0)
    around = series.between(first, min(moment + reach, size_of(series) - 1))
    present = np.flatnonzero(around.is_present)
    straying = np.zeros(2 * reach + 1)
    for channel in around.columns[present].T.astype(float) if len(present) else ():
        distances = np.abs(channel - np.median(channel))
        straying[present + first - (moment - reach)] += distances / (distances.mean() or 1)
    return straying


def _samples_in(duration: Durations, series: Samples) -> float:
    """About how many samples a window of a duration holds. A range gives its middle."""
    last = size_of(series) - 1
    sizes = []
    for length in parse_durations(duration):
        if length.kind in ("rows", "steps") or not length.is_time("duration", series.between(0, 0)):
            sizes.append(length.amount)
        elif np.isfinite(length.amount):
            sizes.append(last - first_within("duration", length, series, last) + 1)
    return float(np.exp(np.mean(np.log([size for size in sizes if np.isfinite(size)]))))
