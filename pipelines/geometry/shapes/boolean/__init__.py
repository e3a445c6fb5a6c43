"""Constructive solid geometry. A solid that is stretched unevenly is drawn as a boolean of one operand."""
