"""A function that a context manager decorates."""

import contextlib

REPORT = "https://github.com/cloudpipe/cloudpickle/issues/509"
log = []


@contextlib.contextmanager
def noted():
    log.append("in")
    yield
    log.append("out")


@noted()
def value():
    return log


PROBE = "result = v()"
