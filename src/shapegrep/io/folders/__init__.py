"""Reads a folder of files as one table.

- `listing` finds the files that hold data, and the keys in their paths. It needs no Polars.
- `files` opens one of them, and `plain_text` quickly reads those that are like the others.
- `stack` puts the files' rows end to end, as a `Table` that is then read like any other.
  `joining` reconciles their types.
- `extents` finds the times that each file covers, and `skipping` the files that a search needs.
- `opening` puts those steps together, and `overlaps` keeps it from mixing several series.
- `on_disk` opens a large folder: where it lies through `in_place`, or else through `copying`.
"""
