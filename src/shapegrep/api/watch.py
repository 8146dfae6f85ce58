"""The public search of a live stream."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from operator import attrgetter
from typing import TYPE_CHECKING, Annotated, Any, Unpack

import numpy as np

from ..io.options import Reading, TimingOptions
from ..model.conditions import Tally
from ..model.durations import Duration, Length
from ..model.match import Match
from ..model.series import Series
from ..support.errors import ShapegrepError
from ..support.options import check_names, subset_of, takes_options
from ..support.pool import Pool
from .anomalies import Anomalies
from .matches import Matches
from .needs import Needs
from .patterns import as_alternatives, as_examples, has_sequences, loaded
from .watch_queries import AlertOptions, anomaly_watch, delay_option, is_anomaly, watch_queries

if TYPE_CHECKING:
    from ..live.follower import Follower
    from ..live.watches import Watch

# A watch follows at most this many series. More would suggest that the keys are really times.
MAX_SERIES = 100_000


class WatchOptions(AlertOptions, TimingOptions, total=False):
    """All the options of `Watcher`."""

    delay: Annotated[
        Duration | None,
        delay_option(
            "The longest wait after a match's end; 0 reports it at once. By default it is auto, "
            "which waits until no better match can replace it.",
            default=None,
        ),
    ]


class Watcher:
    """Finds a pattern in samples as they arrive, in constant memory for each series.

    Each match is given once, and never changes. Its `known_at` is the time of the sample that
    decided it, or that sample's row if there are no times.

    Example:
        >>> import shapegrep as sg
        >>> sunspots = sg.read("examples/sunspots_monthly.csv")
        >>> watcher = sg.Watcher("0,3,10,8,5,3,1,0", duration="9y..14y", min_score=0.98)
        >>> matches = [*watcher.push(sunspots), *watcher.close()]
        >>> matches[0].start.year, matches[0].known_at > matches[0].end
        (1784, True)
    """

    @takes_options
    def __init__(self, pattern: Any, **options: Unpack[WatchOptions]) -> None:
        """Start a watch.

        Args:
            pattern: Any that `search` takes, or "anomaly" for whatever is unlike the past.
            **options: Those of `WatchOptions`.
        """
        from ..live.watches import PatternWatch  # Loads Numba.

        check_names(options, Watcher.__init__)
        pattern = loaded(pattern)
        options["log"] = Needs.of(pattern).takes_logs(options.get("log"))
        self._watch: Watch
        self._result_type: type[Matches]
        if is_anomaly(pattern):
            self._watch = anomaly_watch(options, options.get("delay"))
            self._result_type = Anomalies
        elif has_sequences(pattern):
            from .sequence_queries import sequence_watch  # Loads Numba.

            self._watch = sequence_watch(
                pattern, options, options.get("delay"), lambda part, _: as_examples(part, None)
            )
            self._result_type = Matches
        else:
            patterns = as_alternatives(pattern, None)
            self._watch = PatternWatch(watch_queries(patterns, options, options.get("delay")))
            self._result_type = Matches
        self._reading = Reading(**subset_of(options, TimingOptions))
        self._followers: dict[Any, Follower] = {}
        self._clock_counts = Counter[str]()  # The sum of what all the series' clocks have counted.
        self._mixed_rows = 0  # How many rows there were in blocks with a key for each sample.
        self._is_closed = False
        # Most pushes give no match, so they share one result, which has the first sample's form.
        self._no_matches = self._result_type((), Series(np.empty(0)), {}, ())
        self._has_first_sample = False

    @property
    def delay(self) -> Length:
        """The longest wait after a match's end or, if none was given, the usual one."""
        return self._watch.wait()

    @property
    def skipped(self) -> Mapping[str, int]:
        """How many samples and windows were left out, by reason."""
        windows = Counter[str]()
        for follower in self._followers.values():
            windows += follower.skipped_windows
        return {**self.skipped_samples, **windows}

    @property
    def skipped_samples(self) -> Mapping[str, int]:
        """How many samples were left out as "late", "no time" or "far ahead". It is quick."""
        counts = self._clock_counts.items()
        return {reason: count for reason, count in counts if count and reason != "set back"}

    @property
    def restarts(self) -> int:
        """How often a clock was set back for good, so that the watch started again."""
        return self._clock_counts["set back"]

    def push(
        self,
        values: Any,
        time: Any = None,
        key: Any = None,
        *,
        others: Mapping[str, Any] | None = None,
    ) -> Matches:
        """Take one sample or a block. One whose time is out of order is counted in `skipped`.

        Args:
            values: A number, or one for each channel; or a block of such samples, or a `Series`.
            time: The time of each sample. Give it in every push, or in none.
            key: Which of several series the samples belong to, or a list with one for each sample.
            others: The same samples of other columns that the rules name, by name.

        Returns:
            The matches that these samples decide, in the order in which they became known.

        Example:
            >>> import shapegrep as sg
            >>> watcher = sg.Watcher([0, 1, 4, 1, 0], duration=5, min_score=0.9, delay=0)
            >>> [len(watcher.push(value)) for value in [2, 2, 3, 6, 3, 2, 2]]
            [0, 0, 0, 0, 0, 1, 0]
        """
        if key is not None and not isinstance(key, str) and np.ndim(key):
            block = self._new_follower(None).as_block(values, time, others)
            return self._push_mixed(block, list(key))
        follower = self._followers.get(key) or self._add_follower(key)
        if not others and follower.buffer.takes(values, time):
            return self._no_matches
        with self._counting(follower):
            return self._as_result(follower.push(values, time, others), follower)

    def close(self) -> Matches:
        """End the stream.

        Returns:
            The matches that were still waiting for later samples.
        """
        matches = []
        tally = Tally()
        if not self._is_closed:
            for follower in self._followers.values():
                with self._counting(follower):
                    matches += follower.close()
                tally.add(follower.tally)
        self._is_closed = True
        tally.conclude(stacklevel=2)
        return self._as_result(in_order_known(matches), None)

    def _push_mixed(self, block: Series, keys: list[Any]) -> Matches:
        """Take the rows of a long table, which are numbered as they come."""
        if len(keys) != len(block):
            raise ShapegrepError(f"`key` has {len(keys):,} entries for {len(block):,} samples")
        block = block.numbered(0, len(block) - 1, self._mixed_rows)
        self._mixed_rows += len(block)
        samples_by_key = defaultdict(list)
        for sample, key in enumerate(keys):
            samples_by_key[key].append(sample)

        matches = []
        follower = None
        for key, samples in samples_by_key.items():
            if key is None or key != key:  # A row whose key is None or NaN belongs to no series.
                continue
            follower = self._followers.get(key) or self._add_follower(key)
            with self._counting(follower):
                matches += follower.take(block.take(np.array(samples)))
        return self._as_result(in_order_known(matches), follower)

    def _add_follower(self, key: Any) -> "Follower":
        if len(self._followers) == MAX_SERIES:
            raise ShapegrepError(f"a watch is limited to {MAX_SERIES:,} series: check the keys")
        self._followers[key] = self._new_follower(key)
        return self._followers[key]

    def _new_follower(self, key: Any) -> "Follower":
        from ..live.follower import Follower  # Loads Numba.

        return Follower(self._watch, self._reading, None if key is None else str(key), Pool(1))

    @contextmanager
    def _counting(self, follower: "Follower") -> Iterator[None]:
        """Keep the totals up to date, since they would be slow to add up over many series."""
        if self._is_closed:
            raise ShapegrepError("the watcher is closed: make a new one")
        before = follower.clock.counts if follower.clock else {}
        yield
        after = follower.clock.counts if follower.clock else {}
        if after != before:
            self._clock_counts.update(after)
            self._clock_counts.subtract(before)

    def _as_result(self, matches: list[Match], follower: "Follower | None") -> Matches:
        if matches:
            return self._result_type(tuple(matches), matches[0].window.between(0, -1), {}, ())
        if not self._has_first_sample and follower is not None and follower.head is not None:
            no_samples = follower.head.as_given().between(0, -1)
            self._no_matches = self._result_type((), no_samples, {}, ())
            self._has_first_sample = True
        return self._no_matches


def in_order_known(matches: Iterable[Match]) -> list[Match]:
    """The matches of several series, as one stream would have given them."""
    matches = list(matches)
    try:
        return sorted(matches, key=attrgetter("known_at"))
    except TypeError:  # The series have different kinds of times, so there is no such order.
        return matches
