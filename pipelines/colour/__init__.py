"""Luminance, sRGB and palettes, in integers."""
