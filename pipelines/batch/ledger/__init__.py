"""The one way into an output folder.

`guard` writes atomically, spares the user's files and knows what is up to date. It goes by the `record` of what vecfix
wrote, and where a file has changed since, asks `damage` whether a person did it.
"""

from pipelines.batch.ledger.guard import Ledger, is_untouched_output
from pipelines.batch.ledger.record import HOME

__all__ = ["HOME", "Ledger", "is_untouched_output"]
