"""stumpy as a determined user would run it: every example, at several lengths, in one ranking."""

import numpy as np
import stumpy


def by_stumpy(values, examples, lengths_for, top):
    """The first and last row of the best windows that do not overlap."""
    columns, distances, lengths = values.reshape(len(values), -1).T, [], []
    for example in examples:
        for length in np.round(lengths_for(len(example))).astype(int):
            places, rows = np.linspace(0, len(example) - 1, length), np.arange(len(example))
            queries = [np.interp(places, rows, own) for own in example.reshape(len(example), -1).T]
            profile = np.mean(
                [stumpy.mass(*pair) for pair in zip(queries, columns, strict=True)], 0
            )
            distances.append(np.pad(profile / np.sqrt(length), (0, length - 1), constant_values=9))
            lengths.append(length)
    distances = np.array(distances, np.float32)
    nearest, taken, found = distances.argmin(axis=0), np.zeros(len(values), bool), []
    for first in np.argsort(distances.min(axis=0)).tolist():
        if not taken[first] and not taken[first : (stop := first + lengths[nearest[first]])].any():
            taken[first:stop] = True
            found.append((first, stop - 1))
            if len(found) == top:
                break
    return found
