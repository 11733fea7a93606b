"""The verbs of a user's own checks, each against a store that is correct and one that is not."""

import itertools
import threading
import time
from contextlib import nullcontext
from urllib.parse import parse_qs, urlsplit

from support import ROOT, each, reply
from support.keys import github_signature
from support.shop import Bucket
from support.timing import Rendezvous

SECRET = "a-secret-for-this-test"
EXAMPLES = ROOT / "scenarios/examples"
QUICK = "kontrak: 1\nlimits: {settle: 1s, quiet: 50ms}\n"
MORE = """
kontrak: 1
auth: {bearer: token-of-ours}
identities: {other_tenant: {bearer: token-of-theirs}}
hooks: {fail_next: {path: /fail, json: {reference: "${ref}"}}}
operations:
  create_order:
    version: $.version
    update: {method: PATCH, path: "/orders/${id}", json: {version: "${version}"}}
    cleanup: {method: DELETE, path: "/orders/${id}"}
"""


class Store:
    def __init__(self, fault=""):
        self.fault, self.lock, self.racers = fault, threading.Lock(), Rendezvous()
        self.things, self.keys, self.events, self.failing = {}, {}, set(), set()

    def __call__(self, request):
        url = urlsplit(request.target)
        kind, name, action = (url.path.split("/")[1:] + ["", ""])[:3]
        with nullcontext() if self.fault == "no-lock" else self.lock:
            if kind == "webhooks":
                return self.webhook(request)
            if kind == "fail":
                self.failing.add(request.json()["reference"])
                return reply({})
            if request.method == "GET" and not name:
                wanted = parse_qs(url.query)["reference"]
                return reply({"orders": [it for it in list(self.things.values()) if [it.get("reference")] == wanted]})
            return self.act(request, self.things[name], action) if name else self.create(request)

    def pause(self, subject):
        if self.fault == "no-lock":
            self.racers.meet(subject)

    def add(self, body, tenant):
        name = f"thing-{time.monotonic_ns()}"
        self.things[name] = {**body, "id": name, "status": "open", "receipts": 0, "version": 1, "tenant": tenant}
        return self.things[name]

    def create(self, request):
        body, tenant = request.json(), request.headers["Authorization"]
        key = (tenant, request.headers["Idempotency-Key"])
        if body.get("reference") in self.failing:
            self.failing.clear()
            return reply({}, 500)
        if key[1] and key in self.keys and self.fault != "no-keys":
            if self.fault == "acts-late":
                threading.Timer(0.5, self.add, (body, tenant)).start()
            return reply(self.keys[key][1], 201) if body == self.keys[key][0] else reply({}, 422)
        self.pause(key)
        self.keys[key] = (body, self.add(body, tenant))
        return reply(self.keys[key][1], 201)

    def move(self, order, state):
        if order["status"] != "open":
            return reply({}, 409)
        self.pause(order["id"])
        order.update(status=state, receipts=order["receipts"] + (state == "paid"), version=order["version"] + 1)
        return reply(order)

    def act(self, request, thing, action):
        if request.method == "DELETE":
            return reply(self.things.pop(thing["id"])) if thing["tenant"] == request.headers["Authorization"] else reply({}, 403)
        if request.method == "PATCH":
            if request.json()["version"] != thing["version"] and self.fault != "any-version":
                return reply({}, 409)
            thing["version"] += 1
        if action == "cancel":
            return self.move(thing, "cancelled")
        if action:
            if thing["balance"] < 80:
                return reply({}, 409)
            self.pause(thing["id"])
            thing["balance"] -= 80
        return reply(thing)

    def webhook(self, request):
        right = github_signature(SECRET, request.body)
        event = request.json()
        order = self.things.get(event["order"])
        if request.headers["X-Hub-Signature-256"] != right and self.fault != "no-signature":
            return reply({}, 401)
        if not order:
            return reply({}, 404)
        if order["reference"] in self.failing:
            self.failing.clear()
            self.events |= {event["id"]} if self.fault == "loses-events" else set()
            return reply({}, 500)
        if event["id"] in self.events:
            order["receipts"] += self.fault == "pays-again"
            return reply({})
        self.events.add(event["id"])
        return self.move(order, "paid")


def audit(bench, target, *files, only="mine"):
    return bench.run(*files, bench.write("quick.yaml", QUICK), "--base-url", bench.serve(target).url, "--only", only,
                     env={"WEBHOOK_SECRET": SECRET})


