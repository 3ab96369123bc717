"""The sealed format: versioned, checksummed and inspectable. `docs/format.md` gives the layout."""
