"""Per-pixel programs, and running them over tiles on threads."""