def play(bench, store, steps):
    mine = bench.write("mine.yaml", f"{MORE}checks: [{{id: mine, steps: [{steps}]}}]")
    return audit(bench, store, EXAMPLES / "paid-by-webhook.yaml", mine)


def both_ways(faults):
    return each({f"{name}, {fault or 'correct'}": (subject, fault)
                 for name, (subject, broken) in faults.items() for fault in ("", broken)})


@both_ways({
    "balance": (("balance-race.yaml", "wallet.no-overdraft"), "no-lock"),
    "forgery": (("paid-by-webhook.yaml", "order.paid-once"), "no-signature"),
    "cancel": (("paid-by-webhook.yaml", "order.paid-or-cancelled"), "no-lock"),
})
def test_the_examples_tell_a_fault(bench, case):
    (file, check), fault = case
    audit(bench, Store(fault), EXAMPLES / file, only=check).finds({check: "fail" if fault else "pass"})


@each({"limited": (10, "pass"), "unlimited": (10**6, "fail")})
def test_the_storm_example(bench, case):
    limit, verdict = case
    audit(bench, Bucket(lambda request: reply({}), limit, 10), EXAMPLES / "storm.yaml", only="search.*").finds({"search.throttled": verdict})


ONCE = "{probe: create_order.effects, expect: {value: 1}}"


@both_ways({
    "replay": ("{call: create_order}, {call: create_order, expect: {outcome: replay}}", "no-keys"),
    "together judges each copy": ("{call: create_order}, {call: create_order, repeat: 3, together: true, expect: {json: {$.id: '${id}'}}}", "no-keys"),
    "copies in a race": (f"{{call: create_order, repeat: 3, together: true}}, {ONCE}", "no-lock"),
    "edit": ("{call: create_order}, {call: create_order, edit: {$.amount: 1}, expect: {outcome: mismatch}}", "no-keys"),
    "shared key": ("{call: create_order, key: k}, {call: create_order, intent: b, key: k, expect: {status: 422}}", "no-keys"),
    "send has the key": ("{call: create_order}, {send: {path: /orders, headers: {Idempotency-Key: '${key}'}, json: {}}, expect: {status: 422}}", "no-keys"),
    "hang-up": (f"{{call: create_order, hangup: 50ms}}, {{wait: 200ms}}, {{call: create_order}}, {ONCE}", "no-keys"),
    "late effect": (f"{{call: create_order, repeat: 2}}, {ONCE}", "acts-late"),
    "stale": ("{call: create_order}, {call: create_order.update}, {call: create_order.update}, "
              "{call: create_order.update, version: stale, expect: {outcome: conflict}}", "any-version"),
    "event makes its order": ("{deliver: paid, repeat: 2}, {probe: receiver.effects, expect: {value: 1}}", "pays-again"),
    "unacknowledged": ("{call: create_order}, {hook: fail_next}, {deliver: paid, expect: {status: 500}}, {deliver: unacknowledged}, "
                       "{probe: receiver.state, expect: {value: paid}}", "loses-events"),
})
def test_a_verb_tells_a_fault(bench, case):
    steps, fault = case
    play(bench, Store(fault), steps).finds({"mine": "fail" if fault else "pass"})


@each({"none is left": ("", "inconclusive"), "one is left": ("{hook: fail_next}, ", "pass")})
def test_a_redelivery_asserts_only_what_it_sends(bench, case):
    fault, verdict = case
    steps = ("{send: {path: /orders, json: {reference: '${ref}'}}, capture: {order: $.id}}, " + fault +
             "{deliver: paid, vars: {resource_id: '${order}'}, hangup: 60s}, {deliver: unacknowledged}")
    play(bench, Store(), steps).finds({"mine": verdict})


@each({"call": ("{call: create_order}", "pass"), "send": ("{send: {path: /orders, json: {reference: '${ref}'}}}", "inconclusive")})
def test_each_probe_of_a_list_must_show_the_effect(bench, case):
    step, verdict = case
    mine = bench.write("mine.yaml", f"""{MORE}    effects:
      - {{path: /orders, query: {{reference: "${{ref}}"}}, items: "$.orders[*]"}}
      - {{path: "/orders/${{id}}", count: $.version}}
checks: [{{id: mine, steps: [{step}, {ONCE}]}}]""")
    audit(bench, Store(), EXAMPLES / "paid-by-webhook.yaml", mine).finds({"mine": verdict})


