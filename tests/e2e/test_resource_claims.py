"""The auth, lifecycle and rollback checks against subtle faults, and against odd designs that are correct."""

import base64
import itertools
import json
import threading
import time
import uuid

from support import Response, each, only, reply
from support.keys import jwt

OWNER, OTHER, READER = "own-7Hq2xK9mPz4Lw8", "oth-3Vb6nR1cYt5Js0", "red-5Fd8gW2aUe7Xi4"
MOVES = {"pay": (["open"], "paid"), "void": (["open", "held"], "void"), "hold": (["open"], "held"), "ship": (["paid"], "shipped")}
TOP = f"""
limits: {{settle: 600ms, quiet: 50ms}}
idempotency: false
identities: {{other_tenant: {{bearer: {OTHER}}}, read_only: {{bearer: {READER}}}}}
"""
ORDERS = """
operations:
  order:
    request: {path: /orders, json: {ref: "${ref}", cents: 700}}
    effects: {path: "/count/${ref}", count: $.count}
    read: {path: "/orders/${id}"}
    update: {path: "/orders/${id}/edit", json: {version: "${version}", note: ring twice}}
    version: $.version
    lifecycle: {initial: [open], transitions: {open: [paid, void, held], held: [void], paid: [shipped]}}
    actions:
""" + "".join(f'      {name}: {{request: {{method: POST, path: "/orders/${{id}}/{name}"}}, from: {start}, to: {end}}}\n'
              for name, (start, end) in MOVES.items())


JWT = jwt(sub="owner")


class Orders:
    """Correct but for its habits. Each tenant's reads go to the replicas of `lags` in turn."""

    def __init__(self, *habits, lags=(0,)):
        self.habits, self.lags, self.turns = habits, lags, {}
        self.lock, self.histories, self.log = threading.Lock(), {}, []

    def caller(self, request):
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if "cookie" in self.habits:
            token = dict(part.split("=") for part in request.headers.get("Cookie", "sid=").split("; "))["sid"]
        if token.startswith("Basic "):
            token = base64.b64decode(token[6:]).decode(errors="replace").partition(":")[0]
        if "compares the start" in self.habits and token[:12] == OWNER[:12]:
            return OWNER
        if "skips the signature" in self.habits and token.rpartition(".")[0] == JWT.rpartition(".")[0]:
            return OWNER
        if "takes alg none" in self.habits and token.endswith(f".{JWT.split('.')[1]}."):
            return OWNER
        if token == OTHER and "revoked" in self.habits:
            return None
        return {OWNER: OWNER, JWT: OWNER, OTHER: OTHER, READER: READER}.get(token)

    def __call__(self, request):
        kind, name, use = [*request.target[1:].split("/"), "", ""][:3]
        use = use or ("read" if name else "make")
        caller, token = self.caller(request), request.headers.get("Authorization")
        if kind == "log":
            return Response(body="\n".join(self.log).encode())
        self.log.append(f"{request.target} {token if not caller and 'logs bad tokens' in self.habits else ''}")
        if f"open {use}" in self.habits or (token and f"any token for {use}" in self.habits):
            caller = OWNER
        if not caller:
            if f"refuses {use} and does it later" in self.habits:
                threading.Timer(0.3, self.use, (OWNER, name, use, request)).start()
            if name and "hides from strangers" in self.habits:
                return Response(404)
            return reply({"got": token} if f"echoes at {use}" in self.habits else {}, 401)
        try:
            json.loads(request.body or "{}")
        except ValueError:
            return Response(400)
        if kind == "count":
            return reply({"count": sum(history[0][1]["ref"] == name for history in list(self.histories.values()))})
        if use != "read" and caller == READER and f"reader may {use}" not in self.habits:
            return reply({"got": token} if "echoes the reader" in self.habits else {}, 403)
        if use != "read" and caller == OTHER and "other only reads" in self.habits:
            return Response(403)
        if caller == READER or (caller == OTHER and f"foreign {use}" in self.habits):
            return self.use(OWNER, name, use, request, caller)
        if caller == OTHER and use == "read" and (OWNER, name) in self.histories:
            order = self.histories[OWNER, name][-1][1]
            if "foreign summary" in self.habits:
                return reply({"cents": order["cents"]})
            if "foreign error tells" in self.habits:
                return reply({"message": f"{order['ref']} is not yours"}, 403)
            if "foreign is null" in self.habits:
                return reply({"order": None, "self": request.target})
        return self.use(caller, name, use, request, caller)

    def use(self, tenant, name, use, request, caller=None):
        with self.lock:
            if use == "make":
                name = str(sum(owner == tenant for owner, _ in self.histories)) if "ids by tenant" in self.habits else uuid.uuid4().hex
                self.histories[tenant, name] = []
                return self.store(tenant, {**request.json(), "id": name, "version": 0}, status="open")
            history = self.histories.get((tenant, name))
            if history and use == "read":
                moment = time.monotonic() - next(self.turns.setdefault((caller, name), itertools.cycle(self.lags)))
                history = [entry for entry in history if entry[0] <= moment]
            if not history:
                return Response(404)
            order = history[-1][1]
        if use == "read":
            return reply(order)
        if {f"unlocked {use}", "loser writes"} & set(self.habits):
            time.sleep(0.2)
        with self.lock:
            current = history[-1][1]
            judged = order if f"unlocked {use}" in self.habits else current
            if use == "edit":
                return self.edit(tenant, judged, order, request.json())
            start, end = MOVES[use]
            is_allowed = judged["status"] in start and f"no {use} from {judged['status']}" not in self.habits
            if is_allowed or f"{use} from {judged['status']}" in self.habits:
                return self.store(tenant, current, status="shipped" if f"{use} ships" in self.habits else end)
            if "loser writes" in self.habits and order["status"] in start:
                self.store(tenant, current, status=end)
            return Response(409)

    def edit(self, tenant, order, on_arrival, body):
        if "takes a change that it has" in self.habits and order.get("note") == body["note"]:
            return reply(order)
        if body["version"] == order["version"]:
            return self.store(tenant, order, note=body["note"])
        if "conflict writes" in self.habits or ("loser writes" in self.habits and body["version"] == on_arrival["version"]):
            self.store(tenant, order, note=body["note"], version=order["version"])
        return Response(409)

    def store(self, tenant, order, **changes):
        history, order = self.histories[tenant, order["id"]], {**order, "version": order["version"] + 1, **changes}
        history.append((time.monotonic(), order))
        if order["status"] == "paid" and {"reopens", "loses the payment"} & set(self.habits):
            version = order["version"] + (1 if "reopens" in self.habits else -1)
            later = {**order, "status": "open", "version": version}
            history.append((time.monotonic() + 0.3, later))
        return reply(order)


