"""Turning frames into files: the table of formats, their encoders, and atomic writes."""
