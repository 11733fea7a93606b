"""Each preset's example against a small server of its dialect."""

import itertools
import json
import threading
from urllib.parse import parse_qsl

from support import ROOT, each, only, reply

TOKEN = "token-5be1f0c7a2"


class Dialect:
    """Keeps keys correctly. A subclass says how its vendor words things."""

    key_header = "Idempotency-Key"
    request_id_header = None
    max_length = 10_000
    not_found = 404
    created, replayed, mismatch, in_flight = 201, 201, (422, "reused"), (409, "busy")
    replay_headers = {}
    shows_latest = False
    turns_on = []

    def __init__(self, remembers=True):
        self.remembers = remembers
        self.lock = threading.Lock()
        self.serial = itertools.count(1000)
        self.keys, self.copies, self.ids = {}, {}, {}
        self.refused_in_flight = 0

    def parse(self, request):
        return request.json()

    def key(self, request, body):
        return request.headers[self.key_header]

    def resource(self, name, age):
        return {"id": name, "update_time": age}

    def error(self, status, code):
        return {"title": code}

    def __call__(self, request):
        with self.lock:
            answer = self.answer(request)
            if self.request_id_header:
                answer.headers.append((self.request_id_header, f"req_{next(self.serial)}"))
            return answer

    def refuse(self, status, code):
        return reply(self.error(status, code), status)

    def answer(self, request):
        if TOKEN not in (request.headers["Authorization"] or request.headers["X-API-Key"] or "").split():
            return self.refuse(401, "unauthenticated")
        if request.method == "GET":
            name = request.target.rpartition("/")[2]
            if request.target.startswith("/internal/ledger/"):
                return reply({"count": sum(f'"{name}"' in body for body in self.ids.values())})
            return reply(self.resource(name, 0)) if name in self.ids else self.refuse(self.not_found, "unknown")
        try:
            body = self.parse(request)
        except ValueError:
            return self.refuse(400, "malformed")
        key = self.key(request, body)
        if not key or len(key) > self.max_length:
            return self.refuse(400, "bad_key")
        return self.write(key, body)

    def write(self, key, body):
        if key not in self.keys or not self.remembers:
            name = f"res_{next(self.serial)}"
            self.ids[name] = json.dumps(body)
            self.keys[key], self.copies[key] = (body, name), 0
            return reply(self.resource(name, 0), self.created)
        first, name = self.keys[key]
        if body != first:
            return self.refuse(*self.mismatch)
        self.copies[key] += 1
        if self.copies[key] == 15:  # only a race has this many copies
            self.refused_in_flight += 1
            return self.refuse(*self.in_flight)
        age = self.copies[key] if self.shows_latest else 0
        return reply(self.resource(name, age), self.replayed, self.replay_headers)


class Ietf(Dialect):
    def key(self, request, body):
        text = super().key(request, body) or ""
        return text[1:-1] if text.startswith('"') and text.endswith('"') else None


class Stripe(Dialect):
    request_id_header, max_length = "Request-Id", 255
    created, replayed, mismatch, in_flight = 200, 200, (400, "reused"), (409, "busy")
    replay_headers = {"Idempotent-Replayed": "true"}
    turns_on = ["idempotency.key-too-long", "trace.request-id", "errors.envelope", "errors.consistent"]

    def parse(self, request):
        return dict(parse_qsl(request.body.decode()))

    def error(self, status, code):
        members = {"reused": {"type": "idempotency_error"}, "busy": {"code": "idempotency_key_in_use"},
                   "unknown": {"code": "resource_missing"}}
        return {"error": {"type": "invalid_request_error", "message": f"It is {code}.", **members.get(code, {})}}


class PayPal(Dialect):
    key_header, max_length, replayed, shows_latest = "PayPal-Request-Id", 108, 200, True
    turns_on = ["idempotency.key-too-long", "trace.unique"]

    def error(self, status, code):
        return {"name": code, "debug_id": f"debug{next(self.serial)}"}


