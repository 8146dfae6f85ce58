"""Statistics of matches: their chance, counts, measures and outcomes, and window variances."""
