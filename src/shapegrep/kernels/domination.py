"""Finds the windows that have a better window inside them.

Windows are visited from the latest start to the earliest, so all that have been seen start inside
the current one or after it. Their scores are kept by their last sample in a Fenwick tree of maxima,
which gives the best of those that also end inside it in logarithmic time.
"""

from .jit import inlined, kernel
from .records import Array, Floats, Integers


@inlined
def _insert(tree: Floats, last: int, score: float) -> None:
    node = last + 1
    # Each later node covers the one before it, so none of them is lower than that one.
    while node < tree.size and tree[node] < score:
        tree[node] = score
        node += node & -node


@inlined
def _has_better(tree: Floats, first: int, last: int, score: float) -> bool:
    """Whether a better window ends by `last`. None in the tree ends before `first`."""
    node = last + 1
    while node > first:
        if tree[node] > score:
            return True
        node -= node & -node
    return False


@kernel
def mark_dominated(
    firsts: Integers, lasts: Integers, scores: Floats, is_rival: Array, tree: Floats, out: Array
) -> None:
    """Set `out` for each window that wholly contains a rival with a higher score.

    The windows are in order of their first samples, which count from 0. `tree` is scratch space
    that is filled with minus infinity, and has a node for each sample and one more.
    """
    unseen = firsts.size
    for index in range(firsts.size - 1, -1, -1):
        first = firsts[index]
        while unseen > 0 and firsts[unseen - 1] >= first:
            unseen -= 1
            if is_rival[unseen]:
                _insert(tree, lasts[unseen], scores[unseen])
        out[index] = _has_better(tree, first, lasts[index], scores[index])
