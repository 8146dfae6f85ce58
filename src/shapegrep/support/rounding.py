"""How near two numbers must be to count as equal, where only rounding parts them.

Kernels compile these values in, so an edit here makes them all compile again.
"""

# A position may be off by this many usual steps through rounding.
TOLERANCE = 1e-7
# Times within this many usual steps of being evenly spaced were even before they were rounded.
JITTER = 1e-3
# A score is rounded to this many decimals. Later digits are rounding error, and must break no tie.
SCORE_DECIMALS = 12
# Two numbers that differ by this share of their size are equal: a change of units rounds them so.
TIE_ROUNDING = 2e-15
# Two sums of normalised values that differ by this much are equal, since their errors add up.
TIE_SHARE = 1e-9
# A rho that is this near the threshold equals it, and so does not pass.
RHO_ROUNDING = 1e-12
# A difference of less than this share of a series' own spread is rounding error.
ROUNDING = 1e-9
