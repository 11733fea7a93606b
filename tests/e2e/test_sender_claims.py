"""Each sender check's pass message as a claim: senders that make it false subtly, and odd ones that keep it."""

import base64
import hmac
import http.client
import json
import threading
import time
import uuid
from contextlib import closing
from email.utils import formatdate
from urllib.parse import urlsplit

from support import each, only, reply

KEY = b"sender-claims-test-key"


class Shop:
    """A correct sender, with a method to override for each step."""

    gaps = (0.1, 0.1)
    timeout = 5

    def __init__(self):
        self.orders = {}
        self.fixed_url = None

    def __call__(self, request):
        if request.method == "GET":
            return self.read(request.target.rpartition("/")[2])
        order = {**request.json(), "id": f"ord_{uuid.uuid4().hex}", "version": 1}
        return self.create(order, order.pop("callback", self.fixed_url))

    def read(self, name):
        return reply(self.orders[name]) if name in self.orders else reply({"error": "not_found"}, 404)

    def create(self, order, url):
        self.orders[order["id"]] = order
        self.announce(url, order)
        return reply(order, 201)

    def event(self, order, **more):
        return {"id": f"evt_{uuid.uuid4().hex}", "order": dict(order), **more}

    def announce(self, url, order, **more):
        threading.Thread(target=self.deliver, args=(url, self.event(order, **more)), daemon=True).start()

    def deliver(self, url, event):
        for attempt, gap in enumerate([0, *self.gaps], 1):
            time.sleep(gap)
            if self.is_done(self.post(url, self.revise(event, attempt), attempt)):
                return

    def revise(self, event, attempt):
        return event

    def is_done(self, status):
        return status // 100 == 2

    def signed_text(self, event, attempt):
        return json.dumps(event, ensure_ascii=False)

    def timestamp(self, event, attempt):
        return int(time.time())

    def on_response(self, url, response):
        pass

    def post(self, url, event, attempt):
        stamp, parts = self.timestamp(event, attempt), urlsplit(url)
        digest = hmac.digest(KEY, f"{event['id']}.{stamp}.{self.signed_text(event, attempt)}".encode(), "sha256")
        headers = {"Content-Type": "application/json", "webhook-id": event["id"], "webhook-timestamp": stamp,
                   "webhook-signature": f"v1,{base64.b64encode(digest).decode()}"}
        try:
            with closing(http.client.HTTPConnection("127.0.0.1", parts.port, timeout=self.timeout)) as connection:
                connection.request("POST", parts.path, json.dumps(event, ensure_ascii=False).encode(), headers)
                response = connection.getresponse()
                self.on_response(url, response)
                return response.status
        except (OSError, http.client.HTTPException):
            return 0


def ping(url):
    parts = urlsplit(url)
    with closing(http.client.HTTPConnection("127.0.0.1", parts.port, timeout=5)) as connection:
        connection.request("POST", parts.path, b'{"type": "ping"}', {"Content-Type": "application/json"})
        connection.getresponse()


class OnlyPings(Shop):
    def deliver(self, url, event):
        ping(url)


class PingsFirst(Shop):
    def deliver(self, url, event):
        ping(url)
        super().deliver(url, event)


class SignsEscapedText(Shop):
    def signed_text(self, event, attempt):
        return json.dumps(event)


class RefusesNonAscii(Shop):
    def create(self, order, url):
        return super().create(order, url) if order["note"].isascii() else reply({"error": "invalid"}, 422)


class MissignsThirdAttempt(Shop):
    def signed_text(self, event, attempt):
        return super().signed_text(event, attempt) if attempt < 3 else ""


class SignsAhead(Shop):
    def timestamp(self, event, attempt):
        return int(time.time()) + 900


class ClockAhead(SignsAhead):
    def create(self, order, url):
        answer = super().create(order, url)
        answer.headers.append(("Date", formatdate(time.time() + 900, usegmt=True)))
        return answer


class RenamesThirdAttempt(Shop):
    def revise(self, event, attempt):
        return event if attempt < 3 else {**event, "id": "evt_again"}


class RenamesAndCounts(Shop):
    def revise(self, event, attempt):
        return {**event, "id": f"{event['id']}_{attempt}", "attempt": attempt}


class RefillsEachAttempt(Shop):
    def revise(self, event, attempt):
        return {**event, "order": {**event["order"], "version": attempt}}


class RefillsTooOften(RefillsEachAttempt):
    gaps = (0.1,) * 4


class AnnouncesEachLine(Shop):
    def announce(self, url, order):
        def deliver_both():
            for line in (1, 2):
                self.deliver(url, self.event(order, line=line))

        threading.Thread(target=deliver_both, daemon=True).start()


