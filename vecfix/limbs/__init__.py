"""The `limbs` engine does the Hack computer's 16-bit arithmetic, on all elements at once."""
