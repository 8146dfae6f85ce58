"""From a query to its matches: chunks, candidates, filters and selection, for any source."""
