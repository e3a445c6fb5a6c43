"""Models and scenes as sprites: a `stage` poses one, `measures` sizes it, and a `kit` gives many one scale and tone."""
