"""Reads the result of a query from SQLite, DuckDB or PostgreSQL, without changing the database.

`reader.read_database` is the way in. It opens one of the adapters, which all fit `database`:

- `sqlite_file` uses Python's own module.
- `duckdb_file` and `postgres` get Arrow's columns, which `arrow_results` converts.

Where there is no query, `table_choice` finds the table to read. The rows become a `result_table`.
"""
