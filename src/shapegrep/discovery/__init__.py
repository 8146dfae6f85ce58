"""Searches with no pattern: what recurs, and what is odd."""
