"""Defines per-pixel programs, and runs them over tiles on threads."""
