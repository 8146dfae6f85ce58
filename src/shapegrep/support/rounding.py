"""How near two numbers must be to count as equal, where only rounding parts them."""

# In usual steps: the rounding error of a position.
TOLERANCE = 1e-7
# In usual steps. Times this near to even were even before they were rounded.
JITTER = 1e-3
# Digits beyond these are rounding error, which must not break ties.
SCORE_DECIMALS = 12
# Numbers this near, for their size, are equal: a change of units rounds them.
TIE_ROUNDING = 2e-15
# The same for sums of normalised values, whose rounding errors add up.
TIE_SHARE = 1e-9
# A rho this near the threshold equals it, and so does not pass.
RHO_ROUNDING = 1e-12
# In a series' own spreads. Anything smaller is rounding error.
ROUNDING = 1e-9
