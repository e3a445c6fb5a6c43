"""All writing to an output folder.

`guard` writes atomically, protects the files of the user and of other inputs, and knows what is up to date. It reads
the `record` of what vecfix wrote, and `origins` matches a recorded input with one that has been edited or moved.
`destination` brings the same rule to a command that writes one named file.
"""

from pipelines.batch.ledger.guard import Ledger, Owner, is_untouched_output
from pipelines.batch.ledger.record import HOME

__all__ = ["HOME", "Ledger", "Owner", "is_untouched_output"]
