"""Describe a paused frame in terms of its syntax tree, and compile code that goes on from there.

scopes    the tree, with a key on each node, and the points at which it can pause
sites     which point an offset in the bytecode is
layout    what each slot of the stack holds at that point
reading   a live generator, as frames that mean the same on every Python
variants  a function that goes straight to a point, and evaluates nothing twice
running   what such a function calls
programs  the original code and its variants, each with its tree
resuming  the generator that is made from a variant
"""
