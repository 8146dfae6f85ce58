"""The values that all layers share: series, patterns, queries, conditions, windows and matches."""
