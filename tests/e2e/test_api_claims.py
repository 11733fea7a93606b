"""Holds the pass message of each check of an API to its word: subtle faults fail, and odd but correct designs pass."""

import threading
import time
import uuid
from email.utils import formatdate

from support import Response, each, reply
from support.keys import jwt

OWNER, READER, OTHER = "ownerTokenQ7hx2LmZp9Ka", "readerTokenW3vb8NcYt5Je", "otherTokenR6gd4FsXu1Mo"
CONTRACT = """
    limits: {settle: 800ms, quiet: 100ms, max_wait: 10s}
    auth: {bearer: %s}
    identities: {read_only: {bearer: %s}, other_tenant: {bearer: %s}}
    max_token_lifetime: 10m
    request_id: {header: X-Request-Id}
    trace_id: {header: X-Trace-Id}
    errors: {code: $.error.code, message: $.error.message, request_id: $.error.request, retryable: $.error.retry}
    logs: {path: /log, signals: {replay: replayed}}
    metrics: {path: /metrics, signals: {replay: replays_total}}
    operations:
      order:
        request: {path: /orders, json: {ref: "${ref}", amount: 5, to: {city: Oslo}}}
        version: $.version
        effects: {path: "/count/${ref}", count: $.n}
        read: {path: "/orders/${id}"}
        update: {method: PATCH, path: "/orders/${id}", json: {note: "${uuid()}", version: "${version}"}}
        request_schema:
          type: object
          required: [ref, amount, to]
          properties:
            ref: {type: string}
            amount: {type: integer}
            to: {type: object, required: [city], properties: {city: {type: string}}}
        response_schema: {type: object, required: [id, status], properties: {id: {type: string}, status: {type: string}}}
"""
ACTIONS = """
    operations:
      order:
        lifecycle: {initial: [open], transitions: {open: [paid, void]}}
        actions:
          pay: {request: {method: POST, path: "/orders/${id}/paid"}, from: [open], to: paid}
          void: {request: {method: POST, path: "/orders/${id}/void"}, from: [open], to: void}
"""
SETTLES = """
    operations:
      order:
        lifecycle: {initial: [open], transitions: {open: [paid, failed]}, settles_within: 2s}
"""
ROLLBACK = SETTLES + """\
        rollback:
          failing: {$.to.city: Nowhere}
          failed: [failed]
          compensate: {method: POST, path: "/undo/${id}"}
          applied: {path: "/applied/${id}", count: $.n}
"""
LIMIT = """
    rate_limit: {operation: order, limit: 6, window: 2s, per: tenant}
"""
TRACES = {
    "laravel": {"exception": "ErrorException", "trace": [{"file": "/var/www/vendor/laravel/framework/src/Illuminate/Routing/Route.php", "line": 205, "function": "run"}]},
    "node esm": {"stack": ["SyntaxError: bad", "at async file:///app/server.mjs:10:3"]},
    "jackson's place": {"detail": "Unexpected end-of-input\n at [Source: (PushbackInputStream); line: 1, column: 12]"},
}


def later(seconds, work):
    timer = threading.Timer(seconds, work)
    timer.daemon = True
    timer.start()


