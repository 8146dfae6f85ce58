"""Matches as text, HTML and records."""
