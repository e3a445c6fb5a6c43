"""Framing, and the camera and lights that a model gets when it is rendered alone."""
