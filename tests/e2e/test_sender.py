"""The sender checks against senders unlike the demo's."""

import http.client
import json
import ssl
import threading
import time
from urllib.parse import urlsplit

from support import each, reply
from support.keys import github_signature, make_certificate

SECRET = "sender-test-secret"
CALLBACK = ', callback: "${callback_url}"'
SUBSCRIPTION = """
  subscribe:
    - {path: /subscriptions, json: {url: "${callback_url}"}, capture: {subscription: $.id}}
  unsubscribe: {method: DELETE, path: "/subscriptions/${subscription}"}
"""


class Sender:
    """Sends one event for each order, to the order's callback or else to every subscription."""

    def __init__(self, attempts=3, wait=0.15, early=False, tls=None, tunnel_port=None):
        self.attempts, self.wait, self.early, self.tls, self.tunnel_port = attempts, wait, early, tls, tunnel_port
        self.lock = threading.Lock()
        self.orders = 0
        self.subscriptions = {}
        self.delivered_to = []

    def __call__(self, request):
        if request.method == "DELETE":
            del self.subscriptions[request.target.rpartition("/")[2]]
            return reply({})
        if request.target == "/subscriptions":
            name = f"sub_{len(self.subscriptions) + 1}"
            self.subscriptions[name] = request.json()["url"]
            return reply({"id": name}, 201)
        with self.lock:
            self.orders += 1
            order = f"ord_{self.orders}"
        callback = request.json().get("callback")
        for url in [callback] if callback else list(self.subscriptions.values()):
            tried = threading.Event()
            threading.Thread(target=self.deliver, args=(url, order, tried), daemon=True).start()
            if self.early:
                tried.wait(1)
        return reply({"id": order}, 201)

    def deliver(self, url, order, tried):
        body = json.dumps({"id": f"evt_{order}", "order": order}).encode()
        for _ in range(self.attempts):
            status = self.post(url, body)
            tried.set()
            if status // 100 == 2:
                return
            time.sleep(self.wait)

    def post(self, url, body):
        parts = urlsplit(url)
        port = self.tunnel_port or parts.port
        connection = (http.client.HTTPSConnection("127.0.0.1", port, timeout=5, context=self.tls) if self.tls
                      else http.client.HTTPConnection("127.0.0.1", port, timeout=5))
        self.delivered_to.append(url)
        try:
            connection.request("POST", parts.path, body,
                               {"Content-Type": "application/json", "X-Hub-Signature-256": github_signature(SECRET, body)})
            return connection.getresponse().status
        except OSError:
            return 0
        finally:
            connection.close()


def audit(bench, server, *checks, subscribes=False, within="1500ms", top=""):
    contract = f"""
idempotency: false
operations:
  order:
    request: {{path: /orders, json: {{reference: "${{ref}}"{"" if subscribes else CALLBACK}}}}}
sender:
  operation: order
  signature: {{scheme: github, secret: {SECRET}}}
  event: {{id: $.id, resource: $.order}}
  retry: {{max_attempts: 3, within: {within}, min_delay: 100ms}}
{SUBSCRIPTION if subscribes else ""}"""
    return bench.run(bench.contract(server.url, contract, top), *[f"--only=sender.{check}" for check in checks])


def passes(*checks):
    return {f"sender.{check}": "pass" for check in checks}


def assert_not_applicable(run, check_id):
    check = run.check(check_id)
    assert (check["verdict"], check.get("reason")) == ("skip", "not-applicable"), check


def test_checks_share_one_subscription(bench):
    checks = ("delivers", "signature", "retries", "bounded")
    server = bench.serve(Sender())
    audit(bench, server, *checks, subscribes=True).exits(0).finds(passes(*checks))
    targets = server.targets()
    assert [target for target in targets if target != "/orders"] == ["/subscriptions", "/subscriptions/sub_1"]
    assert targets[-1] == "/subscriptions/sub_1", targets


@each({"own callback": False, "subscription": True})
def test_delivery_before_the_operation_has_answered(bench, subscribes):
    checks = ("delivers", "retries", "stable-id")
    audit(bench, bench.serve(Sender(early=True)), *checks, subscribes=subscribes).exits(0).finds(passes(*checks))


def test_sender_that_makes_no_retry(bench):
    run = audit(bench, bench.serve(Sender(attempts=1)), "signature", "retries", "stable-id", "backoff", "bounded")
    run.exits(1).finds({"sender.retries": "fail", **passes("signature", "bounded")})
    assert_not_applicable(run, "sender.stable-id")
    assert_not_applicable(run, "sender.backoff")


def test_max_wait_leaves_bounded_unjudged(bench):
    run = audit(bench, bench.serve(Sender()), "delivers", "bounded", within="1h", top="limits: {max_wait: 1s}")
    assert_not_applicable(run.exits(0).finds(passes("delivers")), "sender.bounded")


@each({"no delivery": (0, "delivers"), "no retry": (1, "retries")})
def test_max_wait_makes_an_absence_inconclusive(bench, case):
    attempts, check = case
    run = audit(bench, bench.serve(Sender(attempts)), check, within="1h", top="limits: {max_wait: 1s}")
    run.exits(3).finds({f"sender.{check}": "inconclusive"})


def test_listener_speaks_tls(bench):
    make_certificate(bench, "tls")
    sender = Sender(tls=ssl.create_default_context(cafile=bench.folder / "tls.pem"))
    run = audit(bench, bench.serve(sender), "signature", "retries", top="listen: {cert: tls.pem, key: tls.key}")
    run.exits(0).finds(passes("signature", "retries"))
    assert all(url.startswith("https://127.0.0.1:") for url in sender.delivered_to), sender.delivered_to


def test_public_url_is_what_the_sender_is_given(bench):
    port, public = bench.reserve_port(), f"http://127.0.0.1:{bench.reserve_port()}"
    sender = Sender(tunnel_port=port)
    run = audit(bench, bench.serve(sender), "delivers",
                top=f'listen: {{address: "127.0.0.1:{port}", public_url: "{public}"}}')
    run.exits(0).finds(passes("delivers"))
    assert all(url.startswith(f"{public}/") for url in sender.delivered_to), sender.delivered_to
