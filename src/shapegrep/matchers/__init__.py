"""Where to look: a matcher turns a block of samples into candidate windows.

Scoring every start and every end would take quadratic time, so all but exact mode work in steps:

1. The lengths form a grid (`grid.py`).
2. At each length, cheap *probes* on a lattice say roughly where the pattern may be (`probes.py`).
3. Each probe is a *gate*, which drops the windows that cannot reach the threshold (`gates.py`).
4. Non-maximum suppression says how much effort each probe is worth (`efforts.py`).
5. Hill climbing moves the ends of the best probes onto the samples that fit best (`climbing.py`).

`choice.py` picks one of four matchers for a plan: `shapes`, `learned`, `exact` or `pips`. What a
window costs is the business of their scorers, in the package `scoring`.

A screen, and a watch with a delay, need the windows that end at given samples, and may look at
nothing later. Such ends are *pinned* (`pinned.py`). Every matcher has one entry for windows that
may end anywhere and one for pinned windows, and builds the parts behind an entry on first use.
"""