class GivesUpOn503(Shop):
    def is_done(self, status):
        return status in (200, 503)


class Follows307(Shop):
    def on_response(self, url, response):
        if response.status == 307:
            ping(response.headers["Location"])


class RetriesPastWithin(Shop):
    gaps = (1, 1.6)


class Floods(Shop):
    gaps = (0,) * 1100


class SlowToRetry(Shop):
    gaps = (30,)

    def is_done(self, status):
        return status == 200


class SignsAnewOnce(Shop):
    gaps = (1.1, 2.1)

    def __init__(self):
        super().__init__()
        self.stamps = {}

    def timestamp(self, event, attempt):
        return self.stamps.setdefault((event["id"], min(attempt, 2)), int(time.time()))


class Impatient(Shop):
    timeout = 0.3


class GivesUpOnTimeout(Impatient):
    def is_done(self, status):
        return status in (0, 200)


class DeliversInline(Shop):
    def announce(self, url, order):
        self.deliver(url, self.event(order))


class ImpatientInline(DeliversInline):
    timeout = 0.8


class SlowAfterAnnouncing(Shop):
    def create(self, order, url):
        response = super().create(order, url)
        time.sleep(1.2)
        return response


class CommitsAfterDelivery(Shop):
    def create(self, order, url):
        self.deliver(url, self.event(order))
        self.orders[order["id"]] = order
        return reply(order, 201)


class NeverReadable(Shop):
    def read(self, name):
        return super().read("")


class SpinsOnDrops(Shop):
    """Waits only after a response."""

    def deliver(self, url, event):
        for attempt in (1, 2, 3):
            status = self.post(url, event, attempt)
            if self.is_done(status):
                return
            time.sleep(0.3 if status else 0)


class WaitsOnlyAtFirst(Shop):
    gaps = (0.3, 0)


class RetriesAtOnceAtFirst(Shop):
    gaps = (0, 0.3)


class Tells(Shop):
    """Announces these states and versions in turn, while read shows the last pair."""

    def __init__(self, story):
        super().__init__()
        *self.told, self.shown = [{"status": word[:-1], "version": int(word[-1])} for word in story.replace("|", "").split()]

    def create(self, order, url):
        def tell():
            for step in self.told:
                self.deliver(url, self.event({**order, **step}))
                time.sleep(0.15)

        self.orders[order["id"]] = {**order, **self.shown}
        threading.Thread(target=tell, daemon=True).start()
        return reply({**order, "status": "open"}, 201)


def audit(bench, shop, *checks, retry="max_attempts: 3, within: 1500ms", limits="", more="", top="", state=""):
    contract = f"""
idempotency: false
limits: {{settle: 500ms, {limits}}}
operations:
  order:
    request: {{path: /orders, json: {{reference: "${{ref}}", note: gift, callback: "${{callback_url}}"}}}}
    read: {{path: "/orders/${{id}}"}}
    version: $.version
sender:
  operation: order
  signature: {{scheme: standard-webhooks, secret: whsec_{base64.b64encode(KEY).decode()}}}
  event: {{id: $.id, resource: $.order.id, version: $.order.version{state}}}
  retry: {{{retry}}}
  {more}
"""
    return bench.run(bench.contract(bench.serve(shop).url, contract, top), *[f"--only=sender.{check}" for check in checks])


CLAIMS = [
    (OnlyPings, {"delivers": "fail"}),
    (PingsFirst, {"envelope": "pass", "retries": "pass"}),
    (SignsEscapedText, {"signature": "fail"}),
    (RefusesNonAscii, {"signature": "pass"}),
    (MissignsThirdAttempt, {"signature": "fail"}),
    (SignsAhead, {"signature": "fail"}),
    (ClockAhead, {"signature": "pass"}),
    (RenamesThirdAttempt, {"stable-id": "fail"}),
    (RenamesAndCounts, {"stable-id": "fail", "retries": "pass"}),
    (RefillsEachAttempt, {"retries": "pass", "stable-id": "pass", "envelope": "pass"}),
    (RefillsTooOften, {"bounded": "fail"}),
    (AnnouncesEachLine, {"stops": "pass", "stable-id": "pass", "envelope": "pass"}),
    (GivesUpOn503, {"retries": "fail"}),
    (Follows307, {"no-redirect": "warn"}),
    (RetriesPastWithin, {"bounded": "fail"}),
    (Floods, {"bounded": "fail"}),
    (DeliversInline, {"non-blocking": "warn", "after-commit": "pass"}),
    (ImpatientInline, {"non-blocking": "warn"}),
    (SlowAfterAnnouncing, {"non-blocking": "pass"}),
    (CommitsAfterDelivery, {"after-commit": "warn"}),
    (SpinsOnDrops, {"backoff": "fail"}),
    (WaitsOnlyAtFirst, {"backoff": "fail"}),
    (RetriesAtOnceAtFirst, {"backoff": "pass"}),
    (NeverReadable, {"after-commit": "inconclusive"}),
]


