"""Every fact that depends on Python's version, and every reach into CPython's private parts."""
