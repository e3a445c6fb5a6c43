"""Triangle meshes: read from files, tidied, and placed in the world with the same bits on every machine."""
