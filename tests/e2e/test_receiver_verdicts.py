"""Receivers with one subtle fault, and correct ones with one odd habit."""

import hashlib
import hmac
import json
import threading
import time
from collections import Counter
from email.utils import formatdate

from support import Response, each, reply
from support.timing import COMPANY_WAIT, Rendezvous

STATES = ["drafted", "sent", "paid"]
CONTRACT = """
limits: {settle: 1s, quiet: 50ms}
receiver:
  path: /hook
  signature:
    secret: hook-secret-51c7
    signed: ${timestamp}.${body_sha256('hex')}
    list: {item: "${signature}", separator: " "}
    headers: {X-Time: "${timestamp}", X-Digest: "${body_sha256('hex')}", X-Signature: "${signatures}"}
  sequence: [drafted, sent, paid]
  event:
    json: {id: "${event_id}", type: "invoice.${state}", at: "${occurred_unix}", invoice: "${resource_id}"}
  effects: {path: "/events/${event_id}", count: $.count}
  state: {path: "/invoices/${resource_id}", value: $.status}
"""
KNOWN_MEMBERS = {"id", "type", "at", "invoice"}
ITEM = '{id: "${event_id}", type: "invoice.${state}", at: "${occurred_unix}", invoice: "${resource_id}"}'
BATCH = f"receiver: {{batch: $, event: {{json: [{ITEM}]}}}}"
ITEMISED = f"""
receiver:
  batch: $
  event: {{json: [{ITEM}]}}
  signature:
    signed: "${{field('$[0].id')}}"
    into: $[0].signature
    each: $
    list: null
    headers: null
"""
TOPIC = 'receiver: {event: {headers: {X-Topic: "${state}"}}}'
STATED = "receiver: {tolerance: 5m}"
ACCENT = f"receiver: {{event: {{json: {ITEM.replace('{', '{name: Zoë, ', 1)}}}}}"
BY_STATE = "receiver: {effects: null}"
ONE_ROW = 'receiver: {effects: {path: "/events/${event_id}", items: $.row}}'
NO_PROBE = "receiver: {effects: null, state: null}"
BY_OPERATION = """
operations:
  create: {request: {path: /invoices, json: {reference: "${ref}"}}, idempotency: false}
receiver: {operation: create}
"""


def mac(text):
    return hmac.new(b"hook-secret-51c7", text.encode(), hashlib.sha256).hexdigest()