@each({"one loses": (503, "pass"), "both win": (200, "fail")})
def test_a_race_may_expect_a_503(bench, case):
    second, verdict = case
    statuses, send = itertools.cycle([200, second]), "{send: {method: POST, path: /}}"
    target = bench.serve(lambda request: reply({}, next(statuses)))
    bench.scenario(target.url, f"- {{race: [{send}, {send}], expect: {{tally: {{200: 1, 503: 1}}}}}}").finds({"own.check": verdict})


def test_a_given_resource_takes_the_place_of_the_set_up(bench):
    store = Store()
    play(bench, store, "{deliver: paid, vars: {resource_id: none}, expect: {outcome: not_found}}").exits(0)
    assert not store.keys


def test_what_another_identity_made_is_cleaned_up_as_that_one(bench):
    store = Store()
    play(bench, store, "{call: create_order, as: other_tenant}, {call: create_order, intent: ours}").exits(0)
    assert len(store.keys) == 2 and not store.things


def test_a_later_step_may_change_what_was_counted(bench):
    play(bench, Store(), f"{{call: create_order}}, {ONCE}, {{call: create_order, key: another}}").exits(0)


@each({"every match": ("{$.a[*]: {gt: 0}}", 200, "pass"), "one match off": ("{$.a[*]: 1}", 200, "fail"),
       "no match": ("{$.b[*]: {not_equals: 1}}", 200, "fail"), "the list": ("{$.a[*]: [1, 2]}", 200, "pass"),
       "a 4xx": ("{$.b: {exists: false}}", 404, "pass"), "a 5xx": ("{$.b: {exists: false}}", 500, "fail")})
def test_an_expectation_with_no_status(bench, case):
    json, status, verdict = case
    quoted = json.replace("{$", "{'$").replace(": ", "': ", 1)
    bench.scenario(bench.serve(reply({"a": [1, 2]}, status)).url, f"- {{send: {{path: /}}, expect: {{json: {quoted}}}}}").finds({"own.check": verdict})


def test_a_storm_off_loopback_needs_leave(bench):
    words = (EXAMPLES / "storm.yaml", "--base-url", "http://search.example.invalid", "--only", "search.*", "--dry-run")
    assert "0 would run" in bench.run(*words).exits(0).stdout
    assert "search.throttled (alone)" in bench.run(*words, "--allow-storm").exits(0).stdout


def test_a_storm_on_a_replica_off_loopback_needs_leave(bench):
    # 0.0.0.0 leads to this same server, but is no loopback address.
    url = bench.serve().url
    replicas = bench.write("replicas.yaml", f"replicas: [{url}, {url.replace('127.0.0.1', '0.0.0.0')}]")
    words = (EXAMPLES / "storm.yaml", replicas, "--base-url", url, "--only", "search.*", "--dry-run")
    assert "0 would run" in bench.run(*words).exits(0).stdout
    assert "search.throttled (alone)" in bench.run(*words, "--allow-storm").exits(0).stdout


def test_a_dry_run_counts_deliveries(bench):
    mine = bench.write("mine.yaml", "kontrak: 1\nchecks: [{id: mine, steps: [{deliver: paid, repeat: 120}]}]")
    shown = bench.run(EXAMPLES / "paid-by-webhook.yaml", mine, "--only", "mine", "--dry-run", env={"WEBHOOK_SECRET": SECRET})
    assert "about 121 " in shown.exits(0).stdout


@each({
    "a variable of the set-up": ("{deliver: done, vars: {desk: 2}}", "does not use ${desk}"),
    "a stub for no request": ("{stub: psp.charge, respond: [503], intent: frist}, {deliver: done, intent: first}", '"frist"'),
})
def test_what_would_have_no_effect_is_refused(bench, case):
    steps, cause = case
    contract = bench.contract("http://127.0.0.1:8080", """
        vars: {desk: 1}
        dependencies: {psp: {listen: "127.0.0.1:9090", routes: {charge: {path: /charges}}}}
        receiver: {path: /, signature: {scheme: github, secret: any}, event: {json: {a: 1}}, setup: [{path: "/${desk}"}]}
        """, f"checks: [{{id: mine, steps: [{steps}]}}]")
    bench.kontrak("validate", contract).refuses(cause)


def test_experimental_gets_the_edit(bench):
    bench.kontrak("validate", bench.write("old.yaml", "kontrak: 1\nexperimental: true\n")).refuses("old.yaml:2:1", "delete this line")
