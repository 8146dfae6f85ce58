"""What the page offers before there is a pattern: what recurs, and what is odd."""

from typing import Any

from ..api.anomalies import anomalies
from ..api.motifs import motifs
from ..io.view import View
from ..model.series import Groups, Series
from ..output.motifs import typical
from ..output.tables import format_score
from ..support.progress import Report
from .cards import cards_of
from .fields import Fields, for_the_page
from .source import Source

MOST_SAMPLES = 200_000
_COUNT = 4
# A click on an anomaly searches for more like it, so even a spike comes with samples around it.
_LONG_ENOUGH_FOR_AN_EXAMPLE = "8rows.."


def recurring(source: Source, progress: Report) -> Fields:
    """Each motif's card, with the question that finds its occurrences."""
    data, notes = _offered(source)
    found, cards = (
        motifs(data, top=_COUNT, log=bool(source.options.get("log")), progress=progress),
        [],
    )
    for motif in found:
        matches, lengths = motif.matches, motif.pattern.duration or ()
        like = [source.place_of(key, one, one.row_at(0)) for key, one in motif.examples]
        question: dict[str, Any] = {"like": like}
        # A cut holds only for the data that it was chosen on.
        question["min_score"] = "" if notes else format_score(matches.min_score or 0.0)
        question |= zip(("shortest", "longest"), map(str, lengths), strict=False)
        [card] = cards_of(source, [typical(matches)], [None])
        cards.append(card | {"count": len(matches), "question": question})
    return {"cards": cards, "notes": [*notes, *map(for_the_page, found.notes[-1:] * (not found))]}


def odd(source: Source, progress: Report) -> Fields:
    data, notes = _offered(source)
    log = bool(source.options.get("log"))
    found = anomalies(data, _LONG_ENOUGH_FOR_AN_EXAMPLE, top=_COUNT, log=log, progress=progress)
    own = [note for note in found.notes if note not in source.data.notes + source.series.notes]
    cards = cards_of(source, found, range(1, len(found) + 1))
    return {"cards": cards, "notes": [*notes, *map(for_the_page, own)]}


def _offered(source: Source) -> tuple[Series | Groups, list[str]]:
    """The data in its range or, if that is too much to wait for, the end of the series shown."""
    view = View(str(source.options.get("since", "")), str(source.options.get("until", "")))
    if isinstance(source.searched, Groups) and source.only is None:
        members = [(key, part) for key, one in source.searched.members if len(part := view.of(one))]
        if 0 < sum(len(one) for _, one in members) <= MOST_SAMPLES:
            return Groups(members, ()), []
        notes = ["in the series shown"]
    else:
        notes = []
    series = view.of(source.series)
    if len(series) > MOST_SAMPLES:
        series = series.numbered(len(series) - MOST_SAMPLES, len(series) - 1)
        notes = [f"in the last {MOST_SAMPLES:,} samples of the series shown"]
    return Groups([(source.key, series)], ()) if source.data.has_keys else series, notes
