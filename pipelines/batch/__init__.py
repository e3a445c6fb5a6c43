"""Batches: rendering many inputs and frames, and writing only the files that are out of date.

`scenes`, `sprites`, `shaders` and `pictures` turn paths into `jobs`. `plans` finds a job's stale files, `frames` makes
one frame's, and `runner` keeps several frames in progress, on threads, `processes` or a `dask_cluster`. The `ledger`
does all writing.
"""
