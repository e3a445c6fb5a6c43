"""Listing folders and writing files safely."""