class Orders:
    """A correct API, but for its one quirk."""

    def __init__(self, quirk, section):
        self.quirk, self.section = quirk, section
        self.skew = {"clock ahead": 900, "clock behind": -900}.get(quirk.split(",")[0], 0)
        now = int(time.time()) + self.skew
        self.token = {
            "token never expires": jwt(iat=now),
            "token has no iat": jwt(exp=now + 7200),
            "token was issued long ago": jwt(iat=now - 86400, exp=now + 300),
            "clock ahead, short token": jwt(exp=now + 300),
            "clock behind, long token": jwt(exp=now + 1200),
        }.get(quirk, OWNER)
        self.orders, self.keys, self.refs, self.applied, self.windows = {}, {}, [], {}, {}
        self.log, self.replays, self.lock = [], 0, threading.Lock()

    def __call__(self, request):
        with self.lock:
            self.id = uuid.uuid4().hex
            if self.quirk == "id by connection":
                self.id = f"connection-{request.client_port}"
            if self.quirk == "id by content":
                self.id = uuid.uuid5(uuid.NAMESPACE_URL, f"{request.target}{request.body}{request.headers}").hex
            answer = self.route(request)
            ids = {"X-Request-Id": self.id, "X-Trace-Id": uuid.uuid4().hex}
            if self.quirk == "tracing is off":
                ids["X-Trace-Id"] = "0" * 32
            if self.quirk != "errors are not logged" or answer.status < 400:
                self.log.append(f"request {self.id} {answer.status}")
            if self.quirk == "headers of a bad body are logged" and answer.status == 400:
                self.log.append(str(request.headers))
            answer.headers += [*ids.items(), ("Date", formatdate(time.time() + self.skew, usegmt=True))]
            return answer

    def error(self, status, headers=None, **more):
        error = {"code": f"e{status}", "message": "no", "request": self.id, "retry": status == 429}
        error.update({
            ("409 has the code of 404", 409): {"code": "e404"},
            ("409 has another id", 409): {"request": "other"},
            ("401 is retryable, as text", 401): {"retry": "true"},
        }.get((self.quirk, status), {}))
        return reply({"error": error, **more}, status, headers)

    def caller(self, request):
        token = request.headers.get("Authorization", "none").removeprefix("Bearer").strip()
        if {"a token's start will do": token and self.token.startswith(token),
            "an empty token will do": token == "",
            "a token's case is ignored": token.lower() == self.token.lower()}.get(self.quirk):
            return self.token
        return token

    def route(self, request):
        _, kind, name, action = (request.target.split("/") + ["", ""])[:4]
        if kind == "count":
            return reply({"n": self.refs.count(name)})
        if kind == "applied":
            return reply({"n": self.applied.get(name, 0)})
        if kind == "log":
            return Response(200, "\n".join(self.log + [""]).encode())
        if kind == "metrics":
            return Response(200, self.metrics().encode())
        who = self.caller(request)
        if who not in (self.token, READER, OTHER):
            return self.error(401, hint=f"key ending in {who[-4:]}")
        if who == READER and request.method != "GET":
            return self.error(403)
        if kind == "undo":
            return self.undo(name)
        if not name:
            return self.create(request, who)
        if name not in self.orders:
            return self.unknown(name)
        order = self.orders[name]
        if who == OTHER and order["owner"] != "other":
            return self.error(404)
        if request.method == "GET":
            return self.read(order)
        try:
            return self.act(order, action) if action else self.update(order, request.json())
        except ValueError:
            return self.error(400)

    def metrics(self):
        if self.quirk == "odd labels":
            return f'replays_total{{path="/a}} 7 b",q="\\""}} {self.replays:e} 1700000000000\nreplays_created {time.time()}\n'
        return f"replays_total {self.replays}\n"

    def unknown(self, name):
        try:
            uuid.UUID(name)
        except ValueError:
            return self.error(404 if self.quirk == "a well-formed unknown id is null" else 400)
        return reply(None) if self.quirk == "a well-formed unknown id is null" else self.error(404)

    def valid(self, body):
        if not isinstance(body, dict) or not isinstance(body.get("ref"), str) or not isinstance(body.get("to"), dict):
            return False
        amount = body.get("amount")
        lax = {"digits pass for a number": isinstance(amount, str) and amount.isdigit(),
               "a fraction is cut off": isinstance(amount, float),
               "null passes for a number": amount is None and "amount" in body}
        return (type(amount) is int or lax.get(self.quirk)) and (
            isinstance(body["to"].get("city"), str) or self.quirk == "nested members are not checked")

    def limited(self, who):
        start, used = self.windows.get(who, (0, 0))
        if time.time() > start + 2:
            start, used = time.time(), 0
        self.windows[who] = start, used + 1
        if used < 6:
            return None
        wait = int(start + 2 - time.time()) + 1
        return {"wait in ms": str(wait * 1000), "wait as a Unix time": str(int(time.time()) + wait), "wait of 0": "0",
                "clock ahead, wait as a date": formatdate(start + 3 + self.skew, usegmt=True),
                "clock behind, wait as a date": formatdate(start + 3 + self.skew, usegmt=True)}.get(self.quirk, str(wait))

    def create(self, request, who):
        try:
            body = request.json()
        except ValueError:
            return self.error(400, **TRACES.get(self.quirk, {}))
        if not self.valid(body):
            return self.error(422)
        key = who, request.headers.get("Idempotency-Key") or self.id
        if self.section is LIMIT and (wait := self.limited(who)):
            if self.quirk == "a refused request is queued":
                later(0.4, lambda: self.refs.append(body["ref"]))
            if self.quirk == "a refusal is stored":
                self.keys.setdefault(key, (body, None))
            return self.error(429, {"Retry-After": wait})
        if key in self.keys:
            first, shown = self.keys[key]
            if first != body:
                return self.error(422)
            if shown is None:
                return self.error(429, {"Retry-After": "1"})
            self.replays += 1
            self.log.append(f"replayed {key[1]}" if self.quirk != "the line names no key" else "replayed")
            return reply(shown, 201)
        order = {"id": str(uuid.uuid4()), "status": "open", "version": 9, "owner": "other" if who == OTHER else "owner", **body}
        if self.quirk == "numeric ids":
            order["id"] = str(len(self.orders) + 1)
        self.orders[order["id"]] = order
        self.refs.append(body["ref"])
        failing = body["to"].get("city") == "Nowhere"
        if self.section in (SETTLES, ROLLBACK):
            self.work(order, failing)
        shown = {**order, **{
            "born in capitals": {"status": "OPEN"},
            "numeric ids": {"id": len(self.orders)},
            "a success has a null error": {"error": {"code": None}},
            "only the response says failed": {"status": "failed" if failing else "open"},
        }.get(self.quirk, {})}
        if self.quirk == "stored with no state":
            order["status"] = "none"
        if self.quirk == "only the id comes back":
            shown = {"id": order["id"]}
        if self.quirk == "a failure is a 402 with the order" and failing:
            self.move(order, "failed")
            return reply({**order, "error": {"code": "declined"}}, 402)
        self.keys[key] = body, shown
        return reply(shown, 201)

    def work(self, order, failing):
        self.applied[order["id"]] = 1 if failing else 2
        delay = {"settles late": 2.7, "settles just in time": 1.6}.get(self.quirk, 0.1)
        end = "failed" if failing else "paid"
        if failing and self.quirk == "only the response says failed":
            return
        if self.quirk == "ends in an undeclared state":
            end = "done"
        if self.quirk == "every other one is stuck" and len(self.orders) % 2 == 0:
            return
        if failing and self.quirk == "a later step writes paid over failed":
            later(0.5, lambda: self.move(order, "paid"))
        if self.quirk == "a second worker reopens it":
            later(0.5, lambda: self.move(order, "open"))
        later(delay, lambda: self.move(order, end))

    def move(self, order, state):
        if order["status"] != state:
            order.update(status=state, version=order["version"] + (self.quirk != "void keeps the version" or state != "void"))

    def read(self, order):
        return reply({
            "read gives the newest order": list(self.orders.values())[-1],
            "read gives the oldest order": next(iter(self.orders.values())),
            "read gives null": None,
            "read gives an empty order": {"id": None, "status": None},
            "read leaves out the id": {name: value for name, value in order.items() if name != "id"},
            "read gives a longer id": {**order, "id": order["id"] + "0"},
            "versions are text": {**order, "version": str(order["version"])},
            "a void order has a null id": {**order, "id": None if order["status"] == "void" else order["id"]},
        }.get(self.quirk, order))

    def act(self, order, state):
        if order["status"] != "open" or order.get("queued"):
            if self.quirk == "a refused action is saved":
                self.move(order, state)
            if self.quirk == "a refused action is queued":
                later(0.4, lambda: self.move(order, state))
            return self.error(409)
        if self.quirk == "an action is not saved":
            return reply({**order, "status": state, "version": order["version"] + 1})
        if self.quirk == "actions are queued":
            order["queued"] = True
            later(0.2, lambda: self.move(order, state))
            return reply({}, 202)
        self.move(order, state)
        return reply(order)

    def update(self, order, body):
        stale = str(body["version"]) != str(order["version"])
        if not stale or self.quirk == "a stale update is saved":
            order.update(note=body["note"], version=order["version"] + (not stale))
        return self.error(409) if stale else reply(order)

    def undo(self, name):
        def apply(count, delay=0.3):
            later(delay, lambda: self.applied.update({name: count}))

        if self.orders[name]["status"] != "failed":
            if self.quirk == "a success is undone later":
                apply(0, 0.5)
            return self.error(409)
        again = self.orders[name].get("undone")
        self.orders[name]["undone"] = True
        if again and self.quirk == "a second undo gets a 409":
            return self.error(409)
        if again and self.quirk == "a second undo refunds later":
            apply(-1, 0.5)
        elif not again:
            apply(0)
        return reply({}, 202)


