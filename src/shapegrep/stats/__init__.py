"""What matches mean: their chance, what followed them, and the variance of windows."""
