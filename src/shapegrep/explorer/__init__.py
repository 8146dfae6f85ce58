"""The explorer: a page in the browser on which a pattern is drawn, searched for and corrected.

`server` takes the page's requests, and `session` answers each. A search request becomes a
`Question` about a `Selection` of the `Dataset`, and gets a `Result`. The page itself is in
`static/`. It holds the patterns and the user's answers, and sends them all with each search.
"""
