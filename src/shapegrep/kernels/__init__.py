"""The hot loops, which Numba compiles.

A kernel takes arrays and fills arrays. It validates nothing and cannot allocate, so its caller
supplies all scratch space, and a helper cannot return a slice of an array. Many kernels hold one
window in each *lane* of a vector (`lanes.py`).

Two idioms recur. An index is wrapped in `np.uintp` to spare Numba's test for a negative one. A
boolean is added to a counter, or joined with `&` and `|`, to spare a branch that the processor
could not predict.
"""
