"""Decides what the columns of a `Table` mean, and turns them into series.

Start with `table_parser`. Its `TableParser` settles how a table is read, whether that table is in
memory, in a large file or in a live feed. The other modules are its parts.

- `table`, `typed`, `cells` and `names` hold a table, and classify its cells and column names.
- `roles`, `time_columns` and `value_columns` choose the keys, the times and the channels.
- `numbers` parses the values, and `codes` finds the numbers that stand for a missing value.
- `record_kinds` and `mixed_series` find rows that do not belong to the series.
- `in_memory`, `grouping`, `across` and `unpivot` turn a whole table into one series or several.
"""
