"""The checks that need more than one table: of names, of where shapes end up, and of the frames between keyframes."""
