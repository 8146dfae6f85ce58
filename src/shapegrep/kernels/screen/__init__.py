"""The float32 cascade of lower bounds that rules out windows of exact mode before they are scored.

This *screening* only saves time: every window that may be cheap enough is scored in float64.
"""
