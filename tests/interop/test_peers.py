"""Audits of software that others wrote, with the verdicts that its known behaviour calls for."""

from peers import start_node
from support import only
from support.nginx import start_nginx

WEBHOOK_ENV = {"WEBHOOK_SECRET": "whsec_aW50ZXJvcC13ZWJob29rLXNlY3JldA=="}

ORDERS = """
auth: {bearer: token-of-north}
identities:
  other_tenant: {bearer: token-of-south}
idempotency: {mismatch: 417}
operations:
  create_order:
    request:
      path: /orders
      json: {reference: "${ref}", quantity: 2}
    effects: {path: /orders, query: {reference: "${ref}"}, items: "$[*]"}
"""

TOKENS = """
auth:
  oauth2: {token_url: ISSUER/token, client_id: shop, client_secret: secret-of-the-shop, scope: orders}
max_token_lifetime: 15m
operations:
  create_order:
    request:
      path: /orders
      json: {reference: "${ref}", quantity: 2}
    effects: {path: /orders, query: {reference: "${ref}"}, items: "$[*]"}
"""

RECEIVER = """
receiver:
  path: /webhooks
  signature: {scheme: SCHEME, secret: "${env.WEBHOOK_SECRET}"}
  event:
    json: {id: "${event_id}", object: event, type: "${event_type}"}
  effects: {path: "/counts/${event_id}", count: $.count}
"""


def start_limiter(bench):
    # limit_req acts after `return` would have answered, so the server serves a file.
    bench.write("www/rates.json", "{}")
    return start_nginx(bench, "limit_req_zone $binary_remote_addr zone=api:1m rate=10r/s; limit_req_status 429;",
                       "root www; limit_req zone=api burst=9 nodelay;")


def audit(bench, url, contract, verdicts):
    bench.run(bench.contract(url, contract), env=WEBHOOK_ENV).finds(verdicts).exits(1)


def test_nginx_limit_req(bench):
    audit(bench, start_limiter(bench), "rate_limit: {request: {path: /rates.json}, limit: 10, window: 1s}",
          {"rate.enforced": "pass", "rate.recovers": "pass", "rate.retry-after": "fail"})


def test_express_idempotency(bench):
    audit(bench, start_node(bench, "orders.js"), ORDERS,
          {"idempotency.replay": "pass", "idempotency.concurrent": "pass", "idempotency.tenant-scope": "fail"})


def test_oauth2_mock_server(bench):
    issuer = start_node(bench, "issuer.js")
    contract = bench.contract(start_node(bench, "guarded.js", issuer), TOKENS.replace("ISSUER", issuer))
    bench.run(contract, "--only", "auth.*").finds({"auth.required": "pass", "auth.short-lived": "warn"}).exits(0)


def test_standardwebhooks(bench):
    audit(bench, start_node(bench, "receiver.js", "standardwebhooks", env=WEBHOOK_ENV), RECEIVER.replace("SCHEME", "standard-webhooks"),
          {"receiver.forged": "pass", "receiver.stale": "pass", "receiver.duplicate": "fail"})


def test_stripe(bench):
    audit(bench, start_node(bench, "receiver.js", "stripe", env=WEBHOOK_ENV), RECEIVER.replace("SCHEME", "stripe"),
          {"receiver.forged": "pass", "receiver.rotation": "pass", "receiver.future": "warn"})


CURL = """
kontrak: 1
client:
  command: [curl, --disable, --noproxy, "*", --silent, --fail, --retry, "3", --data, amount=1, "${server_url}/payments"]
  retry: {max_attempts: 4}
"""


def test_curl(bench):
    verdicts = {"client.retry-after": "pass", "client.bounded": "pass", "client.key": "fail"}
    bench.run(bench.write("curl.yaml", CURL), "--allow-exec", *only(*verdicts)).finds(verdicts).exits(1)
