"""An Express checkout that charges through the stripe SDK, with kontrak in Stripe's place."""

from peers import start_node

STRIPE_KEY = "sk_test_interop4eC39HqLyjWD"

CHECKOUT = """
limits: {settle: 2s}
dependencies:
  stripe:
    listen: 127.0.0.1:${env.STRIPE_PORT}
    key: {header: Idempotency-Key}
    timeout: 2s
    routes:
      pay:
        method: POST
        path: /v1/payment_intents
        json: {id: "pi_${uuid()}", object: payment_intent, status: succeeded, amount: "${request.form.amount}"}
operations:
  create_order:
    request: {path: /orders, json: {reference: "${ref}", amount: 2500}}
    effects:
      - {dependency: stripe.pay}
      - {path: /orders, query: {reference: "${ref}"}, items: "$[*]"}
"""


def audit(bench, only, *options):
    port = {"STRIPE_PORT": str(bench.reserve_port())}
    shop = start_node(bench, "checkout.js", *options, env={**port, "STRIPE_KEY": STRIPE_KEY})
    return bench.run(bench.contract(shop, CHECKOUT), "--only", only, env=port)


def test_stripe_with_a_key_from_the_order(bench):
    run = audit(bench, "dependency.*").exits(0)
    verdicts = {check["id"]: check["verdict"] for check in run.result["checks"] if check["id"].startswith("dependency.")}
    assert verdicts.pop("dependency.crash") == "skip"
    assert len(verdicts) == 7 and set(verdicts.values()) == {"pass"}, verdicts
    assert STRIPE_KEY not in bench.read("result.json")


def test_stripe_with_a_new_key_for_each_attempt(bench):
    check = audit(bench, "dependency.lost-response", "new-keys").exits(1).check("dependency.lost-response")
    # The SDK retries a closed connection once by itself, with the same key.
    assert [finding["case"] for finding in check["findings"]] == ["stripe.pay: a stall"]
    assert "applied again, under another key" in check["message"]
