"""Turns files, tables and arrays into series. Polars is imported only for files and tables."""
