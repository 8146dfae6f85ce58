"""The options that ask more about matches: what they measure, and whether they mean anything."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple, NoReturn

from ..api.matches import Matches
from ..model.durations import format_seconds, parse_length
from ..stats.measures import Measured, measured
from ..support.errors import ShapegrepError, quoted, whole_number
from ..support.options import Section
from .options import option
from .output import ExtraColumn, Format, MatchReport


class AlarmRate(NamedTuple):
    """A number of false alarms in a length such as "30d", or in all of the data if that is None."""

    alarms: float
    per: str | None


@dataclass(frozen=True)
class Questions:
    """What the options ask about the matches of a search, once they have been checked.

    Attributes:
        chance: Whether to give each match a p-value.
        trials: How many random series to try for that. None leaves it to `Matches.chance`.
        seed: The seed of the random series.
        false_alarms: The rate of false alarms for which to suggest a cut.
        horizon: How far past each match to measure the change. None asks for no changes.
        percent: Whether those changes are in percent.
        corners: Whether to list each match's corners.
        measures: Expressions to work out for each match.
    """

    chance: bool
    trials: int | None
    seed: int
    false_alarms: AlarmRate | None
    horizon: str | None
    percent: bool
    corners: bool
    measures: list[str]

    def report(
        self,
        matches: Matches,
        form: Format,
        plot: str | None,
        hints: list[str],
        progress: bool | None,
    ) -> NoReturn:
        """Answer the questions, write the matches with the answers, and exit."""
        # The outcomes are worked out first, since they are quick and may be refused.
        outcomes = matches.outcomes(self.horizon, percent=self.percent) if self.horizon else None

        columns = []
        if self.chance:
            p_values = matches.chance(self.trials, self.seed, progress=progress)
            columns.append(ExtraColumn("chance", p_values, _format_p_value))
        if outcomes:
            columns.append(ExtraColumn("next", outcomes.changes, outcomes.written))
        if self.false_alarms:
            hints = [*hints, _min_score_hint(matches, self.false_alarms, self.seed, progress)]
        measures = [measured(matches, expression) for expression in self.measures]
        columns += map(_measure_column, measures)

        report = MatchReport(
            matches, hints, columns, outcomes, corners=self.corners, measures=measures
        )
        report.write(form, plot)


def _format_p_value(p_value: float) -> str:
    return f"{p_value:.3f}" if p_value >= 1e-3 else f"{p_value:.0e}"


def _min_score_hint(matches: Matches, rate: AlarmRate, seed: int, progress: bool | None) -> str:
    score = matches.suggest_min_score(rate.alarms, rate.per, seed=seed, progress=progress)
    length = rate.per or "all of this data"
    return f"`min_score` {score:.4f} keeps false alarms to about {rate.alarms:g} in {length}"


def _measure_column(measure: Measured) -> ExtraColumn:
    write = format_seconds if measure.is_in_seconds else "{:.6g}".format
    return ExtraColumn(measure.text, measure.numbers, write)


def questions(
    chance: Annotated[
        bool, option(Section.CHANCE, "Add how often random data gives a score as high.", "--chance")
    ] = False,
    trials: Annotated[
        int | None,
        option(Section.CHANCE, "Random series for --chance; 50 to 200 by default.", metavar="N"),
    ] = None,
    seed: Annotated[int, option(Section.CHANCE, "For those random series.", metavar="N")] = 0,
    false_alarms: Annotated[
        str | None,
        option(Section.CHANCE, "Suggest a cut that gives so few, like 1/30d.", metavar="N/LENGTH"),
    ] = None,
    next: Annotated[
        str | None,
        option(
            Section.CHANCE,
            "Add the change over this long after each match.",
            "--next",
            "--horizon",
            metavar="LENGTH",
        ),
    ] = None,
    percent: Annotated[
        bool, option(Section.CHANCE, "Give that change in percent.", "--percent")
    ] = False,
    corners: Annotated[
        bool, option(Section.OUTPUT, "Add the value, time and row of each corner.", "--corners")
    ] = False,
    measure: Annotated[
        list[str] | None,
        option(
            Section.OUTPUT,
            "Add and plot a measure, like 't3 - t2'. Repeatable.",
            metavar="EXPRESSION",
        ),
    ] = None,
) -> Questions:
    """Declare the options for Typer, and check them before the search starts."""
    if next is not None:
        parse_length("next", next)
    elif percent:
        raise ShapegrepError("`percent` goes with `next`: add it, as in `next` 30d")
    if trials is not None:
        whole_number("trials", trials, 1)
    rate = None if false_alarms is None else _parse_rate(false_alarms)
    return Questions(
        chance=chance or trials is not None,
        trials=trials,
        seed=whole_number("seed", seed, 0),
        false_alarms=rate,
        horizon=next,
        percent=percent,
        corners=corners,
        measures=measure or [],
    )


def _parse_rate(text: str) -> AlarmRate:
    """Read a rate like "1/30d", or a bare number of false alarms in all of the data."""
    alarms, _, per = text.partition("/")
    if per:
        parse_length("false_alarms", per)
    try:
        return AlarmRate(float(alarms), per or None)
    except ValueError:
        raise ShapegrepError(f"`false_alarms` must be like 1/30d, not {quoted(text)}") from None
