"""The search on a live stream."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ..discovery.anomalies import CLEAR_SCORE
from ..io.options import Reading
from ..model.conditions import Prefilters, Rules, Tally
from ..model.durations import Duration, Durations, Length, parse_wait
from ..model.learned import Learned
from ..model.match import Match
from ..model.methods import DTW, PIP
from ..model.pattern import Sketch
from ..model.query import Query
from ..model.series import Series
from ..support.errors import ShapegrepError, number_within
from ..support.pool import Pool
from .anomalies import Anomalies
from .matches import Matches
from .needs import Needs
from .patterns import about, as_alternatives
from .query import checked_queries, is_automatic

if TYPE_CHECKING:
    from ..discovery.anomalies.live import AnomalyStreams
    from ..engine.watching import Watch
    from .follower import Follower

MAX_SERIES = 100_000
# The word that takes the place of a pattern in a watch for anomalies.
ANOMALY = "anomaly"


def is_anomaly(pattern: Any) -> bool:
    return isinstance(pattern, str) and pattern == ANOMALY


def anomaly_watch(
    min_score: Any, delay: Duration | None, max_gap: Duration | None, log: bool, **unusable: Any
) -> "AnomalyStreams":
    """A watch for anomalies. The `unusable` arguments need a pattern, and must be left out."""
    from ..discovery.anomalies.live import AnomalyStreams  # Loads Numba.

    for name, given in unusable.items():
        if given and given != DTW():
            raise ShapegrepError(f"a watch for anomalies has no pattern: leave out `{name}`")
    if delay is not None:
        parse_wait("delay", delay)  # Any delay is met, since each alert is given at once.
    if min_score is None or is_automatic(min_score):
        min_score = CLEAR_SCORE
    if not number_within("min_score", min_score, 0, 1):
        raise ShapegrepError("every sample would be an anomaly: raise `min_score` above 0")
    return AnomalyStreams(float(min_score), max_gap, log)


def watched_query(
    patterns: dict[str | None, Learned], min_score: Any, delay: Duration | None, **arguments: Any
) -> Query:
    """The query of a watch, which needs a lowest score and a longest window."""
    if is_auto := is_automatic(min_score):
        min_score = None
    has_cut = set()
    for name, pattern in patterns.items():
        if pattern.cut is not None and pattern.log == arguments["log"]:
            has_cut.add(name)
            if is_auto or pattern.min_score is None:
                patterns[name] = replace(pattern, min_score=pattern.cut)
    wait = None if delay is None else parse_wait("delay", delay)
    queries = []
    for query in checked_queries(patterns, min_score=min_score, **arguments).every:
        if is_auto and query.occurrence_score is None and query.name not in has_cut:
            raise ShapegrepError("a watch cannot choose a cut: learn one from a recording first")
        if query.occurrence_score is not None and query.min_score == -math.inf:
            query = replace(query, min_score=query.occurrence_score)
        with about(query.name):
            # A name's usual lengths are so long that, with no delay, it would seem to hang.
            has_duration = arguments["duration"] is not None or patterns[query.name].duration
            _check_bounded(query, bool(has_duration or (wait and query.lengths)))
        queries.append(replace(query, delay=wait))
    return Query.of_all(queries)


def _check_bounded(query: Query, has_duration: bool) -> None:
    if query.min_score == -math.inf:
        raise ShapegrepError("a watch has no best match, so it needs a `min_score`, such as 0.9")
    is_free = all(isinstance(one, Sketch) and one.intervals is None for one in query.like)
    if (is_free and not has_duration) or (query.lengths and query.lengths[1].amount == math.inf):
        raise ShapegrepError("a watch needs a `duration`, such as 30d..180d or 40..160rows")


def in_order_known(matches: Iterable[Match]) -> list[Match]:
    """The matches of several series, as one stream would have given them."""
    matches = list(matches)
    with suppress(TypeError):  # Their times may be of different kinds.
        return sorted(matches, key=lambda match: match.known_at)  # type: ignore[arg-type, return-value]
    return matches


class Watcher:
    """Finds a pattern in samples as they arrive, in constant memory for each series.

    Each match is given once, and never changes. Its `known_at` is the time of the sample that
    decided it, or that sample's row if there are no times.

    Args:
        pattern: Any that `search` takes, or "anomaly" for whatever is unlike the samples so far.
        delay: The longest wait after a match's end. At 0, a match is given at the first sample at
            which it reaches `min_score`. By default, it waits until nothing can displace it.

    The other arguments are `search`'s. `duration` may be left out for an example, and `min_score`
    for a name, a sketch or a learned pattern.
    """

    def __init__(
        self,
        pattern: Any,
        *,
        duration: Durations | None = None,
        min_score: float | Literal["auto"] | None = None,
        delay: Duration | None = None,
        method: DTW | PIP = DTW(),  # noqa: B008 (immutable)
        prefilter: Prefilters = None,
        rules: Rules = None,
        max_gap: Duration | None = None,
        log: bool = False,
        rate: float | None = None,
        step: Duration | None = None,
        hold: bool = False,
    ) -> None:
        from ..engine.watching import Streams  # Loads Numba.

        log = Needs.of(pattern).view(None, None, log).log
        options = {"duration": duration, "method": method, "prefilter": prefilter, "rules": rules}
        self._watch: Watch
        self._streams: Streams | None = None  # A watch for anomalies has no pattern to scan for.
        if is_anomaly(pattern):
            self._watch = anomaly_watch(min_score, delay, max_gap, log, **options)
        else:
            patterns = as_alternatives(pattern, None)
            query = watched_query(patterns, min_score, delay, max_gap=max_gap, log=log, **options)
            self._watch = self._streams = Streams(query)
        self._kind = Matches if self._streams else Anomalies
        self._reading = Reading(rate=rate, step=step, hold=hold)
        self._followers: dict[Any, Follower] = {}
        self._clocks = Counter[str]()  # What all the series' clocks have counted.
        self._rows = 0  # Of the blocks that had a key for each sample.
        self._is_closed = False
        self._nothing_yet = self._kind((), Series(np.empty(0)), {}, ())
        self._no_matches = self._nothing_yet

    @property
    def delay(self) -> Length:
        """The longest wait after a match's end or, if none was given, the usual one."""
        if self._streams is None:
            return Length(0, "rows")
        return self._streams.query.delay or self._streams.usual_wait()

    @property
    def skipped(self) -> Mapping[str, int]:
        """How many samples and windows were left out, by reason."""
        windows = sum((one.skipped_windows for one in self._followers.values()), Counter[str]())
        return {**self.skipped_samples, **windows}

    @property
    def skipped_samples(self) -> Mapping[str, int]:
        """Just the samples: "late", "no time" and "far ahead". It is quick to ask."""
        return {why: count for why, count in self._clocks.items() if count and why != "set back"}

    @property
    def restarts(self) -> int:
        """How often a clock was set back for good, so that the watch started again."""
        return self._clocks["set back"]

    def push(
        self,
        values: Any,
        time: Any = None,
        key: Any = None,
        *,
        others: Mapping[str, Any] | None = None,
    ) -> Matches:
        """Take one sample or a block, and give the matches that it decides, oldest first.

        A sample whose time is out of order is left out, and counted in `skipped`.

        Args:
            key: Which of several series the samples belong to, or a list with one for each sample.
            others: The same samples of other columns that the rules name, by name.
        """
        if not (key is None or isinstance(key, str)) and np.ndim(key):
            return self._push_mixed(self._new(None).as_block(values, time, others), list(key))
        follower = self._followers.get(key) or self._follower(key)
        if not others and follower.lull.takes(values, time):
            return self._no_matches
        with self._counting(follower):
            return self._as_matches(follower.push(values, time, others), follower)

    def _push_mixed(self, block: Series, keys: list[Any]) -> Matches:
        """Take the rows of a long table, which are numbered as they come."""
        if len(keys) != len(block):
            raise ShapegrepError(f"`key` has {len(keys):,} entries for {len(block):,} samples")
        block, self._rows = block.numbered(0, len(block) - 1, self._rows), self._rows + len(block)
        samples, matches, follower = defaultdict(list), [], None
        for sample, key in enumerate(keys):
            samples[key].append(sample)
        for key, own in samples.items():
            if key is not None and key == key:  # A row with no key belongs to no series.
                with self._counting(follower := self._follower(key)):
                    matches += follower.take(block.take(np.array(own)))
        return self._as_matches(in_order_known(matches), follower)

    def close(self) -> Matches:
        """End the stream, and give the matches that were still waiting for later samples."""
        matches, tally = [], Tally()
        for follower in () if self._is_closed else self._followers.values():
            with self._counting(follower):
                matches += follower.close()
            tally.add(follower.tally)
        self._is_closed = True
        tally.conclude(stacklevel=2)
        return self._as_matches(in_order_known(matches), None)

    def _follower(self, key: Any) -> "Follower":
        if key not in self._followers:
            if len(self._followers) == MAX_SERIES:
                raise ShapegrepError(f"a watch is limited to {MAX_SERIES:,} series: check the keys")
            self._followers[key] = self._new(key)
        return self._followers[key]

    def _new(self, key: Any) -> "Follower":
        from .follower import Follower  # Loads Numba.

        return Follower(self._watch, self._reading, None if key is None else str(key), Pool(1))

    @contextmanager
    def _counting(self, follower: "Follower") -> Iterator[None]:
        """Keeps the totals up to date, which would be slow to add up for thousands of series."""
        if self._is_closed:
            raise ShapegrepError("the watcher is closed: make a new one")
        before = follower.clock.counts if follower.clock else {}
        yield
        if follower.clock and (after := follower.clock.counts) != before:
            self._clocks.update(after)
            self._clocks.subtract(before)

    def _as_matches(self, matches: list[Match], follower: "Follower | None") -> Matches:
        if matches:
            return self._kind(tuple(matches), matches[0].window.between(0, -1), {}, ())
        if follower and follower.head and self._no_matches is self._nothing_yet:
            self._no_matches = self._kind((), follower.head.as_given().between(0, -1), {}, ())
        return self._no_matches
