"""A slow, obvious twin of every kernel. Series are (samples, channels), with their positions."""

import math
from fractions import Fraction
from functools import partial
from itertools import pairwise

import numba
import numpy as np


@numba.njit
def dtw(a, b, band, penalty=0.0):
    table = np.full((len(a) + 1, len(b) + 1), np.inf)
    table[0, 0] = 0.0
    for i in range(1, len(a) + 1):
        for j in range(1, len(b) + 1):
            if abs(i - j) <= band:
                sideways = min(table[i - 1, j], table[i, j - 1]) + penalty
                table[i, j] = min(table[i - 1, j - 1], sideways)
                for channel in range(a.shape[1]):
                    table[i, j] += (a[i - 1, channel] - b[j - 1, channel]) ** 2
    return table[-1, -1]


def columns(values):
    return np.array(values, dtype=float).reshape(len(values), -1)


def normalized(points, how):
    if how == "none":
        return points
    points = points - points[0]
    points = points - points.mean(axis=0)
    spread = points.std(axis=0)
    return points / np.where(spread > 0, spread, 1) if how == "z" else points


def cost(window, pattern, band, how="z", penalty=0.0):
    """In the pattern's own spread, unless z-normalised. Infinite for a flat window."""
    if how != "none" and not np.ptp(window, axis=0).any():
        return math.inf
    unit = 1.0 if how == "z" else math.sqrt(pattern.var(axis=0).mean()) or 1.0
    return dtw(normalized(window, how) / unit, normalized(pattern, how) / unit, band, penalty)


def score(total, pattern, how="z"):
    mean = total / pattern.size
    return round(1 - mean / 2 if how == "z" else 1 / (1 + math.sqrt(mean)), 12)


def sampled(positions, values, places):
    return np.column_stack([np.interp(places, positions, channel) for channel in values.T])


def averaged(positions, values, start, stop, bins):
    """The mean of the line through the samples in each bin, by the trapezium rule."""
    edges = np.linspace(start, stop, bins + 1)
    knots = np.union1d(edges, positions[(positions > start) & (positions < stop)])
    heights = sampled(positions, values, knots)
    areas = np.diff(knots)[:, None] * ((heights[1:] + heights[:-1]) / 2 - heights[0])
    totals = np.add.reduceat(areas, np.searchsorted(knots, edges[:-1]))
    return heights[0] + totals / np.diff(edges)[:, None]


