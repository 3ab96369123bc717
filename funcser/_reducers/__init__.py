"""One module for each family of objects."""
