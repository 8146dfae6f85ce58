"""Numbers that change the answer of a search or a watch, each with its reason.

Those of fitting, the cut and a review stay beside their code, as do those that change only speed.
`scoring/default.py` and `scoring/learned.py` show how the charges combine. Kernels are compiled
again after any edit here.
"""

# Which windows count

NEAR_OWN_LENGTH = (3 / 4, 4 / 3)  # Without a duration, an example is sought at these ratios.
GAP_SHARE = 0.2  # A step is a gap if it takes over this share of a window,
GAP_FLOOR = 1.0  # plus this many usual steps. Exact mode skips every such window by default.
BRIDGED_GAP = (0.25, 4.0)  # The other searches bridge a long weekend, or a gap that spares a leg.
TOLERANCE = 1e-7  # In usual steps: the rounding error of a position.
JITTER = 1e-3  # In usual steps. Times this near to even were even before they were rounded.
REGULAR_SHARE = 0.1  # If fewer steps than this are the median one, that is only an estimate,
STEPS_PER_DECADE = 20  # and is rounded, so that like series get the same.
SCORE_DECIMALS = 12  # Digits beyond these are rounding error, which must not break ties.

# The resolution of the piecewise aggregate approximation (PAA)

BASE_RESOLUTION = 32  # Enough for a sketch, and it fills whole vectors.
DETAIL_LOST = 0.05  # The share of a pattern's variance, besides noise, that the PAA may remove.
MOST_BINS_PER_SAMPLE = 8  # Finer bins would only redraw the line between two samples.

# The default cost of any pattern

STEP_PENALTY = 0.125  # For each step off the diagonal, since free warping lets noise fit a shape.

# A sketch's occurrences. Unless it says otherwise, each number was chosen on the plain cases and
# the planted shapes, with seeds that the benchmarks do not report.

# An occurrence scores at least this. It has been the lowest score of every name in the catalogue.
OCCURRENCE_SCORE = 0.85
# A window that is lost in the noise loses this much, so that any clear likeness outranks it.
MOST_FOR_NOISE = 0.5
# A few samples fit a sketch by chance, and the tip of a V is as good a V as the whole. So a very
# short window loses this much,
MOST_FOR_FEW = 0.045
# and a window of this many samples loses half of `MOST_FOR_FEW`.
FEW_SAMPLES = 22.0

# A rise or fall of a sketch is a leg if it has this share of its height. Less is a wobble.
LEAST_LEG = 0.15
# A leg is brief if it takes at most this share of the sketch, which is as far as DTW may warp.
BRIEF_LEG = 0.1
# A leg at either end of a sketch is scored as if it took at least this share: one usual bin.
LEAST_END_LEG = 1 / BASE_RESOLUTION
# A window's leg must make this share of the move that the sketch's leg makes.
LEAST_MOVE = 0.3
# If a sketch has a brief leg, every leg must make this share, since the score cannot check that.
LEAST_MOVE_IF_BRIEF = 0.6
# Between two legs, a level stretch may move by less than this share of the window's height.
MOST_MOVE_AT_REST = 0.75
# Each margin of a close form takes this share of it, as the whole rest does at a duty of 90%.
CLOSE_MARGIN = 0.09
# A close form loses this much, so that the sketch as it was drawn wins wherever it has room.
CLOSE_FORM_CHARGE = 0.02

# The noise floor, which was chosen in the same way.

# Noise is measured on this share of a series, the quietest, since sharp events may fill the rest.
QUIET_SHARE = 0.65
# It is measured in blocks of up to 2^5 samples. What is slower than that is a shape.
NOISE_OCTAVES = 6
# From one octave to the next, a random walk's figure doubles. Noise grows by little more than that,
MOST_NOISE_GROWTH = 2.3
# but a sensor may smooth its readings over this many octaves,
SMOOTHED_OCTAVES = 2
# and there it may grow by this much.
MOST_SMOOTHED_GROWTH = 3.0
# Noise strays from its level by at most so many of its deviations. At twice this, a series wanders.
MOST_WANDER_OF_NOISE = 7.0
# A quick rhythm, such as a week in daily data, is as rough as noise. It may last so many samples,
LONGEST_RHYTHM = 24
# and is one if its cycles differ by under this share of what seemed to be noise.
MOST_REPEAT_ERROR = 0.5
# Among millions of windows of noise, the best shape is about this many standard errors tall.
FLOOR_IN_STANDARD_ERRORS = 5.0
# In a window of this many samples, outliers count for as much as all other noise.
OUTLIER_SAMPLES = 20.0
# A window is a flicker if its deviation is under this share of the series' usual large swing.
FLICKER_SHARE = 1 / 32
# A step of this many deviations of the noise is a jump.
JUMP_IN_DEVIATIONS = 8.0
# In fewer rows, noise cannot be told from shapes, and so everything is taken for a shape.
FEWEST_ROWS_FOR_NOISE = 32

