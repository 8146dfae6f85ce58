"""All that is learned of the data before it is scanned: models of examples, and automatic cuts.

Fitting reads a bounded sample, and the scan only reads the result. That is why chunks, threads,
clusters and streams all give one answer. `fit.Fit` is the way in.
"""
