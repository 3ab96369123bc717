"""Checkpoints that restore into live objects, and the folder that keeps them."""
