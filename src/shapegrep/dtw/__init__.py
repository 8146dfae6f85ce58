"""Dynamic time warping between whole series: distances, alignments, neighbours and averages."""

from .alignment import Alignment
from .all_pairs import pairwise
from .barycentre import average
from .keyed import Distances
from .knn import nearest
from .pair import align, distance, matrix

__all__ = [
    "Alignment",
    "Distances",
    "align",
    "average",
    "distance",
    "matrix",
    "nearest",
    "pairwise",
]
