import sys


def test_fixture_includes_this_python(pythons):
    assert sys.executable in [python.executable for python in pythons]
