"""What each command's help shows first, and how it ends.

An option's own help is declared with the option. Which options are common differs from one command
to the next, so they are marked here. A test holds each `--help` to 80 columns and 40 lines.
"""

from typing import NamedTuple

WELCOME = """\
shapegrep finds where a pattern occurs in a time series.
In a clone of shapegrep, try these on 260 years of sunspot counts.

Find the ten best peaks, and save a picture of them:
  shapegrep search peak examples/sunspots_monthly.csv --plot peaks.png

Find what looks like the years 1954 to 1964:
  shapegrep search 1954..1964 examples/sunspots_monthly.csv

Find what recurs, with no pattern given:
  shapegrep motifs examples/sunspots_monthly.csv

The first run of each compiles for some seconds. shapegrep --help lists every
command, and shapegrep search --help explains the main one."""


class Page(NamedTuple):
    """The parts of a command's help that do not follow from its options.

    Attributes:
        common_options: The options that `--help` lists, in order, by their names in Python.
        examples: The command lines that both `--help` and `--help-all` show.
        more_examples: Those that only `--help-all` shows.
        remark: A last paragraph for both, such as the meaning of the exit codes.
    """

    common_options: tuple[str, ...]
    examples: tuple[str, ...]
    more_examples: tuple[str, ...] = ()
    remark: str = ""

    @property
    def short_ending(self) -> str:
        return self._ending(self.examples)

    @property
    def full_ending(self) -> str:
        return self._ending(self.examples + self.more_examples)

    def _ending(self, examples: tuple[str, ...]) -> str:
        # Typer does not rewrap a paragraph whose first line is a backspace.
        lines = ["\b", "Examples:"]
        lines += [f"  {example}" for example in examples]
        if self.remark:
            lines += ["", self.remark]
        return "\n".join(lines)


