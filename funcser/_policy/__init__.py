"""What to try when saving, in which order, and the engine that tries it."""
