"""Reads the files that instruments write, each through its own library.

An adapter, such as `edf` or `hdf5`, lists a file's channels as a `Recording` without reading their
samples. `choosing` then picks the channels that the user's options ask for, and `tabulating` reads
just those into a table, beside the times from `clocks`. `guards` surrounds all of that, so that a
damaged or hostile file gets one line.

Each adapter imports its library, so it is itself imported only for a file of its format.
"""