CASES = [
    ("auth.required", ACTIONS, "fail", ["a token's start will do", "an empty token will do", "a token's case is ignored"]),
    ("auth.short-lived", ACTIONS, "fail", ["token never expires", "token has no iat", "token was issued long ago", "clock behind, long token"]),
    ("auth.short-lived", ACTIONS, "pass", ["clock ahead, short token"]),
    ("lifecycle.initial", SETTLES, "fail", ["born in capitals"]),
    ("lifecycle.initial", ACTIONS, "pass", ["only the id comes back"]),
    ("lifecycle.transitions", ACTIONS, "fail", ["stored with no state"]),
    ("lifecycle.transitions", SETTLES, "fail", ["a second worker reopens it"]),
    ("lifecycle.readable", ACTIONS, "fail", ["read gives the newest order", "read gives the oldest order", "read gives a longer id"]),
    ("lifecycle.readable", ACTIONS, "inconclusive", ["read gives null", "read gives an empty order"]),
    ("lifecycle.readable", ACTIONS, "pass", ["numeric ids", "read leaves out the id"]),
    ("lifecycle.settles", SETTLES, "fail", ["settles late", "ends in an undeclared state", "every other one is stuck"]),
    ("lifecycle.settles", SETTLES, "pass", ["settles just in time", "only the id comes back"]),
    ("lifecycle.version", ACTIONS, "fail", ["void keeps the version"]),
    ("lifecycle.version", ACTIONS, "pass", ["versions are text"]),
    ("lifecycle.actions", ACTIONS, "fail", ["an action is not saved", "a refused action is saved", "a refused action is queued"]),
    ("lifecycle.actions", ACTIONS, "pass", ["actions are queued"]),
    ("lifecycle.race", ACTIONS, "fail", ["a refused action is saved", "a refused action is queued", "a stale update is saved"]),
    ("lifecycle.race", ACTIONS, "pass", ["actions are queued"]),
    ("lifecycle.stale-update", ACTIONS, "fail", ["a stale update is saved"]),
    ("rollback.status", ROLLBACK, "fail", ["only the response says failed", "a later step writes paid over failed"]),
    ("rollback.status", ROLLBACK, "pass", ["a failure is a 402 with the order", "settles just in time"]),
    ("rollback.compensates", ROLLBACK, "fail", ["a second undo refunds later"]),
    ("rollback.compensates", ROLLBACK, "pass", ["a second undo gets a 409"]),
    ("rollback.spares-success", ROLLBACK, "fail", ["a success is undone later"]),
    ("errors.not-found", ACTIONS, "fail", ["a well-formed unknown id is null"]),
    ("errors.consistent", ACTIONS, "fail", ["409 has the code of 404"]),
    ("errors.not-in-success", ACTIONS, "pass", ["a success has a null error"]),
    ("errors.retryable", ACTIONS, "fail", ["401 is retryable, as text"]),
    ("errors.no-internals", ACTIONS, "fail", ["laravel", "node esm"]),
    ("errors.no-internals", ACTIONS, "pass", ["jackson's place"]),
    ("trace.unique", ACTIONS, "fail", ["id by connection", "id by content"]),
    ("trace.matches", ACTIONS, "fail", ["409 has another id"]),
    ("trace.trace-id", ACTIONS, "fail", ["tracing is off"]),
    ("schema.request", ACTIONS, "fail", ["digits pass for a number", "a fraction is cut off", "null passes for a number", "nested members are not checked"]),
    ("schema.response", ACTIONS, "fail", ["a void order has a null id"]),
    ("logs.request-id", ACTIONS, "fail", ["errors are not logged"]),
    ("logs.signals", ACTIONS, "fail", ["the line names no key"]),
    ("logs.no-secrets", ACTIONS, "fail", ["headers of a bad body are logged"]),
    ("metrics.signals", ACTIONS, "pass", ["odd labels"]),
    ("rate.retry-after", LIMIT, "fail", ["wait in ms", "wait as a Unix time"]),
    ("rate.retry-after", LIMIT, "pass", ["clock ahead, wait as a date", "clock behind, wait as a date"]),
    ("rate.recovers", LIMIT, "fail", ["wait of 0"]),
    ("rate.recovers", LIMIT, "pass", ["clock ahead, wait as a date", "clock behind, wait as a date"]),
    ("rate.no-effect", LIMIT, "fail", ["a refused request is queued"]),
    ("rate.key-survives", LIMIT, "fail", ["a refusal is stored"]),
]


def audit(bench, quirk, section, *flags):
    api = Orders(quirk, section)
    contract = bench.contract(bench.serve(api).url, CONTRACT % (api.token, READER, OTHER))
    return bench.run(contract, bench.write("more.yaml", section), *flags)


@each({f"{check}: {quirk}": (check, section, verdict, quirk) for check, section, verdict, quirks in CASES for quirk in quirks})
def test_verdict(bench, case):
    check, section, verdict, quirk = case
    found = audit(bench, quirk, section, "--only", check).check(check)
    assert found["verdict"] in ({"fail", "warn"} if verdict == "fail" else {verdict}), (found["verdict"], found["message"])


@each({"actions": ACTIONS, "rollback": ROLLBACK})
def test_with_no_quirk_all_pass(bench, section):
    audit(bench, "", section, "--skip=idempotency.*", "--skip=schema.explicit", "--skip=auth.short-lived").is_clean()
