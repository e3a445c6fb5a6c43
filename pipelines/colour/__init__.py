"""Luminance and sRGB, in integers."""
