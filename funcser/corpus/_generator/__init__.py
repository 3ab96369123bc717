"""Write random programs that are hard to save."""
