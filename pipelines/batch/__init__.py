"""Batches: many inputs and frames as one flow of work, written incrementally.

`jobs` names the work and `sources` says what it needs of an input. `plans` finds what is stale, `frames` makes one
frame's files, and `flow` keeps several going, on threads or on a `cluster`. `movies` streams
frames into one file, and the `ledger` does all the writing.
"""