def noise_share(positions, values, bins):
    """Of one channel of one window."""
    inner = np.arange(1, len(values) - 1, 1 + (len(values) - 1) // 64)
    lines = [
        np.interp(positions[i], positions[[i - 1, i + 1]], values[[i - 1, i + 1]]) for i in inner
    ]
    noise = np.abs(values[inner] - lines).mean() if len(inner) else 0.0
    return noise and noise**2 / (noise**2 + 1.5 * np.abs(bins - bins.mean()).mean() ** 2)


def reduced_cost(positions, values, pattern, band, how, ample):
    """The default cost of one window, without a noise floor. `pattern` is already averaged."""
    bins = averaged(positions, values, positions[0], positions[-1], len(pattern))
    noise = np.mean([noise_share(positions, *pair) for pair in zip(values.T, bins.T, strict=True)])
    total = cost(bins, pattern, band, how, penalty=pattern.shape[1] / 8)
    return total * (1 + noise / 2) * max(1, ample / len(values))


def block_means(values, octave):
    size = 2**octave
    return values[: len(values) // size * size].reshape(-1, size).mean(axis=1)


def noise_by_octave(values):
    """Of one channel of up to 65,536 rows, in which what is missing is NaN."""
    measured = []
    for octave in range(6):
        ripples = np.abs(np.diff(block_means(values, octave), 3))
        taken = min(len(ripples), 2048)
        ripples = ripples[[index * len(ripples) // taken for index in range(taken)]]
        ripples = np.sort(ripples[np.isfinite(ripples)])
        quiet = ripples[: math.ceil(0.65 * len(ripples))]
        # The smallest 65% of the sizes of standard Gaussian noise have a mean of 0.434.
        mean = quiet.mean() / 0.43436001974674915 if len(quiet) else math.nan
        measured.append(mean * math.sqrt(2**octave / 20))
    if len(values) < 32 or not measured[0] > 0:
        return [0.0] * 6

    longest = min(24, len(values) // 4)
    span = len(values) - longest
    places = [int(span * (index * ((1 + 5**0.5) / 2) % 1)) for index in range(min(span, 128))]
    places = [place for place in places if np.isfinite(values[place : place + longest + 1]).all()]
    repeat_errors = [math.inf]
    for period in range(2, longest + 1) if len(places) >= longest else ():
        distances = np.abs(values[np.add(places, period)] - values[places])
        repeat_errors.append(distances.mean() * math.sqrt(math.pi) / 2)
    if min(repeat_errors) < measured[0] / 2:
        return [min(repeat_errors)] * 6

    far_moves = []
    for index in range(256):
        lag = int(len(values) * (1 + index * (1 + 5**0.5) / 2 % 1) / 4)
        first = index * (len(values) - lag) // 256
        far_moves.append(abs(values[first + lag] - values[first]))
    far_moves = sorted(move for move in far_moves if move < math.inf)
    wander = far_moves[len(far_moves) // 4] / 0.4506241100243562 / measured[0]

    noise = [measured[0]]
    for octave in range(1, 6):
        growth = measured[octave] / measured[octave - 1] if measured[octave - 1] else math.nan
        if not 1 <= growth <= (3.0 if octave <= 2 else 2.3):
            growth = 1.0
        if octave > 2:
            growth **= min(max(2 - wander / 7, 0), 1)
        noise.append(noise[-1] * growth)
    return noise


def usual_swing(values, octave):
    means = block_means(values, octave)
    steps = np.nan_to_num(np.abs(means[1::2] - means[:-1:2]))
    edges = [segment * len(steps) // 16 for segment in range(17)]
    return sorted(steps[first:stop].max(initial=0) for first, stop in pairwise(edges))[-3]


def noise_floors(values):
    """Of one channel, for windows of 2, 4, 8, ... samples."""
    values = np.where(np.isfinite(values), values, np.nan)
    noise = noise_by_octave(values)
    swings = [usual_swing(values, octave) for octave in range(12)]
    floors = []
    for octave in range(1, 26):
        samples = 2**octave
        of_noise = 5 * noise[min(octave - 1, 5)] * math.sqrt((1 + 20 / samples) / samples)
        of_flickers = max(swings[min(max(octave - 3, 0), 11) : octave + 5]) / 32
        floors.append(max(of_noise, of_flickers, 1e-300))
    return floors


def noise_charge(points, samples, length, floors):
    """For a window's bins or samples, given its length in steps and each channel's floors."""
    at_length = [np.interp(length + 1, 2.0 ** np.arange(1, 26), floor) for floor in floors]
    squared = np.mean(points.var(axis=0) / np.square(at_length)) * (samples / (length + 1)) ** 0.5
    for_noise = 0.5 / (1 + (0.5 / 0.15 - 1) * squared**4)
    return for_noise + 0.045 / (1 + ((length + 1) / 22) ** 4)


def sketch_cost(positions, values, pattern, band, floors):
    """The default search's cost of one window for a sketch, which is already averaged."""
    bins = averaged(positions, values, positions[0], positions[-1], len(pattern))
    total = cost(bins, pattern, band, penalty=pattern.shape[1] / 8)
    charge = noise_charge(bins, len(values), positions[-1] - positions[0], floors)
    return total + 2 * pattern.size * charge


def corners(positions, values, shares, heights, band):
    """The samples of one window that line up with a sketch's points."""
    ours = averaged(shares, columns(heights), 0, 1, 32)[:, 0]
    theirs = averaged(positions, columns(values), positions[0], positions[-1], 32)[:, 0]
    heights, values = (heights - ours.mean()) / ours.std(), (values - theirs.mean()) / theirs.std()
    ours, theirs = normalized(ours, "z"), normalized(theirs, "z")
    paths = {(-1, -1): (0.0, [])}
    for i in range(32):
        for j in range(max(i - band, 0), min(i + band + 1, 32)):
            steps = {(i - 1, j - 1): 0, (i - 1, j): 1 / 8, (i, j - 1): 1 / 8}
            total, path = min(
                (paths[at][0] + p, paths[at][1]) for at, p in steps.items() if at in paths
            )
            paths[i, j] = total + (theirs[i] - ours[j]) ** 2, [*path, (i, j)]
    places = [np.mean([i + 0.5 for i, own in paths[31, 31][1] if own == j]) for j in range(32)]
    times = (positions - positions[0]) / (positions[-1] - positions[0]) * 32
    near = np.interp(32 * shares, [0, *np.arange(32) + 0.5, 32], [0, *places, 32])
    slopes, count = np.diff(heights) / np.maximum(np.diff(near), 2), len(heights)
    bends = -np.diff(np.degrees(np.arctan(np.diff(heights) / np.ptp(heights) / np.diff(shares))))
    is_turn = [False, *(slopes[1:] * slopes[:-1] < 0), False]

    def best(k, low, high):
        end = near[k + 1] + min(1, (near[min(k + 2, count - 1)] - near[k + 1]) / 2)
        slope = 0 if is_turn[k] else (slopes[k - 1] + slopes[k]) / 2
        allowed = [i for i in range(low, high + 1) if times[i] <= end + 1e-8] or [low]
        if not is_turn[k] and abs(bends[k - 1]) <= 40:
            return min(allowed, key=lambda i: abs(times[i] - near[k]))
        return max(allowed, key=lambda i: bends[k - 1] * (values[i] - slope * times[i]))

    found = [0]
    for k in range(1, count - 1):
        low, high = found[-1] + 1, len(values) - count + k
        if is_turn[k + 1] and not is_turn[k]:
            start = np.clip(np.flatnonzero(times <= near[k])[-1], low + 1, high + 1)
            high = best(k + 1, start, high + 1) - 1
        found.append(best(k, low, high))
    return [*found, len(values) - 1]


def mirrored(positions, values, first, last, bins):
    """The bins of a window and of half its length on each side, mirrored where nothing is known."""
    start, length = positions[first], positions[last] - positions[first]
    near = positions[
        (positions >= start - length / 2 - 1) & (positions <= start + 1.5 * length + 1)
    ]
    edges = start + length * np.arange(-bins // 2, 3 * bins // 2 + 1) / bins
    known = np.flatnonzero((edges > near[0] - 1e-7) & (edges < near[-1] + 1e-7))
    inside = averaged(positions, values, *edges[known[[0, -1]]], len(known) - 1)
    return np.pad(inside, ((known[0], 2 * bins - known[-1]), (0, 0)), mode="symmetric")


def features(averages, model):
    """Of one window, from its `mirrored` bins."""

    def means(values, count):
        return values.reshape(count, -1, values.shape[1]).mean(axis=1)

    def signed_log(values):
        return np.sign(values) * np.log1p(np.abs(values))

    cells = means(averages, 32)
    level, size = cells[8:24].mean(axis=0), cells[8:24].std(axis=0)
    unit = model.sizes if model.is_sized else size
    heights, rises = means(cells[4:28] - level, 12) / unit, np.diff(cells[8:24], axis=0) / unit
    scale = np.sqrt(np.mean((size / unit) ** 2)) + 0.1
    line, energies, reach = (averages - level) / unit, [], 1
    for usual in model.energies.T:
        padded = np.pad(line, ((reach, reach), (0, 0)), mode="edge")
        smooth = line / 2 + (padded[: -2 * reach] + padded[2 * reach :]) / 4
        energies.append(np.log(means(np.abs(line - smooth), 8) / usual + 0.1))
        line, reach = smooth[::reach], 2
    energies = np.array(energies)
    inside = energies[:, 2:6].mean(axis=1)
    views = [
        rises / (np.sqrt(np.mean(rises**2)) + scale / 1000),
        signed_log(heights / scale),
        signed_log(heights),
        signed_log((level - model.levels) / model.level_spreads),
        np.log(size / unit + 0.1),
        *energies,
        *(energies - inside.mean(axis=0)),
        inside - inside.mean(axis=0),
        inside - energies.mean(axis=1),
    ]
    return np.vstack(views).T.ravel()


def learned_cost(positions, values, first, last, model, examples, ample, own_lengths):
    """The cost of one window under a model. The `examples` are already averaged into 32 bins."""

    def distances(features, centres):
        caps = np.inf if model.caps is None else model.caps
        return np.minimum((features - centres) ** 2, caps) @ model.weights

    own = features(mirrored(positions, values, first, last, model.bins), model)
    like, window = distances(own, model.like), slice(first, last + 1)
    total = 0.15 * np.mean((like + 0.05) ** -2) ** -0.5
    total *= np.exp(4 * max(1 - model.offset - own @ model.direction, 0))
    if len(model.unlike):
        unlike = distances(own, model.unlike)
        apart = distances(model.like[like.argmin()], model.unlike[unlike.argmin()])
        total *= np.exp(2 * np.clip((like.min() - unlike.min()) / apart, 0, 1))
    warps = [reduced_cost(positions[window], values[window], x, 3, "z", ample) for x in examples]
    warp = min(warps) / (2 * examples[0].size)
    total *= (0.02 + warp) ** 0.3 * (1 + (warp / model.tolerance) ** 2)
    if own_lengths:
        total *= np.exp(min(np.log((positions[last] - positions[first]) / own_lengths) ** 2))
    return total


def clipped(positions, limits, first, last, head, tail):
    start, length = positions[first], positions[last] - positions[first]
    first, last = (
        np.flatnonzero(positions <= start + s * length + 1e-7)[-1] for s in (head, 1 - tail)
    )
    fits = positions[last] - positions[first] >= limits.shortest
    return (first, last) if fits and window_end(positions, limits, first, last) == last else None


def window_end(positions, limits, first, wanted):
    """The last sample of the window from `first` that comes nearest to `wanted`, or None."""
    lengths = positions - positions[first]
    fitting = np.flatnonzero(
        (lengths >= limits.shortest - 1e-7) & (lengths <= limits.longest + 1e-7)
    )
    if len(fitting):
        last = fitting[np.abs(fitting - wanted).argmin()]
    else:
        last = np.flatnonzero(lengths < limits.shortest)[-1]
        following = lengths[last + 1] if last + 1 < len(lengths) else math.inf
        if not limits.may_fall_short or following - lengths[last] > lengths[last] / 5 + 1:
            return None
    allowed = limits.gap_share * lengths[last] + limits.gap_floor + 1e-7
    if (
        last - first + 1 < limits.min_samples
        or np.diff(positions[first : last + 1]).max() > allowed
    ):
        return None
    return last


def skipped(positions, values, limits, length, how="z"):
    counts = {}
    for first in np.flatnonzero(positions + length <= positions[-1] + 1e-7):
        inside = (positions >= positions[first]) & (positions <= positions[first] + length + 1e-7)
        begun = (positions >= positions[first]) & (positions < positions[first] + length - 1e-7)
        reason = None
        if (
            np.diff(positions)[begun[:-1]].max()
            > limits.gap_share * length + limits.gap_floor + 1e-7
        ):
            reason = "gap"
        elif inside.sum() < limits.min_samples:
            reason = "too few samples"
        elif how != "none" and not np.ptp(values[inside], axis=0).any():
            reason = "flat"
        if reason:
            counts[reason] = counts.get(reason, 0) + 1
    return counts


def is_peak(scales, radii, middles, costs, bars, other_costs):
    def beats(rival, probe):
        return (
            abs(middles[rival] - middles[probe]) <= radii[scales[probe], scales[rival]]
            and (costs[rival], rival) < (bars[probe], probe)
            and other_costs[rival] <= other_costs[probe]
        )

    probes = range(len(costs))
    return [not any(beats(rival, probe) for rival in probes) for probe in probes]


def probe_bins(positions, values, start, spacing, count):
    """A probe's bins: moving averages of cells that are 2 to 4 to a bin, read off between two."""
    cell = 2.0 ** math.floor(math.log2(spacing / 2))
    weights, places = np.clip(spacing / cell - np.arange(4), 0, 1), start / cell
    places += np.arange(count) * spacing / cell
    first, stop = math.floor(places[0] + 1e-9), math.floor(places[-1]) + 6
    cells = averaged(positions, values, first * cell, stop * cell, stop - first)
    smooth = [weights @ cells[i : i + 4] / weights.sum() for i in range(len(cells) - 3)]
    return sampled(first + np.arange(len(smooth)), np.array(smooth), places)


def probe_costs(bins, pattern, band, how):
    """A probe's cost without a charge, and its cost without warping."""
    rigid = cost(bins, pattern, 0, how)
    if not band:
        return rigid, rigid
    return max(cost(bins, pattern, band, how, pattern.shape[1] / 8), 0.3 * rigid), rigid


def moved_to(positions, limits, cost_of, start, length, first, last):
    """The cost and the ends of a window that a climb from `start`, of that `length`, tries."""
    inward = length / 4 + 1

    def near(sample, position, sign):
        inside = 0 <= sample < len(positions)
        return inside and -inward <= sign * (positions[sample] - position) <= min(
            inward, limits.leeway
        )

    if near(first, start, -1) and near(last, start + length, 1):
        last = window_end(positions, limits, first, last)
        if last is not None and near(last, start + length, 1):
            return cost_of(first, last), first, last
    return math.inf, first, last


def climb(positions, limits, cost_of, start, length, bins, good):
    """The candidates of a probe that makes every effort, with their costs."""
    end, found = start + length, {}
    attempt = partial(moved_to, positions, limits, cost_of, start, length)

    def at_or_before(position):
        return max(int(np.count_nonzero(positions <= position + 1e-7)) - 1, 0)

    def insets(own, first, last):
        for share in (0, 0.06, 0.16, *[0.03, 0.09, 0.12, 0.2] * bool(own <= good)):
            cut = share * (positions[last] - positions[first])
            later = max(at_or_before(positions[first] + cut), first + 1)
            earlier = min(at_or_before(positions[last] - cut), last - 1)
            latest = at_or_before(positions[max(earlier, 0)] - limits.shortest)
            yield later, last
            yield from ((one, earlier) for one in (min(first, latest), min(later, latest), later))

    first, last = (int(np.abs(positions - place).argmin()) for place in (start, end))
    best = attempt(first, last)
    best = best if best[0] < math.inf else (math.inf, first, last)
    step = max(1, int(1.3 * (best[2] - best[1]) / bins + 0.5))
    for _ in range(40):
        found[best[1:]] = best[0]
        ring = [(best[1] + i, best[2] + j) for i in (-step, 0, step) for j in (-step, 0, step)]
        tried = [attempt(*window) for window in (ring if step else insets(*best))]
        found |= {(a, b): own for own, a, b in tried if own <= good or not step}
        if (challenger := min(tried, key=lambda one: one[0]))[0] < best[0]:
            best, step = challenger, max(step, 1)
        elif not step:
            shares = np.outer([-1, 1], [0, 0.02, 0.05, 0.1, 0.17]).ravel()
            shifts = np.rint(shares * (best[2] - best[1])).astype(int)
            tried = [attempt(best[1] + i, best[2] + j) for i in shifts for j in shifts]
            found |= {(a, b): own for own, a, b in tried if best[0] <= own <= good}
            break
        else:
            step = (step + 1) // 3
    return {window: own for window, own in found.items() if own < math.inf}


def select(windows, top=None, min_score=-math.inf):
    """Greedy choice among (first, last, score)."""
    kept = []
    for first, last, value in sorted(windows, key=lambda w: (-w[2], w[0], -w[1])):
        if value >= min_score and all(last < other[0] or first > other[1] for other in kept):
            kept.append((first, last, value))
    return kept[:top]


def alerts(windows, delay):
    """The windows that a watch with a delay reports. They are by end, and then best first."""
    found, event = [], (-1, -1)
    for end in sorted({last for _, last, _ in windows}):
        if found and end > found[-1][1] + delay:
            for first, last, _ in (one for one in windows if one[1] == end):
                is_alike = 2 * (event[1] - max(first, event[0])) >= last - min(first, event[0])
                if last > event[1] and is_alike and 2 * first <= found[-1][0] + found[-1][1]:
                    event = first, last
        cleared = found[-1][1] if found else -1
        known = [w for w in windows if end <= w[1] <= end + delay]
        known = [w for w in known if w[0] > cleared and w[0] + w[1] > 2 * event[1]]
        for window in select(known):
            if window[1] == end:
                found, event = [*found, window], window[:2]
    return found


def exact_windows(values, pattern, lengths, warp, how="z"):
    """Every window of every length in rows, of a series with no missing values."""
    values, pattern = columns(values), columns(pattern)
    for rows in lengths:
        shape = sampled(np.arange(len(pattern)), pattern, np.linspace(0, len(pattern) - 1, rows))
        for first in range(len(values) - rows + 1):
            total = cost(values[first : first + rows], shape, math.floor(warp * rows + 1e-9), how)
            if total < math.inf:
                yield first, first + rows - 1, score(total, shape, how)


def pips(times, values, count, distance):
    """Every sample against its two neighbouring PIPs, afresh for each new PIP."""
    times, chosen = times - times[0], [0, len(values) - 1]

    def how_far(i):
        a, b = max(p for p in chosen if p < i), min(p for p in chosen if p > i)
        if distance == "euclidean":
            return sum(math.hypot(times[i] - times[p], values[i] - values[p]) for p in (a, b))
        t, y = (
            [Fraction(float(v[p])) - Fraction(float(v[a])) for p in (i, b)] for v in (times, values)
        )
        area = t[1] * y[0] - y[1] * t[0]
        if distance == "perpendicular":  # The longer segment wins a tie.
            return area**2 / (t[1] ** 2 + y[1] ** 2), t[1]
        return area**2 / t[1] ** 2

    while len(chosen) < count:
        chosen.append(max((i for i in range(len(values)) if i not in chosen), key=how_far))
    return sorted(chosen)


def spearman(a, b):
    a, b = (
        [sum(x < v for x in side) + sum(x == v for x in side) / 2 for v in side] for side in (a, b)
    )
    return np.corrcoef(a, b)[0, 1] if np.ptp(a) else math.nan


def pip_cost(times, values, chosen, template, shares):
    heights, elapsed = values[chosen], times - times[0]
    lateness = np.mean((elapsed[chosen] / elapsed[-1] - shares) ** 2)
    misfit = np.mean((values - np.interp(times, times[chosen], heights)) ** 2) / heights.var()
    return 1 - np.corrcoef(heights, template)[0, 1] + 4 * lateness + misfit / 2


def quantities(times, values):
    steps = np.diff(values)
    return {
        "var": values.var(ddof=1),
        "std": values.std(ddof=1),
        "mean": values.mean(),
        "min": values.min(),
        "max": values.max(),
        "height": np.ptp(values),
        "first": values[0],
        "last": values[-1],
        "slope": np.polyfit(times - times[0], values - values[0], 1)[0],
        "duration": times[-1] - times[0],
        "count": len(values),
        "rising": all(steps >= 0),
        "falling": all(steps <= 0),
    }


def query(times, values, template, length, rho, distance, prefilter, rule):
    """The PIPs of each match of the published scan."""
    rows, found, first = np.flatnonzero(np.isfinite(values)), [], 0
    while first < len(rows):
        window = rows[first:][times[rows[first:]] <= times[rows[first]] + length]
        first += 1
        if len(window) >= len(template) and prefilter(values[window]):
            chosen = window[pips(times[window], values[window], len(template), distance)]
            if spearman(values[chosen], template) > rho + 1e-9 and rule(
                values[window], values[chosen]
            ):
                found.append(tuple(chosen.tolist()))
                first += len(window) - 1
    return found


def climb_pips(positions, limits, cost_of, first, length):
    """The windows that a search by PIPs moves through from one start, with their costs."""
    start, path = positions[first], []
    attempt = partial(moved_to, positions, limits, cost_of, start, length)
    last = np.flatnonzero(positions <= start + length)[-1]
    step, best = max(1, (last - first) // 20), attempt(first, last)
    if best[0] == math.inf:
        return path
    path.append(best)
    for _ in range(40):
        moves = [(i, j) for i in (-step, 0, step) for j in (-step, 0, step) if i != -j]
        challenger = min(attempt(best[1] + i, best[2] + j) for i, j in moves)
        if challenger[0] < best[0]:
            path.append(best := challenger)
        elif step == 1:
            break
        else:
            step = (step + 1) // 2
    return path
