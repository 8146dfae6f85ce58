"""Finds the shapes that recur more closely than they would by chance.

This package proposes *motif sets*, which are windows that are like each other (`motif_sets.py`).
`proposals.py` is the place to start. It draws the sets from three sources, in this order.

1. The cycles of a steady rhythm (`rhythms.py`).
2. The events of a series that comes to rest between them (`segmentation.py` and `events.py`).
3. Sliding windows of each length (`subsequences.py`), which are compared by correlation:
   - Some windows are chosen as candidates (`candidates.py`).
   - The distance profile of each gives its nearest neighbours (`distance_profiles.py`).
   - Those that are nearer than noise would put them form its set (`null_model.py` and
     `sliding_sets.py`).
   - The ends of the best set move to where its windows cease to agree (`boundaries.py`).

`api/motifs.py` learns a pattern from each set, and searches for it at the set's lengths
(`search_lengths.py`). The matches above a cut (`cutoff.py`) are the motif's occurrences, and the
next set must keep clear of them.
"""
