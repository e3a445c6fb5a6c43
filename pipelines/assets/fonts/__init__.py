"""Fonts, as bitmaps of whole pixels: the built-in one, and those of BDF, TrueType and OpenType files."""
