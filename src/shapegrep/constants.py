"""Every number that changes the answer of a search or a watch, with its reason.

Those that change only the speed, such as the sizes of chunks, stay beside the code that they tune.
`scoring/default.py` shows how the charges combine. Kernels are compiled again after any edit here.
"""

# Which windows count

NEAR_OWN_LENGTH = (3 / 4, 4 / 3)  # Without a duration, an example is sought at these ratios.
GAP_SHARE = 0.2  # A step is a gap if it takes over this share of a window,
GAP_FLOOR = 1.0  # plus this many usual steps. Exact mode skips every such window by default.
BRIDGED_GAP = (0.25, 4.0)  # The other searches bridge a long weekend, or a gap that spares a leg.
TOLERANCE = 1e-7  # In usual steps: the rounding error of a position.
JITTER = 1e-3  # In usual steps. Times this near to even were even before they were rounded.
SCORE_DECIMALS = 12  # Digits beyond these are rounding error, which must not break ties.

# The resolution of the piecewise aggregate approximation (PAA)

BASE_RESOLUTION = 32  # Enough for a sketch, and it fills whole vectors.
DETAIL_LOST = 0.05  # The share of a pattern's variance, besides noise, that the PAA may remove.
MOST_BINS_PER_SAMPLE = 8  # Finer bins would only redraw the line between two samples.

# The default cost of any pattern

STEP_PENALTY = 0.125  # For each step off the diagonal, since free warping lets noise fit a shape.

# A sketch's charge for not standing out. Prominence is a window's deviation over the usual move.

# Its two parts are capped apart, so that the length still counts where every window is faint.
# A clean shape, however small, can lose both and pass the catalogue's 0.85.
MOST_FOR_FAINT, FAINT_PROMINENCE = 0.09, 0.05  # A window this faint loses half of the most.
MOST_FOR_FEW, FEW_SAMPLES = 0.04, 9.0  # So do so few samples, which match anything by chance,
LEAP_PROMINENCE = 0.18  # unless they leap. At this prominence their fewness counts half.
MOVE_SAMPLES = 128  # A move is taken over so many more than a window has, so short is faint.
MOVE_QUANTILE = 0.9  # High enough to see the working hours of a sensor that mostly idles.
MOVE_PAIRS = 256  # So many pairs of samples measure a move to about 5%.
MOVE_SITES, SITE_ROWS = 32, 1 << 16  # Pairs lie in so many stretches, to spare a large file.

# The charges of any other pattern

NOISE_WEIGHT = 0.5  # Pure noise costs this share more, since the PAA hides it.
NOISE_SAMPLES = 64  # About so many samples of a window measure its noise.
SAMPLES_PER_LEG = 3  # With fewer for each rise or fall, a window matches by chance and is charged.

# The further charges of an example. Each is capped, so that a copy in other units still matches.

HEIGHT_WEIGHT, MOST_FOR_HEIGHT = 2.0, 2.0  # For the squared log ratio of the deviations.
LEVEL_WEIGHT, MOST_FOR_LEVEL = 0.25, 0.375  # For the squared offset, in the example's deviations.
SLOPE_WEIGHT, MOST_FOR_SLOPES = 3.0, 5.0  # For the squared mean DTW cost between the slopes.
SLOPE_SPANS = 15  # A slope is taken across this fraction of the window, to see past the noise.
LENGTH_WEIGHT = 2.0  # For the squared log ratio of the lengths, unless a duration was given.
# An example's margins are arbitrary, so these shares may be clipped off its head and its tail.
CLIPS = ((0.1, 0.0), (0.0, 0.1), (0.1, 0.1), (0.2, 0.0), (0.0, 0.2))
CLIP_FACTOR, CLIP_COST = 1.5, 0.03  # For clipping a whole window, so that it stays second best.

# Counter-examples

UNLIKE_WEIGHT = 0.3  # For the mean square of a window's cost over their costs.
FAR_BETTER = 5.0  # A window is dropped where one of them fits so many times as well.
MOST_STRETCH = 4 / 3  # One is tried at lengths up to this ratio from the window's.

# The candidates of the default search

BINS_PER_SCALE = 4  # How much longer each length of the grid is than the last. Warping covers that.
GATE_GAIN = 1.35  # On noisy data, moving a window's ends lowers its cost by up to about this.
COPY_MARGIN = 1.2  # On the worst cost of a copy's probe, for the shifts that were not tried.
ORDINARY_TOLERANCE = 0.5  # The share of a copy's tolerance that any other probe gets at the gate.
SUPPRESSION_BINS = 1.2  # Probes compete if their middles are this near, on one scale or the next.
SUPPRESSION_SHARE_OF_BAND = 0.4  # With warping they compete further apart, as it blurs position.
REACH_SHARE = 0.25  # A climb moves each end by at most this share of the length, plus one step.
MAX_ROUNDS = 40  # Of a climb. It bounds the work on a plateau of nearly equal costs.

# Corners, and a match's main feature

MOST_CORNER_BINS = 256  # Alignment only says roughly where a corner is, so it needs no more.
KNEE_DEGREES = 40  # A gentler bend, drawn in a square, is part of a curve and has no knee.
TIE_ROUNDING = 2e-15  # Numbers this near, for their size, are equal: a change of units rounds them.
TIE_SHARE = 1e-9  # The same for sums of normalised values, whose rounding errors add up.
FEATURE_SHARE = 0.2  # An extreme is the main feature if it is so much of the height past the ends,
PLATEAU_DEPTH = 0.05  # unless the pattern is this near it for most of the time past halfway.

# The search by perceptually important points (PIPs)

ALL_POINTS_UP_TO = 12  # A longer example is reduced to its own PIPs,
MOST_PIPS_OF_EXAMPLE = 7  # and to at most as many as a head-and-shoulders has.
RHO_ROUNDING = 1e-12  # A rho this near the threshold equals it, and so does not pass.
TIME_WEIGHT = 4.0  # For the PIPs' mean squared error in time, which ranks do not see.
MISFIT_WEIGHT = 0.5  # For the samples' distance from the line through the PIPs.
PIP_SCALE_RATIO = 1.125  # From one length of the grid to the next, as in the default search.
STARTS_PER_LENGTH = 24  # Windows that are tried within one window's length, before any climbs.
WINDOW_OVER_TEMPLATE = 1.2  # The default window of `query`, as TSPatternQuery has it.

# A watch

STEP_SAMPLES = 17  # The first so many times give the usual step.
FIT_SAMPLES = 1 << 16  # The background is fitted again after so many, and at each double before.
LEAP_STEPS = 4  # A time further ahead than this is believed only if the next is no earlier.
STRAY_STEPS = 1000  # A first time so far before the second is not believed.
SET_BACK_SAMPLES = 100  # So many late samples, in order, show that the clock was set back.
PATIENCE = 1  # In longest windows: how long after its end a window waits on a chain of better ones.
DEADLINES_PER_WINDOW = 4  # Deadlines fall on a lattice, so that blocks cannot change them.
