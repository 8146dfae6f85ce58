"""Serves samples to a search, whether they are in memory, on disk, packed or live.

Every kind of data is a `Source`, which knows nothing of the pattern.
"""
