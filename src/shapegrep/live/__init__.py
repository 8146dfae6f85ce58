"""The search of samples as they arrive.

A `Follower` takes the pushes of one series, and judges their times. Its `Run` waits until the usual
step shows, and then has the `Watch` start a `Stream`. That scans for candidates with a `LiveScan`,
and decides on them with a `LiveSelector`.

Everything is decided by positions, so how the samples were cut into blocks changes nothing. After
each search, a stream knows for how long no match can be decided. In that *idle period*, single
samples are only collected, so most pushes cost next to nothing.
"""
