"""Turns files, tables, arrays and live text into series.

`inputs` reads data into memory, `stored` opens a large file so that it can be read in pieces, and
`feed` reads the lines of a pipe. Beneath them, `formats` turns a file into a table, `tables`
decides what its columns mean, and `times` parses the times and puts them in order.

Polars is slow to import, so it is imported only once a file or a table is read.
"""
