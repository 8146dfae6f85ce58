"""The float64 cost of windows: normalisation, DTW, and the charges on top of it (`charges.py`)."""