@each({shop.__name__: (shop, verdicts) for shop, verdicts in CLAIMS})
def test_claim(bench, case):
    shop, verdicts = case
    audit(bench, shop(), *verdicts).finds({f"sender.{check}": verdict for check, verdict in verdicts.items()})


@each({"retries": (Impatient, 3, "pass"), "gives up": (GivesUpOnTimeout, 3, "fail"),
       "promises one attempt": (GivesUpOnTimeout, 1, "pass"), "delivers inline": (ImpatientInline, 3, "pass")})
def test_attempt_that_times_out(bench, case):
    shop, attempts, verdict = case
    run = audit(bench, shop(), "timeout", retry=f"max_attempts: {attempts}, within: 1500ms", more="timeout: 2s")
    run.finds({"sender.timeout": verdict})


STORIES = {
    "an undeclared state": ("open1 odd2 paid3 | paid3", "fail"),
    "a step back": ("open1 held2 open3 paid4 | paid4", "fail"),
    "two ends": ("open1 paid2 void3 | void3", "fail"),
    "two ends of one version": ("open1 paid2 void2 | paid2", "fail"),
    "read is behind": ("open1 held2 paid3 | held2", "fail"),
    "read has the other end": ("open1 paid2 | void2", "fail"),
    "read has the other end, and a later version": ("open1 paid2 | void3", "fail"),
    "events in reverse": ("paid3 held2 open1 | paid3", "pass"),
    "only the end is told": ("paid3 | paid3", "pass"),
    "read is ahead": ("open1 held2 | paid3", "pass"),
    "an edit keeps the state": ("open1 open2 paid3 paid4 | paid4", "pass"),
}


@each(STORIES)
def test_history(bench, case):
    story, verdict = case
    lifecycle = "lifecycle: {initial: [open], transitions: {open: [held, paid, void], held: [paid, void]}}"
    audit(bench, Tells(story), "history", top=lifecycle, state=", state: $.order.status").finds({"sender.history": verdict})


def test_each_late_retry_is_signed_anew(bench):
    run = audit(bench, SignsAnewOnce(), "fresh-timestamp", retry="max_attempts: 3, within: 2s")
    run.finds({"sender.fresh-timestamp": "warn"})


def test_watch_too_short_for_a_retry_does_not_show_that_attempts_stop(bench):
    run = audit(bench, SlowToRetry(), "stops", retry="within: 1h", limits="max_wait: 1s")
    run.finds({"sender.stops": "inconclusive"})


def test_one_attempt_is_a_promise_too(bench):
    run = audit(bench, Shop(), "retries", "stops", "bounded", retry="max_attempts: 1, within: 1s")
    run.finds({"sender.bounded": "fail"})
    assert [run.check(f"sender.{check}")["reason"] for check in ("retries", "stops")] == ["not-applicable"] * 2


FIXED = """
idempotency: false
operations:
  order:
    request: {path: /orders, json: {reference: "order-${ref}"}}
sender:
  operation: order
  path: /hooks/orders
  event: {id: $.id, resource: $.order.reference}
  retry: {max_attempts: 3, within: 1500ms}
"""


class ReturnsNoId(Shop):
    def create(self, order, url):
        super().create(order, url)
        return reply({}, 202)


class AnnouncesSomethingElse(Shop):
    def event(self, order):
        return super().event({})


@each({"by the ref": (ReturnsNoId, {"sender.delivers": "pass", "sender.retries": "pass"}),
       "an event about nothing": (AnnouncesSomethingElse, {"sender.delivers": "fail"})})
def test_fixed_path(bench, case):
    shop, verdicts, port = case[0](), case[1], bench.reserve_port()
    shop.fixed_url = f"http://127.0.0.1:{port}/hooks/orders"
    contract = bench.contract(bench.serve(shop).url, FIXED, f'listen: {{address: "127.0.0.1:{port}"}}')
    bench.run(contract, *only(*verdicts)).finds(verdicts)


def test_fixed_path_needs_a_fixed_port(bench):
    bench.run(bench.contract(bench.serve(Shop()).url, FIXED)).refuses("sender.path", "listen.address")
