"""The search for sequences, such as "rise then flat for 1h.. then fall".

1. `plan` turns the parts of a `SequenceQuery` into *stages* on one series' axis.
2. Each stage's *events* are found. Those of a shape are the matches of an ordinary search
   (`occurrences` and `shapes`). Moves and runs come from one pass over the samples (`finders`).
3. `chains` links the events into chains, with one event for each stage that must occur.
4. `scoring` checks each chain against the samples, and `rules` against the user's tests.
5. `search` selects among the chains of whole series, and `watch` among those of a stream.
   `results` makes their matches.

Only the first three see every event, and none of those reads a sample twice. So time grows in
proportion to the data, and memory in proportion to the events.

These words mean the same throughout:

- A *step* is the usual interval between two samples, and the unit of the axis.
- `first` and `last` are the numbers of samples, whereas `start` and `end` are positions in steps.
- `known` is the position of the sample that showed an event to be over. A watch cannot use the
  event before then.
- `slack` is how uncertain an end is, in steps. Two events meet if their ends are that near.
"""
