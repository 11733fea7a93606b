"""A receiver written here, which verifies events by itself and asks its provider for the true state."""

import json
import urllib.request

from support import Response, reply
from support.keys import github_signature

CONTRACT = """
auth: {bearer: api-token}
limits: {settle: 2s, quiet: 50ms}
receiver:
  path: /hook
  signature: {scheme: github, secret: hook-secret}
  sequence: [pending, paid]
  event:
    json: {id: "${event_id}", order: "${resource_id}"}
  routes:
    - method: GET
      path: /orders/${resource_id}
      status: 200
      headers: {X-Provider: played}
      json: {id: "${resource_id}", status: "${state}"}
  state: {path: "/state/${resource_id}", value: $.status}
"""


class FetchingReceiver:
    def __init__(self, provider):
        self.provider = provider
        self.states = {}
        self.fetched = []

    def __call__(self, request):
        if request.target.startswith("/state/"):
            state = self.states.get(request.target.removeprefix("/state/"))
            return reply({"status": state}) if state else Response(404)
        signature = github_signature("hook-secret", request.body)
        if request.headers["X-Hub-Signature-256"] != signature:
            return Response(401)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"{self.provider}/orders/{request.json()['order']}", timeout=10) as answer:
            order = json.load(answer)
            self.fetched.append((order["status"], answer.headers["X-Provider"]))
        self.states[order["id"]] = order["status"]
        return Response()


def audit(bench, check):
    address = f"127.0.0.1:{bench.reserve_port()}"
    receiver = FetchingReceiver(f"http://{address}")
    server = bench.serve(receiver)
    bench.run(bench.contract(server.url, CONTRACT, f"listen: {{address: '{address}'}}"), "--only", check).exits(0)
    return receiver, server


def test_routes_follow_the_events(bench):
    receiver, _ = audit(bench, "receiver.accepts")
    assert receiver.fetched[:2] == [("pending", "played"), ("paid", "played")]


def test_routes_give_the_furthest_state_in_any_order(bench):
    receiver, _ = audit(bench, "receiver.out-of-order")
    assert list(receiver.states.values()).count("paid") >= 2


def test_events_get_no_auth_but_probes_do(bench):
    _, server = audit(bench, "receiver.forged")
    seen = {(request.target == "/hook", request.headers["Authorization"]) for request in server.requests}
    assert seen == {(True, None), (False, "Bearer api-token")}
