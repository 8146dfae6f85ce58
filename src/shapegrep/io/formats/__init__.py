"""Opens each file format, and each other library's table, as a `Table`."""