# The charges of any other pattern

NOISE_WEIGHT = 0.5  # Pure noise costs this share more, since the PAA hides it.
NOISE_SAMPLES = 64  # About so many samples of a window measure its noise.
SAMPLES_PER_LEG = 3  # With fewer for each rise or fall, a window matches by chance and is charged.

# The features of a learned model. Its constants were chosen on the "tune" split of the benchmark.

FEATURE_BINS = (32, 128)  # The fewest and the most averages of a window. More see finer octaves.
FEATURE_FLOOR = 0.1  # Under this share of the usual size or energy, all windows are equally quiet.

# Fitting a model

SAMPLE_LENGTHS, MOST_SAMPLE_ROWS = 8192, 1 << 21  # The sample holds so many lengths, or rows,
SAMPLE_SITES, SAMPLE_SERIES = 32, 256  # in so many stretches of a series, or in so many series.
FITTING_STEP_RATIO = 1.25  # A series whose usual step differs more from the others' is left out.
SKETCH_SAMPLE_LENGTH = 32  # A sketch has no length of its own to size the sample by.
SAMPLE_FILES = 8  # Of many files, so many are opened for it.
BACKGROUND_WINDOWS, FEWEST_BACKGROUND_WINDOWS = 2048, 16  # With fewer, random walks stand in.
BACKGROUND_CHANNELS = 1 << 15  # The most of all windows together, which bounds the memory.
DRIFT_PERIODS, DRIFT_CORRELATION = 32, 0.7  # What ranks alike across a 32nd of a series drifts.

# The learned cost

COST_SCALE = 0.15  # It makes a typical match score about 0.9.
LEAST_DISTANCE = 0.05  # Nearer than this, in the background's variance, is all alike.
DISCRIMINANT_WEIGHT = 4.0  # On the log cost, for the whole way from the examples to the background.
LEAST_WARP, WARP_POWER = 0.02, 0.3  # DTW counts for much only where shapes nearly repeat.
LENGTH_WEIGHT = 1.0  # On the log cost, for the squared log ratio, unless a duration was given.
UNLIKE_LOG_WEIGHT = 2.0  # On the log cost, for lying wholly on a counter-example's side.
BLIND_FACTOR = 1.5  # With no background, a window costs at least so many times its DTW cost.
COPY_FACTOR, FURTHEST_COPY = 10.0, 0.02  # On a near-copy's DTW cost, and the most that is near.
# An example's margins are arbitrary, so these shares may be clipped off its head and its tail.
CLIPS = ((0.1, 0.0), (0.0, 0.1), (0.1, 0.1), (0.2, 0.0), (0.0, 0.2))
CLIP_FACTOR, CLIP_COST = 1.5, 0.015  # For clipping a whole window, so that it stays second best.

# The automatic cut. It works on log costs.

NOISE_LENGTHS = 1024  # So many windows' worth of noise show what chance can do.
NOISE_PEAK, NOISE_BANDS = 1.2, 9  # A half octave so far over the median of so many is a rhythm.
RHYTHM_PEAK = 2.0  # With such a peak near an example's length, there is no noise to speak of.
SLOW_LENGTHS = 16  # For a model, noise keeps the levels that last so many windows.
LOWEST_CUT, CUT_WITH_NO_DATA = 0.2, 0.9  # As scores.
RUNNERS_UP = 10  # So many windows under the cut are kept, to be checked.

# The candidates of a learned model

PROBES_PER_LENGTH, PROBE_SCALE_RATIO = 8, 1.2  # Features are coarse enough to bridge these.
PEAK_SHARE = 0.19  # Probes compete if their middles are within this share of their length.
PROBE_GAIN = 4.0  # A window costs at least its probe's cost over this.
CLIMBING_COST = 5.0  # A probe that costs more is no match, wherever its ends lie.

