"""Applies a search's prefilters and rules to a chunk's candidates, before any is selected."""

from collections.abc import Callable

import numpy as np

from ..conditions import Tally, Tests
from ..series import Array
from .chunks import Loaded
from .pips import line_of_chunk
from .plan import Plan
from .windows import (
    Windows,
    pass_prefilter_expressions,
    pass_rule_expressions,
    passes_prefilter_functions,
    passes_rule_functions,
)


def windows_of(plan: Plan, loaded: Loaded, table: Array) -> Windows:
    assert plan.template is not None
    samples, line = loaded.rows(np.arange(len(loaded))), line_of_chunk(loaded, plan.axis.step)
    firsts, lasts = samples.searchsorted(table["first"]), samples.searchsorted(table["last"])
    return Windows(plan.series, samples, line, plan.template, firsts, lasts, table["score"])


def filtered(plan: Plan, loaded: Loaded, table: Array, stop: Array) -> Array:
    if not len(table) or not (plan.prefilters or plan.rules):
        return table
    table = table.take(np.lexsort((table["last"], table["first"])))
    repeats = (np.diff(table["first"]) == 0) & (np.diff(table["last"]) == 0)
    table = table[np.append(True, ~repeats)]
    windows = windows_of(plan, loaded, table)

    def one_by_one(passes: Callable[[Windows, int, Tests, Tally], bool], tests: Tests) -> Array:
        if not tests.functions:
            return np.ones(len(windows), bool)
        verdicts = (
            not stop[0] and passes(windows, i, tests, plan.tally) for i in range(len(windows))
        )
        return np.array(list(verdicts), bool)

    stages: list[Callable[[], Array]] = [
        lambda: pass_prefilter_expressions(windows, plan.prefilters, plan.tally),
        lambda: one_by_one(passes_prefilter_functions, plan.prefilters),
        lambda: pass_rule_expressions(windows, plan.rules),
        lambda: one_by_one(passes_rule_functions, plan.rules),
    ]
    for stage in stages:
        passing = stage()
        table, windows = table[passing], windows.take(passing)
    return np.asarray(table)
