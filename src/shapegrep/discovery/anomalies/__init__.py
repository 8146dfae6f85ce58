"""Finds the stretches of a series that lie far from what is normal for it.

`offline.py` is the place to start. It searches a whole recording in these steps.

1. Each channel becomes a *signal* on an even grid (`signals.py` and `even_grid.py`), and is cut
   into windows of doubling lengths (`window_sets.py`) or into whole periods (`periods.py`).
2. Each of ten *views*, such as level or roughness, gives every window a number, which makes a
   *profile* (`views.py`). Two views are the distance from the nearest neighbour (`discords.py`).
3. A peak of a profile has *evidence* if it is higher than normal peaks are (`evidence.py`), and is
   then a *detection* (`detections.py`). So is a change too long for a window (`change_points.py`).
4. Detections that cover the same samples are merged into one anomaly (`merging.py`). Each proposes
   its true ends (`extents.py` and `excursions.py`), and one is chosen (`explanation.py`).
5. The anomaly is reported in words, beside a normal stretch (`lookalikes.py` and `reports.py`).

`online.py` does the same for a stream. It learns what is normal from the past (`baseline.py`), and
gives one alert for each fault (`episodes.py`).

The defaults were chosen on the "tune" splits of benchmarks/discovery_quality.py.
"""

# An anomaly stands out from this score, which noise seldom reaches.
CLEAR_SCORE = 0.5
