"""The explorer: a page in the browser on which a pattern is drawn, searched for and corrected.

`server` takes the page's requests, and `session` answers each. A search request becomes a
`Question` about a `Selection` of the `Dataset`. The page itself is in `static/`.
"""
