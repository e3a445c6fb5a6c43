"""The `pathtrace` renderer: light that bounces from surface to surface, estimated by following random paths."""

from pipelines.renderers.pathtrace.pixel import program

__all__ = ["program"]
