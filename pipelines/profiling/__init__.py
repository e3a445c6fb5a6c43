"""Where a frame's time goes: by stage, by operation, by source line and by pixel."""
