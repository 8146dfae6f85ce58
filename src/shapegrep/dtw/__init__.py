"""Dynamic time warping between whole series: distances, alignments, neighbours and averages."""

from .alignment import Alignment
from .all_pairs import pairwise
from .barycentre import average
from .knn import nearest
from .pair import align, distance, matrix

__all__ = ["Alignment", "align", "average", "distance", "matrix", "nearest", "pairwise"]
