"""The search for sequences, such as "rise then flat for 1h.. then fall".

1. `plan` turns the parts of a `SequenceQuery` into *steps* on one series' axis.
2. Each step's *events* are found. Those of a shape are the matches of an ordinary search
   (`shapes`). Moves and runs come from one pass over the samples (`finders`).
3. `chains` links the events into chains, with one event for each step that must occur.
4. `scoring` checks each chain against the samples, and `rules` against the user's tests.
5. `search` selects among the chains of whole series, and `watch` among those of a stream.
   `results` makes their matches.

Only the first three see every event, and none of those reads a sample twice. So time grows in
proportion to the data, and memory in proportion to the events.
"""