# Counter-examples, where only shapes count

UNLIKE_WEIGHT = 0.3  # For the mean square of a window's cost over their costs.
FAR_BETTER = 5.0  # A window is dropped where one of them fits so many times as well.
MOST_STRETCH = 4 / 3  # One is tried at lengths up to this ratio from the window's.

# The candidates of the default search

BINS_PER_SCALE = 4  # How much longer each length of the grid is than the last. Warping covers that.
GROUP_RATIO = 16  # Of the lengths that share chunks. Only probes of one group compete.
LONGEST_PROBE = 1.35  # Over the series' own length: a probe's margins may lie beyond the ends.
PROBE_SHARE, FEWEST_PROBE_BINS = 5 / 8, 16  # A probe has this share of a window's bins, or these.
# A probe costs at least this share of what it would without warping, so most need no DTW.
RIGID_SHARE = 0.3
GATE_GAIN = 1.5  # On noisy data, moving a window's ends lowers its cost by up to about this.
COPY_MARGIN = 1.2  # On the worst cost of a copy's probe, for the shifts that were not tried.
ORDINARY_TOLERANCE = 0.45  # The share of a copy's tolerance that other probes get at the gate.
SUPPRESSION_BINS = 1.2  # Probes compete if their middles are this near, on one scale or the next.
RIVAL_MARGIN = 0.12  # In score. A perfect probe would have to be beaten by so much not to climb,
HOPELESS_COST = 0.35  # and from this cost on any margin will do.
FIRST_STEP = 1.3  # Of a climb, in a window's bins.
# A better neighbour may claim a window's ends, so these shares are cut off, or one sample at least.
INSETS, MORE_INSETS = (0.0, 0.06, 0.16), (0.03, 0.09, 0.12, 0.2)  # The rest are for good windows.
GOOD_COST = 0.15  # In score. Every window tried that costs no more is a candidate.
# If rules reject a good window, it is tried again with each end moved by these shares.
VARIANTS = (0.02, 0.05, 0.1, 0.17)
REACH_SHARE = 0.25  # A climb moves each end by at most this share of the length, plus one step.
LEEWAY = 1 / 16  # But outwards by at most this share of the longest window, as a watch must wait.
MAX_ROUNDS = 40  # Of a climb. It bounds the work on a plateau of nearly equal costs.

# Windows that are found from their ends: in a screen, and in a watch with a delay

PINNED_RATIO = 1.125  # From one length of the grid to the next. All patterns share the grid.
PINNED_TOLERANCE = 0.8  # The share of a copy's worst cost that a probe gets at the gate.
PINNED_GAIN = 1.2  # Only the start moves, so the gate needs less gain.
FIRST_WINDOW_GAIN = 1.25  # In a watch, a climb's first window is a second gate.
MIRROR_TRUST = 0.5  # How much a learned model makes of the mirror image that follows a window.
FEW_ENDS, LENGTH_PER_END = 256, 128  # A screen of so few ends skips one for each such length.
FORMING_STEP = 1 / 16  # From one first part of a pattern to the next, as a share of it.
CORNER_MARGIN = 0.03  # A corner has been seen once so much more of the pattern has.
MOST_SCREENED_ROWS = 1 << 22  # A screen looks no further back, which spares a huge file.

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
PIP_WARP, PIP_GATE_GAIN = 0.15, 4.0  # Of the probes' gate. PIPs forgive more than DTW does.
STARTS_PER_LENGTH = 20  # Windows that are tried within one window's length, before any climbs.
WINDOW_OVER_TEMPLATE = 1.2  # The default window of `query`, as TSPatternQuery has it.

# A watch

STEP_SAMPLES = 17  # The first so many times give the usual step.
FIT_SAMPLES = 1 << 16  # The noise floor is fitted again after so many, and at each double before.
LEAP_STEPS = 4  # A time further ahead than this is believed only if the next is no earlier.
STRAY_STEPS = 1000  # A first time so far before the second is not believed.
SET_BACK_SAMPLES = 100  # So many late samples, in order, show that the clock was set back.
PATIENCE = 1  # In longest windows: how long after its end a window waits on a chain of better ones.
DEADLINES_PER_WINDOW = 4  # Deadlines fall on a lattice, so that blocks cannot change them.

# Searches with no pattern. Their constants were chosen on the "tune" splits of the benchmarks.

