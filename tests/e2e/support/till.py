"""An API that takes charges under idempotency keys. It is correct but for the habits that a test gives it."""

import json
import re
import threading
import time
import uuid
from collections import Counter
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from .bench import Bench, only
from .outcome import Outcome
from .server import Request, Response, reply
from .timing import COMPANY_WAIT

OWNER, OTHER = "own-7Hq2xK9mPz4Lw8", "oth-3Vb6nR1cYt5Js0"
TOP = f"""
limits: {{settle: 900ms, quiet: 50ms, duplicates: 6}}
auth: {{bearer: {OWNER}}}
identities: {{other_tenant: {{bearer: {OTHER}}}}}
"""
CHARGE = """
operations:
  charge:
    request:
      path: /charges
      json: {ref: "${ref}", cents: 700, currency: usd, card: {holder: Ann Lee, save: true}, lines: [{sku: tea, units: 2}]}
"""
PROBE = 'effects: {path: "/count/${ref}", count: $.count}'


@dataclass
class Record:
    """What is kept under a key."""

    fingerprint: object
    response: Response | None = None
    uses: int = 0
    used_at: float = field(default_factory=time.monotonic)
    contested: threading.Event = field(default_factory=threading.Event)  # a copy has found it in flight


class Till:
    """Tests change it by habits, or by overriding one stage."""

    work = 0.0  # seconds that a charge takes

    def __init__(self, *habits: str) -> None:
        self.habits = habits
        self.lock = threading.RLock()
        self.records: dict[object, Record] = {}
        self.ledger: list[tuple[str, str, str]] = []  # tenant, ref, id
        self.serials: Counter[object] = Counter()
        self.failing: set[str] = set()

    def has(self, habit: str) -> bool:
        return habit in self.habits

    def tenant(self, request: Request) -> str:
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        return token if token in (OWNER, OTHER) else ""

    def __call__(self, request: Request) -> Response:
        _, kind, name = (urlsplit(request.target).path + "/").split("/")[:3]
        if not self.tenant(request):
            return self.stranger(request)
        if kind == "count":
            return self.count(request, name)
        if kind == "fail":
            self.failing.add(name)
            return reply({})
        if kind == "restart":
            return self.restart()
        try:
            return self.keyed(request) if self.is_valid(request.json()) else reply({"error": "invalid"}, 422)
        except ValueError:
            return reply({"error": "malformed"}, 400)

    def stranger(self, request: Request) -> Response:
        return reply({"error": "unauthenticated"}, 401)

    def is_valid(self, body: Any) -> bool:
        return isinstance(body, dict) and isinstance(body.get("ref"), str) and body.get("currency", "usd") in ("usd", "eur")

    def count(self, request: Request, name: str) -> Response:
        """The effects of a reference or of an id; with neither, all of them."""
        rows = [row for row in self.ledger if row[0] == self.tenant(request) and (not name or name in row[1:])]
        return reply({"count": len(rows)})

    def restart(self) -> Response:
        return reply({})

    def key(self, request: Request) -> str | None:
        return request.headers["Idempotency-Key"]

    def refuse_key(self, request: Request) -> Response | None:
        return None if re.fullmatch(".{1,64}", self.key(request) or "") else reply({"error": "bad_key"}, 400)

    def slot(self, request: Request) -> object:
        return self.tenant(request), urlsplit(request.target).path, self.key(request)

    def fingerprint(self, request: Request) -> object:
        return request.json(), parse_qsl(urlsplit(request.target).query)

    def is_kept(self, record: Record) -> bool:
        return True

    def keyed(self, request: Request) -> Response:
        if refusal := self.refuse_key(request):
            return refusal
        with self.lock:
            record = self.records.get(self.slot(request))
            is_new = not record or not self.is_kept(record)
            if not record or is_new:
                record = self.records[self.slot(request)] = Record(self.fingerprint(request))
            record.uses += 1
            record.used_at = time.monotonic()
        if is_new:
            return self.first(request, record)
        if record.fingerprint != self.fingerprint(request):
            return self.mismatch(request, record)
        if record.response:
            return self.replay(request, record)
        record.contested.set()
        return self.in_flight(request, record)

    def first(self, request: Request, record: Record) -> Response:
        if request.json()["ref"] in self.failing:
            self.failing.remove(request.json()["ref"])
            return self.failure(request, record)
        if self.has("overlaps"):
            record.contested.wait(COMPANY_WAIT)
        time.sleep(self.work)
        record.response = self.charge(request)
        return record.response

    def failure(self, request: Request, record: Record) -> Response:
        del self.records[self.slot(request)]
        return reply({"error": "internal"}, 500)

    def mismatch(self, request: Request, record: Record) -> Response:
        return reply({"error": "key_reused"}, 422)

    def in_flight(self, request: Request, record: Record) -> Response:
        return reply({"error": "in_flight"}, 409)

    def replay(self, request: Request, record: Record) -> Response:
        assert record.response
        return record.response

    def name(self, request: Request) -> str:
        if self.has("ids by reference"):
            return "ch_" + request.json()["ref"]
        if self.has("serial ids"):
            with self.lock:
                self.serials[self.tenant(request), request.target] += 1
                return str(self.serials[self.tenant(request), request.target])
        return "ch_" + uuid.uuid4().hex

    def charge(self, request: Request) -> Response:
        name = self.name(request)
        self.book(request, name)
        body = {**request.json(), "id": name, "query": urlsplit(request.target).query, "trace": 9007199254740993, "tags": ["new", "web"], "note": None}
        return Response(201, json.dumps(body).encode(), [("Location", f"{urlsplit(request.target).path}/{name}")])

    def book(self, request: Request, name: str = "stray", after: float = 0) -> None:
        row = (self.tenant(request), request.json()["ref"], name)
        if after:
            threading.Timer(after, self.ledger.append, (row,)).start()
        else:
            self.ledger.append(row)


def till(*habits: str, **stages: Any) -> Till:
    """A Till with these stages in place of its own."""
    return type("Changed", (Till,), stages)(*habits)


def audit(bench: Bench, target: Any, *checks: str, more: str = PROBE, top: str = "", operation: str = CHARGE) -> Outcome:
    """Runs these checks; a name with no dot is one of `idempotency`. `more` has further keys of the operation."""
    lines = "".join(f"    {line}\n" for line in more.splitlines())
    files = [bench.contract(bench.serve(target).url, TOP, operation + lines)]
    if top:
        files.append(bench.write("more.yaml", f"kontrak: 1\n{top}\n"))
    return bench.run(*files, *only(*(check if "." in check else f"idempotency.{check}" for check in checks)))
