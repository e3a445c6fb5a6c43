"""Constructive solid geometry: a boolean's tree becomes a program in a table, and one loop runs any such program."""
