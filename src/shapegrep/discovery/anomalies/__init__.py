"""Finds the stretches of a series that lie far from normal. `search.py` is the place to start."""