class Receiver:
    """Correct, but for its habits."""

    def __init__(self, *habits, clock=0, date=None):
        self.habits, self.clock, self.date = set(habits), clock, clock if date is None else date
        self.lock, self.racers = threading.Lock(), Rendezvous()
        self.stored, self.paid = threading.Condition(self.lock), set()
        self.seen, self.effects, self.states, self.times, self.refusals = set(), Counter(), {}, {}, Counter()
        self.latest, self.running, self.is_failing = {}, Counter(), False

    def __call__(self, request):
        answer = self.respond(request)
        answer.headers.append(("Date", formatdate(time.time() + self.date, usegmt=True)))
        return answer

    def respond(self, request):
        kind, _, name = request.target[1:].partition("/")
        if kind == "events":
            return reply({"count": self.effects[name], **({"row": {"id": name}} if self.effects[name] else {})})
        if kind == "fail-next":
            self.is_failing = True
            return Response()
        if kind == "invoices" and request.method == "POST":
            name = "inv-" + request.json()["reference"]
            self.states[name] = "new"
            return reply({"id": name}, 201)
        if kind == "invoices":
            return reply({"status": "paid" if "born paid" in self.habits else self.states.get(name, "new")})
        body = request.json()
        events = body if isinstance(body, list) else [body]
        if "itemised" in self.habits:
            checked = [events[0], events[-1]] if "verifies the ends" in self.habits else events
            is_genuine = all(event.get("signature") == mac(event["id"]) for event in checked)
        else:
            is_genuine = self.is_signed(request, events[0]) and self.is_fresh(request, events[0])
        if not is_genuine:
            return Response(200 if "discards" in self.habits else 401)
        if "skips known batch" in self.habits and any(event["id"] in self.seen for event in events):
            return Response()
        return Response(max(self.handle(request, event) for event in events))

    def is_signed(self, request, event):
        headers, habits = request.headers, self.habits
        offered = headers.get("X-Signature", "").split()
        if "reads the first" in habits:
            offered = offered[:1]
        if "reads the ends" in habits:
            offered = offered[:1] + offered[-1:]
        body = request.body.strip() if "trims" in habits else request.body
        if "latin-1" in habits:
            body = body.decode("latin-1").encode()
        digest = headers["X-Digest"] if "trusts digest" in habits else hashlib.sha256(body).hexdigest()
        if not offered and "remembers unsigned" in habits:
            self.seen.add(event["id"])
        return (mac(f"{headers['X-Time']}.{digest}") in offered
                or ("any two" in habits and len(offered) == 2)
                or ("no headers, no check" in habits and "X-Time" not in headers)
                or ("verifies only paid" in habits and event["type"] != "invoice.paid"))

    def is_fresh(self, request, event):
        stamp = request.headers.get("X-Time", str(int(time.time())))
        if not stamp.isdecimal() and not ("float" in self.habits and stamp == "NaN"):
            return False
        age = time.time() + self.clock - float(stamp)
        if age > 300 and "remembers old" in self.habits:
            self.seen.add(event["id"])
        return not (age > (480 if "lenient" in self.habits else 300) or
                    age < (-3600 if "an hour ahead" in self.habits else -300))

    def handle(self, request, event):
        habits, invoice = self.habits, event["invoice"]
        state = request.headers["X-Topic"] if "trusts topic" in habits else event["type"].removeprefix("invoice.")
        if state not in STATES:
            return 400 if "known types only" in habits else 200
        if not set(event) <= KNOWN_MEMBERS | {"name"} and habits & {"strict", "drops unknown"}:
            return 400 if "strict" in habits else 200
        if "needs invoice" in habits and invoice not in self.states:
            return 404
        if answer := self.contend(event, state):
            return answer
        before = self.rank(invoice)
        if "lost update" in habits and self.racers.meet(invoice) and state != "paid":
            with self.stored:
                self.stored.wait_for(lambda: invoice in self.paid, COMPANY_WAIT)
        with self.stored:
            if state == "paid":
                self.paid.add(invoice)
                self.stored.notify_all()
            return self.store(event, state, before if "lost update" in habits else self.rank(invoice))

    def contend(self, event, state):
        """What a copy gets that comes while another is being handled, if the receiver has a habit for that."""
        habits, name = self.habits, event["id"]
        if not habits & {"losers get a 500", "losers are queued", "all deadlock", "winner is lost", "locks only paid"} or name in self.seen:
            return None
        with self.lock:
            self.running[name] += 1
            is_loser = self.running[name] > 1
        has_met = not habits & {"losers get a 500", "all deadlock"} and self.racers.meet(name)  # those pass either way
        time.sleep(0.1)
        with self.lock:
            is_crowded = has_met or is_loser or self.running[name] > 1
            self.running[name] -= 1
        if is_crowded and habits & {"all deadlock", "winner is lost"}:
            return 503 if "all deadlock" in habits else 200
        if is_loser and ("losers are queued" in habits or ("locks only paid" in habits and state != "paid")):
            threading.Timer(0.5, self.effects.update, ([name],)).start()
        return is_loser and (500 if "losers get a 500" in habits else 200)

    def rank(self, invoice):
        return ["new", *STATES].index(self.states.get(invoice, "new"))

    def store(self, event, state, rank):
        habits, invoice, wanted = self.habits, event["invoice"], STATES.index(state) + 1
        if "remembers latest" in habits:
            is_known = self.latest.get(invoice) == event["id"]
        else:
            is_known = event["id"] in self.seen and not ("dedupes only paid" in habits and state != "paid")
        if is_known:
            return 200
        if self.is_failing:
            self.is_failing = False
            self.seen.add(event["id"])
            return 500
        if "no jumps" in habits and wanted > rank + 1:
            self.refusals[event["id"]] = 1
            return 409
        if "slow to unblock" in habits and self.refusals[event["id"]]:
            self.refusals[event["id"]] -= 1
            return 409
        self.seen.add(event["id"])
        self.latest[invoice] = event["id"]
        self.effects[event["id"]] += 1
        if wanted < rank and event["at"] > self.times[invoice]:
            if f"reopens as {state}" in habits:
                self.states[invoice] = state
            if "reopens late" in habits:
                threading.Timer(0.5, self.states.update, ({invoice: state},)).start()
            if "refuses to go back" in habits:
                return 409
        is_tie = self.times.get(invoice) == event["at"]
        if (wanted > rank and not (is_tie and "tie to first" in habits)) or (is_tie and "tie to last" in habits):
            self.states[invoice], self.times[invoice] = state, event["at"]
        return 200


