"""The example contracts of the signature schemes, against receivers built on the vendors' own libraries."""

from peers import start_node
from support import ROOT, Response, each
from support.keys import ED25519, P256, RSA, make_key

EXAMPLES = ROOT / "scenarios/examples/signatures"
SHARED_SECRET = "interop-auth-token-8c1f"
KEY_KINDS = {"rsa-sha256": RSA, "ecdsa-p256-sha256": P256, "ed25519": ED25519}
SOUND = {"receiver.accepts": "pass", "receiver.forged": "pass", "receiver.duplicate": "pass"}


def new_key(bench, algorithm):
    """What kontrak signs with, and what the receiver verifies with."""
    if algorithm not in KEY_KINDS:
        return SHARED_SECRET, SHARED_SECRET
    return make_key(bench, "key", KEY_KINDS[algorithm]), bench.read("key.pub.pem")


def audit(bench, scheme, keys, *layers, options=()):
    receiver = start_node(bench, "signed_receiver.js", scheme, *options, env={"RECEIVER_KEY": keys[1]})
    return bench.run(EXAMPLES / f"{scheme}.yaml", *layers, "--base-url", receiver,
                     env={"WEBHOOK_KEY": keys[0], "WEBHOOK_SECRET": keys[0]})


def test_twilio_draws_no_warning(bench):
    audit(bench, "twilio", new_key(bench, "hmac-sha1")).finds(SOUND).is_clean().exits(0)


def test_sendgrid(bench):
    # Its library does not look at the timestamp's age.
    audit(bench, "sendgrid", new_key(bench, "ecdsa-p256-sha256")).finds({**SOUND, "receiver.stale": "fail"}).exits(1)


@each({name: name for name in ["hmac-sha256", *KEY_KINDS]})
def test_http_message_signatures(bench, algorithm):
    layer = bench.write("algorithm.yaml", f"receiver: {{signature: {{algorithm: {algorithm}}}}}")
    options = [algorithm.replace("rsa-", "rsa-v1_5-")]
    audit(bench, "rfc9421", new_key(bench, algorithm), layer, options=options).finds({**SOUND, "receiver.stale": "pass"})


@each({"standard-webhooks-ed25519": ("standard-webhooks-ed25519", "ed25519", "webhook-signature"),
       "snap-bi-rsa": ("snap-bi-rsa", "rsa-sha256", "X-SIGNATURE"), "snap-bi": ("snap-bi", "hmac-sha512", "X-SIGNATURE")})
def test_example_with_no_library_sends_a_signature(bench, example):
    scheme, algorithm, header = example
    server, secret = bench.serve(Response(body=b'{"times_applied": 0}')), new_key(bench, algorithm)[0]
    env = {"WEBHOOK_KEY": secret, "CLIENT_SECRET": secret, "ACCESS_TOKEN": "interop-access-token"}
    brief = bench.write("brief.yaml", "limits: {settle: 200ms}")
    bench.run(EXAMPLES / f"{scheme}.yaml", "--base-url", server.url, "--only", "receiver.accepts", brief, env=env)
    assert len(next(request for request in server.requests if request.method == "POST").headers[header]) >= 88
