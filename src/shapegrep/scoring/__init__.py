"""What a window costs against a pattern, and which score that cost gives.

Each way of comparing has its own `Scorer` (`scorer.py`), which holds its penalties, its bounds and
its constants. The package `matchers` decides which windows to try, and asks a scorer for the rest.
"""
