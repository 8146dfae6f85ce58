"""Finds the stretches of a series that lie far from normal. `search.py` is the place to start."""

# An anomaly stands out from this score, which noise seldom reaches.
CLEAR_SCORE = 0.5
