"""Failures that the user can put right. Each line of a message gives the place and the cause."""


class PipelineError(Exception):
    """An input cannot be turned into the output that was asked for."""


class SceneError(PipelineError):
    """A scene file cannot be read, or describes no valid scene."""


class SchedulerError(PipelineError):
    """The workers cannot be reached or used, so no input can go on."""
