"""Existing pictures and animations: opening them, their timing, their light, and scaling it."""
