"""Holds a rendered frame, its planes and what is derived from them."""
