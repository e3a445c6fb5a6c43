"""The one way into an output folder.

`guard` writes atomically, spares the files of the user and of other inputs, and knows what is up to date. It goes by
the `record` of what vecfix wrote, in which `origins` recognises an input that has been edited or moved.
"""

from pipelines.batch.ledger.guard import Ledger, Owner, is_untouched_output
from pipelines.batch.ledger.record import HOME

__all__ = ["HOME", "Ledger", "Owner", "is_untouched_output"]
