"""Existing pictures and animations: decoding them, their timing, their light, and scaling it."""