def audit(bench, orders, *checks, auth=f"bearer: {OWNER}", contract=ORDERS):
    path = bench.contract(bench.serve(orders).url, TOP, f"auth: {{{auth}}}", "logs: {path: /log}", contract)
    return bench.run(path, *only(*checks))


AUTH = ("auth.required", "auth.scope", "auth.isolation", "auth.no-echo")
STATES = tuple(f"lifecycle.{name}" for name in ("initial", "transitions", "version", "readable", "actions", "race", "stale-update"))


@each({
    "plain": (Orders(), AUTH + STATES + ("logs.no-secrets",)),
    "replicas that lag": (Orders(lags=(0, 0.3, 0.15)), AUTH + STATES),
    "404 for strangers": (Orders("hides from strangers"), AUTH),
    "a tenant that may not write": (Orders("other only reads"), ("auth.isolation",)),
    "ids by tenant": (Orders("ids by tenant"), ("auth.isolation",)),
    "a 200 with nothing in it": (Orders("foreign is null"), ("auth.isolation",)),
    "a repeated change is taken": (Orders("takes a change that it has"), ("lifecycle.stale-update", "lifecycle.race")),
})
def test_correct_design_passes(bench, case):
    orders, checks = case
    audit(bench, orders, *checks).finds(dict.fromkeys(checks, "pass"))


def test_lag_with_no_version_to_go_by_passes(bench):
    contract = "\n".join(line for line in ORDERS.splitlines() if "version" not in line)
    checks = ("lifecycle.transitions", "lifecycle.actions", "lifecycle.race")
    audit(bench, Orders(lags=(0, 0.3)), *checks, contract=contract).finds(dict.fromkeys(checks, "pass"))


@each({f"{check}: {habit}": (habit, check) for check, habits in {
    "auth.required": ["compares the start", "open read", "open edit", "open ship", "any token for void",
                      "refuses ship and does it later", "refuses edit and does it later"],
    "auth.scope": ["reader may edit", "reader may ship"],
    "auth.isolation": ["foreign read", "foreign edit", "foreign ship", "foreign summary", "foreign error tells"],
    "auth.no-echo": ["echoes at make", "echoes at void", "echoes the reader"],
    "logs.no-secrets": ["logs bad tokens"],
    "lifecycle.actions": ["ship from open", "pay from held", "no void from held", "pay ships"],
    "lifecycle.race": ["unlocked edit", "loser writes"],
    "lifecycle.stale-update": ["conflict writes"],
    "lifecycle.transitions": ["reopens", "loses the payment"],
    "lifecycle.version": ["loses the payment"],
}.items() for habit in habits})
def test_subtle_fault_fails(bench, case):
    habit, check = case
    audit(bench, Orders(habit), check).finds({check: "fail"})