def audit(bench, receiver, only, *layers):
    server = bench.serve(receiver)
    files = [bench.write(f"layer-{i}.yaml", "kontrak: 1\n" + layer) for i, layer in enumerate(layers)]
    return bench.run(bench.contract(server.url, CONTRACT), *files, "--only", f"receiver.{only}")


# The habits, the check, its verdict, a case that it names, and a layer over the contract.
FAULTS = {
    "digest never compared": (["trusts digest"], "forged", "fail", "another body"),
    "any two signatures": (["any two"], "forged", "fail", "both wrong"),
    "no headers": (["no headers, no check"], "forged", "fail", "none of the scheme's headers"),
    "one handler verifies": (["verifies only paid"], "forged", "fail", "for drafted"),
    "tolerance too long": (["lenient"], "stale", "fail", "6 min old", STATED),
    "NaN": (["float"], "future", "warn", "NaN"),
    "an hour ahead": (["an hour ahead"], "future", "warn", "11 min ahead"),
    "trimmed body": (["trims"], "raw-body", "fail", "odd spacing"),
    "wrong charset, discarded": (["latin-1", "discards"], "raw-body", "fail", "raw UTF-8"),
    "no room for UTF-8": (["strict"], "raw-body", "inconclusive", "accent"),
    "unsigned event poisons": (["remembers unsigned"], "poison", "fail", "no signature"),
    "old event poisons": (["remembers old"], "poison", "fail", "old signature"),
    "only the latest id": (["remembers latest"], "duplicate", "fail", "the last event"),
    "only the last type": (["dedupes only paid"], "duplicate", "fail", "the first event"),
    "type made from the state": (["known types only"], "tolerant", "warn", "unknown type"),
    "unknown field dropped": (["drops unknown"], "tolerant", "warn", "dropped"),
    "topic": (["trusts topic"], "unsigned-state", "fail", "the first event", TOPIC),
    "topic, with no jumps": (["trusts topic", "no jumps"], "unsigned-state", "fail", "after the earlier", TOPIC),
    "lost update": (["lost update"], "race", "fail", "all events"),
    "tie to the first": (["tie to first"], "same-time", "warn", "in order"),
    "tie to the last": (["tie to last"], "same-time", "warn", "in reverse"),
    "known batch skipped": (["skips known batch"], "batch", "fail", "came before", BATCH),
    "middle item unverified": (["itemised", "verifies the ends"], "batch", "fail", "forged", ITEMISED),
    "a second signature is dropped": (["reads the first", "discards"], "rotation", "warn", "took no effect"),
    "a middle signature is not read": (["reads the ends"], "rotation", "warn", "between two"),
    "losers act late": (["losers are queued"], "concurrent", "fail", "exactly once"),
    "no copy acts": (["winner is lost"], "concurrent", "fail", "exactly once"),
    "only the last type is locked": (["locks only paid"], "concurrent", "fail", "the first event"),
    "back to the first state": (["reopens as drafted"], "final-stays", "warn", "drafted"),
    "back by one state": (["reopens as sent"], "final-stays", "warn", "sent"),
    "back after a while": (["reopens late"], "final-stays", "warn", "last state"),
    "discards, with no probe": (["discards"], "forged", "inconclusive", "probe", NO_PROBE),
    "discards old ones, with no probe": (["discards"], "stale", "inconclusive", "probe", NO_PROBE),
    "discards, and is taken at its word": (["discards"], "forged", "fail", "wrong", NO_PROBE, "trust_responses: true"),
    "a probe that finds one row": (["remembers latest"], "duplicate", "inconclusive", "count to two", ONE_ROW),
    "state proves nothing": (["born paid"], "accepts", "inconclusive", "before that event", BY_STATE),
}