# A command that is not here has so few options that `--help` lists them all.
PAGES = {
    "search": Page(
        common_options=(
            "duration",
            "top",
            "min_score",
            "count",
            "like",
            "value",
            "by",
            "form",
            "plot",
        ),
        examples=(
            "shapegrep search head-and-shoulders oil.csv",
            "shapegrep search 0,4,2,6,2,4,0 oil.csv --duration 30d..180d --plot found.png",
            "shapegrep search 2008-01-01..2009-01-01 oil.csv --top 5",
            "shapegrep search 'rise then flat for 10min..8h then fall' batches.csv",
        ),
        more_examples=(
            "shapegrep search double-top stocks.parquet --by ticker --top-per-series 1",
            "shapegrep search --like 900..1100rows --like 5200..5400rows --unlike 0..200rows "
            "ecg.csv",
            "shapegrep search double-bottom oil.csv --duration 60d..1y --chance --next 30d",
            "shapegrep search beat.shape ecg.parquet --value MLII --min-score auto",
            "shapegrep search --like train_labels.csv train.csv --labels all_labels.csv",
            "shapegrep search -e double-bottom -e bull-flag stocks.csv --by ticker "
            "--ending 5rows --forming 0.6",
            "shapegrep search 'AAPL:last 60rows' stocks.csv --by ticker --log --next 20rows "
            "--percent",
            "shapegrep search step-up office.csv --value CO2 --rule 'Occupancy.max == 1' "
            "--count-by day",
            "shapegrep search spike postgresql://host/plant "
            "--sql 'select time, flow from readings'",
        ),
        remark="Exits with 0 if there are matches, 1 if there are none, and 2 on an error.",
    ),
    "learn": Page(
        common_options=("output", "like", "unlike", "duration", "min_score", "value"),
        examples=(
            "shapegrep learn --like 90..110rows --like 520..540rows ecg.csv -o beat.shape",
            "shapegrep search beat.shape other.csv --min-score auto",
            "tail -n +1 -f live.csv | shapegrep watch beat.shape",
        ),
    ),
    "review": Page(
        common_options=("like", "output", "questions", "duration", "value"),
        examples=("shapegrep review --like 1331..1499rows ecg.csv --value MLII -o beat.shape",),
        more_examples=(
            "shapegrep review -e up=900..1100rows -e down=5200..5400rows lift.csv -o trips.shape",
        ),
        remark="Answer y for an event, n for none, s to skip, or q to stop. With several patterns, "
        "a name says which one is right. To add a missed event, type its span.",
    ),
    "watch": Page(
        common_options=("duration", "min_score", "delay", "value", "by", "form"),
        examples=(
            "tail -n +1 -f data.csv | shapegrep watch double-top --duration 10min..1h",
            "tail -n +1 -f metrics.csv | shapegrep watch anomaly",
        ),
        more_examples=(
            "tail -n +1 -f plant.csv | shapegrep watch step-down --duration 30min..2h --delay 0 "
            "--min-score 0.9 --by sensor",
        ),
        remark="When the input ends, exits with 0 if there were matches and 1 if not; "
        "with 2 on an error.",
    ),
    "backtest": Page(
        common_options=("duration", "min_score", "delay", "horizon", "value", "by", "plot"),
        examples=(
            "shapegrep backtest beat.shape ecg.csv --rate 360 --delay 0.2s --horizon 1s",
            "shapegrep backtest anomaly metrics.csv --plot alerts.png",
        ),
        more_examples=(
            "shapegrep backtest double-bottom stocks.csv --by ticker --duration 30..120rows "
            "--log --percent",
        ),
        remark="Exits with 0 if there are alerts, 1 if there are none, and 2 on an error.",
    ),
    "motifs": Page(
        common_options=("duration", "top", "value", "output", "form", "plot"),
        examples=(
            "shapegrep motifs ecg.csv --plot motifs.png",
            "shapegrep motifs power.csv --duration 10min..2h --top 5 --output patterns",
            "shapegrep motifs power.csv --format csv > occurrences.csv",
        ),
        remark="Exits with 0 if there are motifs, 1 if there are none, and 2 on an error.",
    ),
    "anomalies": Page(
        common_options=("duration", "since", "every", "top", "min_score", "value", "form", "plot"),
        examples=(
            "shapegrep anomalies machine.csv --plot odd.png",
            "shapegrep anomalies taxi.csv --every 1d",
            "shapegrep anomalies machine.csv --since 'last 7d' --min-score 0.5",
        ),
        remark="Exits with 0 if it lists any, 1 if it lists none, and 2 on an error.",
    ),
    "align": Page(
        common_options=(
            "value",
            "value_b",
            "window",
            "normalize",
            "cutoff",
            "path",
            "form",
            "plot",
        ),
        examples=(
            "shapegrep align 1,2,3 2,2,2,3,4",
            "shapegrep align monday.csv tuesday.csv --window 10% --plot days.png",
        ),
        more_examples=(
            "shapegrep align rooms.csv rooms.csv --value north --value-b south --path --format csv",
        ),
        remark="Exits with 1 if the distance is above --cutoff, 2 on an error, and else 0.",
    ),
    "explore": Page(
        common_options=("time", "value", "by", "own_catalogue", "port", "browser"),
        examples=(
            "shapegrep explore ecg.csv",
            "shapegrep explore stocks.csv --by ticker --port 8000 --no-browser",
        ),
    ),
    "query": Page(
        common_options=("intervals", "window", "rho", "rule", "value", "form", "plot"),
        examples=(
            "shapegrep query head-and-shoulders oil.csv --window 90d",
            "shapegrep query 0,1,0 sunspots.csv --intervals 4y,7y --rule 'p1 > 150'",
        ),
    ),
    "pips": Page(
        common_options=("k", "value", "form", "plot"),
        examples=("shapegrep pips oil.csv -k 5 --plot pips.png",),
    ),
    "variance": Page(
        common_options=("window", "pattern", "value", "form", "plot"),
        examples=("shapegrep variance oil.csv --window 12 --pattern 0,30,0 --plot variance.png",),
    ),
}
