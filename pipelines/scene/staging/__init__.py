"""This package frames scenes, and gives a camera and lights to a model that is rendered alone."""
