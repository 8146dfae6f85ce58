"""Reads times however they are written, and puts samples in time order.

- `parsing` turns columns into a time axis. `joining` makes one column of several, and `numerals`,
  `dates`, `times_of_day` and `strftime` each read one way of writing times. `zones` handles zones.
- `shortcuts` reads the times of a live stream one at a time.
- `timing` applies `rate`, `step` and `hold`, and `order` sorts the samples. `stamps` and `restarts`
  deal with clocks that wrap, are too coarse, or start again.
- `spans` finds the samples that a text like 2008..2009 names.
"""
