"""A small payments API for explore, with designs that are correct and faults that are not."""

import json
import random
import threading
import time
import urllib.request
import uuid
from dataclasses import dataclass, field
from typing import Any

from .bench import Bench
from .server import Request, Response, reply

CONTRACT = """
    limits: {settle: 2s, quiet: 50ms}
    errors: {code: $.code, conflict: 409}
    operations:
      pay:
        request: {path: /payments, json: {reference: "${ref}"}}
        version: $.version
        effects: {path: "/references/${ref}", count: $.count}
        read: {path: "/payments/${id}"}
        update: {method: PATCH, path: "/payments/${id}", json: {version: "${version}"}}
        lifecycle: {initial: [held], transitions: {held: [captured, canceled, settled], captured: [settled]}}
        actions:
          capture: {request: {path: "/payments/${id}/capture", json: {}}, from: [held], to: captured}
          cancel: {request: {path: "/payments/${id}/cancel", json: {}}, from: [held], to: canceled}
          refund:
            request: {path: "/payments/${id}/refund", json: {}}
            from: [captured]
            at_most: 2
            effects: {path: "/payments/${id}", count: $.refunds}
        invariants:
          covered: [{send: {path: "/payments/${id}"}, expect: {json: {$.balance: {ge: 0}}}}]
    receiver:
      operation: pay
      path: /events
      signature: {scheme: x-signature, secret: any}
      sequence: [settled]
      event: {json: {id: "${event_id}", payment: "${resource_id}"}}
      effects: {path: "/references/${event_id}", count: $.count}
"""
IN_FLIGHT = "idempotency: {in_flight: {status: 409, code: in_flight}}"
WORK = 0.003


def refusal(code: str, status: int = 409) -> Response:
    return reply({"code": code}, status)


@dataclass
class Payment:
    view: dict[str, Any]
    lock: threading.Lock = field(default_factory=threading.Lock)


class Wallets:
    def __init__(self, bench: Bench, *switches: str, provider: str = "") -> None:
        self.on, self.provider = set(switches), provider
        self.payments: dict[str, Payment] = {}
        self.counts: dict[str, int] = {}
        self.keys: dict[str, Response | None] = {}
        self.guard = threading.Lock()
        self.server = bench.serve(self.respond)
        self.url = self.server.url

    def respond(self, request: Request) -> Response:
        answer = self.route(request)
        return Response(502, b"Bad Gateway") if "noisy" in self.on and random.random() < 0.03 else answer

    def route(self, request: Request) -> Response:
        parts = request.target.split("/")[1:]
        if parts[0] == "references":
            return reply({"count": self.counts.get(parts[1], 0)})
        if request.method == "GET":
            return reply(self.payments[parts[1]].view)
        if request.method == "DELETE":
            del self.payments[parts[1]]
            return reply({})
        if parts[0] == "events":
            return self.take_event(request.json())
        return self.once(request, parts)

    def once(self, request: Request, parts: list[str]) -> Response:
        key = request.headers["Idempotency-Key"]
        if "slow-repeats" in self.on and key in self.keys:
            time.sleep(2.1)
        with self.guard:
            if key in self.keys:
                return self.keys[key] or refusal("in_flight")
            self.keys[key] = None
        answer = self.create(request.json()) if len(parts) == 1 else self.write(request, parts, key)
        with self.guard:
            if answer.status < 300 or (answer.status == 409 and "stored-refusals" in self.on):
                self.keys[key] = answer
            elif "stuck-refusals" not in self.on:
                del self.keys[key]
        return answer

    def count(self, name: str) -> None:
        self.counts[name] = self.counts.get(name, 0) + 1

    def create(self, body: Any) -> Response:
        view = {"id": uuid.uuid4().hex, "status": "held", "version": 1, "refunds": 0, "balance": 100}
        self.payments[view["id"]] = Payment(view)
        self.count(body["reference"])
        return reply(view, 201)

    def write(self, request: Request, parts: list[str], key: str) -> Response:
        payment = self.payments.get(parts[1])
        if not payment:
            return refusal("gone", 404)
        if not payment.lock.acquire(blocking="busy" not in self.on):
            return refusal("busy")
        try:
            time.sleep(WORK)
            if request.method == "PATCH":
                is_current = request.json()["version"] == payment.view["version"] or "any-version" in self.on
                return self.commit(payment) if is_current else refusal("old_version")
            return self.refund(payment, key) if parts[2] == "refund" else self.decide(payment, parts[2])
        finally:
            payment.lock.release()

    def commit(self, payment: Payment, **changes: object) -> Response:
        payment.view = {**payment.view, **changes, "version": payment.view["version"] + 1}
        return reply(payment.view)

    def decide(self, payment: Payment, action: str) -> Response:
        if payment.view["status"] != "held":
            return refusal("wrong_state", 400 if "undeclared" in self.on else 409)
        return self.commit(payment, status="captured" if action == "capture" else "canceled")

    def refund(self, payment: Payment, key: str) -> Response:
        view = payment.view
        most = 1 if "one-refund" in self.on else 3 if "three-refunds" in self.on else 2
        if view["status"] != "captured" or view["refunds"] >= most:
            return refusal("wrong_state")
        if "refund-fails" in self.on or (self.provider and not self.call_provider(view["id"], key)):
            return refusal("internal", 500)
        booked = 0 if "lost-refund" in self.on else 1
        return self.commit(payment, refunds=view["refunds"] + booked, balance=view["balance"] - (60 if "overdrawn" in self.on else 40))

    def call_provider(self, payment: str, key: str) -> bool:
        for _ in range(2):
            headers = {"Idempotency-Key": uuid.uuid4().hex if "fresh-provider-key" in self.on else key}
            try:
                call = urllib.request.Request(f"{self.provider}/refunds", json.dumps({"payment": payment}).encode(), headers)
                urllib.request.urlopen(call, timeout=60).close()
                return True
            except OSError:
                continue
        return False

    def take_event(self, event: Any) -> Response:
        if "events-refused" in self.on and event["payment"] in self.payments:
            return refusal("later", 503)
        if "queue" in self.on:
            threading.Timer(random.uniform(0, 0.05), self.apply, [event]).start()
        else:
            self.apply(event)
        return reply({})

    def apply(self, event: Any) -> None:
        if not (payment := self.payments.get(event["payment"])):
            return
        with payment.lock:
            time.sleep(WORK)
            if payment.view["status"] in ("held", "captured"):
                self.commit(payment, status="settled")
                if "silent-event" not in self.on:
                    self.count(event["id"])
