"""Batches: many inputs and frames as one flow of work, written incrementally.

`jobs` names the work, which `scenes`, `shaders` and `pictures` find. `plans` says what is stale, `frames` makes one
frame's files, and `flow` keeps several going, on threads or on a `cluster`. `movies` streams frames into one file, and
the `ledger` does all the writing.
"""
