"""Luminance, sRGB and tone curves, in integers."""
