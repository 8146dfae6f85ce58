"""Numba kernels: arrays in, arrays out. They validate nothing and allocate nothing."""
