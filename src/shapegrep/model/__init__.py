"""Plain immutable values: series, patterns, queries, windows and matches."""
