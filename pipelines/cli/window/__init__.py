"""The window of `vecfix view`.

A `viewer` follows a file and decides what to draw next; `players` draw it, away from the window's thread. Only
`display` knows pygame.
"""
