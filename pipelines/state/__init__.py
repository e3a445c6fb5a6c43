"""State between frames: an `Update` makes each frame's from the last and a key, and a `Timeline` replays keys."""

from pipelines.state.keys import key_code
from pipelines.state.recording import Recording
from pipelines.state.timeline import Timeline
from pipelines.state.update import MAX_KEY, State, Update

__all__ = ["MAX_KEY", "Recording", "State", "Timeline", "Update", "key_code"]