def test_two_actions_that_both_win_fail(bench):
    run = audit(bench, Orders("unlocked pay", "unlocked void"), "lifecycle.race").finds({"lifecycle.race": "fail"})
    assert "pay against void" in [finding["case"] for finding in run.check("lifecycle.race")["findings"]]


@each({"a stranger": ("open read", "auth.required"), "another tenant": ("foreign read", "auth.isolation")})
def test_a_lagging_replica_hides_no_open_read(bench, case):
    habit, check = case
    audit(bench, Orders(habit, "hides from strangers", lags=(0.3, 0)), check).finds({check: "fail"})


def test_a_revoked_tenant_behind_404s_is_no_pass(bench):
    audit(bench, Orders("revoked", "hides from strangers"), "auth.isolation").finds({"auth.isolation": "inconclusive"})


def test_a_public_read_is_no_fault(bench):
    contract = ORDERS.replace('read: {path: "/orders/${id}"', 'read: {as: nobody, path: "/orders/${id}"')
    checks = ("auth.required", "auth.isolation")
    audit(bench, Orders("open read"), *checks, contract=contract).finds(dict.fromkeys(checks, "pass"))


@each({
    "a JWT": (f"bearer: {JWT}", "", "pass"),
    "a JWT whose signature is skipped": (f"bearer: {JWT}", "skips the signature", "fail"),
    "a JWT with alg none": (f"bearer: {JWT}", "takes alg none", "fail"),
    "a key as the user, encoded by hand": (f"header: {{Authorization: Basic {base64.b64encode(f'{OWNER}:X'.encode()).decode()}}}", "", "pass"),
    "a cookie among others": (f"header: {{Cookie: 'sid={OWNER}; theme=a-long-name-of-a-dark-theme'}}", "cookie", "pass"),
})
def test_kind_of_credential(bench, case):
    auth, habit, verdict = case
    audit(bench, Orders(habit), "auth.required", auth=auth).finds({"auth.required": verdict})


@each({"five minutes back": (300, 900, "pass"), "a longer life than it says": (0, 1200, "warn")})
def test_token_whose_iat_is_set_back(bench, case):
    back, life, verdict = case

    def issue(request):
        now = int(time.time())
        return reply({"access_token": jwt(iat=now - back, exp=now + life), "expires_in": 900})

    url = bench.serve(issue).url
    contract = bench.contract(url, f"auth: {{oauth2: {{token_url: '{url}/token', client_id: a, client_secret: {OWNER}}}}}",
                              "max_token_lifetime: 15m", "operations: {order: {request: {path: /orders, json: {}}}}")
    bench.run(contract, "--only", "auth.short-lived").finds({"auth.short-lived": verdict})


TRIPS = """
limits: {settle: 600ms, quiet: 50ms}
idempotency: false
operations:
  book:
    request: {path: /trips, json: {ref: "${ref}", hotel: open}}
    read: {path: "/trips/${id}"}
    lifecycle: {initial: [booked, failed]}
    rollback:
      failing: {$.hotel: full}
      failed: [failed]
      compensate: {method: POST, path: "/trips/${id}/undo"}
      applied: {path: "/trips/${id}", count: $.steps}
"""


class Trips:
    """Undoing is queued, and done a moment later."""

    def __init__(self, fault):
        self.fault, self.trips = fault, {}

    def __call__(self, request):
        _, name, undo = [*request.target[1:].split("/"), "", ""][:3]
        if not name:
            name, has_failed = uuid.uuid4().hex, request.json()["hotel"] == "full"
            self.trips[name] = {"id": name, "status": "failed" if has_failed else "booked", "steps": 3 - has_failed}
        if undo:
            threading.Timer(0.3, self.undo, (self.trips[name],)).start()
        return reply(self.trips[name])

    def undo(self, trip):
        if self.fault == "undoes twice" and trip["status"] == "failed":
            trip["steps"] -= 2
        elif self.fault == "applies again" and trip["steps"] == 0:
            trip["steps"] = 2
        elif self.fault == "undoes a success" or trip["status"] == "failed":
            trip["steps"] = 0


@each({"correct": ("", "pass", "pass"), "undoes twice": ("undoes twice", "fail", "pass"),
       "applies again": ("applies again", "fail", "pass"), "undoes a success": ("undoes a success", "pass", "fail")})
def test_queued_compensation(bench, case):
    fault, compensates, spares = case
    run = bench.run(bench.contract(bench.serve(Trips(fault)).url, TRIPS), "--only", "rollback.*")
    run.finds({"rollback.status": "pass", "rollback.compensates": compensates, "rollback.spares-success": spares})
