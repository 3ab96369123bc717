"""A namespace whose function still uses it as its globals."""

value = {"__name__": "__main__"}
exec("rate = 2\ndef scale(x):\n    return x * rate", value)
PROBE = """
v["rate"] = 5
result = v["scale"](3)
"""
