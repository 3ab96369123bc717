"""A `RetryError`, which holds a future."""

import tenacity

NEEDS = ["tenacity"]
REPORT = "https://github.com/jd/tenacity/issues/429"
try:
    tenacity.retry(stop=tenacity.stop_after_attempt(2))(lambda: 1 / 0)()
except tenacity.RetryError as error:
    value = error
PROBE = "result = v.last_attempt.attempt_number, repr(v.last_attempt.exception())"
