"""Lays out a long list of options in sections, with those that matter most at the top."""

from typing import Any

from typer.core import TyperCommand

_MAIN = "Main options"
_READING = "Reading files"
_SECTIONS = {
    "Which data": "time value by each only since until",
    "More patterns": "alternatives like unlike own_catalogue",
    "Narrowing down": "rule prefilter ending forming max_gap top_per_series",
    "Output": "count count_by corners measure labels kind form plot output",
    "Chance, and what followed": "chance trials seed false_alarms next horizon percent",
    "How shapes are compared": "log method warp normalize resolution exact shape_only rho distance",
    _READING: "",  # All that are not named here.
    "Running": "workers scheduler progress help",
}
_FIRST = {
    "search": "duration top min_score value plot",
    "watch": "duration min_score delay value by",
    "backtest": "duration min_score delay horizon plot",
    "motifs": "duration top value plot output",
    "anomalies": "duration since every top min_score value plot",
    "review": "like output questions duration value",
    "learn": "output like unlike duration min_score",
}


class Sectioned(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        left = {one.name: one for one in self.get_params(ctx)}
        arguments = [name for name, one in left.items() if one.param_type_name == "argument"]
        names = {"Arguments": arguments, _MAIN: _FIRST[str(self.name)].split()}
        names |= {title: own.split() for title, own in _SECTIONS.items()}
        sections = {t: [left.pop(n) for n in own if n in left] for t, own in names.items()}
        sections[_READING] = list(left.values())
        for title, parameters in sections.items():
            if records := [record for one in parameters if (record := one.get_help_record(ctx))]:
                with formatter.section(title):
                    formatter.write_dl(records)
