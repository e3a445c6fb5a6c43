"""A rendered frame and its planes."""
