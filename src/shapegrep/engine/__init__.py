"""The scan: from fitted queries and sources to the best windows that do not overlap.

`searcher` ranks the matches of any number of series. For each, `scan` sends chunks to workers,
where a `Scanner` lists their candidates, and a `Selector` picks among those.
"""
