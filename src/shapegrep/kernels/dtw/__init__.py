"""Kernels that align whole series. Series are flat float64, a sample's channels together."""
