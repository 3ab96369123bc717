"""An `HTTPStatusError`, whose constructor needs keywords."""

import httpx

NEEDS = ["httpx"]
REPORT = "https://github.com/encode/httpx/pull/3207"
try:
    httpx.Response(503, request=httpx.Request("GET", "http://localhost/")).raise_for_status()
except httpx.HTTPStatusError as error:
    value = error
PROBE = "result = str(v), v.response.status_code, v.request.method"
