"""The compatibility suite: what survives a round trip, and between which Pythons."""
