"""Each named signature scheme and each preset has an example, and a scheme's example can sign."""

import base64
import re

from support import ROOT, each
from support.keys import ED25519, P256, RSA, make_key

EXAMPLES = sorted((ROOT / "scenarios/examples").rglob("*.yaml"))
SCHEMES = re.findall(r"^([-\w]+):", (ROOT / "scenarios/schemes.yaml").read_text(), re.M)
KEY_KINDS = {"sendgrid": P256, "snap-bi-rsa": RSA, "standard-webhooks-ed25519": ED25519, "discord": ED25519, "rfc9421": ED25519}


def secret_for(bench, scheme):
    if scheme not in KEY_KINDS:
        return bytes(range(32)).hex() if scheme == "adyen" else base64.b64encode(bytes(range(24))).decode()
    return make_key(bench, "key", KEY_KINDS[scheme])


@each({scheme: scheme for scheme in SCHEMES})
def test_example_delivers(bench, scheme):
    uses_it = re.compile(rf"^receiver:$.*^    scheme: {scheme}\s", re.M | re.S)
    example = next(file for file in EXAMPLES if uses_it.search(file.read_text()))
    env = dict.fromkeys(re.findall(r"\$\{env\.(\w+)\}", example.read_text()), secret_for(bench, scheme))
    server = bench.serve()
    bare = bench.write("bare.yaml", "{trust_responses: true, receiver: {setup: null, effects: null, state: null}}")
    run = bench.run(example, bare, "--base-url", server.url, "--only", "receiver.accepts", env=env)
    run.finds({"receiver.accepts": "pass"})
    assert server.requests[-1].body


@each({"as it is": ("{}", "pass", 3), "turned off": ("{receiver: {signature: {list: null}}}", "skip", 1)})
def test_a_schemes_list(bench, case):
    layer, verdict, most_signatures = case
    server = bench.serve()
    paddle = bench.write("paddle.yaml", """
        trust_responses: true
        receiver: {path: /hook, signature: {scheme: paddle, secret: pdl-6c01e7f4}, event: {json: {id: "${event_id}"}}}""")
    run = bench.run(bench.contract(server.url), paddle, bench.write("layer.yaml", layer),
                    "--only", "receiver.accepts", "--only", "receiver.rotation")
    run.finds({"receiver.accepts": "pass", "receiver.rotation": verdict})
    headers = [request.headers["paddle-signature"] for request in server.requests]
    assert max(header.count(";h1=") for header in headers) == most_signatures


def test_each_preset_has_an_example(bench):
    for preset in (ROOT / "scenarios/presets").iterdir():
        assert f"\npreset: {preset.stem}\n" in (ROOT / f"scenarios/examples/preset-{preset.name}").read_text()
