"""Decides what the columns of a `Table` mean, and turns them into series."""
