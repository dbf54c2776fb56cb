"""How much one client may send. Addresses are counted in memory, hashed, and never kept."""

import time
from collections.abc import Hashable

from fastapi import HTTPException, Request
from starlette.types import Scope

LARGEST_BODY = 2**20


class Allowance:
    """A token bucket for each key: `burst` at once, and `rate` a second after that."""

    def __init__(self, what: str, rate: float, burst: int) -> None:
        self._what, self._rate, self._burst = what, rate, burst
        self._buckets: dict[Hashable, tuple[float, float]] = {}

    def take(self, key: Hashable) -> None:
        """Spend one token, or refuse with 429. The key None has no limit."""
        if key is None:
            return
        now = time.monotonic()
        tokens, then = self._buckets.pop(key, (self._burst, now))
        tokens = min(self._burst, tokens + (now - then) * self._rate)
        if len(self._buckets) >= 20_000:
            # The dictionary is in order of last use.
            self._buckets = dict(list(self._buckets.items())[10_000:])
        self._buckets[key] = (tokens - 1 if tokens >= 1 else tokens), now
        if tokens < 1:
            message = f"Too many {self._what}. Wait a second, and send it again."
            raise HTTPException(429, message, {"Retry-After": "1"})


class Limits:
    """Set so that a thousand testers behind one address can all start at the same moment."""

    def __init__(self) -> None:
        self.requests = Allowance("requests from this address", rate=1000, burst=10_000)
        self.starts = Allowance("new sessions from this address", rate=5, burst=1000)
        self.writes = Allowance("requests for this session", rate=200, burst=2000)


def sender(scope: Scope) -> int | None:
    """Who sent a request; None for this computer. Behind a local proxy it is the proxy's client."""
    client = scope.get("client")
    return None if not client or client[0] in ("127.0.0.1", "::1") else hash(client[0])


async def read_body(request: Request) -> bytes:
    """The body, unless it is too large, which is found out without holding all of it."""
    chunks, size = [], 0
    async for chunk in request.stream():
        chunks.append(chunk)
        size += len(chunk)
        if size > LARGEST_BODY:
            raise HTTPException(
                413, f"A body may have {LARGEST_BODY >> 20} MiB. Send less at once."
            )
    return b"".join(chunks)
