"""One `Kind` for each family of types: all that saving, copying, hashing and restoring ask."""
