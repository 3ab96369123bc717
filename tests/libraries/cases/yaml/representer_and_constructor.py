"""A class with a representer and a constructor, added by calls."""

import yaml

NEEDS = ["yaml"]


class Size:
    def __init__(self, text):
        self.text = text


yaml.SafeDumper.add_representer(Size, lambda out, size: out.represent_scalar("!size", size.text))
yaml.SafeLoader.add_constructor("!size", lambda given, node: Size(given.construct_scalar(node)))


def value():
    return yaml.safe_load(yaml.safe_dump([Size("3 MB")]))[0].text


PROBE = "result = v()"