CLEAR_SCORE = 0.5  # An anomaly stands out from this score, which noise seldom reaches.
FEWEST_DISCOVERED = 4  # A window of fewer samples has no shape to speak of.
ROUNDING = 1e-9  # In a series' own spreads. Anything smaller is rounding error.
WILD_QUANTILE, WILD_RATIO = 0.99, 10  # In a mean, nothing counts for over so many times this.

# The windows in which motifs are sought. Unlikeness is 1 less the correlation.

SHORTEST_MOTIF, MOTIF_ROOM = 16, 4  # With no duration, lengths start here, and fit so many times.
MOTIF_RATIOS = (1.15, 1.3)  # From one length to the next: within a duration, and with none.
MOTIF_GRIDS = ((64, 256), (24, 24))  # The bins and the starts of a length: to compare, and to pair.
CANDIDATES, CANDIDATE_WORK = (48, 400), 2e8  # Of each length: as many as so many products allow.
CANDIDATES_PER_LENGTH = 4  # Candidates that were paired start no nearer than this allows.
HASH_BITS, BUCKET = 24, 512  # So many planes sort windows into buckets of this size.
LEAST_BEND = 0.025  # A window is a plain trend or jump if it is no more unlike one than this.
OCCURRENCES_APART = 0.9  # In lengths. Nearer neighbours are one.

# What chance can do

NOISE_STRETCH = 32  # In lengths. Each such stretch of noise is made from one of the data.
NOISE_ROOM = (64, 256)  # The fewest and the most lengths of noise,
CHANCE_NEIGHBOURS = 12  # whose nearest so many windows are counted.
SHUFFLED_AVERAGES = 8  # Moves are shuffled so many at a time, to keep their texture and jumps.
CALM_MOVES = 3.0  # A tamed move is at most so many times the median one.
CHANCE_DOUBT = 1.4  # Real data may hold chance likenesses so many times as near as noise does.
# Minus the log of the chance of a group must pass this, plus so many times the log of the number
# of lengths in the data, since more data has more windows to try at more lengths.
LEAST_SURPRISE, SURPRISE_PER_SIZE = 2.0, 2.0
CHANCE_LENGTHS, CHANCE_RATIO = 25, 1.5  # A group ends at this times the best of so much noise.

# The worth of a group, and its motif

LEAST_UNLIKENESS = 3e-4  # Less than this is all alike,
MOST_UNLIKENESS = 0.7  # and more is no likeness at all.
GAP_POWER, LEAST_GAP = 0.35, 0.1  # On the gap after a group, which is at least this.
MOST_SHARED = 0.15  # A window belongs to a better motif if they share more than this of either.
RHYTHM_SPACING = 1.6  # It is a rhythm if its windows follow within so many lengths,
CYCLE_SHARE = 0.97  # and then takes this share of a short cycle.
FEWEST_CYCLES = 1.55  # A window is cut up if it holds so many cycles,
CYCLE_CORRELATION = 0.7  # each so like the last.
LEAST_AGREEMENT = 0.3  # Any other group ends where its windows have less than this share in common,
STILL_SHARE = 0.003  # and where they move by less than this share of their usual squared rise.
MOST_DISAGREEMENT = 6.0  # It grows only where they disagree at most so many times as much.
MOTIF_EXAMPLES = 5  # A motif's pattern is learned from so many of its group.
MOTIF_GAP = 1.5  # Past its group, a motif ends where a match costs so many times the last.
SAME_COST = 0.01  # Matches that cost less are all one motif.
MOST_GROWTH = 3  # It may gain fewer than so many occurrences for each of its group.
TRIES_PER_MOTIF = 3  # Some groups turn out to be a better motif again.

# Events between rests

REST_FLOOR = 0.05  # Under this share of the mean distance from the resting state, all is still.
CLEAR_RESTS = 0.72  # The variance that rest and activity must explain. A normal curve gives 0.64.
STEADY_BEAT = 0.2  # Events are a rhythm if the middle half of their spacings spans this share.
FEWEST_EVENTS, MOST_EVENTS = 3, 2000  # With more, so many are compared.
SHORTEST_EVENT = 8  # An event has at least so many samples.
UNLIKE_EVENTS = 0.6  # Events of one kind lie nearer than this share of two windows at random.
NEAREST_EVENTS = 12  # A kind's examples are chosen among so many.
