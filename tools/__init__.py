"""Scripts that write the examples and the manual's pictures."""
