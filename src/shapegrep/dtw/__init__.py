"""Dynamic time warping between whole series: distances, alignments, neighbours and averages."""

from .alignment import Alignment
from .barycentre import average
from .many import nearest, pairwise
from .pair import align, distance, matrix

__all__ = ["Alignment", "align", "average", "distance", "matrix", "nearest", "pairwise"]
