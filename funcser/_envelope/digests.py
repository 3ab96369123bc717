"""The running checksum and signature of a payload's bytes."""

from __future__ import annotations

from xxhash import xxh3_64

from .._types import Any


class Digests:
    def __init__(self, key: bytes | None) -> None:
        self._checksum = xxh3_64()
        self._signature: Any = None
        if key is not None:
            import hmac

            self._signature = hmac.new(key, digestmod="sha256")

    def update(self, data: Any) -> None:
        self._checksum.update(data)
        if self._signature is not None:
            self._signature.update(data)

    def checksum(self) -> bytes:
        return self._checksum.digest()

    def signature(self) -> bytes:
        """Empty without a key."""
        return b"" if self._signature is None else self._signature.digest()
