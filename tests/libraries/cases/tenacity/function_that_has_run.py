"""A retrying function that has been called."""

import tenacity

NEEDS = ["tenacity"]
REPORT = "https://github.com/jd/tenacity/issues/147"


@tenacity.retry(stop=tenacity.stop_after_attempt(3))
def value(tries):
    tries.append(1)
    return 1 / (len(tries) - 1)


value([])
value.retry(lambda: None)
PROBE = "result = v([])"
