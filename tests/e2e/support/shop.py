"""An order API whose habits, and faults, a test chooses. Left alone it is correct."""

import json
import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from email.utils import formatdate
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from .server import Request, Response, Script, reply


@dataclass
class Ledger:
    """Values that show after `lag` seconds, or once drained."""

    lag: float = 0
    entries: list[tuple[float, Any]] = field(default_factory=list)

    def add(self, value: Any) -> None:
        self.entries.append((time.monotonic() + self.lag, value))

    def shown(self) -> list[Any]:
        now = time.monotonic()
        return [value for due, value in self.entries if due <= now]

    def drain(self) -> None:
        self.entries = [(0, value) for _, value in self.entries]


@dataclass
class Shop:
    fault: str = ""
    lag: float = 0
    busy_for: float = 0  # a key is in flight for this long, and answered with a 202
    hides_status: bool = False  # errors come in a 200
    find_key: Callable[[Request, dict[str, Any]], str | None] = lambda request, body: request.headers["Idempotency-Key"]

    def __post_init__(self) -> None:
        self.lock = threading.Lock()
        self.charges = Ledger(self.lag)
        self.keys: dict[object, tuple[object, int, float]] = {}

    def __call__(self, request: Request) -> Response:
        route, _, name = urlsplit(request.target).path[1:].partition("/")
        with self.lock:
            if route == "orders":
                return self.order(request)
            if route == "drain":
                self.charges.drain()
            if route == "carts":
                return reply({"cart": f"cart-{time.monotonic_ns()}"})
            return reply({"count": sum(not name or name in charge for charge in self.charges.shown())})

    def refuse(self, status: int, code: str) -> Response:
        return reply({"ok": False, "error": code}, 200 if self.hides_status else status)

    def order(self, request: Request) -> Response:
        try:
            is_form = "form" in request.headers["Content-Type"]
            body = dict(parse_qsl(request.body.decode())) if is_form else request.json()
        except json.JSONDecodeError:
            return self.refuse(400, "malformed")
        key = self.find_key(request, body)
        if not key:
            if self.fault == "acts-without-key":
                self.charge(body)
            return self.refuse(400, "no_key")
        slot = (self.fault == "one-tenant" or request.headers["Authorization"], key[:20] if self.fault == "cuts-keys" else key)
        if slot not in self.keys:
            self.keys[slot] = (body, self.charge(body), time.monotonic() + self.busy_for)
            return reply({"ok": True, "id": self.keys[slot][1]}, 201)
        first, number, ready = self.keys[slot]
        if body != first and self.fault != "cuts-keys":
            return self.refuse(422, "reused")
        if time.monotonic() < ready:
            return reply({"ok": True}, 202)
        if self.fault == "charges-again":
            self.charge(body)
        if self.fault == "refuses-repeats":
            return self.refuse(400, "duplicate")
        return reply({"ok": True, "id": number}, 200 if self.hides_status else 201)

    def charge(self, body: dict[str, Any]) -> int:
        number = len(self.charges.entries) + 1
        self.charges.add((body["ref"], str(number)))
        return number


@dataclass
class Bucket:
    """A token bucket in front of every route."""

    inner: Script
    limit: int
    window: float
    status: int = 429
    gives_date: bool = False
    fault: str = ""

    def __post_init__(self) -> None:
        self.lock = threading.Lock()
        self.tokens, self.filled = float(self.limit), time.monotonic()

    def __call__(self, request: Request) -> Response:
        with self.lock:
            now, rate = time.monotonic(), self.limit / self.window
            self.tokens, self.filled = min(self.limit, self.tokens + (now - self.filled) * rate), now
            wait = (1 - self.tokens) / rate
            self.tokens -= wait <= 0
        if wait <= 0:
            return self.inner(request)
        if self.fault == "acts-anyway":
            self.inner(request)
        when = formatdate(math.ceil(time.time() + wait), usegmt=True) if self.gives_date else str(math.ceil(wait))
        return reply({"error": "slow_down"}, self.status, {"Retry-After": "0.5" if self.fault == "fraction" else when})
