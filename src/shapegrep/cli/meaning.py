"""The options that ask more about matches: what they measure, and whether they mean anything."""

from dataclasses import dataclass
from typing import Annotated, NoReturn

from typer import Option

from ..api.matches import Matches
from ..model.durations import format_seconds, parse_length
from ..stats.measures import measured
from ..support.errors import ShapegrepError, quoted, whole_number
from .options import Percent
from .output import Column, Format, report


@dataclass(frozen=True)
class Questions:
    trials: int | None
    seed: int
    false_alarms: tuple[float, str | None] | None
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
        columns, outcomes = [], None
        if self.horizon:  # First, since it is quick and may be refused.
            outcomes = matches.outcomes(self.horizon, percent=self.percent)
            columns.append(Column("next", outcomes.changes, outcomes.written))
        if self.trials:
            p_values = matches.chance(self.trials, self.seed, progress=progress)
            columns.insert(
                0, Column("chance", p_values, lambda p: f"{p:.3f}" if p >= 1e-3 else f"{p:.0e}")
            )
        if self.false_alarms:
            number, per = self.false_alarms
            score = matches.suggest_min_score(number, per, seed=self.seed, progress=progress)
            rate = f"{number:g} in {per or 'all of this data'}"
            hints = [*hints, f"`min_score` {score:.4f} keeps false alarms to about {rate}"]
        for text in self.measures:
            measure = measured(matches, text)
            write = format_seconds if measure.is_in_seconds else "{:.6g}".format
            columns.append(Column(text, measure.numbers, write, is_drawn=True))
        report(matches, form, plot, hints, columns, outcomes, corners=self.corners)


def questions(
    chance: Annotated[
        bool, Option("--chance", help="Add how often random data gives a match as good.")
    ] = False,
    trials: Annotated[
        int | None,
        Option(metavar="N", help="How many random series --chance tries; 200 by default."),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="For those random series.")] = 0,
    false_alarms: Annotated[
        str | None,
        Option(metavar="N/LENGTH", help="Suggest the --min-score for this rate, like 1/30d."),
    ] = None,
    next: Annotated[
        str | None,
        Option(
            "--next",
            "--horizon",
            metavar="LENGTH",
            help="Add the change over this long after each match.",
        ),
    ] = None,
    percent: Percent = False,
    corners: Annotated[
        bool, Option("--corners", help="Add the value, time and row of each corner.")
    ] = False,
    measure: Annotated[
        list[str] | None,
        Option(metavar="EXPRESSION", help="Add and plot a measure, like 't3 - t2'. Repeatable."),
    ] = None,
) -> Questions:
    if next is not None:
        parse_length("next", next)
    elif percent:
        raise ShapegrepError("`percent` goes with `next`: add it, as in `next` 30d")
    count = whole_number("trials", 200 if trials is None else trials, 1)
    rate = None if false_alarms is None else _rate(false_alarms)
    return Questions(
        trials=count if chance or trials else None,
        seed=whole_number("seed", seed, 0),
        false_alarms=rate,
        horizon=next,
        percent=percent,
        corners=corners,
        measures=measure or [],
    )


def _rate(text: str) -> tuple[float, str | None]:
    number, _, per = text.partition("/")
    if per:
        parse_length("false_alarms", per)
    try:
        return float(number), per or None
    except ValueError:
        raise ShapegrepError(f"`false_alarms` must be like 1/30d, not {quoted(text)}") from None
