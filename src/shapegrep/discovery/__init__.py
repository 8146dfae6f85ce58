"""Searches that need no pattern: `motifs/` finds what recurs, and `anomalies/` finds what is odd.

Both take the same three steps, and share the code for them.

1. All series are laid end to end in one block, the *concatenation*, and are brought to the same
   level and spread (`concatenation.py` and `units.py`).
2. A geometric grid of window lengths is chosen (`length_grid.py`).
3. Each length is searched as one task, on a thread or an executor (`tasks.py`).
"""
