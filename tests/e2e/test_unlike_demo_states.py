"""Lifecycles and webhook receivers that are built unlike the demo, each correct and with one fault."""

import math
import threading
import time

from support import Response, each, reply
from support.keys import github_signature
from support.shop import Ledger

MOVES = {"pay": ("open", "paid"), "void": ("open", "void"), "refund": ("paid", "refunded")}
INVOICES = """
limits: {settle: 1s, quiet: 50ms}
idempotency: false
operations:
  bill:
    request: {path: /invoices, json: {ref: "${ref}"}}
    read: {path: "/invoices/${id}"}
    update: {path: "/invoices/${id}/edit", json: {version: "${version}"}}
    version: $.version
    lifecycle: {initial: [open], transitions: {open: [paid, void], paid: [refunded]}, final: [paid, void, refunded]}
    actions:
""" + "".join(f'      {name}: {{request: {{method: POST, path: "/invoices/${{id}}/{name}"}}, from: [{start}], to: {end}}}\n'
              for name, (start, end) in MOVES.items())


class Invoices:
    """Only actions move them, and reads come from a replica."""

    def __init__(self, lag, fault=""):
        self.lag, self.fault, self.lock, self.histories = lag, fault, threading.Lock(), []

    def __call__(self, request):
        _, number, action = [*request.target[1:].split("/"), "", ""][:3]
        with self.lock:
            if not number:
                self.histories.append(Ledger(self.lag))
                return self.store({"id": len(self.histories), "version": 0}, "open")
            history = self.histories[int(number) - 1] if int(number) <= len(self.histories) else Ledger()
            if not action:
                return reply(history.shown()[-1]) if history.shown() else Response(404)
            return self.act(history.entries[-1][1], action, request)

    def act(self, invoice, action, request):
        if action == "edit":
            is_current = request.json()["version"] == invoice["version"] or self.fault == "last-write-wins"
            return self.store(invoice, invoice["status"]) if is_current else Response(409)
        start, end = MOVES[action]
        if invoice["status"] == start or self.fault == "any-state":
            return self.store(invoice, end)
        if self.fault == "refuses-but-acts":
            self.store(invoice, end)
        return Response(409)

    def store(self, invoice, status):
        is_frozen = self.fault == "frozen-version" and invoice["version"]
        invoice = {**invoice, "status": status, "version": invoice["version"] + (not is_frozen)}
        self.histories[invoice["id"] - 1].add(invoice)
        return reply(invoice)


@each({"at once": 0, "lagging": 0.3})
def test_invoices_moved_by_actions_pass(bench, lag):
    outcome = bench.run(bench.contract(bench.serve(Invoices(lag)).url, INVOICES), "--only", "lifecycle.*")
    outcome.is_clean().finds({f"lifecycle.{name}": "pass" for name in ("transitions", "version", "actions", "stale-update")})


@each({f"{fault}, lag {lag}": (fault, f"lifecycle.{check}", lag) for lag in (0, 0.3) for fault, check in
       {"any-state": "actions", "refuses-but-acts": "actions", "last-write-wins": "stale-update", "frozen-version": "version"}.items()})
def test_a_faulty_lifecycle_is_found(bench, case):
    fault, check, lag = case
    bench.run(bench.contract(bench.serve(Invoices(lag, fault)).url, INVOICES), "--only", check).finds({check: "fail"})


def test_a_race_lost_behind_a_lagging_read_is_no_fault(bench):
    class PaidAtOnce(Invoices):
        def store(self, invoice, status):
            answer = super().store(invoice, status)
            if status == "open":
                time.sleep(0.3)
                super().store({**invoice, "version": 1}, "paid")
            return answer

    contract = INVOICES.split("      pay:")[0] + '      void: {request: {method: POST, path: "/invoices/${id}/void"}, from: [open], to: void}'
    outcome = bench.run(bench.contract(bench.serve(PaidAtOnce(0.4)).url, contract), "--only", "lifecycle.actions")
    outcome.finds({"lifecycle.actions": "inconclusive"})


STATES = ["new", "paid"]
RECEIVER = """
limits: {settle: 1s, quiet: 50ms, duplicates: 4}
receiver:
  path: /hook
  signature: {scheme: github, secret: hook-secret}
  sequence: [new, paid]
  event: {json: {id: "${event_id}", order: "${resource_id}", state: "${state}"}}
"""
STATE = '  state: {path: "/state/${resource_id}", value: $.state}\n'
BY_ORDER = '  effects: {path: "/count/${resource_id}", count: $.count}\n'
BY_EVENT = '  effects: {path: "/count/${event_id}", count: $.count}\n'
GLOBAL = "  effects: {path: /count, count: $.count}\n"
DRAIN = "hooks: {drain: {method: POST, path: /drain}}"


class Receiver:
    """Answers at once, and queues the work."""

    def __init__(self, fault="", lag=0, counts=STATES):
        self.fault, self.counts, self.lock, self.seen, self.queue = fault, counts, threading.Lock(), set(), Ledger(lag)

    def __call__(self, request):
        route, _, name = request.target[1:].partition("/")
        with self.lock:
            if route == "hook":
                return self.take(request)
            if route == "drain":
                self.queue.drain()
            events = [event for event in self.queue.shown() if name in ("", event["id"], event["order"])]
        states = [event["state"] for event in events]
        if route != "state":
            return reply({"count": sum(state in self.counts for state in states)})
        if not states:
            return Response(404)
        return reply({"state": states[-1] if self.fault == "last-wins" else max(states, key=STATES.index)})

    def take(self, request):
        signature = github_signature("hook-secret", request.body)
        is_genuine = request.headers["X-Hub-Signature-256"] == signature
        if is_genuine or self.fault == "queues-first":
            event = request.json()
            if event["id"] not in self.seen or self.fault == "no-memory":
                self.queue.add(event)
            self.seen.add(event["id"])
        return Response(202 if is_genuine else 401)


RECEIVERS = {
    "a queue": ({"lag": 0.3}, BY_EVENT + STATE),
    "a queue that needs a drain": ({"lag": math.inf}, BY_ORDER + STATE + DRAIN),
    "only the final state counts": ({"lag": 0.2, "counts": ["paid"]}, BY_ORDER),
    "only a state probe": ({"lag": 0.2}, STATE),
    "only a count for the order": ({"lag": 0.2}, BY_ORDER),
    "a global counter that needs a drain": ({"lag": math.inf}, GLOBAL + DRAIN),
    "a lagging global counter": ({"lag": 0.15}, GLOBAL),
}


@each({**RECEIVERS, "responses trusted": ({}, "  trust_responses: true\n")})
def test_a_correct_receiver_passes(bench, style):
    habits, probes = style
    outcome = bench.run(bench.contract(bench.serve(Receiver(**habits)).url, RECEIVER + probes))
    outcome.is_clean().finds({"receiver.forged": "pass"})


@each({f"{fault}, {name}": (fault, check, *style) for name, style in RECEIVERS.items() for fault, check, needs in
       [("queues-first", "forged", ""), ("no-memory", "duplicate", "effects"), ("last-wins", "out-of-order", "state")]
       if needs in style[1]})
def test_a_faulty_receiver_is_found(bench, case):
    fault, check, habits, probes = case
    contract = bench.contract(bench.serve(Receiver(fault, **habits)).url, RECEIVER + probes)
    bench.run(contract, "--only", f"receiver.{check}").finds({f"receiver.{check}": "fail"})
