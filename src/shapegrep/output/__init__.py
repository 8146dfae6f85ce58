"""MatchList as text, HTML and records."""
