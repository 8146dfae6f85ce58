"""The share of plain cases in which a search finds every event, and nothing else."""

import sys

from common import SHARED, finish, has_shared, judge_accuracy

import shapegrep as sg

SEEDS = range(10_000, 10_500)  # None of these was used in choosing the defaults.


def is_right(case):
    pattern = case.pattern
    if not isinstance(pattern, str):
        pattern = sg.examples([f"{first}..{last}rows" for first, last in pattern])
    matches = sg.search(case.values, pattern, min_score="auto")
    return case.is_right((match.start_row, match.end_row) for match in matches)


if has_shared("tools/plain.py"):
    sys.path.append(str(SHARED / "tools"))
    import plain

    for asked_by in ("name", "sketch", "one example", "five examples"):
        right = sum(is_right(plain.occurrences(asked_by, seed)) for seed in SEEDS)
        judge_accuracy(
            f"plain cases that are right, by {asked_by}", right / len(SEEDS), at_least=0.99
        )
finish()
