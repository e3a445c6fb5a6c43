"""The `limbs` engine: the Hack computer's 16-bit arithmetic, on all elements at once."""