class Adyen(Dialect):
    request_id_header, max_length = "pspReference", 64
    created, replayed, in_flight = 200, 200, (422, "704")
    turns_on = ["idempotency.key-too-long", "trace.request-id", "errors.envelope"]

    def resource(self, name, age):
        return {"pspReference": name, "resultCode": "Authorised"}

    def error(self, status, code):
        return {"status": status, "errorCode": code}


class Square(Dialect):
    created, replayed, mismatch = 200, 200, (400, "IDEMPOTENCY_KEY_REUSED")

    def key(self, request, body):
        return body.get("idempotency_key")

    def resource(self, name, age):
        return {"payment": {"id": name}}

    def error(self, status, code):
        return {"errors": [{"code": code}]}


class OpenBanking(Dialect):
    key_header, request_id_header, max_length, shows_latest = "x-idempotency-key", "x-fapi-interaction-id", 40, True
    not_found = 400
    turns_on = ["idempotency.key-too-long", "trace.request-id", "errors.envelope"]

    def resource(self, name, age):
        return {"Data": {"ConsentId": name, "StatusUpdateDateTime": age}}

    def error(self, status, code):
        return {"Errors": [{"ErrorCode": code}]}


DIALECTS = {"ietf": Ietf, "stripe": Stripe, "paypal": PayPal, "adyen": Adyen, "square": Square,
            "open-banking": OpenBanking}


def audit(bench, name, api, *more):
    example = ROOT / f"scenarios/examples/preset-{name}.yaml"
    quick = bench.write("quick.yaml", "limits: {settle: 500ms}")
    return bench.run(example, quick, *more, "--base-url", bench.serve(api).url,
                     env={"API_TOKEN": TOKEN, "CLIENT_SECRET": "secret-90c4e1"})


@each({name: name for name in DIALECTS})
def test_faithful_server_passes_under_its_preset(bench, name):
    api = DIALECTS[name]()
    shared = ["idempotency.replay", "idempotency.faithful", "idempotency.concurrent", "idempotency.mismatch"]
    audit(bench, name, api, "--strict").finds(dict.fromkeys(shared + api.turns_on, "pass")).exits(0)
    assert api.refused_in_flight > 0


@each({name: name for name in DIALECTS})
def test_preset_does_not_excuse_a_second_resource(bench, name):
    audit(bench, name, DIALECTS[name](remembers=False), "--only", "idempotency.replay").exits(1)


class Snap(Dialect):
    """Refuses every duplicate."""

    key_header, created = "X-EXTERNAL-ID", 200

    def key(self, request, body):
        text = super().key(request, body) or ""
        return text if text.isdigit() and request.headers["X-SIGNATURE"] else None

    def resource(self, name, age):
        return {"responseCode": "2001700", "referenceNo": name}

    def error(self, status, code):
        return {"responseCode": f"{status}1700", "responseMessage": code}

    def write(self, key, body):
        return self.refuse(409, "Conflict") if key in self.keys and self.remembers else super().write(key, body)


@each({"refuses": (True, "pass"), "pays again": (False, "fail")})
def test_snap_bi_wants_a_duplicate_refused(bench, case):
    remembers, verdict = case
    checks = ["idempotency.replay", "idempotency.concurrent", "idempotency.mismatch"]
    audit(bench, "snap-bi", Snap(remembers), *only(*checks)).finds(dict.fromkeys(checks, verdict))


@each({"stripe": "stripe", "square": "square"})
def test_preset_wants_the_dialects_own_mismatch(bench, name):
    api = DIALECTS[name]()
    api.mismatch = (400, "another_error")
    audit(bench, name, api, "--only", "idempotency.mismatch").exits(1)


def test_file_overrides_and_removes_a_presets_keys(bench):
    api = Stripe()
    api.key_header, api.request_id_header, api.replay_headers = "X-Key", None, {}
    changes = {"request_id": None, "errors": None, "idempotency": {"key": {"header": "X-Key"}, "marker": None}}
    outcome = audit(bench, "stripe", api, bench.write("changes.json", json.dumps(changes)), "--strict").exits(0)
    outcome.finds({"idempotency.mismatch": "pass", "idempotency.key-too-long": "pass", "trace.request-id": "skip",
                   "errors.envelope": "skip"})
