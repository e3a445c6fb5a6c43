"""Where a run's cycles went, by routine.

In assembly, a routine starts at a label with no `.` or `$`, and lasts until the next one. `multiply.loop` is local, as
`multiply` is a label too. A VM translator's `Math.multiply` starts a routine, as `Math` is not; `Math.multiply$LOOP`
and `RETURN.12` never do. Code before the first routine is `(start)`.

A routine's cycles are its own instructions, without those of the routines it calls. A call is any arrival at its first
instruction from outside it, so the label that a call returns to should be a local one.

Without labels, a routine starts at the target of each jump that the program later came back from.
"""
