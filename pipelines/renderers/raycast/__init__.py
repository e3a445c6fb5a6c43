"""In the `raycast` renderer, a ray for each column finds a wall, and a row's place gives its distance on the floor."""

from pipelines.renderers.raycast.pixel import layered_program, program, update

__all__ = ["layered_program", "program", "update"]