@each(FAULTS)
def test_fault_is_found(bench, case):
    habits, name, verdict, words, *layers = case
    run = audit(bench, Receiver(*habits), name, *layers).finds({f"receiver.{name}": verdict})
    check = run.check(f"receiver.{name}")
    assert words in json.dumps([check["message"], check.get("findings")]), check


CORRECT = {
    "tolerance not stated": (["lenient"], "stale"),
    "strict, with an accent of its own": (["strict"], "raw-body", ACCENT),
    "topic ignored": ([], "unsigned-state", TOPIC),
    "refuses twice, out of order": (["no jumps", "slow to unblock"], "out-of-order"),
    "refuses twice, in a race": (["no jumps", "slow to unblock"], "race"),
    "tainted batch discarded": (["itemised", "discards"], "batch", ITEMISED),
    "rotation, with no jumps": (["no jumps"], "rotation"),
    "losers get a 500": (["losers get a 500"], "concurrent"),
    "all copies deadlock": (["all deadlock"], "concurrent"),
    "refuses to go back": (["refuses to go back", "no jumps"], "final-stays"),
    "forgeries seen by state": (["discards"], "forged", BY_STATE),
    "refusals taken at their word": ([], "forged", NO_PROBE, "receiver: {trust_responses: true}"),
    "forgeries seen by one row": ([], "forged", ONE_ROW),
    "batch seen by state": ([], "batch", BATCH, BY_STATE),
}


@each(CORRECT)
def test_odd_receiver_passes(bench, case):
    habits, name, *layers = case
    audit(bench, Receiver(*habits), name, *layers).exits(0).finds({f"receiver.{name}": "pass"})


def not_passed(run):
    return {check["id"] for check in run.result["checks"] if check["id"].startswith("receiver.") and check["verdict"] != "pass"}


def test_every_check_works_on_what_an_operation_makes(bench):
    run = audit(bench, Receiver("needs invoice"), "*", BY_OPERATION, BATCH, TOPIC).exits(0)
    assert not_passed(run) == {"receiver.after-failure"}


def test_a_fault_is_found_on_what_an_operation_makes(bench):
    audit(bench, Receiver("needs invoice", "lost update"), "race", BY_OPERATION).finds({"receiver.race": "fail"})


def test_batch_must_point_at_a_batch_of_one(bench):
    audit(bench, Receiver(), "batch", "receiver: {batch: $.events}").refuses("batch", "one item")


CLOCKS = {
    "ahead": (Receiver(clock=900), [], "pass"),
    "behind, discarding, seen by state": (Receiver("discards", clock=-900), [BY_STATE], "pass"),
    "ahead and lenient": (Receiver("lenient", clock=900), [], "fail"),
    "only the proxy's is off": (Receiver(date=900), [], "pass"),
}


@each(CLOCKS)
def test_timestamps_follow_the_receivers_clock(bench, case):
    receiver, layers, verdict = case
    run = audit(bench, receiver, "stale", STATED, *layers).finds({"receiver.stale": verdict})
    assert any("the target's clock is" in note for note in run.result["notes"])


def test_a_delivery_that_was_refused_for_the_skew_is_sent_again(bench):
    server = bench.serve(Receiver(clock=900))
    bench.scenario(server.url, "- deliver: drafted", top=CONTRACT).exits(0)
    assert server.targets() == ["/hook", "/hook"]


def test_a_forgery_that_a_gateway_lost_is_sent_again(bench):
    receiver, lost = Receiver("no headers, no check"), []

    def gateway(request):
        if request.method == "POST" and "X-Time" not in request.headers and len(lost) < 2:
            lost.append(request)
            return Response(502)
        return receiver(request)

    audit(bench, gateway, "forged").finds({"receiver.forged": "fail"})


def test_the_event_after_fail_next_goes_to_the_replica_that_the_hook_reached(bench):
    sticky, other = Receiver(), Receiver()
    other.seen, other.effects, other.states, other.times = sticky.seen, sticky.effects, sticky.states, sticky.times
    layer = f"hooks: {{fail_next: {{method: POST, path: /fail-next}}}}\nreplicas: [{bench.serve(other).url}, {bench.serve(other).url}]"
    audit(bench, sticky, "after-failure", layer).finds({"receiver.after-failure": "fail"})
